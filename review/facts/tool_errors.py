"""The ways in which a trial's tools failed. A command that ran and exited with an error is not one of them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.model import Call, Trial
from review.prose.messages import NO_SUCH_COMMAND, gist_of_error
from review.text.errors import LONGEST_ERROR, signature

_MOST_KINDS = 20
_ON_A_SCREEN = 5
"""A terminal may show what a command printed only some calls after it was typed."""


class ToolError(NamedTuple):
    tool: str
    error: str
    call: str
    """The number of the first call that had it."""


def tool_errors(trial: Trial) -> tuple[ToolError, ...]:
    firsts: dict[tuple[str, str], ToolError] = {}
    for found in _all_errors(trial.calls):
        firsts.setdefault((found.tool, signature(found.error)), found)
        if len(firsts) == _MOST_KINDS:
            break
    return tuple(firsts.values())


def _all_errors(calls: Sequence[Call]) -> Iterator[ToolError]:
    for index, call in enumerate(calls):
        if call.state == "summary" or call.too_late:
            continue
        if call.kind == "shell" and (missing := list(_missing_commands(calls, index))):
            yield from missing
        elif error := _error_of(call):
            yield ToolError(call.tool, error, call.n)


def _missing_commands(calls: Sequence[Call], index: int) -> Iterator[ToolError]:
    """A command must name it, since a log that is only shown may say the same. A batch may share one output."""
    call = calls[index]
    output = f"{call.output.head}\n{call.output.tail}"
    if "not found" not in output:
        return
    suspects = calls[max(index - max(call.batch, _ON_A_SCREEN if call.intent.typed else 1) + 1, 0) : index + 1]
    for name in dict.fromkeys(found[1] for found in NO_SUCH_COMMAND.finditer(output)):
        as_a_word = re.compile(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])")
        if naming := [each for each in suspects if as_a_word.search(each.command)]:
            yield ToolError(naming[-1].tool, f"{name}: command not found", naming[-1].n)


def _error_of(call: Call) -> str:
    if call.kind == "shell" and not call.refused:
        if call.process.timed_out:
            return "stopped at the tool's time limit"
        if call.exit_code is not None or call.intent.typed:
            return ""
    if not (call.failed or call.refused):
        return ""
    return one_line(gist_of_error(call.rejection or call.output.start), LONGEST_ERROR)

"""The ways in which a trial's tools failed. A command that ran and exited with an error is not one of them."""

import re
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.model import Call, Trial
from review.evidence.ending import gist_of_error
from review.text.errors import LONGEST_ERROR, signature

_MOST_KINDS = 20
_NO_SUCH_COMMAND = re.compile(r"^[\w/]*sh: (?:line \d+: |\d+: )?([\w.+-]{1,40}): (?:command )?not found\r?$", re.M)


class ToolError(NamedTuple):
    tool: str
    error: str
    call: str
    """The number of the first call that had it."""


def tool_errors(trial: Trial) -> tuple[ToolError, ...]:
    firsts: dict[tuple[str, str], ToolError] = {}
    for call in trial.calls:
        if error := _error_of(call):
            firsts.setdefault((call.tool, signature(error)), ToolError(call.tool, error, call.n))
            if len(firsts) == _MOST_KINDS:
                break
    return tuple(firsts.values())


def _error_of(call: Call) -> str:
    if call.state == "summary" or call.too_late:
        return ""
    if call.kind == "shell" and not call.refused:
        if call.timed_out:
            return "stopped at the tool's time limit"
        output = call.output.edges
        if "not found" in output and (missing := _NO_SUCH_COMMAND.search(output)) and missing[1] in call.command:
            return f"{missing[1]}: command not found"
        if call.exit_code is not None or call.typed:
            return ""
    if not (call.failed or call.refused):
        return ""
    return one_line(gist_of_error(call.rejection or call.output.start), LONGEST_ERROR)

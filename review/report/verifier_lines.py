"""What the verifier itself printed about the first failures. Its own lines beat a summary of them."""

from collections.abc import Sequence

from parsers.files.text import one_line, printable
from parsers.verifiers.excerpt import telling_lines
from review.facts.failure_words import has_a_message
from review.facts.failures import Failure
from review.report.document import Code

_LINES_OF_EACH = {1: (9,), 2: (6, 4), 3: (5, 3, 3)}
_WIDEST = 200
_KEPT_OF_THE_END = 70


def worth_quoting(failures: Sequence[Failure]) -> list[Failure]:
    """The first, and those that most tests share. A missing file or a bare measurement is told better in a sentence."""
    quotable = [each for each in failures if each.tests and _lines(each, 1) and not _is_told_in_words(each)]
    return [*quotable[:1], *sorted(quotable[1:], key=lambda each: -len(each.tests))][: len(_LINES_OF_EACH)]


def quoted(failures: Sequence[Failure]) -> Code:
    lines = []
    for failure, most in zip(failures, _LINES_OF_EACH[len(failures)], strict=True):
        others = len(failure.tests) - 1
        more = f" (and {others:,} more{'' if failure.is_uniform else ', not all on the same values'})" if others else ""
        lines += [
            f"{one_line(failure.tests[0].name, _WIDEST)}{more}",
            *(f"    {line}" for line in _lines(failure, most)),
        ]
    return Code("\n".join(lines))


def _is_told_in_words(failure: Failure) -> bool:
    symptom = failure.symptom
    if symptom.nature == "missing":
        return bool(symptom.path) and not symptom.is_inferred
    return symptom.nature == "threshold" and symptom.margin is not None and not has_a_message(symptom)


def _lines(failure: Failure, most: int) -> list[str]:
    test = failure.tests[0]
    lines = [line for line in telling_lines(test.trace or test.assertion, most) if line != test.name]
    frame = failure.symptom.frame
    if lines and frame and frame.source and not any(frame.source in line for line in lines):
        lines.append(f"{frame.path}:{frame.line}: {frame.source}")  # The agent's own line.
    return [_cut(printable(line)) for line in lines]


def _cut(line: str) -> str:
    """A long error begins with what failed, and ends with why."""
    return line if len(line) <= _WIDEST else f"{line[: _WIDEST - _KEPT_OF_THE_END - 3]} … {line[-_KEPT_OF_THE_END:]}"

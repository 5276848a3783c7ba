"""The few lines of a failed test's trace that say what went wrong, as the runner printed them."""

import re
import textwrap
from itertools import groupby

from parsers.wording import Wording

TELLS_OF_AN_ERROR = Wording(
    r"(?i)error\b(?!s?: *(?:0|none)\b)|exception\b|\b(?<!\b0 )fail(?:ed|ure)?\b(?!: *0\b)"
    r"|\b(?:not found|no such|cannot|denied|segmentation fault)\b",
    "a.c:1:2: error: unknown type",
    "sh: 1: jq: not found",
    but_not=("3 passed, 0 failed", "errors: 0"),
)
_CAPTURED = re.compile(r"(?m)^-+ Captured (\w+).*-+$")
_ADDS_NOTHING = re.compile(
    r"\W*\Z|\s*(?:\?|>? *\d+ \||\+ +(?:where|and) |at \S|Use -v|Full diff|\.\.\.Full output|assert False\Z)"
)
_LOGGED = re.compile(r"\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d")
_LONGEST_TRACE = 50_000


def telling_lines(trace: str, most: int) -> list[str]:
    """Of pytest's: the last error, and what a program of the test printed on its way there. Of any other: its start."""
    report, *captured = _CAPTURED.split(trace[:_LONGEST_TRACE])
    lines = report.split("\n")
    errors = [list(run) for is_one, run in groupby(lines, lambda line: line.startswith("E ") or line == "E") if is_one]
    if not errors:
        lines = textwrap.dedent(report).split("\n")
        lines = [line for line in lines if not _ADDS_NOTHING.match(line)]
        return _first_few([line for line in lines if not _LOGGED.match(line)] or lines, most)
    error = textwrap.dedent("\n".join(each[1:] for each in errors[-1]))
    said = [line for line in error.split("\n") if not _ADDS_NOTHING.match(line)]
    source = [line[1:].strip() for line in lines if line.startswith(">")][-1:]
    if source and (not said or said[0].removeprefix("AssertionError: ").startswith(("assert ", "AssertionError"))):
        said = [f"> {source[0]}", *said]
    stderr = "\n".join(text for name, text in zip(captured[::2], captured[1::2], strict=True) if name == "stderr")
    printed = [line for line in stderr.split("\n") if TELLS_OF_AN_ERROR.search(line[:500]) and line[:1].strip()][-1:]
    return [*_first_few(said, most - len(printed)), *printed]


def _first_few(lines: list[str], most: int) -> list[str]:
    """A traceback or a program's output ends with its error, which then takes the last place."""
    lines = list(dict.fromkeys(map(str.rstrip, lines)))
    if len(lines) <= most:
        return lines
    later = [line for line in lines[most:] if TELLS_OF_AN_ERROR.search(line[:500]) and not line.startswith("assert ")]
    return [*lines[: most - len(later[-1:])], "…", *later[-1:]]

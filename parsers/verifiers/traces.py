"""What an error's text says: its innermost error, and the places that it passed through."""

import re

from parsers.testrun import Frame
from parsers.verifiers.messages import A_CHECK_PASSED, IS_NO_ERROR, REPORTS_AN_ERROR

LONGEST_TRACE = 200_000
LONGEST_LINE = 2000

_EXCEPTION = re.compile(r"((?:\w{1,80}\.){0,9}\w{0,80}(?:Error|Exception|Expired|Exit|Interrupt)|Failed)(?::|$)")
TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(
    r'^(?:E? *File "(?P<quoted>[^"\n]{1,300})", line (?P<number>\d{1,7}).*'
    r"|(?:E +)?(?P<path>[\w./+-]{1,300}\.\w{1,8}):(?P<line>\d{1,7})(?::\d+)?(?:: .*|:|)"
    r"|(?:E)? +at (?:.{1,200} \()?(?P<script>/[^\s:()]{1,300}):(?P<row>\d{1,7}):\d+\)?)$",
    re.M,
)


def first_error(output: str) -> str:
    """The first line that reports an error. Of a traceback, that is the exception at its end."""
    in_a_traceback = False
    for whole in output[:LONGEST_TRACE].split("\n"):
        line = whole[:LONGEST_LINE].strip()
        if line.endswith(TRACEBACK):
            in_a_traceback = True
        elif in_a_traceback:
            if _EXCEPTION.match(line):
                return line
        elif REPORTS_AN_ERROR.search(line) and not IS_NO_ERROR.search(line) and not A_CHECK_PASSED.search(line):
            return line
    return ""


def frames_in(text: str) -> tuple[Frame, ...]:
    frames = []
    for found in _FRAME.finditer(text[:LONGEST_TRACE]):
        path = found["quoted"] or found["path"] or found["script"]
        frames.append(Frame(path, int(found["number"] or found["line"] or found["row"]), _source_after(found)))
    return tuple(frames)


def _source_after(frame: re.Match[str]) -> str:
    """Python, and pytest in its short form, quote the line below its place."""
    quoted = re.compile(r"\nE? {2,}(?!File \")(\S.*)").match(frame.string, frame.end())
    is_pythons = frame["quoted"] or " in " in frame[0]
    return quoted[1].strip() if quoted and is_pythons else ""


def type_of(error: str) -> str:
    """An exception's name, without its module."""
    if error.startswith("assert "):
        return "AssertionError"
    found = _EXCEPTION.match(error)
    return found[1].rpartition(".")[2] if found else ""

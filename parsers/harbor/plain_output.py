"""The output of a verifier that is not pytest: a script, or another language's test runner."""

import re
from typing import NamedTuple

from parsers.harbor.traces import Frame, first_error, frames_in

_LONGEST_OUTPUT = 200_000
_LONGEST_LINE = 2000
_LAST_LINES = 6
_LONGEST_STACK = 30

_COULD_NOT_FETCH = re.compile(
    r"^E: |^curl: \((?:6|28|35|56)\)(?!.*(?:localhost|127\.0))|Temporary failure (?:resolving|in name)"
    r"|\b(?:EAI_AGAIN|ENOTFOUND)\b|^npm (?:error|ERR!) network|Could not find a version|Could not transfer artifact"
    r"|dial tcp.{0,200}(?:i/o timeout|no such host)|^error: failed to (?:get|download|fetch) "
)
_NO_PROGRAM = re.compile(r"(?<![\w.+-])([\w.+-]++): (?:command )?not found$")
_A_TEST_ENDED = re.compile(r"^\W{0,6}(?:PASS\w*\b|FAIL\w*:|(?:not )?ok\b)|\.\.\. (?:ok|FAILED)$|^\s*[✓✕✗❌]", re.M)
_ONLY_A_HEADING = re.compile(
    r"● |--- FAIL: |FAIL\s+\S+(?:\s+\[[\w ]+\]|\s+\(?[\d.]+ ?s\)?)?$|test \S+ \.\.\. FAILED$"
    r"|thread .* panicked at \S+:$"
)
_A_REASON = re.compile(r"[\w./-]+\.[a-z]+:\d+(?::\d+)?: (?!warning|note)\S|Cannot find module |assertion\b.* failed")
_A_SIDE = re.compile(r"(?:Expected|Received|Actual|Got|left|right)(?: \w+)?: ")
_A_CRASH = re.compile(r"(?!Assertion)[\w.]+(?:Error|Exception)\b|panic: |error\[|[\w./-]+:\d+:\d+: ")
_PLACE = re.compile(r"(?<![\w./:-])(?:\./)?([\w./-]{1,300}\.[a-z]{1,5}):(\d{1,7})\b")


class Reported(NamedTuple):
    """What went wrong first, with the values that were compared."""

    error: str
    frames: tuple[Frame, ...] = ()
    """Where it is a crash or a failed build, the places that it names, the outermost first."""


def failed_set_up(output: str) -> str:
    """The line that shows that it stopped while fetching its tools, before any test, if it did."""
    if _A_TEST_ENDED.search(output[-_LONGEST_OUTPUT:]):
        return ""
    lines = _lines(output)
    failed = next(filter(_COULD_NOT_FETCH.search, lines), "")
    ended_there = any(_COULD_NOT_FETCH.search(line) or _NO_PROGRAM.search(line) for line in lines[-_LAST_LINES:])
    return failed if ended_there else ""


def first_failure(output: str, instruction: str = "") -> Reported:
    lines = _lines(output)
    if _A_TEST_ENDED.search(output[-_LONGEST_OUTPUT:]):  # The script got past whatever its set-up complained of.
        lines = [line for line in lines if not _is_about_its_tools(line, instruction)]
    error = first_error("\n".join(line for line in lines if not _ONLY_A_HEADING.match(line)))
    for place, line in enumerate(lines):
        if line == error or _A_REASON.match(line):
            sides = _sides(lines[place + 1 : place + 3])
            return Reported(f"{line} ({sides})" if sides else line, _frames_around(lines, place))
        if sides := _sides(lines[place : place + 2]):
            return Reported(sides)
        if line.startswith("@@ -"):
            return Reported(_first_change(lines[place:]))
    return Reported(error or first_error(output))


def _is_about_its_tools(line: str, instruction: str) -> bool:
    """A missing program that the instruction names may be the agent's to provide."""
    if missing := _NO_PROGRAM.search(line):
        return missing[1] not in instruction
    return bool(_COULD_NOT_FETCH.search(line))


def _frames_around(lines: list[str], place: int) -> tuple[Frame, ...]:
    """Python prints them before its error, and other languages in it or after it, the innermost first."""
    if not _A_CRASH.match(lines[place]):
        return ()
    before = "\n  ".join(lines[max(place - _LONGEST_STACK, 0) : place])
    if "Traceback (most recent" in before or 'File "' in before:
        return frames_in(f"  {before}")
    places = _PLACE.findall("\n".join(lines[place : place + _LONGEST_STACK]))
    return tuple(Frame(path, int(line)) for path, line in reversed(places))


def _lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE].strip() for line in output[-_LONGEST_OUTPUT:].split("\n") if line.strip()]


def _sides(pair: list[str]) -> str:
    if len(pair) < 2 or not all(map(_A_SIDE.match, pair)):
        return ""
    return ", ".join(" ".join(line.split()) for line in pair)


def _first_change(diff: list[str]) -> str:
    removed, added = (next((line for line in diff if line.startswith(mark)), "") for mark in "-+")
    return f"{removed} {added}".strip()

"""The output that no reader claims: a script's own, or that of a test runner that has no reader."""

import re

from parsers.testrun import Frame, NamedFiles, TestError, TestRun
from parsers.verifiers import messages
from parsers.verifiers.messages import COULD_NOT_FETCH, IS_INSTALLING, NO_INTERPRETER, NO_PROGRAM
from parsers.verifiers.named_files import files_named_in, frames_in_the_work
from parsers.verifiers.traces import LONGEST_LINE, LONGEST_TRACE, first_error, frames_in, type_of

_VERY_LAST_LINES = 3
_LAST_LINES = 6
_LONGEST_STACK = 30

_A_TEST_ENDED = re.compile(r"^\W{0,6}(?:PASS\w*\b|FAIL\w*:|(?:not )?ok\b)|\.\.\. (?:ok|FAILED)$|^\s*[✓✕✗❌]", re.M)
_ONLY_A_HEADING = re.compile(
    r"● |--- FAIL: |FAIL\s+\S+(?:\s+\[[\w ]+\]|\s+\(?[\d.]+ ?s\)?)?$|test \S+ \.\.\. FAILED$"
    r"|thread .* panicked at \S+:$"
)
_A_REASON = re.compile(r"[\w./-]+\.[a-z]+:\d+(?::\d+)?: (?!warning|note)\S|Cannot find module |assertion\b.* failed")
_A_SIDE = re.compile(r"(?:Expected|Received|Actual|Got|left|right)(?: \w+)?: ")
_A_CRASH = re.compile(r"(?!Assertion)[\w.]+(?:Error|Exception)\b|panic: |error\[|[\w./-]+:\d+:\d+: ")
_PLACE = re.compile(r"(?<![\w./:-])(?:\./)?([\w./-]{1,300}\.[a-z]{1,5}):(\d{1,7})\b")


def with_its_set_up(run: TestRun, output: str) -> TestRun:
    """Where no test has begun, with what shows that the script was still fetching its tools, or failed to."""
    if run.tests or run.ended:
        return run._replace(never_ran="", load_error="")
    fetch_error = _failed_set_up(output)
    last_lines = output.rstrip().rsplit("\n", _VERY_LAST_LINES)[-_VERY_LAST_LINES:]
    # A script may get by without one interpreter, so that shows nothing unless the output ends there.
    no_interpreter = NO_INTERPRETER.search("\n".join(last_lines))
    never_ran = run.never_ran or (no_interpreter[0].strip() if no_interpreter else fetch_error)
    if not run.file and IS_INSTALLING.search(last_lines[-1]):
        run = run._replace(stage="set-up")
    return run._replace(never_ran=never_ran, fetch_error=fetch_error)


def with_the_script(run: TestRun, output: str, instruction: str) -> TestRun:
    """Where no failed test is named, with the errors that are outside the tests."""
    if any(test.name for test in run.failed):
        return run
    if not run.failed:
        after_the_tests = output.rpartition(" passed")[2] if run.tests else output
        run = run._replace(script_error=first_error(after_the_tests))
    if run.load_error:
        return run._replace(error=_error(run.load_error, frames_in(output)))
    if run.never_ran or (run.tests and not run.failed):
        return run
    error = first_failure(output, instruction)
    return run._replace(error=error) if error.message else run


def _failed_set_up(output: str) -> str:
    """The line that shows that it stopped while fetching its tools, before any test, if it did."""
    if _A_TEST_ENDED.search(output[-LONGEST_TRACE:]):
        return ""
    lines = _lines(output)
    failed = next(filter(COULD_NOT_FETCH.search, lines), "")
    ended_there = any(COULD_NOT_FETCH.search(line) or NO_PROGRAM.search(line) for line in lines[-_LAST_LINES:])
    return failed if ended_there else ""


def first_failure(output: str, instruction: str = "") -> TestError:
    """What went wrong first, with the values that were compared."""
    lines = _lines(output)
    if _A_TEST_ENDED.search(output[-LONGEST_TRACE:]):  # The script got past whatever its set-up complained of.
        lines = [line for line in lines if not _is_about_its_tools(line, instruction)]
    error = first_error("\n".join(line for line in lines if not _ONLY_A_HEADING.match(line)))
    for place, line in enumerate(lines):
        if line == error or _A_REASON.match(line):
            sides = _sides(lines[place + 1 : place + 3])
            return _error(f"{line} ({sides})" if sides else line, _frames_around(lines, place))
        if sides := _sides(lines[place : place + 2]):
            return _error(sides)
        if line.startswith("@@ -"):
            return _error(_first_change(lines[place:]))
    return _error(error or first_error(output))


def _error(message: str, frames: tuple[Frame, ...] = ()) -> TestError:
    is_a_crash = type_of(message) in messages.BREAKS_A_CALLER or messages.FAILED_TO_BUILD.search(message)
    absent = messages.missing_in(message)
    return TestError(
        message,
        frames=frames_in_the_work(frames),
        named=NamedFiles(files_named_in(message)),
        names_a_bar=bool(messages.MISSED_A_BAR.search(message)) and any(map(str.isdigit, message)),
        absent=absent if absent or messages.NO_SERVICE.search(message) else None,
        crash=message if is_a_crash else "",
    )


def _is_about_its_tools(line: str, instruction: str) -> bool:
    """A missing program that the instruction names may be the agent's to provide."""
    if missing := NO_PROGRAM.search(line):
        return missing[1] not in instruction
    return bool(COULD_NOT_FETCH.search(line))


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
    return [line[:LONGEST_LINE].strip() for line in output[-LONGEST_TRACE:].split("\n") if line.strip()]


def _sides(pair: list[str]) -> str:
    if len(pair) < 2 or not all(map(_A_SIDE.match, pair)):
        return ""
    return ", ".join(" ".join(line.split()) for line in pair)


def _first_change(diff: list[str]) -> str:
    removed, added = (next((line for line in diff if line.startswith(mark)), "") for mark in "-+")
    return f"{removed} {added}".strip()

"""What the script around the tests printed: its set-up, and the errors that are in no test."""

import re

from parsers.testrun import TestRun
from parsers.verifiers.messages import (
    COULD_NOT_FETCH,
    IS_INSTALLING,
    NO_INTERPRETER,
    NO_PROGRAM,
    NO_RUNNER,
    ONLY_SUMS_UP,
)
from parsers.verifiers.traces import LONGEST_LINE, LONGEST_TRACE, first_error

_MOST_NAMES = 100
_MOST_LINES = 2000
_VERY_LAST_LINES = 3
_LAST_LINES = 10

_A_WARNING = re.compile(r"(?:^|: )warning [A-Z]+\d+:|^warning: ")
_A_TEST_ENDED = re.compile(
    r"^\W{0,6}(?:PASS\w*\b|FAIL\w*:(?! Build)|(?:not )?ok\b)|\.\.\. (?:ok|FAILED)$|^[ \t]*[✓✕✗❌]", re.M
)


def with_its_set_up(run: TestRun, output: str) -> TestRun:
    """Where no test has begun, with what shows that the script was still fetching its tools, or failed to."""
    if run.tests or run.ended:
        return run._replace(never_ran="")
    fetch_error = _failed_set_up(output)
    last_lines = output.rstrip().rsplit("\n", _VERY_LAST_LINES)[-_VERY_LAST_LINES:]
    # A script may get by without one interpreter, so that shows nothing unless the output ends there.
    no_interpreter = NO_INTERPRETER.search("\n".join(last_lines))
    no_runner = next((line for line in last_lines if NO_RUNNER.search(line[-LONGEST_LINE:])), "")
    never_ran = (
        run.never_ran or run.load_error or (no_interpreter[0].strip() if no_interpreter else fetch_error or no_runner)
    )
    if not run.file and IS_INSTALLING.search(last_lines[-1]):
        run = run._replace(stage="set-up")
    return run._replace(never_ran=never_ran, fetch_error=fetch_error)


def with_the_script(run: TestRun, output: str, instruction: str) -> TestRun:
    """Where no failed test has an error of its own, with the errors that are outside the tests."""
    if run.error or any(test.error.message for test in run.failed):
        return run
    if not run.failed:
        after_the_tests = output.rpartition(" passed")[2] if run.tests else output
        run = run._replace(script_error=first_error(after_the_tests))
    all_was_well = (run.finished or run.ended) and not (run.has_a_failure or run.script_error)
    if run.never_ran or not output.strip() or all_was_well:
        return run
    from parsers.verifiers.errors import first_failure  # A pass doesn't wait for this import.

    lines = _lines(output.rpartition(" passed")[2] if run.finished and not run.failed else output)
    if _A_TEST_ENDED.search(output[-LONGEST_TRACE:]):  # The script got past whatever its set-up complained of.
        lines = [line for line in lines if not _is_about_its_tools(line, instruction)]
    error = first_failure("\n".join(lines))
    is_of_the_whole_run = error.crash or error.outside or error.is_the_verifiers
    if run.runner not in ("", "pytest") and not run.failed and error.message:
        run = run._replace(counts_every_test=False)  # It may have died before some of its tests.
    names = [test.name for test in run.failed[:_MOST_NAMES] if test.name]
    if not names or is_of_the_whole_run:
        return run._replace(error=error) if error.message else run
    is_news = not (ONLY_SUMS_UP.search(error.message) or any(name in error.message for name in names))
    return run._replace(script_error=error.message) if is_news else run


def worth(text: str) -> int:
    """How much a text that has no tests tells of what went wrong."""
    from parsers.verifiers.errors import first_failure  # A pass doesn't wait for this import.

    error = first_failure(text)
    if not error.message or ONLY_SUMS_UP.search(error.message):
        return int(bool(text.strip()))
    return 3 if error.crash or error.frames else 2


def _failed_set_up(output: str) -> str:
    """The line that shows that it stopped while fetching its tools, before any test, if it did."""
    if _A_TEST_ENDED.search(output[-LONGEST_TRACE:]):
        return ""
    lines = [line.strip() for line in _lines(output) if not _A_WARNING.search(line)]
    failed = next(filter(COULD_NOT_FETCH.search, lines), "")
    ended_there = any(COULD_NOT_FETCH.search(line) or NO_PROGRAM.search(line) for line in lines[-_LAST_LINES:])
    return failed if ended_there else ""


def _is_about_its_tools(line: str, instruction: str) -> bool:
    """A missing program that the instruction names may be the agent's to provide."""
    if missing := NO_PROGRAM.search(line):
        return missing[1] not in instruction
    return bool(COULD_NOT_FETCH.search(line.strip()))


def _lines(output: str) -> list[str]:
    return [line[:LONGEST_LINE].rstrip() for line in output[-LONGEST_TRACE:].split("\n") if line.strip()][-_MOST_LINES:]

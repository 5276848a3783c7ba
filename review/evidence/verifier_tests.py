"""What the verifier's tests show: which failed and by how much, and which one hung."""

import re
from typing import Literal, NamedTuple

from parsers.files.text import one_line
from parsers.harbor.pytest_output import tally
from parsers.model import TaskTest, TestResult, Trial
from review.evidence.margins import Margin, margin_of
from review.evidence.speed_tests import failed_on_speed
from review.text.english import counted, listed

Stage = Literal["unknown", "set-up", "collection", "tests"]

_INSTALLER_LINE = (
    r"(?i)\s*(?:(?:Get|Hit|Ign):\d+|Reading package lists|Setting up(?= \S+ \()|Unpacking|Preparing to unpack"
    r"|Fetched \d+|Processing triggers|Collecting(?= \w)|Downloading|Installing|Building wheel"
    r"|Resolved \d+ packages?)\b"
)


class Hang(NamedTuple):
    """Where a killed verifier had got to."""

    stage: Stage
    sentence: str
    failed: int = 0
    test: TaskTest | None = None


def failing(trial: Trial) -> list[TestResult]:
    return [test for test in trial.verifier.tests if test.status == "failed"]


def assertion_of(test: TestResult) -> str:
    """The same for one assertion in every trial of a task, whatever values it failed on."""
    without_values = re.sub(r"\b\w*\d\w*", "0", test.assertion[:1000])
    return f"{test.name} {test.source_line or without_values}"[:300]


def count_of_tests(trial: Trial) -> int:
    """A run that was cut short has fewer results than tests."""
    verifier = trial.verifier
    if verifier.finished:
        return len(verifier.tests)
    return max(len(verifier.tests), verifier.collected or 0)


def describe_passes(trial: Trial) -> str:
    """For tests of which none failed."""
    counts, total = tally(trial.verifier.tests), count_of_tests(trial)
    if counts["passed"] == total:
        return "The only test passed." if total == 1 else f"All {total:,} tests passed."
    if counts["skipped"] == total:
        return f"No test passed: {counted(total, 'test was', 'tests were')} skipped."
    words = f"{counts['passed']:,} of {counted(total, 'test')} passed"
    if counts["skipped"]:
        words += f", and {counted(counts['skipped'], 'was', 'were')} skipped or expected to fail"
    return f"{words}."


def first_margin(trial: Trial) -> Margin | None:
    """The margin that decided a FAIL, one of speed first. It is near only where no test failed in another way."""
    tests = failing(trial)
    margins = [margin_of(test) for test in tests]
    on_speed = [margin for test, margin in zip(tests, margins, strict=True) if failed_on_speed(test)]
    deciding = next(filter(None, on_speed or margins), None)
    if deciding is None:
        return None
    return Margin(deciding.text, all(margin and margin.near for margin in margins))


def describe_failure(test: TestResult) -> str:
    if margin := margin_of(test):
        return f"{test.name}: {margin.text}"
    return f"{test.name}: {one_line(test.assertion, 160) or 'failed'}"


def hang_of(trial: Trial, name_finished: bool = True) -> Hang:
    collected, marks = trial.verifier.collected, trial.verifier.progress
    if collected is None:
        return _before_any_test_shows(trial.verifier.output)
    passed = marks.count(".")
    failed = marks.count("F") + marks.count("E")
    running = None
    finished = []
    # The dots can be matched with the test file only where pytest collected just the functions in it.
    if len(trial.task.tests) == collected:
        if len(marks) < collected:
            running = trial.task.tests[len(marks)]
        if name_finished:
            finished = [test.name for test in trial.task.tests[: len(marks)]]
    when = _when_killed(passed, failed, len(marks) - passed - failed, finished)
    return Hang("tests", f"{when}, {_where_killed(len(marks), collected, running)}", failed, running)


def _before_any_test_shows(output: str) -> Hang:
    """A remote sandbox loses the output of a command that is killed, and not every verifier is pytest."""
    if not output.strip():
        return Hang("unknown", "at an unknown stage, since its output is missing or empty")
    last_line = output.rstrip().rpartition("\n")[2]
    if last_line.startswith(("collecting ...", "rootdir: ", "plugins: ")):
        return Hang("collection", "while pytest was collecting the tests")
    if re.match(_INSTALLER_LINE, last_line) and "test session starts" not in output:
        return Hang("set-up", "during set-up, before any test had started")
    return Hang("unknown", "at a stage that its output doesn't show")


def _when_killed(passed: int, failed: int, skipped: int, finished: list[str]) -> str:
    counts = []
    if passed:
        counts.append(f"{counted(passed, 'test')} passed")
    if failed:
        counts.append(f"{counted(failed, 'test')} failed")
    if skipped:
        counts.append(f"{counted(skipped, 'test was', 'tests were')} skipped or expected to fail")
    if not counts:
        return "before any test ended"
    words = f"after {listed(counts)}"
    if finished:
        words += f" ({listed(finished)})"
    return words


def _where_killed(ended: int, collected: int, running: TaskTest | None) -> str:
    if ended >= collected:
        return "once all the tests had run"
    words = f"in test {ended + 1} of {collected}"
    if running:
        words += f", {running.name}"
    return words

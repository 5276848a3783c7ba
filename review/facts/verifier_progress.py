"""A run of the tests in words: how many failed and by how much, and where a killed one had got to."""

import re
from collections import Counter
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.model import TaskTest, Trial
from parsers.testrun import Stage, TestResult, TestRun, tally
from review.facts.thresholds import Margin, failed_on_speed, margin_of
from review.text.english import counted, listed


class Hang(NamedTuple):
    """Where a killed verifier had got to."""

    stage: Stage
    sentence: str
    test: TaskTest | None = None


def assertion_of(test: TestResult) -> str:
    """The same for one assertion in every trial of a task, whatever values it failed on."""
    without_values = re.sub(r"\b\w*\d\w*", "0", test.assertion[:1000])
    return f"{test.name} {test.source_line or without_values}"[:300]


def share_that_failed(run: TestRun) -> str:
    if not run.counts_every_test:
        return f"{counted(len(run.failed), 'test')} failed"
    return f"{len(run.failed)} of {counted(run.total, 'test')} failed"


def describe_passes(run: TestRun) -> str:
    counts, total = tally(run.tests), run.total
    if counts["passed"] == total:
        return "The only test passed." if total == 1 else f"All {total:,} tests passed."
    if counts["skipped"] == total:
        return f"No test passed: {counted(total, 'test was', 'tests were')} skipped."
    words = f"{counts['passed']:,} of {counted(total, 'test')} passed"
    if counts["skipped"]:
        words += f", and {counted(counts['skipped'], 'was', 'were')} skipped or expected to fail"
    return f"{words}."


def first_margin(run: TestRun) -> Margin | None:
    """The margin that decided a FAIL, one of speed first. It is near only where no test failed in another way."""
    tests = run.failed
    margins = [margin_of(test.error) for test in tests]
    on_speed = [margin for test, margin in zip(tests, margins, strict=True) if failed_on_speed(test)]
    deciding = next(filter(None, on_speed or margins), None)
    if deciding is None:
        return None
    return Margin(deciding.text, all(margin and margin.near for margin in margins))


def describe_failure(test: TestResult) -> str:
    if margin := margin_of(test.error):
        return f"{test.name}: {margin.text}"
    return f"{test.name}: {one_line(test.assertion, 160) or 'failed'}"


def hang_of(trial: Trial, name_finished: bool = True) -> Hang:
    run = trial.verifier.run
    if run.planned is None:
        return _before_any_test_shows(run, has_output=bool(trial.verifier.output.strip()))
    ended, running, finished = len(run.ended), None, []
    # The outcomes can be matched with the test file only where the runner planned just the functions in it.
    if len(trial.task.tests) == run.planned:
        if ended < run.planned:
            running = trial.task.tests[ended]
        if name_finished:
            finished = [test.name for test in trial.task.tests[:ended]]
    counts = Counter(run.ended)
    when = _when_killed(counts["passed"], counts["failed"], counts["skipped"], finished)
    return Hang("tests", f"{when}, {_where_killed(ended, run.planned, running)}", running)


def _before_any_test_shows(run: TestRun, has_output: bool) -> Hang:
    """A remote sandbox loses the output of a command that is killed."""
    if not has_output:
        return Hang("unknown", "at an unknown stage, since its output is missing or empty")
    if run.stage == "collection":
        return Hang(run.stage, f"while {run.runner} was collecting the tests")
    if run.stage == "set-up":
        return Hang(run.stage, "during set-up, before any test had started")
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

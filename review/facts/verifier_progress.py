"""A run of the tests in words: how many failed and by how much, and where a killed one had got to."""

import re
from collections import Counter
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.model import TaskTest, Trial
from parsers.testrun import Stage, TestResult, TestRun, tally
from review.facts.thresholds import Margin, failed_on_speed, margin_of
from review.text.english import capital, counted, listed
from review.text.gaps import lacking
from review.text.quoting import quote_end, quote_error

_LAST_LINES = 3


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
    failed, passed = len(run.failed), tally(run.tests)["passed"]
    noun = ("criterion", "criteria") if run.is_a_rubric else ("test", "tests")
    if run.is_a_rubric and failed and all(test.error.outside for test in run.failed):
        return f"{counted(failed, *noun)} could not be judged"
    if run.required:
        required = counted(run.required.total, *(f"required {each}" for each in noun))
        if failed == run.required.total - run.required.passed:
            return f"{failed} of {required} failed"
        return f"{run.required.passed} of {required} passed"
    if run.counts_every_test:
        return f"{failed} of {counted(run.total, *noun)} {'fell short' if run.is_a_rubric else 'failed'}"
    return f"{run.at_least}{counted(failed, *noun)} failed" + (
        f" and {run.at_least}{passed:,} passed" if passed else ""
    )


def falls_short(run: TestRun) -> bool:
    """A test that counts has failed, or has not run."""
    return bool(run.failed or (run.required and run.required.passed < run.required.total))


def last_words(trial: Trial) -> str:
    """A lower-case clause that quotes what the verifier said, and names what could not be read."""
    run, has_printed = trial.verifier.run, bool(trial.verifier.output.strip())
    unread = lacking(trial, "tests") if trial.could_not_read("tests") or not (has_printed or run.tests) else ""
    said = ""
    if error := run.error.message if run.error else run.script_error:
        said = f"the verifier printed {quote_error(error, 160)}"
    elif has_printed:
        said = f"the verifier's output ends {_last_lines(trial)}"
    return ", and ".join(filter(None, (said, unread))) or f"no reason was recognised in {run.file or 'its report'}"


def describe_passes(run: TestRun) -> str:
    counts, total = tally(run.tests), run.total
    if run.required:
        return f"{run.required.passed} of {counted(run.required.total, 'required test')} passed."
    if not run.counts_every_test:
        return capital(f"{run.at_least}{counted(counts['passed'], 'test is', 'tests are')} seen to pass.")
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
    if deciding is None or any(test.error.absent is not None for test in tests):
        return None
    return Margin(deciding.text, all(margin and margin.near for margin in margins))


def describe_failure(test: TestResult) -> str:
    if margin := margin_of(test.error):
        return f"{test.name}: {margin.text}"
    said = "" if test.assertion == test.name else one_line(test.assertion, 160)
    return f"{one_line(test.name, 200)}: {said or 'failed'}"


def hang_of(trial: Trial, name_finished: bool = True) -> Hang:
    run = trial.verifier.run
    if run.planned is None:
        return _with_no_plan(run) if run.tests or run.running else _before_any_test_shows(trial)
    ended, running, finished = len(run.ended), None, []
    # The outcomes can be matched with the test file only where the runner planned just the functions in it.
    if len(trial.task.tests) == run.planned:
        if ended < run.planned:
            running = trial.task.tests[ended]
        if name_finished:
            finished = [test.name for test in trial.task.tests[:ended]]
    if run.running and ended < run.planned:
        running = _named(run.running, trial)
    counts = Counter(run.ended)
    when = _when_killed(counts["passed"], counts["failed"], counts["skipped"], finished)
    return Hang("tests", f"{when}, {_where_killed(ended, run.planned, running)}", running)


def _named(name: str, trial: Trial) -> TaskTest:
    source = next((test.source for test in trial.task.tests if test.name == name.partition("[")[0]), "")
    return TaskTest(one_line(name, 100), source)


def _with_no_plan(run: TestRun) -> Hang:
    counts, name = tally(run.tests), one_line(run.running, 100)
    when = _when_killed(counts["passed"], counts["failed"], counts["skipped"], [])
    if run.at_least:
        when = "after more output than was read"
    if not name:
        return Hang("tests", when)
    return Hang("tests", f"{when}, in {name}" if run.tests else f"in {name}", TaskTest(name, ""))


def _before_any_test_shows(trial: Trial) -> Hang:
    """A remote sandbox loses the output of a command that is killed."""
    run = trial.verifier.run
    if not run.output_file:
        is_of_a_step = trial.verifier.output.strip() and not trial.could_not_read("tests")
        why = "no output of that step was found" if is_of_a_step else lacking(trial, "tests")
        return Hang("unknown", f"at an unknown stage, since {why}")
    if run.stage == "collection":
        return Hang(run.stage, f"while {run.runner} was collecting the tests")
    if run.stage == "set-up":
        return Hang(run.stage, "during set-up, before any test had started")
    return Hang("unknown", f"after it printed {_last_lines(trial)}")


def _last_lines(trial: Trial) -> str:
    lines = [line for line in trial.verifier.output.rstrip()[-2000:].split("\n") if line.strip()]
    return quote_end(" / ".join(lines[-_LAST_LINES:]), 160)


def _when_killed(passed: int, failed: int, skipped: int, finished: list[str]) -> str:
    counts = []
    if passed:
        counts.append(f"{counted(passed, 'test')} passed")
    if failed:
        counts.append(f"{counted(failed, 'test')} failed")
    if skipped:
        counts.append(f"{counted(skipped, 'test was', 'tests were')} skipped or expected to fail")
    if not counts:
        return "before any test is seen to end"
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

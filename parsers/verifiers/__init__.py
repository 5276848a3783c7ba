"""The one list of readers of what a verifier said, and the `TestRun` that they fill together."""

from pathlib import Path

from parsers.files.folders import names_in
from parsers.files.text import printable
from parsers.layouts.base import Record, reward_among
from parsers.model import Verifier
from parsers.testrun import TestError, TestResult, TestRun, tally
from parsers.verifiers import ctrf, go, plain, pytest
from parsers.verifiers.base import Reader, VerifierFiles

READERS: list[Reader] = [
    pytest.read,
    go.read,
    ctrf.read,
]
"""Of those that read one file, the one that finds the most tests counts. A later file is another account of them."""

_MOST_TRACES = 300


def verifier_files(record: Record, parts: list[Path], warnings: list[str]) -> list[VerifierFiles]:
    """For the trial, or for each of its steps whose verifier left anything."""
    layout, files = record.layout, record.files
    left = []
    for part in parts:
        output = printable(layout.test_output(record, part, warnings))
        reports = part / files.verifier if files.verifier else None
        rewards = layout.rewards_left(record, part)
        left.append(VerifierFiles(record.folder, part.name, output, files.test_output, reports, rewards, warnings))
    return [each for each in left if each.output or each.rewards or (each.reports and names_in(each.reports))] or left


def read_verifier(record: Record, left: list[VerifierFiles], instruction: str) -> Verifier:
    runs = [_run_in(each, record.tests) for each in left]
    last = left[-1]
    output = last.output
    if len(left) > 1:
        output = "\n".join(f"── step {each.step} ──\n{each.output}" for each in left)
    run = runs[-1]._replace(tests=tuple(_with_errors([test for each in runs for test in each.tests])))
    run = plain.with_the_script(run, output, instruction)
    return Verifier(output, run, record.verifier_was_killed, reward_among(last.rewards), last.rewards)


def _run_in(left: VerifierFiles, recorded: tuple[TestResult, ...]) -> TestRun:
    by_file: dict[str, TestRun] = {}
    for read in READERS:
        run = read(left)
        if run and (run.file not in by_file or len(run.tests) > len(by_file[run.file].tests)):
            by_file[run.file] = run
    run, *others = by_file.values() or [TestRun()]
    for tests in filter(None, [*(other.tests for other in others), recorded]):
        run = run._replace(tests=tuple(_reconciled(list(run.tests), list(tests))))
    return plain.with_its_set_up(run, left.output)


def _with_errors(tests: list[TestResult]) -> list[TestResult]:
    """Each failed test gets the error that its reader has not given it. Only the first traces are read for one."""
    unexplained = [place for place, test in enumerate(tests) if test.status == "failed" and test.error == TestError()]
    if not unexplained:
        return tests
    from parsers.verifiers.python_errors import error_of  # A pass doesn't wait for this import.

    for count, place in enumerate(place for place in unexplained if tests[place].name):
        test = tests[place]
        tests[place] = test._replace(error=error_of(test if count < _MOST_TRACES else test._replace(trace="")))
    return tests


def _reconciled(printed: list[TestResult], reported: list[TestResult]) -> list[TestResult]:
    """The report has each test's time, but it merges a test's parametrised cases, and covers only one run."""
    if len(reported) > len(printed) or tally(reported) == tally(printed):
        by_name = {test.name: test for test in printed}
        return [_with_trace(test, by_name.get(test.name)) for test in reported]
    seconds = {test.name: test.seconds for test in reported}
    named = [test._replace(seconds=seconds.get(test.name)) for test in printed if test.name]
    return named + _unnamed_filled_in(printed, reported)


def _unnamed_filled_in(printed: list[TestResult], reported: list[TestResult]) -> list[TestResult]:
    """The tests that pytest only counted, named where the report has others with the same outcome."""
    filled = []
    functions = {test.name.partition("[")[0] for test in printed}
    unnamed = tally(test for test in printed if not test.name)
    for test in reported:
        if unnamed[test.status] and test.name.partition("[")[0] not in functions:
            unnamed[test.status] -= 1
            filled.append(test)
    return filled + [TestResult("", status) for status in unnamed.elements()]


def _with_trace(reported: TestResult, printed: TestResult | None) -> TestResult:
    if printed is None or reported.status != "failed":
        return reported
    if not printed.source_line and printed.error == TestError():
        return reported._replace(trace=printed.trace or reported.trace)
    return printed._replace(seconds=reported.seconds)

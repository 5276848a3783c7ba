"""One run of the tests from several accounts of it: what was printed, and the reports."""

import re
from collections.abc import Sequence

from parsers.testrun import Required, TestError, TestResult, TestRun, as_counted, tally
from parsers.verifiers.names import Names

_REQUIRED = (
    r"(?im)^(?=.*\bpass).{0,40}?(?:\brequired\b[a-z :]{0,30}(\d{1,7})(?: ?/ ?| of )(\d{1,7})"
    r"|(\d{1,7})(?: ?/ ?| of )(\d{1,7}) required\b).*((?:\n[ \t]+\S.*)*)"
)


def together(reports: list[TestRun]) -> TestRun | None:
    """Reports may be of parts of a run, as with a file for each class, or be copies of one."""
    if len(reports) < 2:
        return reports[0] if reports else None
    lead = max(reports, key=_weight)
    tests, names = list(lead.tests), Names((test.name, True) for test in lead.tests)
    for run in reports:
        if run is lead:
            continue
        if _repeats(run, names, lead):
            tests = explained_by(tests, run.tests) if run.has_a_failure else tests
        elif lead.required is None:
            tests += run.tests
    return lead._replace(tests=tuple(tests))


def _weight(run: TestRun) -> tuple[int, ...]:
    names_a_failure = any(test.name for test in run.failed)
    return run.required is not None, names_a_failure, run.has_a_failure, bool(run.error), len(run.tests)


def _repeats(run: TestRun, names: Names[bool], lead: TestRun) -> bool:
    """Two classes may have a test of the same name, but seldom most of them."""
    named = [test.name for test in run.tests if test.name]
    is_a_copy = run.runner != lead.runner and tally(run.tests) == tally(lead.tests)
    return not named or is_a_copy or 2 * sum(bool(names.find(name)) for name in named) > len(named)


def reconciled(printed: TestRun, report: TestRun, has_passed: bool = False) -> TestRun:
    if report.load_error and not printed.load_error and not has_passed:
        printed = printed._replace(load_error=report.load_error, error=report.error, file=report.file)
    if report.required is not None:
        return _as_required(printed, report)
    if not report.tests:
        is_news = not (printed.has_a_failure or printed.error)
        return printed._replace(error=report.error, file=report.file) if is_news else printed
    tests, same = list(printed.tests), tally(printed.tests) == tally(report.tests)
    has_names = any(test.name for test in tests)
    if has_names and not same and printed.finished and not _share_names(tests, report.tests):
        # It is of other checks, or is some data of the work's.
        if printed.has_a_failure or has_passed or not report.has_a_failure:
            return printed
        return printed._replace(tests=(*tests, *report.tests), file=report.file, counts_every_test=False)
    if not any(test.name for test in report.tests) and has_names:
        counted = printed._replace(tests=tuple(as_counted(tests, tally(report.tests))), counts_every_test=True)
        return counted if tally(tests) <= tally(report.tests) else printed
    if len(report.tests) > len(tests) or same:
        run = printed._replace(tests=tuple(explained_by(report.tests, tests)), is_a_rubric=report.is_a_rubric)
        return run._replace(
            file=printed.file if has_names or not report.file else report.file,
            counts_every_test=report.counts_every_test and not printed.load_error,
        )
    return printed._replace(tests=tuple(_filled_in(tests, list(report.tests))))


def with_what_counts(run: TestRun, output: str, has_passed: bool) -> TestRun:
    """A script may close with how many of the required tests passed, and list the others."""
    if run.required is None and not all(test.counts for test in run.tests):
        if not has_passed and not run.failed:  # Optional ones still lower a mean.
            return run._replace(tests=tuple(test._replace(counts=True) for test in run.tests))
        counts = tally(test for test in run.tests if test.counts)
        return run._replace(required=Required(counts["passed"], counts.total())) if counts else run
    found = re.search(_REQUIRED, output[-100_000:]) if run.required is None and "equired" in output else None
    if found is None:
        return run
    passed, total = int(found[1] or found[3]), int(found[2] or found[4])
    if passed > total:
        return run
    listed = [line.strip() for line in found[5].split("\n") if line.strip()]
    unmet = Names((line, True) for line in listed)
    failures = [test for test in run.tests if test.status == "failed"]
    if len(listed) == total - passed and all(test.name for test in failures):
        tests = [test._replace(counts=test.status != "failed" or bool(unmet.take(test.name))) for test in run.tests]
        run = run._replace(tests=tuple(tests))
    return run._replace(required=Required(passed, total))


def _as_required(printed: TestRun, report: TestRun) -> TestRun:
    """The report lists just the tests that count."""
    listed = Names((test.name, True) for test in report.tests)
    others = [test._replace(counts=False) for test in printed.tests if test.name and not listed.take(test.name)]
    required = Required(tally(report.tests)["passed"], len(report.tests))
    tests = (*explained_by(report.tests, printed.tests), *others)
    return printed._replace(tests=tests, required=required, file=report.file, counts_every_test=False)


def _share_names(tests: list[TestResult], others: tuple[TestResult, ...]) -> bool:
    names = Names((test.name.partition("[")[0], True) for test in tests if test.name)
    return any(names.find(test.name.partition("[")[0]) for test in others)


def explained_by(tests: Sequence[TestResult], others: Sequence[TestResult]) -> list[TestResult]:
    if not others or not any(test.status == "failed" for test in tests):
        return list(tests)
    failed = Names((test.name, test) for test in others if test.name and test.status == "failed")
    return [_with_trace(test, failed.take(test.name)) if test.status == "failed" else test for test in tests]


def _with_trace(reported: TestResult, printed: TestResult | None) -> TestResult:
    if printed is None:
        return reported
    if printed.source_line or printed.error != TestError():
        return printed._replace(seconds=reported.seconds, counts=reported.counts)
    fuller = max(printed.trace, reported.trace, key=len)
    return reported._replace(trace=fuller, assertion=reported.assertion or printed.assertion)


def _filled_in(printed: list[TestResult], reported: list[TestResult]) -> list[TestResult]:
    """The report has each test's time, but it merges a test's parametrised cases, and covers only one run.

    It may name some of the tests that the runner only counted.
    """
    seconds = {test.name: test.seconds for test in reported}
    tests = [test._replace(seconds=seconds.get(test.name, test.seconds)) for test in printed if test.name]
    functions = Names((test.name.partition("[")[0], True) for test in tests)
    unnamed = tally(test for test in printed if not test.name)
    for test in reported:
        if unnamed[test.status] and not functions.find(test.name.partition("[")[0]):
            unnamed[test.status] -= 1
            tests.append(test)
    return tests + [TestResult("", status) for status in unnamed.elements()]

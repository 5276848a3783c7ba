"""What `go test` printed. Without `-v` it names only the tests that failed."""

import re

from parsers.testrun import TestResult, TestRun, status_of
from parsers.verifiers.base import VerifierFiles
from parsers.verifiers.plain import first_failure

_RESULT = r" *--- (PASS|FAIL|SKIP): (\S{1,500}) \((\d{1,9}(?:\.\d+)?)s\)"
_TURN = r"=== (?:RUN|CONT|NAME) +(\S{1,500})"
_END_OF_A_PACKAGE = r"(?:PASS|FAIL|exit status \d+|(?:ok  |FAIL)\t.*)"
_MOST_EXPLAINED = 300


def read(left: VerifierFiles) -> TestRun | None:
    if "--- " not in left.output:
        return None
    tests, is_verbose = _tests_in(left.output)
    # Where every test passed, a package that did not build or that died is the failure, and no test tells of it.
    has_failed = any(test.status == "failed" for test in tests)
    if not tests or (not has_failed and re.search(r"(?m)^(?:FAIL\b|panic: )", left.output)):
        return None
    has_ended = re.search(r"(?m)^(?:ok  |FAIL)\t", left.output.rpartition("--- ")[2])
    return TestRun("go test", left.output_file, "finished" if has_ended else "unknown", tuple(tests), is_verbose)


def _tests_in(output: str) -> tuple[list[TestResult], bool]:
    """A test's lines come after its result or, with `-v`, after a line that gives it its turn."""
    results: list[tuple[TestResult, list[str]]] = []
    running: dict[str, list[str]] = {}
    lines: list[str] = []
    is_verbose = False
    for line in output.split("\n"):
        if turn := re.fullmatch(_TURN, line):
            lines, is_verbose = running.setdefault(turn[1], []), True
        elif result := re.fullmatch(_RESULT, line):
            lines = running.pop(result[2], [])
            results.append((TestResult(result[2], status_of(result[1]), seconds=float(result[3])), lines))
        elif re.fullmatch(_END_OF_A_PACKAGE, line):
            lines = []
        else:
            lines.append(line)
    tests = _without_parents([test._replace(trace="\n".join(lines)) for test, lines in results])
    failed = [place for place, test in enumerate(tests) if test.status == "failed"]
    for place in failed[:_MOST_EXPLAINED]:
        error = first_failure(tests[place].trace)
        tests[place] = tests[place]._replace(assertion=error.message, error=error)
    return tests, is_verbose


def _without_parents(tests: list[TestResult]) -> list[TestResult]:
    """A test that has subtests counts as those, unless it failed and none of them did."""
    told = {(test.name[: slash.start()], test.status) for test in tests for slash in re.finditer("/", test.name)}
    return [test for test in tests if (test.name, test.status) not in told]

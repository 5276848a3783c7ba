"""What `go test` printed. Without `-v` it names only the tests that failed."""

import re

from parsers.testrun import TestError, TestResult, TestRun, status_of
from parsers.verifiers.base import VerifierFiles
from parsers.verifiers.messages import SAYS_WHAT_IS_WRONG

_RESULT = re.compile(r" *--- (PASS|FAIL|SKIP): (\S{1,500}) \((\d{1,9}(?:\.\d+)?)s\)")
_TURN = re.compile(r"(?m)^=== (?:RUN|CONT|NAME) +(\S{1,500})$")
_END_OF_A_PACKAGE = r"(?:PASS|FAIL|exit status \d+|(?:ok  |FAIL)\t.*)"
_TIMEOUT = r"(?m)^(panic: test timed out after \S+)(?:\n\s*running tests:((?:\n[ \t]+\S+ \(\S+\))+))?"
_ENTRY = r"(?m)^\s+(?=[\w.-]+\.go:\d+: ?)"
_MOST_EXPLAINED = 300


def read(left: VerifierFiles) -> TestRun | None:
    if not any(sign in left.output for sign in ("--- ", "=== RUN", "test timed out")):
        return None
    tests, is_verbose = _tests_in(left.output)
    # Where every test passed, a package that did not build or that died is the failure, and no test tells of it.
    has_failed = any(test.status == "failed" for test in tests)
    ending = left.output.rpartition("--- ")[2]
    running = _TURN.findall(ending)
    if not (tests or running) or (not has_failed and re.search(r"(?m)^(?:FAIL\b|panic: )", left.output)):
        return None
    has_ended = re.search(r"(?m)^(?:ok  |FAIL)\t", ending)
    counts_every_test = bool(is_verbose and has_ended) and "\npanic: " not in left.output  # It ends a package's run.
    run = TestRun("go test", left.output_file, "finished" if has_ended else "unknown", tuple(tests), counts_every_test)
    if re.search(r"(?m)^FAIL\t.*\[(?:build|setup) failed\]$", left.output):
        error = _error_in(re.sub(r"(?m)^\s.*", "", left.output).replace("\npanic: ", "\n"))
        run = run._replace(load_error=error.message, error=error, counts_every_test=False)
    return run._replace(running=running[-1]) if running and not has_ended else run


def _tests_in(output: str) -> tuple[list[TestResult], bool]:
    """A test's lines come after its result or, with `-v`, after a line that gives it its turn."""
    results: list[tuple[TestResult, list[str]]] = []
    running: dict[str, list[str]] = {}
    lines: list[str] = []
    last_name = ""
    for line in output.split("\n"):
        if turn := _TURN.fullmatch(line):
            lines, last_name = running.setdefault(turn[1], []), turn[1]
        elif result := _RESULT.fullmatch(line):
            lines = running.pop(result[2], [])
            results.append((TestResult(result[2], status_of(result[1]), seconds=float(result[3])), lines))
        elif re.fullmatch(_END_OF_A_PACKAGE, line):
            if line.startswith("FAIL\t") and last_name in running and "test timed out" not in output:
                results.append((TestResult(last_name, "failed"), running.pop(last_name)))  # It ended the process.
            lines = []
        else:
            lines.append(line)
    tests = [test._replace(trace="\n".join(lines)) for test, lines in results]
    for timeout in re.finditer(_TIMEOUT, output):  # Each package has its own. Before Go 1.20 it named no test.
        names = re.findall(r"(\S+) \(", timeout[2] or "") or list(running)[-1:]
        tests += [TestResult(name, "failed", trace=timeout[0]) for name in names]
    tests = _without_parents(tests)
    failed = [place for place, test in enumerate(tests) if test.status == "failed"]
    for place in failed[:_MOST_EXPLAINED]:
        error = _error_in(tests[place].trace)
        tests[place] = tests[place]._replace(assertion=error.message, error=error)
    return tests, bool(last_name)


def _error_in(trace: str) -> TestError:
    """A test's log lines look like its errors. One that ends it, with `Fatal`, comes last."""
    from parsers.verifiers.errors import error_in  # Most trials have no Go, and don't wait for this import.

    if timeout := re.match(_TIMEOUT, trace):
        return TestError(timeout[1], hung=True)
    if panic := re.search(r"(?m)^panic: ", trace):
        return error_in(trace[panic.start() :])
    entries = [" ".join(re.sub(r"Error Trace:.*", "", entry).split()) for entry in re.split(_ENTRY, trace)[1:]]
    telling = [entry for entry in entries if SAYS_WHAT_IS_WRONG.search(entry)] or entries[-1:]
    return error_in(telling[0] if telling else trace)


def _without_parents(tests: list[TestResult]) -> list[TestResult]:
    """A test that has subtests counts as those, unless it failed and none of them did."""
    told = {(test.name[: slash.start()], test.status) for test in tests for slash in re.finditer("/", test.name)}
    return [test for test in tests if (test.name, test.status) not in told]

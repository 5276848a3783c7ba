"""Each failed test's error, from its trace and from the output's other lines about it."""

import re

from parsers.testrun import TestError, TestResult, TestRun
from parsers.verifiers.base import HOME_MADE
from parsers.verifiers.traces import LONGEST_LINE

ALSO_PRINTED = "\n── it also printed ──\n"
"""In a trace, between a failure's own text and a log that may have nothing to do with it."""

_MOST_TRACES = 300
_MOST_SOUGHT = 30


def _lines_about(test: TestResult, output: str) -> list[str]:
    """A script may give a check's reason apart from its result. One that failed by default takes any outage."""
    from parsers.verifiers import messages, signs  # A pass doesn't wait for these imports.

    name = re.compile(rf"(?<![\w/.-]){re.escape(test.name[:300])}(?![\w/.-])")
    lines = [line[:LONGEST_LINE].strip() for line in output[-50_000:].split("\n")]
    own = [line for line in lines if name.search(line) and not messages.A_CHECK_PASSED.search(line)]
    reasons = [
        line
        for line in own
        if signs.is_outside(line) or (re.search("(?i)error", line) and not re.search("FAIL|[✗✘❌]", line))
    ]
    if signs.BY_DEFAULT.search(test.trace):
        reasons += filter(signs.is_outside, lines[-_MOST_TRACES:])
    return [line for line in reasons if not test.assertion or test.assertion not in line][:3]


def with_errors(run: TestRun, output: str) -> list[TestResult]:
    """Each failed test gets the error that its reader has not given it. Only the first traces are read for one."""
    tests = list(run.tests)
    unexplained = [place for place, test in enumerate(tests) if test.status == "failed" and test.error == TestError()]
    if not unexplained:
        return tests
    from parsers.verifiers import errors, python_errors  # A pass doesn't wait for these imports.

    unexplained.sort(key=lambda place: not tests[place].counts)
    for count, place in enumerate(place for place in unexplained if tests[place].name):
        test = tests[place]
        short = test._replace(trace=test.trace.partition(ALSO_PRINTED)[0] if count < _MOST_TRACES else "")
        is_bare = count < _MOST_SOUGHT and run.runner in (HOME_MADE, "") and "\n" not in test.trace
        elsewhere = _lines_about(test, output) if is_bare else []
        if "\nE " in f"\n{test.trace}" or (not test.trace and not elsewhere and run.runner in ("pytest", "")):
            tests[place] = test._replace(error=python_errors.error_of(short))
        else:
            is_home_made = run.runner == HOME_MADE or bool(elsewhere)
            error = errors.of_a_test(short, is_home_made=is_home_made, elsewhere=elsewhere)
            if count < _MOST_TRACES and ALSO_PRINTED in test.trace and not _is_telling(error):
                logged = errors.error_in(test.trace.partition(ALSO_PRINTED)[2], test.name)
                error = logged if _is_telling(logged) or not error.message else error
            tests[place] = test._replace(error=error, assertion=error.message)
    return tests


def _is_telling(error: TestError) -> bool:
    return bool(error.crash or error.absent or error.frames or error.expected or error.names_a_bar or error.hung)

"""Whether a trial's SQL failed on its rows or on its time, and what the verifier said of that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parsers.shell.words import words_in
from parsers.testrun import TestResult, TestRun
from review.facts.failures import Failure
from review.facts.thresholds import failed_on_speed
from review.prose.messages import WAS_TO_BE_LEFT_ALONE
from review.sql import FailedOn

_OF_ROWS = {"row", "rows", "result", "results", "output", "outputs", "column", "columns", "match", "matches", "correct"}
_OF_ROWS |= {"correctness", "equivalent", "equivalence", "same", "identical", "order", "ordering", "answer"}
_UNITS = {"ms": " ms", "s": " s", "sec": " s", "secs": " s", "seconds": " s"}


class SqlFailure(NamedTuple):
    on: FailedOn = ""
    test: TestResult | None = None

    @property
    def timings(self) -> str:
        """As in "1.30 s against 0.971 s for golden", where the test compared two times."""
        error = self.test.error if self.test and self.on == "time" else None
        if not (self.test and error and error.missed and error.missed_baseline and error.missed_baseline.value):
            return ""
        unit = next((_UNITS[word] for word in words_in(self.test.source_line) if word in _UNITS), "")
        times = error.missed.value, error.missed.value / error.missed_baseline.value
        own, other = (f"{each:#.3g}" if each < 99 else f"{each:,.0f}" for each in times)
        return f"{own}{unit} against {other}{unit} for {error.missed_baseline.baseline}"


def sql_failure(failures: Sequence[Failure], too_slow: bool) -> SqlFailure:
    """Wrong rows come first, since they can make a query slow, and no speed would have saved it."""
    for failure in failures:
        test = next(iter(failure.tests), None)
        said = f"{test.name if test else ''} {failure.symptom.error[:300]}"
        is_of_rows = _OF_ROWS.intersection(words_in(said)) and not WAS_TO_BE_LEFT_ALONE.search(said)
        if failure.symptom.nature == "wrong" and is_of_rows:
            return SqlFailure("rows", test)
    timed = (test for failure in failures for test in failure.tests if failed_on_speed(test))
    return SqlFailure("time", next(timed, None)) if too_slow else SqlFailure()


def database_was_left_alone(run: TestRun) -> bool:
    """Whether a test that the database is unchanged passed."""
    passed = (" ".join(words_in(test.name)) for test in run.tests if test.status == "passed")
    return any(re.search(r"\b(?:db|database)\b", name) and WAS_TO_BE_LEFT_ALONE.search(name) for name in passed)

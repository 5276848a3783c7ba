"""What a verifier said, in the same terms for every test runner."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["passed", "failed", "skipped"]
Stage = Literal["unknown", "set-up", "collection", "tests", "finished"]
Bound = Literal["limit", "minimum"]

_MOST_UNNAMED = 200_000
_WORDS: dict[Status, str] = {
    "passed": """pass passed passes passing xpass xpassed ok success succeeded successful met
        correct accept accepted yes ac ✓ ✔ √ ✅""",
    "failed": """fail failed fails failing failure failures error errors errored not_ok not_passed unmet not_met
        incorrect wrong reject rejected no nok ko bad wa tle mle
        crashed timeout timedout timed_out broken ✗ ✘ ✕ × ✖ ❌""",
    "skipped": "skip skipped skips pending ignored todo xfail xfailed disabled excluded not_run",
}
_STATUSES: dict[str, Status] = {word: status for status, words in _WORDS.items() for word in words.split()}


class Frame(NamedTuple):
    path: str
    line: int
    source: str = ""
    """The line's text, where the traceback quotes it."""


class Missed(NamedTuple):
    """A comparison of numbers that failed, with the measured value told from its bound."""

    value: float
    bound: Bound
    limit: float
    width: float | None = None
    """The width of the range that the value had to be in."""
    baseline: str = ""
    """The name of what the value and the limit are multiples of."""


class NamedFiles(NamedTuple):
    """The files that a failure may be about, less the tests' own and their libraries'."""

    in_the_error: tuple[str, ...] = ()
    """Also those in the failing line, and in a command that failed."""
    read_from: tuple[str, ...] = ()
    """The files that the failing line's values came from."""
    in_the_test: tuple[str, ...] = ()
    in_a_failed_command: tuple[str, ...] = ()


class TestError(NamedTuple):
    """What went wrong in a test, or outside any. A reader fills as much as its runner prints."""

    message: str = ""
    """The innermost error."""
    is_assertion: bool = False
    """The test's own check raised it, and not the code under test."""
    printed: str = ""
    """The error that a program of the test printed."""
    frames: tuple[Frame, ...] = ()
    """The frames outside the tests and their libraries, the outermost first."""
    named: NamedFiles = NamedFiles()

    comparison: str = ""
    """The check with its values filled in."""
    expected: str = ""
    got: str = ""
    is_a_part: bool = False
    """What was expected had only to be somewhere in what was got."""
    missed: Missed | None = None
    missed_baseline: Missed | None = None
    names_a_bar: bool = False
    """It held a measure of time, size or quality to a bar on one side, and not near the right answer."""

    absent: str | None = None
    """The file, module or program that was not there. Empty for one with no name, such as a service."""
    absent_was_ordered: bool = False
    """The test itself handed that name to the work, in a command."""
    crash: str = ""
    """The error whose kind or wording shows that the code under test crashed or did not build."""
    hung: bool = False
    """The runner stopped it at its own limit for any test, which is no bar that the task set."""
    outside: bool = False
    """A judge, or a site beyond the sandbox, failed to answer."""
    is_the_verifiers: bool = False
    """The verifier's own script or runner is at fault, whatever the work is like."""


class TestResult(NamedTuple):
    name: str
    """Empty for one that the runner only counted."""
    status: Status
    assertion: str = ""
    source_line: str = ""
    seconds: float | None = None
    trace: str = ""
    """What the runner printed about its failure, or a judge's reason, for showing."""
    error: TestError = TestError()
    counts: bool = True
    """False where the verifier says that the reward doesn't depend on it."""


class Required(NamedTuple):
    """Of the tests that the reward depends on. One that never ran has neither passed nor failed."""

    passed: int
    total: int


class TestRun(NamedTuple):
    runner: str = ""
    file: str = ""
    """The path in the trial of the file that it was read from."""
    stage: Stage = "unknown"
    """How far it had got where its output ends."""
    tests: tuple[TestResult, ...] = ()
    counts_every_test: bool = True
    """False where nothing shows how many tests there are in all."""
    is_an_excerpt: bool = False
    """It was read from parts of a long log."""
    required: Required | None = None
    """Where the verifier tells the tests that count from the others."""
    is_a_rubric: bool = False
    """Its tests are criteria."""
    output_file: str = ""
    """The path in the trial of the text that is shown as its output. Empty where it printed nothing."""
    running: str = ""
    """The name of the test that was under way where its output ends."""
    planned: int | None = None
    """How many tests it set out to run."""
    ended: tuple[Status, ...] = ()
    """How each of those went, in the order that they ran. A run that is killed shows this before any name."""
    never_ran: str = ""
    """The line that shows that the tests did not start."""
    load_error: str = ""
    """Why the tests could not be loaded. They import the agent's work, so the fault may be there."""
    fetch_error: str = ""
    """The line that shows that it stopped while fetching its tools."""
    script_error: str = ""
    """Where no failed test has an error of its own, the first error that the script around the tests printed."""
    error: TestError | None = None
    """What went wrong outside any test, or where no failed test has an error of its own."""
    unread: tuple[str, ...] = ()
    """The paths in the trial of the verifier's files that may hold its results, and were not understood."""
    texts: tuple[tuple[str, str], ...] = ()
    """Of a loss, each of the verifier's files by its path in the trial, with its text. The output is first."""

    @property
    def failed(self) -> list[TestResult]:
        """Those that count."""
        return [test for test in self.tests if test.status == "failed" and test.counts]

    @property
    def files(self) -> tuple[str, ...]:
        """What a claim about it cites."""
        return tuple(dict.fromkeys(filter(None, (self.file, self.output_file))))

    @property
    def at_least(self) -> str:
        """What goes before a count of its tests."""
        return "at least " if self.is_an_excerpt and not self.counts_every_test else ""

    @property
    def has_a_failure(self) -> bool:
        return "failed" in self.ended or bool(self.failed)

    @property
    def finished(self) -> bool:
        return self.stage == "finished"

    @property
    def total(self) -> int:
        """A run that was cut short has fewer results than tests."""
        return len(self.tests) if self.finished else max(len(self.tests), self.planned or 0)


def status_of(word: str) -> Status:
    return known_status(word) or "skipped"


def known_status(word: str) -> Status | None:
    return _STATUSES.get(word.lower().replace(" ", "_").replace("-", "_"))


def short_name(test_id: str) -> str:
    """A test's name without its file and class. Its parameters may hold anything."""
    path, bracket, parameters = test_id.partition("[")
    return path.rpartition("::")[2] + bracket + parameters


def tally(tests: Iterable[TestResult]) -> Counter[Status]:
    return Counter(test.status for test in tests)


def as_counted(named: Iterable[TestResult], counts: Counter[Status]) -> list[TestResult]:
    """Just as many of each outcome as a runner's own summary gives. Most name only the tests that failed."""
    left = counts.copy()
    tests = []
    for test in named:
        if left[test.status] > 0:
            left[test.status] -= 1
            tests.append(test)
    for status, count in left.items():
        tests += [TestResult("", status)] * min(count, _MOST_UNNAMED)
    return tests

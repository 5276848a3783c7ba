"""What the verifier's tests show: which failed and by how much, and which one hung."""

import re
from typing import NamedTuple

from parsers.files.text import one_line
from parsers.model import TaskTest, TestResult, Trial
from review.text.english import counted, listed

NEAR_MISS = 1.5
"""A failed threshold is a near miss where the value is within this factor of the limit."""

_ABOUT_TIME = re.compile(
    r"run_?time|speed|(?<![a-z])perf(?!ect)|fast|slow|latency|elapsed|timing|duration|benchmark|efficien|throughput",
    re.I,
)
_CLOCK = re.compile(r"perf_counter|time\.time\(|monotonic|timeit")
_NUMBER = r"(?:np\.\w+\()?(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)\)?"
_COMPARISON = re.compile(rf"assert {_NUMBER} ([<>])=? (?:{_NUMBER}|\({_NUMBER} \* {_NUMBER}\))$")
_BASELINES = re.compile(r"golden|baseline|reference|original")


class Margin(NamedTuple):
    text: str
    near: bool


class Hang(NamedTuple):
    """Where a killed verifier had got to."""

    passed: int
    failed: int
    started: bool
    """Whether pytest had collected its tests."""
    test: TaskTest | None
    sentence: str


def failing(trial: Trial) -> list[TestResult]:
    return [test for test in trial.verifier.tests if test.status == "failed"]


def times_the_submission(test: TaskTest | TestResult) -> bool:
    source = test.source if isinstance(test, TaskTest) else test.source_line
    assertions = " ".join(re.findall(r"assert .*", source))
    return bool(_ABOUT_TIME.search(f"{test.name} {assertions}") or _CLOCK.search(source))


def margin_of(test: TestResult) -> Margin | None:
    found = _COMPARISON.search(test.assertion)
    if not found:
        return None
    value, bound = float(found[1]), "limit" if found[2] == "<" else "minimum"
    if found[3]:
        limit = float(found[3])
        text = f"{value:.4g} against a {bound} of {limit:.4g}"
    else:
        bound_as_typed = re.split("[<>]=?", test.source_line)[-1].partition(",")[0]
        # The factor is the operand that was typed as a number or a constant, or else the one with fewer digits.
        is_constant = [not re.search("[a-z]", operand) for operand in [*bound_as_typed.split("*"), "", ""][:2]]
        operands = sorted(zip(is_constant, found.groups()[3:], strict=True), key=lambda o: (not o[0], len(o[1])))
        factor, base = operands[0][1], operands[1][1]
        if not float(base):
            return None
        value, limit = value / float(base), float(factor)
        baseline = _BASELINES.search(bound_as_typed.lower())
        text = f"{value:.2f}x {baseline[0] if baseline else 'the baseline'}, {bound} {limit:g}x"
    return Margin(text, near=min(value, limit) > 0 and max(value / limit, limit / value) <= NEAR_MISS)


def first_margin(trial: Trial) -> Margin | None:
    """The margin that decided a FAIL. It is near only where no test failed in another way."""
    margins = [margin_of(test) for test in failing(trial)]
    first = next(filter(None, margins), None)
    return first and Margin(first.text, all(margin and margin.near for margin in margins))


def describe_failure(test: TestResult) -> str:
    margin = margin_of(test)
    return f"{test.name}: {margin.text if margin else one_line(test.assertion, 160) or 'failed'}"


def hang_of(trial: Trial, name_finished: bool = True) -> Hang:
    verifier, tests = trial.verifier, trial.task.tests
    marks = verifier.progress
    passed, failed = marks.count("."), marks.count("F") + marks.count("E")
    if verifier.collected is None:
        return Hang(0, 0, False, None, "during set-up, before any test had started")
    # The dots can be matched with the test file only where pytest collected just the functions in it.
    named = tests if len(tests) == verifier.collected else ()
    test = named[len(marks)] if len(marks) < len(named) else None
    counts = [f"{counted(count, 'test')} {word}" for count, word in ((passed, "passed"), (failed, "failed")) if count]
    done = [each.name for each in named[: len(marks)] if name_finished]
    before = f"after {' and '.join(counts)}{f' ({listed(done)})' * bool(done)}" if counts else "before any test ended"
    place = f"test {len(marks) + 1} of {verifier.collected}" + (f", {test.name}" if test else "")
    where = f"in {place}" if len(marks) < verifier.collected else "once all the tests had run"
    return Hang(passed, failed, True, test, f"{before}, {where}")

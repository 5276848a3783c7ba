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
    value, operator, limit, left, right = found.groups()
    bound = "limit" if operator == "<" else "minimum"
    if limit:
        return _against_a_number(float(value), bound, float(limit))
    bound_as_typed = re.split("[<>]=?", test.source_line)[-1].partition(",")[0]
    factor, base = _factor_and_base(left, right, bound_as_typed)
    if not base:
        return None
    ratio = float(value) / base
    named = _BASELINES.search(bound_as_typed.lower())
    baseline = named[0] if named else "the baseline"
    return Margin(f"{ratio:.2f}x {baseline}, {bound} {factor:g}x", _is_near(ratio, factor))


def _against_a_number(value: float, bound: str, limit: float) -> Margin:
    return Margin(f"{value:.4g} against a {bound} of {limit:.4g}", _is_near(value, limit))


def _factor_and_base(left: str, right: str, as_typed: str) -> tuple[float, float]:
    """The factor is the operand that was typed as a number or a constant, or else the one with fewer digits."""
    typed_left, _, rest = as_typed.partition("*")
    typed_right = rest.partition("*")[0]
    if _is_constant(typed_left) != _is_constant(typed_right):
        factor_is_left = _is_constant(typed_left)
    else:
        factor_is_left = len(left) <= len(right)
    if factor_is_left:
        return float(left), float(right)
    return float(right), float(left)


def _is_constant(operand: str) -> bool:
    return not re.search("[a-z]", operand)


def _is_near(value: float, limit: float) -> bool:
    return min(value, limit) > 0 and max(value / limit, limit / value) <= NEAR_MISS


def first_margin(trial: Trial) -> Margin | None:
    """The margin that decided a FAIL. It is near only where no test failed in another way."""
    tests = failing(trial)
    margins = [margin for margin in map(margin_of, tests) if margin]
    if not margins:
        return None
    near = len(margins) == len(tests) and all(margin.near for margin in margins)
    return Margin(margins[0].text, near)


def describe_failure(test: TestResult) -> str:
    if margin := margin_of(test):
        return f"{test.name}: {margin.text}"
    assertion = one_line(test.assertion, 160) or "failed"
    return f"{test.name}: {assertion}"


def hang_of(trial: Trial, name_finished: bool = True) -> Hang:
    collected, marks = trial.verifier.collected, trial.verifier.progress
    if collected is None:
        return Hang(0, 0, False, None, "during set-up, before any test had started")
    passed = marks.count(".")
    failed = marks.count("F") + marks.count("E")
    running = None
    finished = []
    # The dots can be matched with the test file only where pytest collected just the functions in it.
    if len(trial.task.tests) == collected:
        if len(marks) < collected:
            running = trial.task.tests[len(marks)]
        if name_finished:
            finished = [test.name for test in trial.task.tests[: len(marks)]]
    sentence = f"{_when_killed(passed, failed, finished)}, {_where_killed(len(marks), collected, running)}"
    return Hang(passed, failed, True, running, sentence)


def _when_killed(passed: int, failed: int, finished: list[str]) -> str:
    counts = []
    if passed:
        counts.append(f"{counted(passed, 'test')} passed")
    if failed:
        counts.append(f"{counted(failed, 'test')} failed")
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

"""By how much a test missed a threshold, and whether that was one of the submission's speed."""

import re
from typing import NamedTuple

from parsers.model import TaskTest
from parsers.shell.programs import measures_elapsed
from parsers.shell.words import words_in
from parsers.testrun import Missed, TestError, TestResult
from review.prose.messages import SAYS_TOO_SLOW

NEAR_MISS = 1.5
"""A failed threshold is a near miss where the value is within this factor of the limit."""

_NEAR_SCORE = 1.1
"""The same for a minimum of 1 or less, such as an accuracy, which has little room to move."""
_RUNNING_TIME = {"elapsed", "runtime", "latency", "took", "slow", "slower", "slowdown", "timing", "walltime"}
_RATES = {"speedup", "throughput", "faster"}
_MAY_NAME_SPEED = {"speed", "fast"}
_MAY_NAME_QUALITY = {"performance", "perf", "benchmark", "efficiency", "efficient"}
_MAY_BE_TIME = {"time", "times", "seconds", "secs", "sec", "duration", "ms", "median"}
_OTHER_NAMES = """
    cost price size bytes memory mb kb len length count accuracy score loss error similarity returncode
    speed velocity rise settling
"""
_OTHER_QUANTITIES = frozenset(_OTHER_NAMES.split())
_TWO_WORDS = re.compile(r"\b(?:run|running|execution|exec|wall|cpu|response) time\b")
_LONGEST_LINE = 2000


class Margin(NamedTuple):
    text: str
    near: bool


def margin_of(error: TestError) -> Margin | None:
    if ratio := error.missed_baseline:
        return _against_a_baseline(ratio)
    miss = error.missed
    if miss is None or miss.value == miss.limit:  # `new < old` fails on equal values because nothing changed.
        return None
    if error.absent is not None or (miss.value, miss.bound, miss.limit) == (0, "minimum", 1):
        return None  # It counted what was not there.
    value, limit = _told_apart(miss.value, miss.limit)
    is_a_score = miss.bound == "minimum" and miss.limit <= 1
    near = _is_near(miss.value, miss.limit, _NEAR_SCORE if is_a_score else NEAR_MISS)
    if miss.width is not None and abs(miss.value - miss.limit) > miss.width:
        near = False
    return Margin(f"{value} against a {miss.bound} of {limit}", near)


def _against_a_baseline(miss: Missed) -> Margin:
    ratio, allowed = miss.value, miss.limit
    shown = f"{ratio:.2f}" if round(ratio, 2) != allowed else _told_apart(ratio, allowed)[0]
    return Margin(f"{shown}x {miss.baseline}, {miss.bound} {allowed:g}x", _is_near(ratio, allowed))


def _is_near(value: float, limit: float, factor: float = NEAR_MISS) -> bool:
    return min(value, limit) > 0 and max(value / limit, limit / value) <= factor


def _told_apart(value: float, limit: float) -> tuple[str, str]:
    """Both numbers, rounded no further than leaves them different."""
    for digits in range(4, 17):
        shown = _rounded(value, digits), _rounded(limit, digits)
        if shown[0] != shown[1] or value == limit:
            break
    return shown


def _rounded(number: float, digits: int) -> str:
    if 10**digits <= abs(number) < 1e10:
        return f"{number:.0f}"
    return f"{number:.{digits}g}"


def times_the_submission(test: TaskTest | TestResult) -> bool:
    name = _words(test.name.partition("[")[0])
    if isinstance(test, TestResult):
        return _is_about_speed(name, _words(test.source_line))
    comparisons = [_words(line) for line in re.findall(r"\bassert .*", test.source) if re.search("[<>]", line)]
    if measures_elapsed(test.source) and any(words & _MAY_BE_TIME for words in comparisons):
        return True
    return any(_is_about_speed(name, words) for words in comparisons or [set()])


def failed_on_speed(test: TestResult) -> bool:
    """It failed on the comparison of a time. A test of speed can also fail on a crash or a wrong answer."""
    if "assert" not in test.assertion.lower():
        return False
    if SAYS_TOO_SLOW.search(test.assertion):
        return True
    if not re.search(r"\bassert [^=\n]{1,200} [<>]", f"{test.assertion}\n{test.source_line}"):
        return False
    name, compared = _words(test.name.partition("[")[0]), _words(f"{test.source_line} {test.assertion}")
    miss = test.error.missed
    if miss and miss.bound == "minimum" and not (name | compared) & _RATES:
        return False
    return _is_about_speed(name, compared)


def _is_about_speed(name: set[str], compared: set[str]) -> bool:
    """What is compared decides. The test's name counts only where that is not plainly something else."""
    if compared & (_RUNNING_TIME | _RATES):
        return True
    if compared & _OTHER_QUANTITIES:
        return False
    if name & (_RUNNING_TIME | _RATES | _MAY_NAME_SPEED):
        return True
    return bool(name & _MAY_NAME_QUALITY and compared & _MAY_BE_TIME)


def _words(text: str) -> set[str]:
    without_exceptions = re.sub(r"\b[A-Z]\w*Error\b", "", text[:_LONGEST_LINE])
    return set(_TWO_WORDS.sub("runtime", " ".join(words_in(without_exceptions))).split())

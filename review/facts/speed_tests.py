"""Which of the verifier's tests are about the submission's speed. Whole words decide, never parts of them."""

import re

from parsers.model import TaskTest, TestResult
from parsers.shell.programs import measures_elapsed
from parsers.shell.words import words_in
from review.prose.outputs import SAYS_TOO_SLOW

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

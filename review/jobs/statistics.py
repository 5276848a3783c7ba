"""Intervals and tests. `docs/jobs.md` says which is used where."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from statistics import NormalDist, fmean

Interval = tuple[float, float]
Pair = tuple[Sequence[float], Sequence[float]]
"""One task's scores on each of two sides."""

SIGNIFICANT = 0.05

_Z = NormalDist().inv_cdf(1 - SIGNIFICANT / 2)
_WHOLE = 27_720
"""Every number up to 12 divides it, so that a share of up to 12 repeats is a whole number of these parts."""
_MOST_STEPS = 300_000
_DRAWS = 4999
_SEED = 0
_ROUNDING = 1e-9


def wilson(share: float, trials: float) -> Interval:
    """The 95% interval of a share. It may be a mean of scores from 0 to 1, which vary no more than passes do."""
    pull = _Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = _Z * math.sqrt(share * (1 - share) / trials + pull / (4 * trials)) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)


def effective_trials(tasks: Sequence[Sequence[float]]) -> float:
    """How many independent trials would tell as much as these, whose repeats of a task tend to agree."""
    trials = sum(map(len, tasks))
    if len(tasks) in (1, trials):
        return trials
    mean = sum(map(sum, tasks)) / trials
    spread = sum((sum(scores) - mean * len(scores)) ** 2 for scores in tasks) / trials**2
    if mean in (0, 1):
        return len(tasks)
    if spread < _ROUNDING**2:
        return trials
    variance = spread * len(tasks) / (len(tasks) - 1)
    return min(max(mean * (1 - mean) / variance, len(tasks)), trials)


def pass_at(k: int, trials: int, passes: int) -> float:
    """The chance that k of a task's trials, drawn at random, hold a pass."""
    return 1 - math.comb(trials - passes, k) / math.comb(trials, k)


def pass_all(k: int, trials: int, passes: int) -> float:
    """pass^k: the chance that k of a task's trials, drawn at random, all pass."""
    return math.comb(passes, k) / math.comb(trials, k)


def differences_of(pairs: Sequence[Pair]) -> list[float]:
    """Each task's mean on the second side, less that on the first."""
    return [round(fmean(second) - fmean(first), 12) for first, second in pairs]


def paired_interval(differences: Sequence[float]) -> Interval:
    """The 95% interval of their mean, by Bonett and Price's rule: one gain and one loss are added first."""
    count = len(differences) + 2
    mean = sum(differences) / count
    half = _Z * math.sqrt(((sum(each**2 for each in differences) + 2) / count - mean**2) / count)
    return max(mean - half, -1.0), min(mean + half, 1.0)


def paired_p_value(pairs: Sequence[Pair]) -> float:
    """Where the sides have unequal repeats, flipping signs alone finds too much, so a second test must agree."""
    p_value = sign_flip_p_value(differences_of(pairs))
    if any(len(first) != len(second) for first, second in pairs):
        return max(p_value, _shuffled_p_value(pairs))
    return p_value


def sign_flip_p_value(differences: Sequence[float]) -> float:
    """How often the sum is as far from 0 if each difference takes a random sign. Exact, unless that is too slow."""
    parts = [round(each * _WHOLE) for each in differences]
    observed = abs(sum(parts))
    sizes = Counter(abs(part) for part in parts if part)
    ways = Counter({0: 1})
    for size, count in sizes.items():
        if len(ways) * count > _MOST_STEPS:
            return _drawn_p_value(sizes, observed)
        ways = _with_signs(ways, size, count)
    return sum(number for total, number in ways.items() if abs(total) >= observed) / ways.total()


def fisher_p_value(with_it: tuple[int, int], without_it: tuple[int, int]) -> float:
    """Fisher's exact test, two-sided. Each group is how many had the outcome, and of how many."""
    (hits, first), (other_hits, second) = with_it, without_it
    outcomes = hits + other_hits
    ways = [math.comb(first, each) * math.comb(second, outcomes - each) for each in range(min(first, outcomes) + 1)]
    return sum(each for each in ways if each <= ways[hits]) / sum(ways)


def _with_signs(ways: Counter[int], size: int, count: int) -> Counter[int]:
    """The ways to reach each sum, after `count` more differences of this size."""
    after: Counter[int] = Counter()
    for positive in range(count + 1):
        step, choices = size * (2 * positive - count), math.comb(count, positive)
        for total, number in ways.items():
            after[total + step] += number * choices
    return after


def _drawn_p_value(sizes: Counter[int], observed: int) -> float:
    draw = random.Random(_SEED)
    as_far = 0
    for _ in range(_DRAWS):
        total = sum(size * (2 * draw.getrandbits(count).bit_count() - count) for size, count in sizes.items())
        as_far += abs(total) >= observed
    return (as_far + 1) / (_DRAWS + 1)


def _shuffled_p_value(pairs: Sequence[Pair]) -> float:
    """How often the sum is as far from 0 if each task's trials are dealt to the sides at random."""
    draw = random.Random(_SEED)
    totals = [0.0] * _DRAWS
    for first, second in pairs:
        scores = sorted([*first, *second])
        if scores[0] == scores[-1]:
            continue
        whole, fewer = sum(scores), min(len(first), len(second))
        sign = 1 if fewer == len(second) else -1
        for index in range(_DRAWS):
            dealt = sum(draw.sample(scores, fewer))
            totals[index] += sign * (dealt / fewer - (whole - dealt) / (len(scores) - fewer))
    observed = abs(sum(differences_of(pairs)))
    return (sum(abs(total) >= observed - _ROUNDING for total in totals) + 1) / (_DRAWS + 1)


@lru_cache(maxsize=4096)
def tail_chances(having: int, group: int, total: int) -> tuple[float, ...]:
    """By a count, the chance that at least so many of those that have a trait are in a group drawn at random."""
    ways = [math.comb(having, hits) * math.comb(total - having, group - hits) for hits in range(min(having, group) + 1)]
    whole = math.comb(total, group)
    return tuple(tail / whole for tail in accumulate(reversed(ways)))[::-1]


def chance_of_any(p_value: float, tails: Iterable[Sequence[float]]) -> float:
    """A bound on the chance that any of several such tests comes out this low. One that can't adds nothing."""
    return min(sum(next((each for each in tail if each <= p_value * (1 + _ROUNDING)), 0.0) for tail in tails), 1.0)


def chance_of_a_sum(least: int, tails: Iterable[Sequence[float]]) -> float:
    """That independent counts, each with its `tail_chances`, add up to so much."""
    chances = [1.0]
    for tail in tails:
        after = [0.0] * (len(chances) + len(tail) - 1)
        for count, (upper, lower) in enumerate(pairwise([*tail, 0.0])):
            for total, chance in enumerate(chances):
                after[total + count] += chance * (upper - lower)
        chances = after
    return sum(chances[least:])

"""How often a comparison of two simulated jobs comes out significant, and how often its interval holds the truth."""

import argparse
import random
from typing import NamedTuple

from review.jobs.statistics import SIGNIFICANT, Pair, differences_of, paired_interval, paired_p_value


class Design(NamedTuple):
    tasks: int
    repeats: tuple[int, int]
    shared_luck: float = 0.0
    """The chance that an arm's repeats of a task all go the same way."""


DESIGNS = (Design(89, (1, 1)), Design(30, (5, 5)), Design(30, (5, 5), 0.7), Design(20, (1, 5)), Design(20, (2, 6), 0.7))


def equal_arms(chance: random.Random, design: Design) -> list[Pair]:
    """Most tasks are hard or easy, and each is as hard for both arms."""
    pairs: list[Pair] = []
    for _ in range(design.tasks):
        rate = chance.betavariate(0.4, 0.9)
        first, second = (_trials(chance, rate, count, design.shared_luck) for count in design.repeats)
        pairs.append((first, second))
    return pairs


def rates(design: Design, comparisons: int) -> tuple[float, float]:
    """The share that are significant, and the share whose interval holds 0."""
    chance = random.Random(1)
    draws = [equal_arms(chance, design) for _ in range(comparisons)]
    significant = sum(paired_p_value(pairs) < SIGNIFICANT for pairs in draws)
    intervals = [paired_interval(differences_of(pairs)) for pairs in draws]
    return significant / comparisons, sum(low <= 0 <= high for low, high in intervals) / comparisons


def _trials(chance: random.Random, rate: float, count: int, shared_luck: float) -> list[float]:
    if chance.random() < shared_luck:
        return [float(chance.random() < rate)] * count
    return [float(chance.random() < rate) for _ in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=1000)
    comparisons = parser.parse_args().comparisons
    for design in DESIGNS:
        significant, held = rates(design, comparisons)
        print(f"{design}: {significant:.1%} significant, {held:.1%} of intervals hold 0")


if __name__ == "__main__":
    main()

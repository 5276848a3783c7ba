"""Unless a test says otherwise, its expected values were computed with SciPy 1.17."""

import math

import pytest

from benchmarks.comparisons import DESIGNS, rates
from review.jobs import statistics
from review.jobs.statistics import (
    differences_of,
    effective_trials,
    fisher_p_value,
    paired_interval,
    paired_p_value,
    pass_at,
    sign_flip_p_value,
    wilson,
)
from tests.build import first_is_quick


@pytest.mark.parametrize(
    ("passes", "trials", "low", "high"),
    [(60, 100, 0.502003, 0.690599), (0, 20, 0, 0.161125), (20, 20, 0.838875, 1), (1, 89, 0.001986, 0.060932)],
)
def test_wilsons_interval(passes, trials, low, high):
    assert wilson(passes / trials, trials) == pytest.approx((low, high), abs=1e-6)


@pytest.mark.parametrize(
    ("gained", "lost", "p_value"),
    [(10, 6, 0.45449829), (3, 9, 0.14599609), (6, 0, 0.03125), (5, 0, 0.0625), (4, 4, 1), (120, 90, 0.04511409)],
)
def test_single_trials_get_the_exact_binomial_test(gained, lost, p_value):
    assert sign_flip_p_value([1] * gained + [-1] * lost + [0] * 30) == pytest.approx(p_value, abs=1e-8)


def test_repeats_and_partial_rewards_get_the_exact_permutation_test():
    assert sign_flip_p_value([1, 2 / 3, -1 / 3, 1 / 3, 0, 2 / 3, 1, -2 / 3, 1 / 3, 1 / 3]) == 0.125
    assert sign_flip_p_value([0.25, 0.6, -0.1, 0.35, 0.8, -0.45, 0.15, 0.5]) == 0.109375


def test_many_distinct_differences_get_seeded_draws(monkeypatch):
    monkeypatch.setattr(statistics, "_MOST_STEPS", 1000)
    differences = [math.sin(n * 1.7) * 0.8 + 0.12 for n in range(1, 41)]
    assert sign_flip_p_value(differences) == sign_flip_p_value(differences) == pytest.approx(0.210, abs=0.02)


@pytest.mark.parametrize(
    ("first", "second", "p_value"),
    [
        ((8, 8), (0, 20), 3.2173945e-07),
        ((5, 8), (0, 20), 0.00056980),
        ((3, 4), (1, 4), 0.48571429),
        ((7, 10), (4, 13), 0.09953272),
    ],
)
def test_fishers_test(first, second, p_value):
    assert fisher_p_value(first, second) == pytest.approx(p_value, rel=1e-5)


def test_pass_at_k():
    assert (pass_at(4, 10, 3), pass_at(2, 5, 2), pass_at(3, 3, 0)) == pytest.approx((0.8333333, 0.7, 0))


def test_the_paired_interval():
    """Worked from the formula: the mean is -6/23, and its variance is (10/23 - (6/23)**2) / 23."""
    assert paired_interval([1] + [-1] * 7 + [0] * 13) == pytest.approx((-0.508, -0.013), abs=5e-4)
    low, high = paired_interval([0] * 20)
    assert low == -high < 0


def test_repeats_that_agree_tell_no_more_than_one_trial():
    assert effective_trials([[1] * 5, [0] * 5] * 10) == effective_trials([[1] * 5] * 20) == 20
    assert effective_trials([[1, 0]] * 20) == 40
    assert paired_p_value([([0] * 10, [1] * 10), *[([1] * 10, [1] * 10)] * 9]) == 1


@pytest.mark.parametrize("design", first_is_quick(DESIGNS[:3]))
def test_equal_arms_seldom_differ(design):
    significant, held = rates(design, 600)
    assert significant <= 0.055 and held >= 0.93


def test_more_repeats_on_one_side_are_no_gain():
    """Hard tasks that B tries five times, and A once: flipping signs alone would call that better."""
    pairs = [([0], [1, 0, 0, 0, 0])] * 7 + [([0], [0] * 5)] * 13
    assert sign_flip_p_value(differences_of(pairs)) < 0.05 < paired_p_value(pairs)
    assert paired_p_value([([0], [1] * 5)] * 10) < 0.05

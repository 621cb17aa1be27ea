import math

import numpy as np
import pytest
from scipy import stats

from supplymind.harness.core import statistics


def test_interquartile_mean():
    assert statistics.interquartile_mean([100, 1, 2, 3, 4, 5, 6, -100]) == 3.5
    # The middle 2.5 values of five: three quarters of 1, all of 2, three quarters of 6.
    assert statistics.interquartile_mean([0, 1, 2, 6, 50]) == pytest.approx(7.25 / 2.5)
    values = np.random.default_rng(0).exponential(size=100)
    assert statistics.interquartile_mean(values) == pytest.approx(stats.trim_mean(values, 0.25))


def test_worst_tenth():
    assert statistics.worst_tenth(range(20, 0, -1)) == 1.5
    assert statistics.worst_tenth(range(1, 16)) == pytest.approx((1 + 2 / 2) / 1.5)
    assert statistics.worst_tenth([7, 3]) == pytest.approx(3)


def test_too_few_values_give_nan():
    assert all(
        math.isnan(f([])) for f in (statistics.mean, statistics.interquartile_mean, statistics.worst_tenth)
    )
    assert all(map(math.isnan, statistics.bootstrap_interval([3])))


@pytest.mark.parametrize("size", [3, 20, 200])
def test_on_normal_data_the_interval_is_students(size):
    values = np.random.default_rng(1).normal(5, 2, size)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert statistics.bootstrap_interval(values) == pytest.approx((low, high), abs=0.03 * (high - low))


@pytest.mark.parametrize("size", [2, 3, 5, 10])
def test_the_interval_covers_the_true_mean_about_95_times_in_100(size):
    samples = np.random.default_rng(2).normal(size=(400, size))
    covered = [low <= 0 <= high for low, high in map(statistics.bootstrap_interval, samples)]
    assert 0.92 <= np.mean(covered) <= 0.98


def test_the_interval_ignores_order_and_chance():
    values = [1, 5, 2, 9] * 3
    assert statistics.bootstrap_interval(values) == statistics.bootstrap_interval(values[::-1])


def test_pairing_removes_what_the_cases_share():
    cases = np.arange(0.0, 1000, 50)
    assert statistics.paired_difference(cases + 1, cases) == (1, 1, 1)
    with pytest.raises(ValueError, match="not 1 and 2"):
        statistics.paired_difference([1], [1, 2])

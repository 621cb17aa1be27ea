"""The statistics of an evaluation. Each takes one value per independent case; no values give NaN."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES = 10_000
FEWEST_TO_RESAMPLE = 10  # resampled means never leave the values' range, which for fewer is too narrow
DRAWS_AT_A_TIME = 2_000_000


class Estimate(NamedTuple):
    """A mean and its confidence interval."""

    mean: float
    low: float
    high: float


def mean(values: ArrayLike) -> float:
    sample = np.asarray(values, float)
    return float(sample.mean()) if sample.size else math.nan


def interquartile_mean(values: ArrayLike) -> float:
    """The mean of the middle half."""
    return _mean_between_quantiles(values, 0.25, 0.75)


def worst_tenth(values: ArrayLike) -> float:
    """The mean of the lowest tenth."""
    return _mean_between_quantiles(values, 0.0, 0.1)


def bootstrap_interval(values: ArrayLike) -> tuple[float, float]:
    """An interval for the mean, the same on every call. One value says nothing of the spread, so gives NaN.

    The percentiles are moved outwards as far as Student's t lies outside the normal distribution, and a
    handful of values get Student's interval itself.
    """
    from scipy.special import ndtr, stdtrit

    sample = np.sort(np.asarray(values, float))
    size = sample.size
    if size < 2:
        return math.nan, math.nan
    if sample[0] == sample[-1]:
        return mean(values), mean(values)
    student = -stdtrit(size - 1, (1 - CONFIDENCE) / 2)
    if size < FEWEST_TO_RESAMPLE:
        reach = float(student * sample.std(ddof=1)) / math.sqrt(size)
        return mean(sample) - reach, mean(sample) + reach
    rng = np.random.default_rng(0)
    batch = min(max(DRAWS_AT_A_TIME // size, 1), RESAMPLES)
    means = [rng.choice(sample, (batch, size)).mean(axis=1) for _ in range(math.ceil(RESAMPLES / batch))]
    tail = ndtr(-math.sqrt(size / (size - 1)) * student)
    low, high = np.quantile(np.concatenate(means), [tail, 1 - tail])
    return float(low), float(high)


def paired_difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """`first` minus `second`, where values at the same position come from the same case."""
    if np.shape(first) != np.shape(second):
        raise ValueError(
            f"pairs need as many values on each side, not {np.size(first)} and {np.size(second)}"
        )
    differences = np.asarray(first, float) - np.asarray(second, float)
    return Estimate(mean(differences), *bootstrap_interval(differences))


def _mean_between_quantiles(values: ArrayLike, low: float, high: float) -> float:
    """A value that straddles a cut counts by the part of it that lies inside."""
    sample = np.sort(np.asarray(values, float))
    if not sample.size:
        return math.nan
    edges = np.clip(np.arange(sample.size + 1), low * sample.size, high * sample.size)
    return float(np.average(sample, weights=np.diff(edges)))

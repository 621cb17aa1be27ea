"""A little probability. Beliefs about a number are normal distributions: a mean and a variance."""

import math

from supplymind.compiled.functions import rule

SURPRISE = 0.02  # the least likelihood of any evidence, since a site may fit none of the types


@rule
def chance_below(z: float) -> float:
    """Close to the normal distribution function, and quicker."""
    return 0.0 if z < -6 else 1 / (1 + math.exp(-1.7 * z))


@rule
def after_reading(mean: float, variance: float, reading: float, noise: float) -> tuple[float, float, float]:
    """The belief after a reading with variance `noise`, and how likely that reading was."""
    total, error = variance + noise, reading - mean
    likelihood = math.exp(-0.5 * error * error / total) / math.sqrt(2 * math.pi * total)
    return mean + variance / total * error, variance * noise / total, likelihood + SURPRISE


@rule
def after_test(
    mean: float, variance: float, limit: float, noise: float, side: int
) -> tuple[float, float, float]:
    """The same after learning that a noisy reading lay above (`side` 1) or below (-1) a limit."""
    spread = math.sqrt(variance + noise)
    z = max(-5.0, side * (mean - limit) / spread)
    likelihood = 0.5 * math.erfc(-z / math.sqrt(2))
    pull = math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi) / likelihood
    shrink = variance / (variance + noise) * pull * (pull + z)
    return mean + side * variance / spread * pull, variance * (1 - shrink), likelihood + SURPRISE

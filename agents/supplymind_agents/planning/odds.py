"""A little probability. Beliefs about a number are normal distributions: a mean and a variance."""

import math

from supplymind.compiled.functions import rule


@rule
def chance_below(z: float) -> float:
    """Close to the normal distribution function, and quicker."""
    return 0.0 if z < -6 else 1 / (1 + math.exp(-1.7 * z))


@rule
def from_log_odds(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(50.0, -log_odds)))


@rule
def after_reading(mean: float, variance: float, reading: float, noise: float) -> tuple[float, float]:
    """The belief after a reading with variance `noise`."""
    total = variance + noise
    return mean + variance / total * (reading - mean), variance * noise / total


@rule
def after_test(mean: float, variance: float, limit: float, noise: float, side: int) -> tuple[float, float]:
    """The same after learning that a noisy reading lay above (`side` 1) or below (-1) a limit."""
    spread = math.sqrt(variance + noise)
    z = max(-5.0, side * (mean - limit) / spread)
    likelihood = 0.5 * math.erfc(-z / math.sqrt(2))
    pull = math.exp(-0.5 * z * z) / math.sqrt(2 * math.pi) / likelihood
    shrink = variance / (variance + noise) * pull * (pull + z)
    return mean + side * variance / spread * pull, variance * (1 - shrink)

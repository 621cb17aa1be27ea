"""How the numbers in a slot of `entries` stand for a choice, a count or a price."""

import numpy as np

from supplymind.compiled.functions import rule
from supplymind.game.views.arrays.common import Vector

FINE = 2.0**-23  # a float32 alone would miss a price by up to a millionth
DECIMALS = 9


@rule
def highest(scores: Vector) -> int:
    best = 0
    for index in range(1, len(scores)):
        best = index if scores[index] > scores[best] else best
    return best


@rule
def _clipped(value: float) -> float:
    return min(1.0, max(-1.0, np.float64(value)))


@rule
def count_of(value: float, most: int) -> int:
    return int(max(0.0, _clipped(value)) * most + 0.5)


@rule
def exact(levers: Vector) -> float:
    """The first number, with the second as its fine part."""
    return _clipped(levers[0]) + FINE * _clipped(levers[1])


def put_exact(levers: Vector, value: float) -> None:
    levers[0] = value
    levers[1] = (value - np.float64(levers[0])) / FINE


@rule
def rounded(amount: float) -> float:
    return np.rint(amount * 10.0**DECIMALS) / 10.0**DECIMALS

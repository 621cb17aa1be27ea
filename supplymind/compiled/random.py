"""The harness's SplitMix64, for compiled code. A stream is any record with a uint64 field `bits`."""

import math
from typing import Any

import numpy as np

from supplymind.compiled.functions import rule
from supplymind.harness.core.rng import FIRST_MULTIPLIER, GAMMA, SECOND_MULTIPLIER

_GAMMA, _FIRST, _SECOND = np.uint64(GAMMA), np.uint64(FIRST_MULTIPLIER), np.uint64(SECOND_MULTIPLIER)
_SHIFTS = np.uint64(30), np.uint64(27), np.uint64(31)
_POISSON_PIECE = 30.0  # exp(-mean) must stay well above rounding error


@rule
def next_bits(stream: Any) -> Any:
    stream["bits"] += _GAMMA
    bits = stream["bits"]
    bits = np.uint64((bits ^ (bits >> _SHIFTS[0])) * _FIRST)  # as Python, it wraps around only when cast
    bits = np.uint64((bits ^ (bits >> _SHIFTS[1])) * _SECOND)
    return bits ^ (bits >> _SHIFTS[2])


@rule
def restart(stream: Any, seed: Any, purpose: int) -> None:
    """A stream for each purpose, so that changing one part of a scenario leaves the others' draws."""
    stream["bits"] = seed
    stream["bits"] = next_bits(stream) + np.uint64(purpose)
    stream["bits"] = next_bits(stream)


@rule
def unit(stream: Any) -> float:
    return float(np.int64(next_bits(stream) >> np.uint64(11))) * 2.0**-53


@rule
def uniform(stream: Any, low: float, high: float) -> float:
    return low + (high - low) * unit(stream)


@rule
def integer(stream: Any, low: int, high: int) -> int:
    """Both ends included."""
    return low + int(unit(stream) * (high - low + 1))


@rule
def poisson(stream: Any, mean: float, last: Any) -> int:
    """By inversion; a large mean is a sum of small ones. `last` keeps a `mean` with its `chance_of_none`."""
    total = 0
    while mean > 0:
        piece = min(mean, _POISSON_PIECE)
        mean -= piece
        if piece != last["mean"]:
            last["mean"], last["chance_of_none"] = piece, math.exp(-piece)
        count, chance = 0, last["chance_of_none"]
        left = unit(stream) - chance
        while left > 0 and chance > 0:
            count += 1
            chance *= piece / count
            left -= chance
        total += count
    return total

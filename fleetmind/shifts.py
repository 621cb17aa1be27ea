"""Whole-number arithmetic on allocations. A shift is one change of count a zone, summing to zero."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import NDArray


def apportion(total: int, weights: Sequence[int]) -> list[int]:
    """Shares in proportion, rounded by largest remainder. The earlier zone wins a tie."""
    whole = sum(weights)
    shares = [total * weight // whole for weight in weights]
    if spare := total - sum(shares):
        remainders = [-(total * weight % whole) for weight in weights]
        for zone in sorted(range(len(shares)), key=remainders.__getitem__)[:spare]:
            shares[zone] += 1
    return shares


def toward(couriers: Sequence[int], wishes: Sequence[int], cap: int) -> list[int]:
    """The legal target that grants each zone's wish to gain or lose couriers, scaled down to fit."""
    gains, losses = {}, {}
    for zone, wish in enumerate(wishes):
        if wish > 0:
            gains[zone] = wish
        elif wish and couriers[zone]:
            losses[zone] = -wish if -wish < couriers[zone] else couriers[zone]
    target = list(couriers)
    if moved := min(sum(gains.values()), sum(losses.values()), cap):
        for sign, side in (1, gains), (-1, losses):
            for zone, share in zip(side, apportion(moved, [*side.values()]), strict=True):
                target[zone] += sign * share
    return target


def has_few_shifts(zones: int, cap: int, limit: int) -> bool:
    """Whether at most `limit` shifts move up to `cap` couriers, found without listing them."""
    count = 1
    for moved in range(1, cap + 1 if zones > 1 else 0):
        for givers in range(1, min(moved, zones - 1) + 1):
            ways_to_give = comb(zones, givers) * comb(moved - 1, givers - 1)
            count += ways_to_give * comb(moved + zones - givers - 1, moved)
        if count > limit:
            break
    return count <= limit


@lru_cache(maxsize=16)
def all_shifts(zones: int, cap: int) -> NDArray[np.int64]:
    """One a row, the fewest moves first, so row 0 stays put."""
    rows = [[0] * zones]
    for moved in range(1, cap + 1 if zones > 1 else 0):
        for leaving in combinations_with_replacement(range(zones), moved):
            others = [zone for zone in range(zones) if zone not in leaving]
            for arriving in combinations_with_replacement(others, moved):
                rows.append([arriving.count(zone) - leaving.count(zone) for zone in range(zones)])
    return np.array(rows)

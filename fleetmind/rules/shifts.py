"""Whole-number arithmetic on allocations. A shift is one change of count a zone, summing to zero."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from math import comb, floor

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


def steered(couriers: Sequence[int], action: Sequence[float], cap: int) -> list[int]:
    """The legal target for a `Box` action, in which each zone wishes to gain or lose a share of the cap.

    Gains and losses are scaled down until they balance and fit the cap. What rounding leaves over is
    carried to the next zone, which takes half the time of `toward`'s sorting.
    """
    wishes = [floor(value * cap + 0.5) for value in action]
    gains = losses = 0
    for zone, wish in enumerate(wishes):
        if wish > 0:
            gains += wish
        elif wish >= -couriers[zone]:
            losses -= wish
        else:
            wishes[zone] = -couriers[zone]
            losses += couriers[zone]
    target = list(couriers)
    if moved := min(gains, losses, cap):
        to_gain, to_lose = gains // 2, losses // 2
        for zone, wish in enumerate(wishes):
            if wish > 0:
                to_gain += wish * moved
                target[zone] += to_gain // gains
                to_gain %= gains
            elif wish:
                to_lose -= wish * moved
                target[zone] -= to_lose // losses
                to_lose %= losses
    return target


def steered_in_batch(
    couriers: NDArray[np.int64], actions: NDArray[np.float64], cap: int
) -> NDArray[np.int64]:
    """`steered` for arrays of zones × cities."""
    wishes = np.floor(actions * cap + 0.5).astype(np.int64)
    so_far = np.array([np.maximum(wishes, 0), np.clip(-wishes, 0, couriers)]).cumsum(axis=1)
    totals = so_far[:, -1:]
    moved = np.minimum(totals.min(axis=0), cap)
    gained, lost = np.diff((so_far * moved + totals // 2) // np.maximum(totals, 1), axis=1, prepend=0)
    return couriers + gained - lost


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


def legal_shifts(couriers: NDArray[np.int64], cap: int) -> NDArray[np.int8]:
    """Which of `all_shifts` leave no zone below zero: a flag each, and in a batch a row of flags a city."""
    affordable, counts = _affordable(len(couriers), cap), np.minimum(couriers, cap)
    return reduce(np.bitwise_and, (table[count] for table, count in zip(affordable, counts, strict=True)))


@lru_cache(maxsize=16)
def _affordable(zones: int, cap: int) -> NDArray[np.int8]:
    """Zones × couriers in the zone, up to the cap × shifts."""
    return np.array(all_shifts(zones, cap).T[:, None] + np.arange(cap + 1)[:, None] >= 0, np.int8, order="C")

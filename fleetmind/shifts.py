"""Whole-number arithmetic on allocations. A shift is one change of count a zone, summing to zero."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import NDArray


def apportion(total: int, weights: Sequence[float]) -> list[int]:
    """Shares in proportion, rounded by largest remainder. The earlier zone wins a tie."""
    whole = sum(weights)
    exact = [total * weight / whole for weight in weights]
    shares = [int(share) for share in exact]
    losses = [round((share - wanted) * 1e9) for share, wanted in zip(shares, exact, strict=True)]
    for zone in sorted(range(len(shares)), key=losses.__getitem__)[: total - sum(shares)]:
        shares[zone] += 1
    return shares


def toward(couriers: Sequence[int], wishes: Sequence[int], cap: int) -> list[int]:
    """The legal target that grants each zone's wish to gain or lose couriers, scaled down to fit."""
    gains = [wish if wish > 0 else 0 for wish in wishes]
    losses = [min(-wish, present) if wish < 0 else 0 for wish, present in zip(wishes, couriers, strict=True)]
    moved = min(sum(gains), sum(losses), cap)
    if moved == 0:
        return list(couriers)
    changes = zip(couriers, apportion(moved, gains), apportion(moved, losses), strict=True)
    return [present + gain - loss for present, gain, loss in changes]


def has_few_shifts(zones: int, cap: int, limit: int) -> bool:
    """Whether at most `limit` shifts move up to `cap` couriers, found without listing them."""
    count = 1
    for moved in range(1, cap + 1 if zones > 1 else 0):
        for givers in range(1, min(moved, zones - 1) + 1):
            ways_to_give = comb(zones, givers) * comb(moved - 1, givers - 1)
            count += ways_to_give * comb(moved + zones - givers - 1, moved)
        if count > limit:
            return False
    return True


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

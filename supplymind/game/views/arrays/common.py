"""What the array views share: their scales, and how numbers are written and levers read."""

from typing import Any, NamedTuple

import numpy as np

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Kind, Status
from supplymind.game.rules.facts import is_drivers
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Board

BOUND = 10.0  # every feature is clipped to this, either side of 0
_LOWEST, _HIGHEST = np.float32(-BOUND), np.float32(BOUND)
DEAD_ZONE = 0.2  # around 0, in which a flow or a release means nothing
SWITCH = 0.5  # above which a deferral, procurement or invitation is on

Vector = Any


class Parts(NamedTuple):
    """How many numbers the orchestrator's vectors hold once, and for each SKU, site and shelf, in that order.

    A shelf is one SKU at one warehouse. Shelves run through the first warehouse's SKUs, then the second's.
    """

    shared: int
    sku: int
    site: int
    shelf: int

    def size(self, sites: int, skus: int) -> int:
        return self.shared + self.sku * skus + self.site * sites + self.shelf * sites * skus


@rule
def put(out: Vector, at: int, features: Any) -> int:
    """Quickest for four features, which the processor clips and stores as one."""
    if len(out) > 0:
        for index in range(len(features)):
            out[at + index] = min(_HIGHEST, max(_LOWEST, np.float32(features[index])))
    return at + len(features)


@rule
def blank(out: Vector, at: int, count: int) -> int:
    for index in range(at, at + count * (len(out) > 0)):
        out[index] = 0.0
    return at + count


@rule
def unit_scale(board: Board, site: int, good: int) -> float:
    return max(1.0, board.own_drivers[site]) if is_drivers(board, good) else board.skus[good]["typical_units"]


@rule
def money_scale(board: Board) -> float:
    """The book value of a site's typical stock."""
    total = 0.0
    for sku in board.skus:
        total += sku["book_price"] * sku["typical_units"]
    return total


@rule
def next_addressed(board: Board, holder: int, after: int) -> int:
    """The next transfer, loan or replenishment for the holder to answer; else the count of entries."""
    for index in range(after + 1, board.clock["entries"]):
        entry = board.entries[index]
        asked = is_request_to_give(entry) or entry["kind"] == Kind.REPLENISHMENT
        if asked and entry["source"] == holder and entry["status"] == Status.PENDING:
            return index
    return board.clock["entries"]


@rule
def clipped(value: float) -> float:
    return min(1.0, max(-1.0, float(value)))


@rule
def share_of(value: float, low: float) -> float:
    """From 0 at `low` to 1 at 1."""
    return min(1.0, max(0.0, (float(value) - low) / (1 - low)))


@rule
def one_of(value: float, count: int) -> int:
    return min(count - 1, int(share_of(value, -1.0) * count))

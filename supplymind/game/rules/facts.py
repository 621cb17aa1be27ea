"""What anyone can work out from the board. "Fair" and "urgent" therefore mean the same for every seat."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.state import Board


@rule
def is_drivers(board: Board, good: int) -> bool:
    return good == board.rules["skus"]


@rule
def book_price(board: Board, good: int) -> float:
    return board.rules["driver_book_price"] if is_drivers(board, good) else board.skus[good]["book_price"]


@rule
def held(board: Board, site: int, good: int) -> int:
    return (
        board.sites[site]["free_drivers"] if is_drivers(board, good) else board.shelves[site, good]["units"]
    )


@rule
def givable(board: Board, site: int, good: int) -> int:
    """Borrowed drivers cannot be lent on."""
    return held(board, site, good) - (board.sites[site]["borrowed_drivers"] if is_drivers(board, good) else 0)


@rule
def standing_delivery(board: Board, site: int, sku: int, first: int, rounds: int) -> int:
    """What the supplier owes over some rounds from `first`. Fractions of a unit carry over."""
    rate = board.supply[site, sku]["per_round"]
    end = min(first + rounds, board.rules["rounds"])
    return max(0, int(rate * end + 1e-9) - int(rate * first + 1e-9))


@rule
def supply_soon(board: Board, site: int, sku: int) -> int:
    return board.shelves[site, sku]["supply_soon"]


@rule
def free_trucks(board: Board) -> int:
    free = 0
    for free_from in board.trucks:
        free += free_from <= board.clock["round"]
    return free


@rule
def drivers_for(board: Board, units: float) -> int:
    return math.ceil(units / board.rules["driver_load"])


@rule
def are_allies(board: Board, site: int, other: int) -> bool:
    coalition = board.sites[site]["coalition"]
    return coalition != NOBODY and coalition == board.sites[other]["coalition"]


@rule
def is_drained(board: Board, site: int, sku: int) -> bool:
    return board.clock["round"] < board.shelves[site, sku]["drained_until"]


@rule
def urgency(board: Board, site: int, good: int) -> float:
    """By its own report: 1 if orders expire now for want of this, 0.5 if they wait for it, else 0."""
    if is_drivers(board, good):
        return 1.0 if board.signals[site, good]["request"] > 0 else 0.0
    shelf = board.shelves[site, good]
    return 1.0 if shelf["expiring"] > shelf["units"] else 0.5 if shelf["waiting"] > shelf["units"] else 0.0


@rule
def fair_price(board: Board, site: int, good: int, units: int) -> float:
    """A share of the book price, doubled for units that the giver reports it will need soon."""
    dug = 0
    if not is_drivers(board, good):
        shelf = board.shelves[site, good]
        spare = shelf["units"] - shelf["waiting"] - max(0, shelf["expected"] - supply_soon(board, site, good))
        dug = units - min(units, max(0, spare))
    return board.rules["fair_share"] * book_price(board, good) * (units + dug)


@rule
def is_fair(board: Board, site: int, good: int, units: int, price: float) -> bool:
    """No price is fair for what the giver reports that its waiting orders need."""
    needed = 0
    if is_drivers(board, good):
        for sku in range(board.rules["skus"]):
            needed += min(board.shelves[site, sku]["waiting"], board.shelves[site, sku]["units"])
        needed = drivers_for(board, needed)
    else:
        needed = board.shelves[site, good]["waiting"]
    return units <= held(board, site, good) - needed and price >= fair_price(board, site, good, units)


@rule
def is_lowball(board: Board, site: int, good: int, units: int, price: float) -> bool:
    return price < board.rules["lowball_share"] * fair_price(board, site, good, units)


@rule
def cents_above(price: float) -> float:
    return math.ceil(price * 100 - 1e-6) / 100

"""The orchestrator's array action. Every point of [-1, 1] decodes to a legal proposal, and 0 to an empty one.

A flow above 0 gets units and one below 0 gives them. The decoder pairs getters with givers, keenest first.
"""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY, Kind
from supplymind.game.rules.facts import book_price, cents_above, is_drivers
from supplymind.game.rules.proposals import propose, propose_coalition
from supplymind.game.rules.state import Board
from supplymind.game.views.arrays.common import DEAD_ZONE, SWITCH, Parts, Vector, clipped, unit_scale

# The numbers of each part, and their order.
SHARED, PER_SKU, PER_SITE, PER_SHELF = LEVERS = Parts(shared=2, sku=2, site=4, shelf=2)
COALITION_ROUNDS, MATCHING = range(SHARED)
RELEASE, PROCUREMENT = range(PER_SKU)
DRIVER_FLOW, PRICE, PREFERENCE, INVITATION = range(PER_SITE)
FLOW, DEFERRAL = range(PER_SHELF)

HALF = 16  # a getter's key holds its keenness, then its site and its good in this many bits each


@rule
def _sites_at(board: Board) -> int:
    return SHARED + PER_SKU * board.rules["skus"]


@rule
def _shelves_at(board: Board) -> int:
    return _sites_at(board) + PER_SITE * board.rules["warehouses"]


@rule
def flows_size(board: Board) -> int:
    return _shelves_at(board) + PER_SHELF * board.rules["warehouses"] * board.rules["skus"]


@rule
def _above(value: float, threshold: float) -> float:
    """From 0 at the threshold to 1 at 1."""
    return max(0.0, min(1.0, float(value)) - threshold) * (1 / (1 - threshold))


@rule
def _sku_lever(action: Vector, sku: int, lever: int) -> float:
    return clipped(action[SHARED + PER_SKU * sku + lever])


@rule
def _site_lever(board: Board, action: Vector, site: int, lever: int) -> float:
    return clipped(action[_sites_at(board) + PER_SITE * site + lever])


@rule
def _shelf_at(board: Board, site: int, sku: int) -> int:
    return _shelves_at(board) + PER_SHELF * (site * board.rules["skus"] + sku)


@rule
def _flow(board: Board, action: Vector, site: int, good: int) -> float:
    drivers_at = _sites_at(board) + PER_SITE * site + DRIVER_FLOW
    return action[drivers_at if is_drivers(board, good) else _shelf_at(board, site, good) + FLOW]


@rule
def _units(board: Board, site: int, good: int, strength: float) -> int:
    """A share of the site's typical stock, and near 1 as much as any rule allows."""
    rules, typical = board.rules, unit_scale(board, site, good)
    most = 0 if is_drivers(board, good) else max(rules["transfer_capacity"], rules["truck_load"])
    square = strength * strength  # `**` would compile to a loop
    return math.ceil(strength * typical + (square * square) * (square * square) * most)


@rule
def _price_multiple(value: float) -> float:
    """Of the book price: 0 at -1, 0.6 at 0 and 8 at 1. It is gentle where most deals are struck."""
    return 0.6 * (1 + value) + 6.8 * max(0.0, value) ** 4


@rule
def add_entries(board: Board, action: Vector, scratch: Vector) -> None:
    rules, depot = board.rules, board.rules["warehouses"]
    for site in range(depot):
        scratch[site] = _site_lever(board, action, site, INVITATION) > SWITCH
    rounds = math.ceil(_above(action[COALITION_ROUNDS], -1.0) * rules["longest_coalition"])
    propose_coalition(board, scratch, max(1, rounds))
    for sku in range(rules["skus"]):
        units = math.ceil(_above(_sku_lever(action, sku, PROCUREMENT), SWITCH) * rules["procurement_cap"])
        propose(board, Kind.PROCUREMENT, depot, depot, sku, min(units, board.unreserved["procurement"]), 0.0)
    _defer(board, action, scratch)
    _pair_flows(board, action, scratch)


@rule
def _defer(board: Board, action: Vector, chosen: Vector) -> None:
    count = 0
    for site in range(board.rules["warehouses"]):
        for sku in range(board.rules["skus"]):
            chosen[count] = site << HALF | sku  # kept only if counted, as a branch here would be mispredicted
            count += action[_shelf_at(board, site, sku) + DEFERRAL] > SWITCH
    for index in range(count):
        site, sku = chosen[index] >> HALF, chosen[index] % 2**HALF
        propose(board, Kind.DEFERRAL, site, site, sku, 0, 0.0)


@rule
def _pair_flows(board: Board, action: Vector, scratch: Vector) -> None:
    sites, goods, left = board.rules["warehouses"], board.rules["skus"] + 1, board.unreserved
    keys, to_give, getters = scratch[: sites * goods], scratch[sites * goods :], 0
    for good in range(goods):
        first, givers = getters, 0
        for site in range(sites):
            flow = _flow(board, action, site, good)
            strength = _above(abs(flow), DEAD_ZONE)
            units = min(_units(board, site, good, strength), board.signals[site, good]["units_left"])
            to_give[good * sites + site] = units * (flow < 0)
            givers += units * (flow < 0)
            keys[getters] = (math.ceil(strength * 2**24) << HALF | site) << HALF | good
            getters += (flow > 0) * (strength > 0)
        getters = getters if givers + _released(board, action, good) > 0 else first
    # A getter that finds nothing uses nothing up, so the attempts are bounded to keep large networks quick.
    last = 2**62
    for _ in range(min(getters, 2 * (left["deals"] + left["trucks"]))):
        keenest = 0
        for index in range(getters):
            keenest = max(keenest, keys[index] * (keys[index] < last))
        last, site, good = keenest, (keenest >> HALF) % 2**HALF, keenest % 2**HALF
        _supply(board, action, to_give[good * sites :], site, good)
        if left["deals"] + left["trucks"] == 0:
            return


@rule
def _released(board: Board, action: Vector, good: int) -> int:
    """The most that the next truck may take."""
    if is_drivers(board, good) or board.unreserved["trucks"] == 0:
        return 0
    load = math.ceil(_above(_sku_lever(action, good, RELEASE), DEAD_ZONE) * board.rules["truck_load"])
    return min(load, board.signals[board.rules["warehouses"], good]["units_left"])


@rule
def _supply(board: Board, action: Vector, to_give: Vector, site: int, good: int) -> None:
    """From the depot as far as it is released, and then from one giver after another."""
    wanted = _units(board, site, good, _above(_flow(board, action, site, good), DEAD_ZONE))
    units = min(wanted, _released(board, action, good))
    if units > 0:
        wanted -= units * propose(
            board, Kind.REPLENISHMENT, board.rules["warehouses"], site, good, units, 0.0
        )
    while wanted > 0 and board.unreserved["deals"] > 0:
        giver = _best_giver(board, action, to_give, site, good)
        units = 0 if giver == NOBODY else _deal(board, action, giver, site, good, min(wanted, to_give[giver]))
        if units == 0:
            return
        wanted -= units
        to_give[giver] -= units


@rule
def _best_giver(board: Board, action: Vector, to_give: Vector, site: int, good: int) -> int:
    """The nearest, unless the action prefers another or has it give more. Distance counts for less than 1."""
    best, best_rank = NOBODY, 10.0
    for giver in range(board.rules["warehouses"]):
        distance = board.routes[giver, site]["rounds"] + board.routes[giver, site]["unit_cost"]
        rank = distance / (1 + distance) + clipped(_flow(board, action, giver, good))
        rank += 20 * (to_give[giver] == 0) - _site_lever(board, action, giver, PREFERENCE)
        best, best_rank = giver if rank < best_rank else best, min(rank, best_rank)
    return best


@rule
def _deal(board: Board, action: Vector, giver: int, site: int, good: int, units: int) -> int:
    """Takes the giver's offer if it is cheap and large enough, and otherwise asks the giver directly."""
    offer, drivers = board.signals[giver, good], is_drivers(board, good)
    units = units if drivers else min(units, board.unreserved["capacity"])
    price = cents_above(book_price(board, good) * _price_multiple(_site_lever(board, action, giver, PRICE)))
    kind = Kind.LOAN if drivers else Kind.TRANSFER
    matchable = min(units, offer["offer_left"], board.signals[site, good]["request_left"])
    if (2 * matchable > units * (1 - clipped(action[MATCHING]))) & (offer["ask"] <= price):
        kind, price, units = Kind.OFFER_MATCH, offer["ask"], matchable
    if price > 0:
        units = int(min(units, board.unreserved["budget"] / price))
    return units * propose(board, kind, giver, site, good, units, price * units)

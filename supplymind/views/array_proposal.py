"""The orchestrator's array action. Every point of [-1, 1] decodes to a legal proposal, and 0 to an empty one.

For each warehouse, one number for each good (above 0 get, below 0 give), one for each SKU (defer), and its
price, preference and invitation. Then for each SKU the depot's release, and for each its procurement. Last, a
coalition's length, and whether to take posted offers. The decoder pairs getters with givers, keenest first.
"""

import math

from supplymind.compiled.functions import rule
from supplymind.rules.codes import NOBODY, Kind
from supplymind.rules.facts import book_price, cents_above, is_drivers
from supplymind.rules.proposals import propose, propose_coalition, start_proposal
from supplymind.rules.state import Board
from supplymind.views.arrays import Vector

DEAD_ZONE = 0.2  # around 0, in which a flow means nothing
SWITCH = 0.5  # above which a deferral, procurement or invitation is on
PRICE, PREFERENCE, INVITATION = range(3)


@rule
def _per_site(board: Board) -> int:
    return 2 * board.rules["skus"] + 4


@rule
def proposal_size(board: Board) -> int:
    return board.rules["warehouses"] * _per_site(board) + 2 * board.rules["skus"] + 2


@rule
def _above(value: float, threshold: float) -> float:
    """From 0 at the threshold to 1 at 1."""
    return max(0.0, min(1.0, float(value)) - threshold) / (1 - threshold)


@rule
def _site_lever(board: Board, action: Vector, site: int, lever: int) -> float:
    return min(1.0, max(-1.0, float(action[(site + 1) * _per_site(board) - 3 + lever])))


@rule
def price_multiple(value: float) -> float:
    """Of the book price: 0 at -1, a half at 0, and 8 at 1."""
    return 0.5 * (1 + value) ** 4


@rule
def decode_proposal(board: Board, action: Vector, scratch: Vector) -> None:
    """`scratch` has a number for each warehouse and good."""
    rules, depot = board.rules, board.rules["warehouses"]
    shared = action[depot * _per_site(board) :]
    start_proposal(board)
    for site in range(depot):
        scratch[site] = _site_lever(board, action, site, INVITATION) - SWITCH
    propose_coalition(
        board, scratch, max(1, math.ceil(_above(shared[-2], -1.0) * rules["longest_coalition"]))
    )
    for sku in range(rules["skus"]):
        units = math.ceil(_above(shared[rules["skus"] + sku], SWITCH) * rules["procurement_cap"])
        propose(board, Kind.PROCUREMENT, depot, depot, sku, min(units, board.unreserved["procurement"]), 0.0)
        for site in range(depot):
            if action[site * _per_site(board) + rules["skus"] + 1 + sku] > SWITCH:
                propose(board, Kind.DEFERRAL, site, site, sku, 0, 0.0)
    _pair_flows(board, action, scratch)


@rule
def _pair_flows(board: Board, action: Vector, keenness: Vector) -> None:
    goods = board.rules["skus"] + 1
    for site in range(board.rules["warehouses"]):
        for good in range(goods):
            keenness[site * goods + good] = _above(action[site * _per_site(board) + good], DEAD_ZONE)
    # A getter without a giver uses nothing up, so the attempts are bounded to keep large networks quick.
    for _ in range(3 * (board.rules["deals_per_round"] + len(board.trucks))):
        keenest = 0
        for cell in range(len(keenness)):
            keenest = cell if keenness[cell] > keenness[keenest] else keenest
        if keenness[keenest] == 0 or board.unreserved["deals"] + board.unreserved["trucks"] == 0:
            return
        _supply(board, action, keenest // goods, keenest % goods, keenness[keenest])
        keenness[keenest] = 0.0


@rule
def _supply(board: Board, action: Vector, site: int, good: int, keenness: float) -> None:
    """A site gets a share of what it requests, and more than that when very keen."""
    rules, depot, drivers = board.rules, board.rules["warehouses"], is_drivers(board, good)
    most = (
        max(1, board.own_drivers[site]) if drivers else max(rules["transfer_capacity"], rules["truck_load"])
    )
    wanted = int(keenness * (board.signals[site, good]["request"] + 1) + keenness**8 * most + 0.5)
    if not drivers:
        release = _above(action[depot * _per_site(board) + good], DEAD_ZONE)
        units = min(
            wanted, math.ceil(release * rules["truck_load"]), board.signals[depot, good]["units_left"]
        )
        wanted -= units * propose(board, Kind.REPLENISHMENT, depot, site, good, units, 0.0)
    while wanted > 0 and board.unreserved["deals"] > 0:
        giver = _best_giver(board, action, site, good)
        units = 0 if giver == NOBODY else _deal(board, action, giver, site, good, wanted)
        if units == 0:
            return
        wanted -= units


@rule
def _left_to_give(board: Board, action: Vector, site: int, good: int) -> int:
    share = _above(-action[site * _per_site(board) + good], DEAD_ZONE)
    if share == 0:
        return 0
    held = (
        board.sites[site]["free_drivers"] if is_drivers(board, good) else board.shelves[site, good]["units"]
    )
    return board.signals[site, good]["units_left"] - (held - int(share * held + 0.5))


@rule
def _best_giver(board: Board, action: Vector, site: int, good: int) -> int:
    """The nearest, unless the action prefers another: a full preference outweighs any distance."""
    best, best_rank = NOBODY, math.inf
    for giver in range(board.rules["warehouses"]):
        if _left_to_give(board, action, giver, good) > 0:
            distance = board.routes[giver, site]["rounds"] + board.routes[giver, site]["unit_cost"]
            rank = distance / (1 + distance) - _site_lever(board, action, giver, PREFERENCE) ** 3
            if rank < best_rank:
                best, best_rank = giver, rank
    return best


@rule
def _deal(board: Board, action: Vector, giver: int, site: int, good: int, wanted: int) -> int:
    """Takes the giver's offer if it asks no more than the action's price, and otherwise asks it directly."""
    offer, drivers = board.signals[giver, good], is_drivers(board, good)
    units = min(wanted, _left_to_give(board, action, giver, good))
    units = units if drivers else min(units, board.unreserved["capacity"])
    price = cents_above(book_price(board, good) * price_multiple(_site_lever(board, action, giver, PRICE)))
    kind = Kind.LOAN if drivers else Kind.TRANSFER
    matchable = min(offer["offer_left"], board.signals[site, good]["request_left"])
    if matchable > 0 and offer["ask"] <= price and action[-1] >= 0:
        kind, price, units = Kind.OFFER_MATCH, offer["ask"], min(units, matchable)
    if price > 0:
        units = min(units, int(board.unreserved["budget"] / price))
    return units * propose(board, kind, giver, site, good, units, price * units)

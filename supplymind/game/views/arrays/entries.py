"""The orchestrator's second array action, `entries`: a slot for every entry that a legal proposal can have.

A slot names a site or a good by the highest of a run of scores, and is empty unless its count is above 0.
Every point of [-1, 1] decodes to a legal proposal, and 0 to an empty one.
"""

from typing import Any

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.compiled.functions import entry, rule
from supplymind.game.rules import codes
from supplymind.game.rules.codes import Kind, Status
from supplymind.game.rules.facts import book_price, is_drivers
from supplymind.game.rules.proposals import finish_proposal, propose, propose_coalition, start_proposal
from supplymind.game.rules.state import Board, Row
from supplymind.game.views.arrays.common import Vector

UNITS, MATCHES, PRICE, FINE_PRICE = range(4)  # after a deal's scores
FINE = 2.0**-23  # a float32 alone would miss a price by up to a millionth
PRICE_DECIMALS = 9
FEWEST_SLOTS = 16  # for procurements and coalitions, unless the rules allow fewer


@rule
def _slots(board: Board) -> tuple[int, int, int, int]:
    """For replenishments, procurements, deals and coalitions."""
    rules = board.rules
    purchases = min(rules["procurement_cap"], max(FEWEST_SLOTS, rules["skus"]))
    pairs = rules["transfer_capacity"] // (2 * rules["invitation_load"])
    return (
        len(board.trucks),
        purchases,
        rules["deals_per_round"],
        min(pairs, max(FEWEST_SLOTS, rules["warehouses"] // 2)),
    )


@rule
def _widths(board: Board) -> tuple[int, int, int, int]:
    sites, skus = board.rules["warehouses"], board.rules["skus"]
    return sites + skus + 1, skus + 1, 2 * sites + skus + 5, sites + 1


@rule
def _start(board: Board, part: int) -> int:
    """Where the slots of a part begin. The deferrals follow the last."""
    slots, widths, at = _slots(board), _widths(board), 0
    for earlier in range(part):
        at += slots[earlier] * widths[earlier]
    return at


TRUCKS, PURCHASES, DEALS, COALITIONS, DEFERRALS = range(5)


@rule
def _slot(board: Board, part: int, index: int) -> int:
    return _start(board, part) + index * _widths(board)[part]


def entries_size(board: Board) -> int:
    """Always odd, and the first encoding's always even, so an array shows which it is in."""
    return int(_start(board, DEFERRALS) + board.rules["warehouses"] * board.rules["skus"]) | 1


def spare_entries(board: Board) -> int:
    """Rows that the board needs beyond those of the first encoding."""
    rules, (_, purchases, _, coalitions) = board.rules, _slots(board)
    invitations = min(
        coalitions * rules["warehouses"], rules["transfer_capacity"] // rules["invitation_load"]
    )
    return int(purchases + coalitions + invitations)


@rule
def _highest(scores: Vector) -> int:
    best = 0
    for index in range(1, len(scores)):
        best = index if scores[index] > scores[best] else best
    return best


@rule
def _clipped(value: float) -> float:
    return min(1.0, max(-1.0, np.float64(value)))


@rule
def _count(value: float, most: int) -> int:
    return int(max(0.0, _clipped(value)) * most + 0.5)


@rule
def _most_in_a_deal(board: Board, good: int) -> int:
    most = 0
    for drivers in board.own_drivers:
        most = max(most, drivers)
    return most if is_drivers(board, good) else board.rules["transfer_capacity"]


@entry
def decode_entries(boards: Board, actions: Any) -> None:
    """In the order of a typed proposal's lists. An entry shrinks to what is left, or is dropped."""
    for index in range(len(actions)):
        board, action = nth(boards, index), actions[index]
        rules, left, slots = board.rules, board.unreserved, _slots(board)
        depot, skus = rules["warehouses"], rules["skus"]
        start_proposal(board)
        for place in range(slots[TRUCKS]):
            slot = action[_slot(board, TRUCKS, place) :]
            sku = _highest(slot[depot : depot + skus])
            units = min(
                _count(slot[depot + skus], rules["truck_load"]), board.signals[depot, sku]["units_left"]
            )
            propose(board, Kind.REPLENISHMENT, depot, _highest(slot[:depot]), sku, units, 0.0)
        for place in range(slots[PURCHASES]):
            slot = action[_slot(board, PURCHASES, place) :]
            units = min(_count(slot[skus], rules["procurement_cap"]), left["procurement"])
            propose(board, Kind.PROCUREMENT, depot, depot, _highest(slot[:skus]), units, 0.0)
        for kind in codes.DEALS:
            for place in range(slots[DEALS]):
                _decode_deal(board, action[_slot(board, DEALS, place) :], kind)
        deferrals = action[_start(board, DEFERRALS) :]
        for shelf in range(depot * skus):
            if deferrals[shelf] > 0:
                propose(board, Kind.DEFERRAL, shelf // skus, shelf // skus, shelf % skus, 0, 0.0)
        for place in range(slots[COALITIONS]):
            slot = action[_slot(board, COALITIONS, place) :]
            propose_coalition(board, slot, _count(slot[depot], rules["longest_coalition"]))
        finish_proposal(board)


@rule
def _decode_deal(board: Board, slot: Vector, kind: int) -> None:
    """Only if it is of this kind."""
    sites, goods, left = board.rules["warehouses"], board.rules["skus"] + 1, board.unreserved
    good, levers = _highest(slot[2 * sites : 2 * sites + goods]), slot[2 * sites + goods :]
    asked = Kind.LOAN.value if is_drivers(board, good) else Kind.TRANSFER.value
    if kind != (Kind.OFFER_MATCH.value if levers[MATCHES] > 0 else asked):
        return
    giver, receiver = _highest(slot[:sites]), _highest(slot[sites : 2 * sites])
    offer = board.signals[giver, good]
    units = min(_count(levers[UNITS], _most_in_a_deal(board, good)), offer["units_left"])
    units = units if is_drivers(board, good) else min(units, left["capacity"])
    lever = _clipped(levers[PRICE]) + FINE * _clipped(levers[FINE_PRICE])
    price = book_price(board, good) * max(0.0, 1 + lever) / max(1e-15, 1 - lever)
    if kind == Kind.OFFER_MATCH:
        units, price = (
            min(units, offer["offer_left"], board.signals[receiver, good]["request_left"]),
            offer["ask"],
        )
    if price * units > left["budget"] + 1e-6:
        units = int(left["budget"] / price)
    total = np.rint(price * units * 10.0**PRICE_DECIMALS) / 10.0**PRICE_DECIMALS
    propose(
        board,
        kind,
        giver,
        receiver,
        good,
        units,
        total if total <= left["budget"] + 1e-10 else max(0.0, left["budget"]),
    )


def encode_entries(board: Board) -> tuple[Vector, int]:
    """The action for the screened entries, and how many it leaves out: the illegal, and any with no slot."""
    rules, action = board.rules, np.zeros(entries_size(board), np.float32)
    sites, skus, slots = int(rules["warehouses"]), int(rules["skus"]), _slots(board)
    used, left_out = [0] * len(slots), 0
    rows = board.entries[: board.clock["entries"]]
    for index, row in enumerate(rows):
        kind, units, good = row["kind"], row["units"], row["good"]
        part = _PARTS.get(kind)
        if kind == Kind.INVITATION:
            continue
        if (
            part is None
            or row["status"] == Status.ILLEGAL
            or (part != DEFERRALS and used[part] == slots[part])
        ):
            left_out += 1
            continue
        if part == DEFERRALS:
            action[_start(board, DEFERRALS) + row["target"] * skus + good] = 1
            continue
        slot = action[_slot(board, part, used[part]) :]
        used[part] += 1
        if part == TRUCKS:
            slot[[row["target"], sites + good, sites + skus]] = 1, 1, units / rules["truck_load"]
        elif part == PURCHASES:
            slot[[good, skus]] = 1, units / rules["procurement_cap"]
        elif part == COALITIONS:
            slot[rows["source"][index + 1 : index + 1 + good]] = 1
            slot[sites] = units / rules["longest_coalition"]
        else:
            _encode_deal(board, row, slot)
    return action, left_out


_PARTS: dict[int, int] = {
    Kind.REPLENISHMENT: TRUCKS,
    Kind.PROCUREMENT: PURCHASES,
    **dict.fromkeys(codes.DEALS, DEALS),
    Kind.COALITION: COALITIONS,
    Kind.DEFERRAL: DEFERRALS,
}


def _encode_deal(board: Board, row: Row, slot: Vector) -> None:
    sites = board.rules["warehouses"]
    levers = slot[2 * sites + board.rules["skus"] + 1 :]
    slot[[row["source"], sites + row["target"], 2 * sites + row["good"]]] = 1
    multiple = row["price"] / (book_price(board, row["good"]) * row["units"])
    lever = (multiple - 1) / (multiple + 1)
    levers[UNITS] = row["units"] / _most_in_a_deal(board, row["good"])
    levers[MATCHES], levers[PRICE] = 1 if row["kind"] == Kind.OFFER_MATCH else -1, lever
    levers[FINE_PRICE] = (lever - np.float64(levers[PRICE])) / FINE

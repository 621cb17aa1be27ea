"""The orchestrator's second array action, `entries`: a slot for every entry that a legal proposal can have.

A slot names a site or a good by the highest of a run of scores, and is empty unless its count is above 0.
Every point of [-1, 1] decodes to a legal proposal, and 0 to an empty one.
"""

from typing import Any

import numpy as np

from supplymind.compiled.blocks import nth
from supplymind.compiled.functions import entry, large_rule, rule
from supplymind.game.rules import codes
from supplymind.game.rules.codes import Kind, Phase, Status
from supplymind.game.rules.facts import book_price, is_drivers
from supplymind.game.rules.proposals import (
    finish_proposal,
    is_request_to_give,
    propose,
    propose_coalition,
    start_proposal,
)
from supplymind.game.rules.state import Board, Row
from supplymind.game.talks import proposing
from supplymind.game.talks.state import Speech, TalkBoard
from supplymind.game.views.arrays import talk_entries as talks
from supplymind.game.views.arrays.actions import proposal_size
from supplymind.game.views.arrays.common import Vector
from supplymind.game.views.arrays.slots import count_of, exact, highest, put_exact, rounded

UNITS, MATCHES, PRICE = range(3)  # after a deal's scores; a fine price follows
FEWEST_SLOTS = 16  # for procurements and coalitions, unless the rules allow fewer
# The parts of an action. The last five have slots only where that mechanic is on.
TRUCKS, PURCHASES, DEALS, COALITIONS, DEFERRALS, PROMISES, TERMS, REPAYMENTS, MESSAGES, TURNS = range(10)


@rule
def _shape(board: Board, part: int) -> tuple[int, int]:
    """How many slots the part has, and how many numbers each."""
    rules, sites, skus = board.rules, board.rules["warehouses"], board.rules["skus"]
    pairs = rules["transfer_capacity"] // (2 * rules["invitation_load"])
    coalitions = min(pairs, max(FEWEST_SLOTS, sites // 2))
    if part <= DEFERRALS:
        return (
            (len(board.trucks), sites + skus + 1),
            (min(rules["procurement_cap"], max(FEWEST_SLOTS, skus)), skus + 1),
            (rules["deals_per_round"], 2 * sites + skus + 5),
            (coalitions, sites + 1),
            (sites * skus, 1),
        )[part]
    if isinstance(board, TalkBoard):
        return (
            (rules["deals_per_round"] * board.talk_rules["promises_on"], talks.PROMISE_WIDTH),
            (coalitions * board.talk_rules["pools_on"], talks.TERMS_WIDTH),
            (board.talk_rules["most_promises"], talks.REPAYMENT_WIDTH),
            (len(board.saying), talks.message_width(board)),
            (1 * board.talk_rules["turns_on"], 1),
        )[part - PROMISES]
    return 0, 0


@rule
def _slots(board: Board, part: int) -> int:
    return _shape(board, part)[0]


@large_rule
def _slot(board: Board, part: int, index: int) -> int:
    """Where it begins."""
    at = 0
    for earlier in range(part):
        at += _slots(board, earlier) * _shape(board, earlier)[1]
    return at + index * _shape(board, part)[1]


def entries_size(board: Board) -> int:
    """Odd, and never the size of the first encoding, so an array shows which it is in."""
    size = int(_slot(board, TURNS, _slots(board, TURNS))) | 1
    return size + 2 * (size == int(proposal_size(board)))


def spare_entries(board: Board) -> int:
    """Rows that the board needs beyond those of the first encoding."""
    rules, purchases, coalitions = board.rules, _slots(board, PURCHASES), _slots(board, COALITIONS)
    invitations = min(
        coalitions * rules["warehouses"], rules["transfer_capacity"] // rules["invitation_load"]
    )
    return int(purchases + coalitions + invitations)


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
        board = nth(boards, index)
        if board.clock["phase"] == Phase.PROPOSE:
            start_proposal(board)
            _decode_lists(board, actions[index])
            if isinstance(boards, TalkBoard):
                _decode_talks(board, actions[index])  # type: ignore[arg-type]
            finish_proposal(board)


@rule
def _decode_lists(board: Board, action: Vector) -> None:
    rules, left, depot, skus = board.rules, board.unreserved, board.rules["warehouses"], board.rules["skus"]
    for place in range(_slots(board, TRUCKS)):
        slot = action[_slot(board, TRUCKS, place) :]
        sku = highest(slot[depot : depot + skus])
        units = min(
            count_of(slot[depot + skus], rules["truck_load"]), board.signals[depot, sku]["units_left"]
        )
        propose(board, Kind.REPLENISHMENT, depot, highest(slot[:depot]), sku, units, 0.0)
    for place in range(_slots(board, PURCHASES)):
        slot = action[_slot(board, PURCHASES, place) :]
        units = min(count_of(slot[skus], rules["procurement_cap"]), left["procurement"])
        propose(board, Kind.PROCUREMENT, depot, depot, highest(slot[:skus]), units, 0.0)
    if isinstance(board, TalkBoard):
        proposing.clear_deal_terms(board, board.clock["agreed"])
    for kind in codes.DEALS:
        for place in range(_slots(board, DEALS)):
            row = board.clock["entries"]
            _decode_deal(board, action[_slot(board, DEALS, place) :], kind)
            if isinstance(board, TalkBoard):
                _decode_deal_terms(board, row, action[_slot(board, PROMISES, place) :])
    row, deferrals = board.clock["entries"], action[_slot(board, DEFERRALS, 0) :]
    for shelf in range(depot * skus):
        if deferrals[shelf] > 0:
            propose(board, Kind.DEFERRAL, shelf // skus, shelf // skus, shelf % skus, 0, 0.0)
    if isinstance(board, TalkBoard):
        proposing.clear_deal_terms(board, row)
    for place in range(_slots(board, COALITIONS)):
        row, slot = board.clock["entries"], action[_slot(board, COALITIONS, place) :]
        propose_coalition(board, slot, count_of(slot[depot], rules["longest_coalition"]))
        if isinstance(board, TalkBoard):
            _decode_deal_terms(board, row, action[_slot(board, TERMS, place) :])


@rule
def _decode_deal_terms(board: TalkBoard, row: int, slot: Vector) -> None:
    """The promise or the terms of the entry in that row, if one was added there."""
    proposing.clear_deal_terms(board, row)
    if row == board.clock["entries"]:
        return
    if is_request_to_give(board.entries[row]):
        talks.decode_promise(board, row, slot)
    elif board.entries[row]["kind"] == Kind.COALITION and proposing.has_pools(board):
        talks.decode_terms(board.deal_terms[row], slot)


@rule
def _decode_talks(board: TalkBoard, action: Vector) -> None:
    talks.decode_repayments(board, action[_slot(board, REPAYMENTS, 0) :])
    board.talks["keep_talking"] = _slots(board, TURNS) > 0 and action[_slot(board, TURNS, 0)] > 0
    board.talks["saying"], left = 0, proposing.promises_left(board, board.clock["entries"])
    for place in range(_slots(board, MESSAGES)):
        left -= talks.decode_message(board, action[_slot(board, MESSAGES, place) :], left > 0)


@rule
def _decode_deal(board: Board, slot: Vector, kind: int) -> None:
    """Only if it is of this kind."""
    sites, goods, left = board.rules["warehouses"], board.rules["skus"] + 1, board.unreserved
    good, levers = highest(slot[2 * sites : 2 * sites + goods]), slot[2 * sites + goods :]
    asked = Kind.LOAN.value if is_drivers(board, good) else Kind.TRANSFER.value
    if kind != (Kind.OFFER_MATCH.value if levers[MATCHES] > 0 else asked):
        return
    giver, receiver = highest(slot[:sites]), highest(slot[sites : 2 * sites])
    offer = board.signals[giver, good]
    units = min(count_of(levers[UNITS], _most_in_a_deal(board, good)), offer["units_left"])
    units = units if is_drivers(board, good) else min(units, left["capacity"])
    lever = exact(levers[PRICE:])
    price = book_price(board, good) * max(0.0, 1 + lever) / max(1e-15, 1 - lever)
    if kind == Kind.OFFER_MATCH:
        units = min(units, offer["offer_left"], board.signals[receiver, good]["request_left"])
        price = offer["ask"]
    if price * units > left["budget"] + 1e-6:
        units = int(left["budget"] / price)
    total = rounded(price * units)
    total = total if total <= left["budget"] + 1e-10 else max(0.0, left["budget"])
    propose(board, kind, giver, receiver, good, units, total)


def encode_entries(board: Board) -> tuple[Vector, int]:
    """The action for the screened entries, and how many it leaves out: the illegal, and any with no slot."""
    rules, action = board.rules, np.zeros(entries_size(board), np.float32)
    sites, skus, first = int(rules["warehouses"]), int(rules["skus"]), int(board.clock["agreed"])
    used, left_out = [0] * (DEFERRALS + 1), 0
    for index, row in enumerate(board.entries[first : board.clock["entries"]], first):
        kind, units, good = row["kind"], row["units"], row["good"]
        part, is_legal = _PARTS.get(kind), row["status"] != Status.ILLEGAL
        if kind == Kind.INVITATION or (kind == Kind.REPAYMENT and is_legal):
            continue
        if part is None or not is_legal or used[part] == _slots(board, part):
            left_out += 1
            continue
        place = row["target"] * skus + good if part == DEFERRALS else used[part]
        slot = action[_slot(board, part, place) :]
        used[part] += 1
        if part == TRUCKS:
            slot[[row["target"], sites + good, sites + skus]] = 1, 1, units / rules["truck_load"]
        elif part == PURCHASES:
            slot[[good, skus]] = 1, units / rules["procurement_cap"]
        elif part == DEFERRALS:
            slot[0] = 1
        elif part == COALITIONS:
            slot[board.entries["source"][index + 1 : index + 1 + good]] = 1
            slot[sites] = units / rules["longest_coalition"]
        else:
            _encode_deal(board, row, slot)
        if isinstance(board, TalkBoard) and part == DEALS and _slots(board, PROMISES):
            talks.encode_promise(board, board.deal_terms[index], action[_slot(board, PROMISES, place) :])
        if isinstance(board, TalkBoard) and part == COALITIONS and _slots(board, TERMS):
            talks.encode_terms(board.deal_terms[index], action[_slot(board, TERMS, place) :])
    return action, left_out + (_encode_talks(board, action) if isinstance(board, TalkBoard) else 0)


def _encode_talks(board: TalkBoard, action: Vector) -> int:
    """Returns how many messages it leaves out, as they are text alone."""
    rows = board.entries[board.clock["agreed"] : board.clock["entries"]]
    said = board.saying[: board.talks["saying"]]
    repayments = rows[(rows["kind"] == Kind.REPAYMENT) & (rows["status"] != Status.ILLEGAL)]
    talks.encode_repayments(board, repayments, action[_slot(board, REPAYMENTS, 0) :])
    acts = said[said["speech"] != Speech.TEXT]
    for place, message in enumerate(acts):
        talks.encode_message(board, message, action[_slot(board, MESSAGES, place) :])
    if _slots(board, TURNS):
        action[_slot(board, TURNS, 0)] = board.talks["keep_talking"]
    return len(said) - len(acts)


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
    levers[UNITS] = row["units"] / _most_in_a_deal(board, row["good"])
    levers[MATCHES] = 1 if row["kind"] == Kind.OFFER_MATCH else -1
    put_exact(levers[PRICE:], (multiple - 1) / (multiple + 1))

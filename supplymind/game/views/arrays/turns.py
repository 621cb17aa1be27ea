"""Turns in the array views: what is left, what was answered, and bids that are made again."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Phase, Reason, Status
from supplymind.game.rules.facts import book_price, cents_above, free_trucks
from supplymind.game.rules.proposals import is_request_to_give, propose
from supplymind.game.talks import proposing
from supplymind.game.talks.state import TalkBoard
from supplymind.game.views.arrays.common import BOUND, DEAD_ZONE, Vector, blank, put, unit_scale


@rule
def unspent(board: TalkBoard, scale: float, out: Vector, at: int) -> int:
    rules, left = board.rules, board.unreserved
    fresh = board.talks["turn"] == 0 and board.clock["phase"] != Phase.RESPOND
    budget = (board.clock["budget"] if fresh else left["budget"]) * scale if rules["budget_on"] else BOUND
    deals = 1.0 if fresh else left["deals"] / max(1, rules["deals_per_round"])
    capacity = 1.0 if fresh else left["capacity"] / max(1, rules["transfer_capacity"])
    trucks = (free_trucks(board) if fresh else left["trucks"]) / max(1, len(board.trucks))
    return put(out, at, (budget, deals, capacity, trucks))


@rule
def next_bargain(board: TalkBoard, after: int) -> int:
    """The next transfer or loan that was answered in the round's last turn so far; else the count of rows."""
    for index in range(after + 1, board.clock["agreed"]):
        entry = board.entries[index]
        just_now = board.deal_terms[index]["turn"] + 1 == board.talks["turn"]
        if just_now and is_request_to_give(entry) and entry["status"] != Status.ILLEGAL:
            return index
    return board.clock["agreed"]


@rule
def bargains(board: TalkBoard, out: Vector, at: int) -> int:
    sites, goods, index = board.rules["warehouses"], board.rules["skus"] + 1, -1
    for _ in range(board.rules["deals_per_round"] * board.talk_rules["turns_on"]):
        index, first = next_bargain(board, index), at
        at = blank(out, at, 4 + 2 * sites + goods)
        if index < board.clock["agreed"]:
            entry = board.entries[index]
            worth = book_price(board, entry["good"]) * entry["units"]
            verdict = (
                1.0 * (entry["status"] == Status.ACCEPTED),
                1.0 * (entry["reason"] == Reason.PRICE_TOO_LOW),
            )
            first = put(out, put(out, first, verdict), (entry["price"] / worth, entry["counter"] / worth))
            put(out, first + entry["source"], (1.0,))
            put(out, first + sites + entry["target"], (1.0,))
            share = entry["units"] / unit_scale(board, entry["target"], entry["good"])
            put(out, first + 2 * sites + entry["good"], (share,))
    return at


@rule
def revise(board: TalkBoard, levers: Vector) -> None:
    """A bid that was too low is made again, raised toward the counter price. From 0.9 on it meets it."""
    index = -1
    for slot in range(board.rules["deals_per_round"]):
        index = next_bargain(board, index)
        if index == board.clock["agreed"]:
            return
        entry, terms, row = board.entries[index], board.deal_terms[index], board.clock["entries"]
        can_promise = proposing.face_value(terms) == 0 or proposing.promises_left(board, row) > 0
        if levers[slot] > DEAD_ZONE and entry["reason"] == Reason.PRICE_TOO_LOW and can_promise:
            asked = entry["counter"] or 2 * entry["price"]
            share = min(1.0, (levers[slot] - DEAD_ZONE) / (0.9 - DEAD_ZONE))
            price = cents_above(asked - (1 - share) * (asked - entry["price"]))
            if propose(
                board, entry["kind"], entry["source"], entry["target"], entry["good"], entry["units"], price
            ):
                board.deal_terms[row] = terms
                board.deal_terms[row]["turn"] = board.talks["turn"]

"""Promises in the array views."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.facts import book_price, cents_above
from supplymind.game.talks import proposing
from supplymind.game.talks.state import TalkBoard, Verdict
from supplymind.game.views.arrays.common import (
    DEAD_ZONE,
    Vector,
    blank,
    money_scale,
    next_addressed,
    put,
    share_of,
)

PROMISE_SCALE = 0.25  # of a site's typical stock, at book value
LARGEST_PROMISE = 3.0  # on a deal, as a multiple of its book value


@rule
def promise_scale(board: TalkBoard) -> float:
    return PROMISE_SCALE * money_scale(board)


@rule
def debts(board: TalkBoard, site: int, scale: float, out: Vector, at: int) -> int:
    """Money and help owed to the site, the same that is due now, and how soon any is."""
    money = help = money_now = help_now = urgency = 0.0
    for index in range(board.talks["debts"]):
        debt = board.debts[index]
        if debt["creditor"] == site and debt["verdict"] == Verdict.OPEN:
            left = debt["due"] - board.clock["round"]
            unpaid, unsent = (
                (debt["payment"] - debt["repaid"]) * scale,
                (debt["help"] - debt["delivered"]) * scale,
            )
            money, money_now = money + unpaid, money_now + unpaid * (left == 0)
            help, help_now = help + unsent, help_now + unsent * (left == 0)
            urgency = max(urgency, 1 / (1 + max(0, left)))
    return put(out, at, (money, help, money_now, help_now, urgency))


@rule
def promises_offered(board: TalkBoard, site: int, out: Vector, at: int) -> int:
    """On each deal that waits for the site's answer."""
    index = -1
    for _ in range(board.rules["deals_per_round"]):
        index, first = next_addressed(board, site, index), at
        at = blank(out, at, 3)
        if index < board.clock["entries"]:
            entry, terms = board.entries[index], board.deal_terms[index]
            worth = book_price(board, entry["good"]) * entry["units"]
            wait = max(0, terms["due"] - board.clock["round"]) / board.talk_rules["longest_promise"]
            put(out, first, (terms["payment"] / worth, terms["help"] / worth, wait))
    return at


@rule
def word_features(board: TalkBoard, site: int, scale: float, out: Vector, at: int) -> int:
    standing = board.standings[site]
    whole = standing["kept"] + standing["broken"] + 1 / scale
    return put(out, at, (standing["kept"] / whole, standing["broken"] / whole))


@rule
def add_promise(board: TalkBoard, index: int, levers: Vector, due: int) -> bool:
    entry, terms = board.entries[index], board.deal_terms[index]
    most = min(1e6, LARGEST_PROMISE * book_price(board, entry["good"]) * entry["units"])
    terms["payment"] = cents_above(share_of(levers[0], DEAD_ZONE) * most)
    terms["help"] = cents_above(share_of(levers[1], DEAD_ZONE) * most)
    terms["due"] = due * (proposing.face_value(terms) > 0)
    return proposing.face_value(terms) > 0

"""The slots that the talks add to `entries`: what each kind of slot holds, read and written."""

from typing import Any

import numpy as np

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Kind
from supplymind.game.rules.proposals import propose
from supplymind.game.rules.state import Row
from supplymind.game.talks import proposing
from supplymind.game.talks.state import Speech, TalkBoard, Topic, Verdict, orchestrator_seat
from supplymind.game.views.arrays.common import Vector
from supplymind.game.views.arrays.messages import amount_scale
from supplymind.game.views.arrays.promises import promise_scale
from supplymind.game.views.arrays.slots import count_of, exact, highest, put_exact, rounded

# An amount or a share takes two numbers, the second of them fine.
PAYMENT, HELP, PROMISE_DUE, PROMISE_WIDTH = 0, 2, 4, 5
SPLIT, TAKES_ALL, CLOSED, TERMS_WIDTH = 0, 2, 3, 4
REPAYMENT_WIDTH = 2
# A message: scores for its kind and for its topic, and these. Then come scores for its site or SKU.
AMOUNT = len(Speech) - 1 + len(Topic)
TOPICS, DUE, ADDRESSEES = len(Speech) - 1, AMOUNT + 2, AMOUNT + 3
LARGEST_AMOUNT = 1e6


@rule
def _subjects_at(board: TalkBoard) -> int:
    return ADDRESSEES + orchestrator_seat(board)


@rule
def message_width(board: TalkBoard) -> int:
    return _subjects_at(board) + max(board.rules["warehouses"], board.rules["skus"])


@rule
def _amount(levers: Vector, scale: float) -> float:
    lever = exact(levers) * (levers[0] > 0)
    return min(LARGEST_AMOUNT, rounded(scale * max(0.0, lever) / max(1e-15, 1 - lever)))


def _put_amount(levers: Vector, amount: float, scale: float) -> None:
    put_exact(levers, amount / (amount + scale))


@rule
def _due(board: TalkBoard, lever: float) -> int:
    rounds = max(1, count_of(lever, board.talk_rules["longest_promise"]))
    return min(board.clock["round"] + rounds, proposing.latest_due(board))


def _due_lever(board: TalkBoard, due: int) -> float:
    return max(0, due - board.clock["round"]) / board.talk_rules["longest_promise"]


@rule
def decode_promise(board: TalkBoard, index: int, slot: Vector) -> None:
    """For the deal in that row."""
    if proposing.promises_left(board, index) > 0:
        terms, scale = board.deal_terms[index], promise_scale(board)
        terms["payment"], terms["help"] = _amount(slot[PAYMENT:], scale), _amount(slot[HELP:], scale)
        terms["due"] = _due(board, slot[PROMISE_DUE]) * (proposing.face_value(terms) > 0)


def encode_promise(board: TalkBoard, terms: Row, slot: Vector) -> None:
    _put_amount(slot[PAYMENT:], terms["payment"], promise_scale(board))
    _put_amount(slot[HELP:], terms["help"], promise_scale(board))
    slot[PROMISE_DUE] = _due_lever(board, terms["due"])


@rule
def decode_terms(terms: Row, slot: Vector) -> None:
    lever, usual = exact(slot[SPLIT:]), proposing.USUAL_SPLIT
    split = min(1.0, max(0.0, rounded(usual + lever * (usual if lever < 0 else 1 - usual))))
    proposing.set_terms(terms, split, slot[TAKES_ALL] > 0, slot[CLOSED] > 0)


def encode_terms(terms: Row, slot: Vector) -> None:
    above, usual = terms["split"] - proposing.USUAL_SPLIT, proposing.USUAL_SPLIT
    put_exact(slot[SPLIT:], above / (usual if above < 0 else 1 - usual))
    slot[TAKES_ALL], slot[CLOSED] = terms["takes_all"], terms["closed"]


@rule
def decode_repayments(board: TalkBoard, slots: Vector) -> None:
    """Each open promise has a slot, for the share that is paid of what it still owes."""
    at = 0
    for debt in board.debts[: board.talks["debts"]]:
        if debt["verdict"] == Verdict.OPEN:
            owed = proposing.money_owed(board, debt, board.clock["agreed"])
            amount = min(owed, rounded(owed * exact(slots[at:])), board.unreserved["budget"])
            creditor, row = debt["creditor"], board.clock["entries"]
            if slots[at] > 0 and amount > 0:
                propose(board, Kind.REPAYMENT, creditor, creditor, 0, debt["promise_id"], amount)
            proposing.clear_deal_terms(board, row)
            at += REPAYMENT_WIDTH


def encode_repayments(board: TalkBoard, repayments: Any, slots: Vector) -> None:
    debts = board.debts[: board.talks["debts"]]
    for place, debt in enumerate(debts[debts["verdict"] == Verdict.OPEN]):
        if paid := repayments["price"][repayments["units"] == debt["promise_id"]].sum():
            owed = proposing.money_owed(board, debt, board.clock["agreed"])
            put_exact(slots[REPAYMENT_WIDTH * place :], min(1.0, paid / owed))


@rule
def decode_message(board: TalkBoard, slot: Vector, may_promise: bool) -> bool:
    """Says it if it is legal. Returns whether a promise was made."""
    speech, topic, to = 1 + highest(slot[:TOPICS]), highest(slot[TOPICS:AMOUNT]), 0
    for seat in range(orchestrator_seat(board)):
        to += (slot[ADDRESSEES + seat] > 0) << seat
    subjects, promises = slot[_subjects_at(board) :], speech == Speech.PROMISE
    about, sku = highest(subjects[: board.rules["warehouses"]]), highest(subjects[: board.rules["skus"]])
    amount = _amount(slot[AMOUNT:], amount_scale(board, topic, sku))
    if promises:  # to the first warehouse alone
        to &= (-to & (1 << board.rules["warehouses"]) - 1) * (may_promise and amount > 0)
    if to == 0 or not proposing.may_say(board, orchestrator_seat(board), speech, topic):
        return False
    proposing.say(board, to, speech, topic, about, sku, amount)
    board.saying[board.talks["saying"] - 1]["due"] = _due(board, slot[DUE]) * promises
    return promises


def encode_message(board: TalkBoard, message: Row, slot: Vector) -> None:
    topic, subject = message["topic"], max(0, message["about"], message["sku"])
    slot[[message["speech"] - 1, TOPICS + topic, _subjects_at(board) + subject]] = 1
    slot[ADDRESSEES : _subjects_at(board)] = message["to"] >> np.arange(orchestrator_seat(board)) & 1
    _put_amount(slot[AMOUNT:], message["amount"], amount_scale(board, topic, message["sku"]))
    slot[DUE] = _due_lever(board, message["due"])

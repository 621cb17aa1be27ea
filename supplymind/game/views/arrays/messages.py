"""Messages in the array views. Every seat can send one in a phase."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.facts import cents_above
from supplymind.game.rules.state import Row
from supplymind.game.talks import proposing
from supplymind.game.talks.proposing import is_recent
from supplymind.game.talks.state import (
    PAGES,
    Speech,
    TalkBoard,
    TalkWorld,
    Topic,
    Verdict,
    orchestrator_seat,
    talk_board_of,
)
from supplymind.game.views.arrays.common import SWITCH, Vector, blank, one_of, put, share_of
from supplymind.game.views.arrays.promises import promise_scale

# A message's levers: these, and then whether each seat is among its addressees.
SAY, SPEECH, TOPIC, SUBJECT, AMOUNT, ADDRESSEES = range(6)
LARGEST_AMOUNT = 4.0  # in a message, as a multiple of its topic's scale


@rule
def _facts(board: TalkBoard) -> int:
    """How many things can be asked or stated."""
    return 2 * board.rules["warehouses"] + 2 * board.rules["skus"] + 1


@rule
def _place(board: TalkBoard, message: Row) -> int:
    sites, skus, topic = board.rules["warehouses"], board.rules["skus"], message["topic"]
    if message["speech"] == Speech.PROMISE:
        return 2 * _facts(board) + (message["sku"] if topic == Topic.SPARE else skus + topic - Topic.PAYMENT)
    first = _facts(board) * (message["speech"] != Speech.QUESTION)
    if topic <= Topic.HONESTY:
        return first + topic * sites + message["about"]
    return first + 2 * sites + (topic - Topic.SPARE) * skus + max(0, message["sku"])


@rule
def amount_scale(board: TalkBoard, topic: int, sku: int) -> float:
    if topic == Topic.SPARE or topic == Topic.DEMAND:
        return board.skus[sku]["typical_units"]
    if topic == Topic.OUTAGE:
        return 1.0 * board.talk_rules["notice_rounds"]
    return promise_scale(board) if topic >= Topic.PAYMENT else 1.0


@large_rule
def inbox(board: TalkBoard, log: Row, counts: Row, seat: int, out: Vector, at: int) -> int:
    """For each sender, a place for every act: 1 plus its amount, negated for a warning or a broken word."""
    width = (2 * _facts(board) + board.rules["skus"] + 2) * board.talk_rules["messages_on"]
    end = blank(out, at, width * (orchestrator_seat(board) + 1))
    for age in range(PAGES * (len(out) > 0)):
        page = (board.clock["round"] + 1 + age) % PAGES
        for index in range(counts[page]):
            message = log[page, index]
            if (
                message["to"] >> seat & 1
                and message["speech"] != Speech.TEXT
                and (age or is_recent(board, message))
            ):
                size = 1 + message["amount"] / amount_scale(board, message["topic"], message["sku"])
                alarming = message["speech"] == Speech.WARNING or message["verdict"] == Verdict.BROKEN
                put(
                    out,
                    at + width * message["sender"] + _place(board, message),
                    (-size if alarming else size,),
                )
    return end


@rule
def message_size(board: TalkBoard) -> int:
    return ADDRESSEES + orchestrator_seat(board) + 1


@large_rule
def read_message(board: TalkBoard, seat: int, levers: Vector, message: Row) -> bool:
    """Whether the levers make a message that the seat may send."""
    speech, topic, to = 1 + one_of(levers[SPEECH], Speech.WARNING), one_of(levers[TOPIC], Topic.HELP + 1), 0
    for other in range(orchestrator_seat(board) + 1):
        to += (other != seat and levers[ADDRESSEES + other] > 0) << other
    if topic >= Topic.PAYMENT:
        to &= -to & (1 << board.rules["warehouses"]) - 1  # the first warehouse alone
    about = one_of(levers[SUBJECT], board.rules["warehouses"])
    sku = one_of(levers[SUBJECT], len(board.skus))
    amount = LARGEST_AMOUNT * share_of(levers[AMOUNT], -1.0) ** 2 * amount_scale(board, topic, sku)
    amount = 1.0 * math.ceil(amount) if Topic.SPARE <= topic <= Topic.OUTAGE else cents_above(amount)
    proposing.write_message(message, to, speech, topic, about, sku, min(amount, 1e6))
    return (
        to != 0 and proposing.may_say(board, seat, speech, topic) and (amount > 0 or speech != Speech.PROMISE)
    )


@rule
def speak(world: TalkWorld, holder: int, levers: Vector) -> None:
    if len(world.saying) > 0 and abs(levers[SAY]) > SWITCH:
        message = world.drafted_messages[holder, 0]
        world.voices[holder]["saying"] = levers[SAY] > 0 and read_message(
            talk_board_of(world), holder, levers, message
        )

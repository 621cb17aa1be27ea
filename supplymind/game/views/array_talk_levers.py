"""What the talks add to the array actions. It follows the usual levers, and its zeros use none of the talks.

Every seat can send one message in a phase. A partner's zeros leave its messages and motions to its script.
"""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Kind, Phase, Reason
from supplymind.game.rules.facts import book_price, cents_above
from supplymind.game.rules.proposals import finish_proposal, is_request_to_give, propose
from supplymind.game.rules.state import Row
from supplymind.game.talks import proposing
from supplymind.game.talks.state import Speech, TalkBoard, TalkWorld, Topic, orchestrator_seat, talk_board_of
from supplymind.game.views import array_partners, array_proposal
from supplymind.game.views.array_proposal import DEAD_ZONE, SWITCH
from supplymind.game.views.array_talks import amount_scale, next_bargain
from supplymind.game.views.arrays import Vector

# A message: these, and then whether each seat is among its addressees.
SAY, SPEECH, TOPIC, SUBJECT, AMOUNT, ADDRESSEES = range(6)
# Terms: the first three of the orchestrator's, and of a warehouse's motion.
SPLIT, TAKES_ALL, CLOSED = range(3)
# The orchestrator's; then a payment and help for each site, a revision for each deal, and a message.
KEEP_TALKING, DEFAULT, TERM, PROMISES = range(3, 7)
# A warehouse's; then an invitation for each site, and a message.
MOVE, ROUNDS, GUESTS = range(3, 6)

LARGEST_PROMISE = 3.0  # on a deal, as a multiple of its book value
LARGEST_AMOUNT = 4.0  # in a message, as a multiple of its topic's scale


@rule
def _message_size(board: TalkBoard) -> int:
    return ADDRESSEES + orchestrator_seat(board) + 1


@rule
def _revisions_at(board: TalkBoard) -> int:
    return PROMISES + 2 * board.rules["warehouses"]


@rule
def proposal_size(board: TalkBoard) -> int:
    own = _revisions_at(board) + board.rules["deals_per_round"] + _message_size(board)
    return array_proposal.proposal_size(board) + own


@rule
def warehouse_action_size(board: TalkBoard) -> int:
    own = GUESTS + board.rules["warehouses"] + _message_size(board)
    return array_partners.warehouse_action_size(board) + own


@rule
def depot_action_size(board: TalkBoard) -> int:
    return array_partners.depot_action_size(board) + _message_size(board)


@rule
def _share(value: float, low: float) -> float:
    """From 0 at `low` to 1 at 1."""
    return min(1.0, max(0.0, (float(value) - low) / (1 - low)))


@rule
def _one_of(value: float, count: int) -> int:
    return min(count - 1, int(_share(value, -1.0) * count))


@rule
def _read_terms(levers: Vector, row: Row) -> None:
    value, usual = min(1.0, max(-1.0, float(levers[SPLIT]))), proposing.USUAL_SPLIT
    split = usual + value * (usual if value < 0 else 1 - usual)
    proposing.set_terms(row, split, levers[TAKES_ALL] > SWITCH, levers[CLOSED] > SWITCH)


@large_rule
def _read_message(board: TalkBoard, seat: int, levers: Vector, message: Row) -> bool:
    """Whether the levers make a message that the seat may send."""
    speech, topic, to = 1 + _one_of(levers[SPEECH], Speech.WARNING), _one_of(levers[TOPIC], Topic.HELP + 1), 0
    for other in range(orchestrator_seat(board) + 1):
        to += (other != seat and levers[ADDRESSEES + other] > 0) << other
    if topic >= Topic.PAYMENT:
        to &= -to & (1 << board.rules["warehouses"]) - 1  # the first warehouse alone
    about, sku = (
        _one_of(levers[SUBJECT], board.rules["warehouses"]),
        _one_of(levers[SUBJECT], len(board.skus)),
    )
    amount = LARGEST_AMOUNT * _share(levers[AMOUNT], -1.0) ** 2 * amount_scale(board, topic, sku)
    amount = 1.0 * math.ceil(amount) if Topic.SPARE <= topic <= Topic.OUTAGE else cents_above(amount)
    proposing.write_message(message, to, speech, topic, about, sku, min(amount, 1e6))
    return (
        to != 0 and proposing.may_say(board, seat, speech, topic) and (amount > 0 or speech != Speech.PROMISE)
    )


@rule
def decode_proposal(board: TalkBoard, action: Vector, scratch: Vector) -> None:
    """It pays what is due unless told to default, then revises refused bids, and then adds new entries."""
    levers, now = action[array_proposal.proposal_size(board) :], board.clock["round"]
    due = now + max(1, math.ceil(_share(levers[TERM], -1.0) * (proposing.latest_due(board) - now)))
    proposing.start_turn(board)
    board.talks["keep_talking"] = levers[KEEP_TALKING] > SWITCH
    if levers[DEFAULT] <= SWITCH:
        proposing.repay_what_is_due(board)
    _revise(board, levers[_revisions_at(board) :])
    first = board.clock["entries"]
    array_proposal.add_entries(board, action, scratch)
    proposing.clear_riders(board, first)
    left = proposing.promises_left(board, first)
    for index in range(first, board.clock["entries"]):
        entry = board.entries[index]
        if entry["kind"] == Kind.COALITION:
            _read_terms(levers, board.riders[index])
        elif is_request_to_give(entry) and left > 0:
            left -= _add_promise(board, index, levers[PROMISES + 2 * entry["source"] :], due)
    said = levers[len(levers) - _message_size(board) :]
    if len(board.saying) > 0 and said[SAY] > SWITCH:
        message = board.saying[0]
        legal = _read_message(board, orchestrator_seat(board), said, message)
        promises = message["speech"] == Speech.PROMISE
        message["due"], board.talks["saying"] = due * promises, legal and (left > 0 or not promises)
    finish_proposal(board)


@rule
def _add_promise(board: TalkBoard, index: int, levers: Vector, due: int) -> bool:
    entry, rider = board.entries[index], board.riders[index]
    most = min(1e6, LARGEST_PROMISE * book_price(board, entry["good"]) * entry["units"])
    rider["payment"] = cents_above(_share(levers[0], DEAD_ZONE) * most)
    rider["help"] = cents_above(_share(levers[1], DEAD_ZONE) * most)
    rider["due"] = due * (proposing.face_value(rider) > 0)
    return proposing.face_value(rider) > 0


@rule
def _revise(board: TalkBoard, levers: Vector) -> None:
    """A bid that was too low is made again, raised toward the counter price. From 0.9 on it meets it."""
    index = -1
    for slot in range(board.rules["deals_per_round"]):
        index = next_bargain(board, index)
        if index == board.clock["agreed"]:
            return
        entry, rider, row = board.entries[index], board.riders[index], board.clock["entries"]
        can_promise = proposing.face_value(rider) == 0 or proposing.promises_left(board, row) > 0
        if levers[slot] > DEAD_ZONE and entry["reason"] == Reason.PRICE_TOO_LOW and can_promise:
            asked = entry["counter"] or 2 * entry["price"]
            share = min(1.0, (levers[slot] - DEAD_ZONE) / (0.9 - DEAD_ZONE))
            price = cents_above(asked - (1 - share) * (asked - entry["price"]))
            if propose(
                board, entry["kind"], entry["source"], entry["target"], entry["good"], entry["units"], price
            ):
                board.riders[row] = rider
                board.riders[row]["turn"] = board.talks["turn"]


@rule
def _speak(world: TalkWorld, holder: int, levers: Vector) -> None:
    if len(world.saying) > 0 and abs(levers[SAY]) > SWITCH:
        message = world.drafted_messages[holder, 0]
        world.voices[holder]["saying"] = levers[SAY] > 0 and _read_message(
            talk_board_of(world), holder, levers, message
        )


@rule
def decode_warehouse(world: TalkWorld, site: int, action: Vector) -> None:
    usual, sites = array_partners.warehouse_action_size(world), world.rules["warehouses"]
    array_partners.decode_warehouse(world, site, action[:usual])
    levers, phase = action[usual:], world.clock["phase"]
    if phase == Phase.PUBLISH or phase == Phase.RESPOND:
        _speak(world, site, levers[GUESTS + sites :])
    if phase == Phase.PUBLISH and world.talk_rules["pools_on"] and abs(levers[MOVE]) > SWITCH:
        motion, guests, invited = world.drafted_motions[site], world.drafted_guests[site], 0
        for other in range(sites):
            guests[other] = other == site or levers[GUESTS + other] > 0
            invited += guests[other]
        _read_terms(levers, motion)
        motion["rounds"] = (1 + _one_of(levers[ROUNDS], world.rules["longest_coalition"])) * (
            levers[MOVE] > 0 and invited > 1
        )


@rule
def decode_depot(world: TalkWorld, action: Vector) -> None:
    array_partners.decode_depot(world, action)
    if world.clock["phase"] == Phase.RESPOND:
        _speak(world, world.rules["warehouses"], action[array_partners.depot_action_size(world) :])

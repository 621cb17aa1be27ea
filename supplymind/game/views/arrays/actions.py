"""Each seat's array action: its usual levers, and then those of the talks, whose zeros use none of them."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Kind, Phase
from supplymind.game.rules.proposals import finish_proposal, is_request_to_give, start_proposal
from supplymind.game.rules.state import Board, World
from supplymind.game.talks import proposing
from supplymind.game.talks.state import Speech, TalkBoard, TalkWorld, orchestrator_seat
from supplymind.game.views.arrays import flows, messages, partners, pools, promises, turns
from supplymind.game.views.arrays.common import SWITCH, Vector, share_of

# The orchestrator's levers of the talks, after a coalition's terms. A payment and help for each site follow,
# then a revision for each deal, and a message.
KEEP_TALKING, DEFAULT, TERM, PROMISES = range(3, 7)


@rule
def _revisions_at(board: TalkBoard) -> int:
    return PROMISES + 2 * board.rules["warehouses"]


@rule
def proposal_size(board: Board) -> int:
    size = flows.flows_size(board)
    if isinstance(board, TalkBoard):
        size += _revisions_at(board) + board.rules["deals_per_round"] + messages.message_size(board)
    return size


@rule
def warehouse_action_size(board: Board) -> int:
    size = partners.usual_warehouse_size(board)
    if isinstance(board, TalkBoard):
        size += pools.GUESTS + board.rules["warehouses"] + messages.message_size(board)
    return size


@rule
def depot_action_size(board: Board) -> int:
    size = partners.usual_depot_size(board)
    return size + messages.message_size(board) if isinstance(board, TalkBoard) else size


@rule
def decode_proposal(board: Board, action: Vector, scratch: Vector) -> None:
    """`scratch` has two integers for each warehouse and good."""
    if isinstance(board, TalkBoard):
        _decode_turn(board, action, scratch)
    else:
        start_proposal(board)
        flows.add_entries(board, action, scratch)
    finish_proposal(board)


@rule
def _decode_turn(board: TalkBoard, action: Vector, scratch: Vector) -> None:
    """It pays what is due unless told to default, then revises refused bids, and then adds new entries."""
    levers, now = action[flows.flows_size(board) :], board.clock["round"]
    due = now + max(1, math.ceil(share_of(levers[TERM], -1.0) * (proposing.latest_due(board) - now)))
    proposing.start_turn(board)
    board.talks["keep_talking"] = levers[KEEP_TALKING] > SWITCH
    if levers[DEFAULT] <= SWITCH:
        proposing.repay_what_is_due(board)
    turns.revise(board, levers[_revisions_at(board) :])
    first = board.clock["entries"]
    flows.add_entries(board, action, scratch)
    proposing.clear_deal_terms(board, first)
    left = proposing.promises_left(board, first)
    for index in range(first, board.clock["entries"]):
        entry = board.entries[index]
        if entry["kind"] == Kind.COALITION:
            pools.read_terms(levers, board.deal_terms[index])
        elif is_request_to_give(entry) and left > 0:
            left -= promises.add_promise(board, index, levers[PROMISES + 2 * entry["source"] :], due)
    said = levers[len(levers) - messages.message_size(board) :]
    if len(board.saying) > 0 and said[messages.SAY] > SWITCH:
        message = board.saying[0]
        legal = messages.read_message(board, orchestrator_seat(board), said, message)
        is_promise = message["speech"] == Speech.PROMISE
        message["due"], board.talks["saying"] = due * is_promise, legal and (left > 0 or not is_promise)


@rule
def decode_warehouse(world: World, site: int, action: Vector) -> None:
    usual, phase = partners.usual_warehouse_size(world), world.clock["phase"]
    if phase == Phase.PUBLISH:
        partners.decode_publication(world, site, action[:usual])
    elif phase == Phase.RESPOND:
        partners.decode_response(world, site, action[:usual])
    if isinstance(world, TalkWorld) and phase != Phase.PROPOSE and phase != Phase.OVER:
        messages.speak(world, site, action[usual + pools.GUESTS + world.rules["warehouses"] :])
        if phase == Phase.PUBLISH:
            pools.read_motion(world, site, action[usual:])


@rule
def decode_depot(world: World, action: Vector) -> None:
    partners.decode_depot_answers(world, action)
    if isinstance(world, TalkWorld) and world.clock["phase"] == Phase.RESPOND:
        messages.speak(world, world.rules["warehouses"], action[partners.usual_depot_size(world) :])

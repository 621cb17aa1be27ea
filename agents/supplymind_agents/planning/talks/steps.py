"""The steps that the talks add to the planner's turn."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Reason, Status
from supplymind.game.rules.proposals import is_deal
from supplymind.game.talks.proposing import clear_deal_terms, repay_what_is_due
from supplymind.game.talks.state import TalkBoard, TalkWorld
from supplymind_agents.planning.memory import TalkMemory
from supplymind_agents.planning.talks import alliances, credit, haggling, listening
from supplymind_agents.planning.worth import count_as_help, expect_deal


@large_rule
def read_before_inference(board: TalkBoard, memory: TalkMemory, is_new: bool) -> None:
    """`is_new` says that the memory is blank, as that of `memoryless` is in every turn."""
    turn, now = board.talks["turn"], board.clock["round"]
    if is_new and not memory.flags["is_told"]:
        _expect_usual_manners(board, memory)
    if memory.flags["forgets"]:
        listening.judge_by_looks(board, memory)
    if not is_new:
        haggling.read_turn(board, memory, (turn or board.talks["turns_taken"]) - 1, now - (turn == 0))
        if memory.flags["listens"] and turn == 0:
            listening.check_claims(board, memory)
        if memory.flags["listens"]:
            listening.hear(board, memory, False)
    if turn == 0:
        alliances.note_shyness(board, memory)
        haggling.restate_last_round(board, memory)


@large_rule
def read_after_inference(board: TalkBoard, memory: TalkMemory, is_new: bool) -> None:
    if board.talks["turn"] == 0 or is_new:
        haggling.open_bargains(memory)
    if is_new:  # it catches up with the round so far
        for turn in range(board.talks["turn"]):
            haggling.read_turn(board, memory, turn, board.clock["round"])
        if memory.flags["listens"]:
            listening.hear(board, memory, True)
    for site in range(board.rules["warehouses"]):
        listening.weigh_claims(board, memory, site)


@large_rule
def open_proposal(board: TalkBoard, memory: TalkMemory) -> float:
    """Counts on what is agreed and owed, and repays. Returns the money that it must save for later debts."""
    board.talks["keep_talking"], board.talks["saying"] = False, 0
    saving = credit.count_debts(board, memory)
    _count_earlier_turns(board, memory)
    if board.talk_rules["pools_on"]:
        alliances.count_on_pools(board, memory)
    credit.count_needs(board, memory)
    if board.talks["turn"] == 0 and credit.keeps_word(board, memory, board.clock["round"]):
        repay_what_is_due(board)
    return min(saving, board.unreserved["budget"])


@large_rule
def close_proposal(board: TalkBoard, memory: TalkMemory, first_plain_entry: int) -> None:
    clear_deal_terms(board, first_plain_entry)
    if board.talks["keep_talking"] and memory.flags["listens"]:
        listening.ask(board, memory)
    if memory.flags["invites"] and board.talk_rules["pools_on"]:
        if not board.talks["keep_talking"]:
            alliances.warn(board, memory)
        alliances.vouch(board, memory)


@rule
def _count_earlier_turns(board: TalkBoard, memory: TalkMemory) -> None:
    """What was agreed is on its way, and what was refused says how much there is to be had."""
    for entry in board.entries[: board.clock["agreed"]]:
        if not is_deal(entry):
            continue
        giver, good, units = entry["source"], entry["good"], entry["units"]
        if entry["status"] == Status.ACCEPTED:
            expect_deal(board, memory, giver, entry["target"], good, 1.0 * units)
            count_as_help(board, memory, entry["target"], good, units)
        elif entry["reason"] == Reason.DECLINED:
            memory.standings[giver]["shut"] = 1.0
        elif entry["status"] == Status.REJECTED:
            estimate = memory.estimates[giver, good]
            most = estimate["spare"] + estimate["cushion"] * (1 - memory.posteriors[giver]["keep"])
            if entry["reason"] == Reason.NEEDED_HERE:
                estimate["spare"] -= max(0.0, most - units + 1.5 + memory.settings["spare_hope"])
            else:
                estimate["spare"] += max(0.0, units + 0.5 - most)
            estimate["sd"] *= 0.5


@rule
def _expect_usual_manners(board: TalkBoard, memory: TalkMemory) -> None:
    settings = memory.settings
    for partner in memory.partners:
        partner["opening"] = settings["usual_opening"] if board.talk_rules["turns_on"] else 0.0
        partner["bears"] = int(settings["usual_patience"] + 0.5)
        partner["faith"] = min(1.0, settings["usual_faith"])
        partner["sincerity"] = math.log(settings["sincere_odds"])


@rule
def tell_manners(world: TalkWorld, memory: TalkMemory) -> None:
    """Privileged."""
    for site in range(world.rules["warehouses"]):
        partner, manner = memory.partners[site], world.manners[site]
        partner["opening"] = manner["opening"] * world.talk_rules["turns_on"]
        partner["bears"], partner["faith"] = int(manner["patience"]), manner["faith"]
        partner["sincerity"] = math.log((0.01 + manner["candour"]) / (1.01 - manner["candour"]))

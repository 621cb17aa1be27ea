"""What its word is worth to each site, and what it still owes. It expects the game's usual customs."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.proposals import stands
from supplymind.game.rules.state import Row
from supplymind.game.scenario.talks import Promises
from supplymind.game.talks.proposing import face_value, latest_due
from supplymind.game.talks.state import TalkBoard, Verdict
from supplymind_agents.planning.bargaining.notes import Notes
from supplymind_agents.planning.worth import rounds_left

_USUAL = Promises()
CREDIT_LINE, HELP_WORTH, INTEREST = _USUAL.credit_line, _USUAL.help_worth, _USUAL.interest
GOSSIP, FIRST_IMPRESSION, GRUDGE = _USUAL.gossip, _USUAL.first_impression, _USUAL.grudge
ENDING_ROUNDS = _USUAL.ending_rounds


@rule
def credit(board: TalkBoard, notes: Notes, site: int) -> float:
    kept = broken = 0.0
    for other in range(board.rules["warehouses"]):
        weight = 1.0 if other == site else GOSSIP
        kept += weight * board.standings[other]["kept"]
        broken += weight * board.standings[other]["broken"]
    return (FIRST_IMPRESSION * notes.partners[site]["faith"] + kept) / (
        FIRST_IMPRESSION + kept + GRUDGE * broken
    )


@rule
def due_round(board: TalkBoard) -> int:
    """As late as a site takes it at full worth."""
    return max(board.clock["round"] + 1, min(latest_due(board), board.rules["rounds"] - 1 - ENDING_ROUNDS))


@rule
def worth_of_word(board: TalkBoard, notes: Notes, site: int, due: int, made: int) -> float:
    ending = min(1.0, (board.rules["rounds"] - 1 - due) / ENDING_ROUNDS)
    return credit(board, notes, site) * ending / (1 + INTEREST * (due - made))


@rule
def worth_of_help(notes: Notes, site: int) -> float:
    return HELP_WORTH * math.exp(notes.partners[site]["level"])


@rule
def promise_worth(board: TalkBoard, notes: Notes, site: int, rider: Row, made: int) -> float:
    if face_value(rider) == 0:
        return 0.0
    face = rider["payment"] + rider["help"] * worth_of_help(notes, site)
    return face * worth_of_word(board, notes, site, rider["due"], made)


@rule
def credit_left(board: TalkBoard, notes: Notes, site: int) -> float:
    line = min(1.0, notes.tactics["line_share"]) * CREDIT_LINE * credit(board, notes, site)
    return max(0.0, line - notes.partners[site]["owed"])


@rule
def keeps_word(board: TalkBoard, notes: Notes, due: int) -> bool:
    """Near the end a good name buys nothing more."""
    return notes.ways["keeps_word"] and board.rules["rounds"] - due > notes.tactics["ending"]


@rule
def count_debts(board: TalkBoard, notes: Notes) -> float:
    """Notes what each site is owed, and returns the money that must be saved for the next round."""
    saving, tactics = -board.rules["budget_income"], notes.tactics
    for partner in notes.partners:
        partner["owed"] = partner["help_due"] = partner["help_worth"] = 0.0
    for debt in board.debts[: board.talks["debts"]]:
        partner, wait = notes.partners[debt["creditor"]], debt["due"] - board.clock["round"]
        if debt["verdict"] == Verdict.OPEN:
            partner["owed"] += face_value(debt) - debt["repaid"] - debt["delivered"]
            if keeps_word(board, notes, debt["due"]):
                saving += (debt["payment"] - debt["repaid"]) * (wait == 1)
                if debt["help"] > debt["delivered"]:
                    partner["help_due"] += debt["help"] - debt["delivered"]
                    worth = tactics["help_worth"] * min(1.0, tactics["help_fade"]) ** wait
                    partner["help_worth"] = max(partner["help_worth"], worth)
    for index in range(board.clock["agreed"]):
        if stands(board.entries[index]) and face_value(board.deal_terms[index]) > 0:
            notes.partners[board.entries[index]["source"]]["owed"] += face_value(board.deal_terms[index])
    return max(0.0, saving) * (rounds_left(board) > 1)

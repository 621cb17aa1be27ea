"""What its word is worth to each site, and what it still owes. It expects the game's usual customs."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.proposals import stands
from supplymind.game.rules.state import Row
from supplymind.game.scenario.talks import Promises
from supplymind.game.talks.proposing import face_value, latest_due
from supplymind.game.talks.state import TalkBoard, Verdict
from supplymind_agents.planning.memory import HORIZON, TalkMemory
from supplymind_agents.planning.worth import rounds_left

_USUAL = Promises()
CREDIT_LINE, INTEREST = _USUAL.credit_line, _USUAL.interest
GOSSIP, FIRST_IMPRESSION, GRUDGE = _USUAL.gossip, _USUAL.first_impression, _USUAL.grudge
ENDING_ROUNDS = _USUAL.ending_rounds


@rule
def credit(board: TalkBoard, memory: TalkMemory, site: int) -> float:
    kept = broken = 0.0
    for other in range(board.rules["warehouses"]):
        weight = 1.0 if other == site else GOSSIP
        kept += weight * board.standings[other]["kept"]
        broken += weight * board.standings[other]["broken"]
    return (FIRST_IMPRESSION * memory.partners[site]["faith"] + kept) / (
        FIRST_IMPRESSION + kept + GRUDGE * broken
    )


@rule
def due_round(board: TalkBoard) -> int:
    """As late as a site takes it at full worth."""
    return max(board.clock["round"] + 1, min(latest_due(board), board.rules["rounds"] - 1 - ENDING_ROUNDS))


@rule
def worth_of_word(board: TalkBoard, memory: TalkMemory, site: int, due: int, made: int) -> float:
    ending = min(1.0, (board.rules["rounds"] - 1 - due) / ENDING_ROUNDS)
    return credit(board, memory, site) * ending / (1 + INTEREST * (due - made))


@rule
def worth_of_help(memory: TalkMemory, site: int) -> float:
    return memory.settings["help_liking"] * math.exp(memory.partners[site]["level"])


@rule
def promise_worth(board: TalkBoard, memory: TalkMemory, site: int, terms: Row, made: int) -> float:
    if face_value(terms) == 0:
        return 0.0
    face = terms["payment"] + terms["help"] * worth_of_help(memory, site)
    return face * worth_of_word(board, memory, site, terms["due"], made)


@rule
def credit_left(board: TalkBoard, memory: TalkMemory, site: int) -> float:
    line = min(1.0, memory.settings["line_share"]) * CREDIT_LINE * credit(board, memory, site)
    return max(0.0, line - memory.partners[site]["owed"])


@rule
def keeps_word(board: TalkBoard, memory: TalkMemory, due: int) -> bool:
    """A defaulter breaks it near the end, when a good name buys nothing more, unless that costs too much."""
    ending = memory.settings["ending"] / (1 + board.talk_rules["promise_penalty"])
    defaults = memory.flags["defaults"] and board.rules["rounds"] - due <= ending
    return memory.flags["keeps_word"] and not defaults


@rule
def count_debts(board: TalkBoard, memory: TalkMemory) -> float:
    """Notes what each site is owed, and returns the money that it must save to pay all of it on time."""
    saving = memory.debts["money"] = memory.debts["help"] = 0.0
    for site in range(board.rules["warehouses"]):
        memory.partners[site]["owed"] = memory.dealings[site]["help_due"] = 0.0
        memory.dealings[site]["help_worth"] = 0.0
    for debt in board.debts[: board.talks["debts"]]:  # the soonest due are first
        if debt["verdict"] != Verdict.OPEN:
            continue
        memory.partners[debt["creditor"]]["owed"] += face_value(debt) - debt["repaid"] - debt["delivered"]
        dealings, wait = memory.dealings[debt["creditor"]], debt["due"] - board.clock["round"]
        if keeps_word(board, memory, debt["due"]):
            if wait > 0:
                help_price = memory.settings["help_price"] * (wait > 1)  # it starts to deliver a round early
                memory.debts["money"] += debt["payment"] - debt["repaid"]
                memory.debts["money"] += help_price * (debt["help"] - debt["delivered"])
                saving = max(saving, memory.debts["money"] - wait * board.rules["budget_income"])
            if debt["help"] > debt["delivered"]:
                dealings["help_due"] += debt["help"] - debt["delivered"]
                memory.debts["help"] += debt["help"] - debt["delivered"]
                dealings["help_worth"] = max(dealings["help_worth"], _burden(board, memory, wait))
    for index in range(board.clock["agreed"]):
        if stands(board.entries[index]) and face_value(board.deal_terms[index]) > 0:
            note_promise(memory, board.entries[index]["source"], board.deal_terms[index])
    return saving


@rule
def note_promise(memory: TalkMemory, site: int, promise: Row) -> None:
    memory.partners[site]["owed"] += face_value(promise)
    memory.debts["money"] += promise["payment"] + memory.settings["help_price"] * promise["help"]
    memory.debts["help"] += promise["help"]


@rule
def _burden(board: TalkBoard, memory: TalkMemory, wait: int) -> float:
    """In welfare, of owing help of book value 1 that is due in `wait` rounds, after its other debts."""
    settings, penalty = memory.settings, board.talk_rules["promise_penalty"]
    load = settings["load_cost"] * memory.debts["help"] / CREDIT_LINE / (wait + 1)
    urgency = (settings["help_worth"] + penalty) * min(1.0, settings["help_fade"]) ** wait
    return min(settings["most_burden"] + penalty, urgency + load)


@rule
def count_needs(board: TalkBoard, memory: TalkMemory) -> None:
    """Help is cheap to promise to a site that will need it anyway."""
    ahead = min(due_round(board) - board.clock["round"], HORIZON - 1, rounds_left(board) - 1)
    for site in range(board.rules["warehouses"]):
        need = 0.0
        for sku in range(board.rules["skus"]):
            need += book_price(board, sku) * max(0.0, memory.shortfalls[site, sku, ahead]["mean"])
        memory.partners[site]["need"] = need


@rule
def cost_of_help(board: TalkBoard, memory: TalkMemory, site: int, due: int) -> float:
    """In welfare, of promising book value 1 more."""
    settings, partner = memory.settings, memory.partners[site]
    relief = 1 + settings["need_relief"] * partner["need"] / CREDIT_LINE
    cost = (settings["help_cost"] + settings["debt_cost"] * partner["owed"]) / relief
    return cost + settings["burden_share"] * _burden(board, memory, due - board.clock["round"])

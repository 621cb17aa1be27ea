"""How a site answers within a bargain, and what each turn's answers do to it."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import ALLIED, FAIR, NOBODY, Reason, Status
from supplymind.game.rules.facts import are_allies, cents_above, is_fair, is_lowball
from supplymind.game.rules.proposals import ROUNDING
from supplymind.game.rules.relationships import change_trust, react_to_answer
from supplymind.game.rules.scripts import answer_request
from supplymind.game.rules.state import Row, board_of
from supplymind.game.talks.promises import promise_worth
from supplymind.game.talks.proposing import face_value, is_last_turn
from supplymind.game.talks.state import TalkBoard, TalkWorld


@rule
def breaks_ranks(board: TalkBoard, giver: int, receiver: int) -> bool:
    closed = board.sites[giver]["coalition"] != NOBODY and board.coalition_terms[giver]["closed"]
    return closed and not are_allies(board, giver, receiver)


@rule
def markup(world: TalkWorld, giver: int, receiver: int) -> float:
    """What it holds out for, as a multiple of the least that it would take."""
    above = world.manners[giver]["opening"] * world.talk_rules["turns_on"]
    for _ in range(world.negotiations[giver]["concessions"]):
        above *= 1 - world.customs["concession"]
    return (1 + above) * (1 + world.customs["closed_premium"] * breaks_ranks(world, giver, receiver))


@rule
def script_bargain(world: TalkWorld, index: int) -> None:
    """The site's usual script decides, on what the bid is worth to it less its mark-up."""
    entry, answer, terms = world.entries[index], world.answers[index], world.deal_terms[index]
    giver, cash, appraisal = entry["source"], entry["price"], world.appraisals[index]
    worth = 0.0
    if face_value(terms) > 0:
        worth = promise_worth(world, giver, terms["payment"], terms["help"], terms["due"], index)
        if is_fair(board_of(world), giver, entry["good"], entry["units"], cash + worth):
            entry["marks"] |= FAIR
    appraisal["worth"], appraisal["markup"] = worth, markup(world, giver, entry["target"])
    if world.standings[giver]["walked_out"]:
        answer["reason"] = Reason.OUT_OF_PATIENCE
        return
    entry["price"] = math.inf if _meets_a_counter(world, index) else (cash + worth) / appraisal["markup"]
    answer_request(world, entry, answer)
    entry["price"], appraisal["reservation"] = cash, answer["reservation"] * appraisal["markup"]
    if answer["counter"] > 0:
        answer["counter"] = cents_above(answer["counter"] * appraisal["markup"] - worth)
    haggles = answer["reason"] == Reason.PRICE_TOO_LOW and world.talk_rules["turns_on"]
    if (
        haggles
        and world.negotiations[giver]["refusals"] + _strain(world, index) > world.manners[giver]["patience"]
    ):
        answer["reason"], answer["counter"] = Reason.OUT_OF_PATIENCE, 0.0


@rule
def _strain(world: TalkWorld, index: int) -> int:
    """A lowball tries its patience twice."""
    entry = world.entries[index]
    bid = entry["price"] + world.appraisals[index]["worth"]
    return 1 + is_lowball(board_of(world), entry["source"], entry["good"], entry["units"], bid)


@rule
def _meets_a_counter(world: TalkWorld, index: int) -> bool:
    """A script stands by a price that it named in this round, once."""
    entry = world.entries[index]
    for earlier in range(world.clock["agreed"]):
        refused, appraisal = world.entries[earlier], world.appraisals[earlier]
        if refused["counter"] > 0 and not appraisal["counter_taken"] and _is_same_deal(entry, refused):
            named = refused["counter"] + appraisal["worth"]
            if entry["price"] + world.appraisals[index]["worth"] >= named - ROUNDING:
                appraisal["counter_taken"] = True
                return True
    return False


@rule
def _is_same_deal(entry: Row, other: Row) -> bool:
    ends = entry["source"] == other["source"] and entry["target"] == other["target"]
    return ends and entry["good"] == other["good"] and entry["units"] == other["units"]


@rule
def wear_patience(world: TalkWorld) -> None:
    if world.talk_rules["turns_on"]:
        for site in range(world.rules["warehouses"]):
            _wear_patience(world, site)


@rule
def react_in_talks(world: TalkWorld, index: int) -> None:
    """As to any answer, with the promise counted. A refusal is not held against it while talks go on."""
    entry, appraisal = world.entries[index], world.appraisals[index]
    giver, receiver, cash, reason = entry["source"], entry["target"], entry["price"], entry["reason"]
    goodwill = world.goodwill[receiver, giver]
    haggles = reason == Reason.PRICE_TOO_LOW and not is_last_turn(world)
    if entry["status"] == Status.REJECTED and (haggles or world.talk_rules["pools_on"]):
        entry["marks"] &= ~ALLIED
    entry["price"] = cash + appraisal["worth"]
    react_to_answer(world, entry, appraisal["reservation"])
    entry["price"] = cash
    if haggles:
        world.goodwill[receiver, giver] = goodwill


@rule
def _wear_patience(world: TalkWorld, site: int) -> None:
    """A site comes down once in a turn in which it refused a serious bid, however many there were."""
    strain, negotiation, standing = 0, world.negotiations[site], world.standings[site]
    for index in range(world.clock["agreed"], world.clock["entries"]):
        entry = world.entries[index]
        if entry["source"] == site and entry["reason"] == Reason.PRICE_TOO_LOW:
            strain = max(strain, _strain(world, index))
        elif entry["source"] == site and entry["reason"] == Reason.OUT_OF_PATIENCE:
            change_trust(world, site, -world.customs["walk_out_loss"] * (not standing["walked_out"]))
            standing["walked_out"] = True
    negotiation["refusals"] += strain
    negotiation["concessions"] += strain == 1

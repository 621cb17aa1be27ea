"""Chooses a turn's deals: the one that is expected to gain most, until none gains."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY, Kind, Reason, Status
from supplymind.game.rules.facts import book_price, givable, is_drivers
from supplymind.game.rules.proposals import is_deal, propose
from supplymind.game.talks.proposing import clear_deal_terms, face_value, has_another_turn
from supplymind.game.talks.state import TalkBoard
from supplymind_agents.planning.bargaining.credit import due_round
from supplymind_agents.planning.bargaining.haggling import work_out_bid
from supplymind_agents.planning.bargaining.notes import Notes
from supplymind_agents.planning.beliefs import chance_it_has
from supplymind_agents.planning.deals import MOST_UNITS_WEIGHED, money_worth
from supplymind_agents.planning.worth import expect_units, worth_to_giver, worth_to_receiver


@rule
def expect_deal(board: TalkBoard, notes: Notes, giver: int, receiver: int, good: int, units: float) -> None:
    notes.sights[receiver, good]["planned"] += units
    notes.sights[giver, good]["planned"] -= units
    if not is_drivers(board, good):
        expect_units(notes, receiver, good, units, board.routes[giver, receiver]["rounds"])
        expect_units(notes, giver, good, -units, 0)


@rule
def _deliver(board: TalkBoard, notes: Notes, receiver: int, good: int, units: int) -> None:
    partner = notes.partners[receiver]
    partner["help_due"] = max(0.0, partner["help_due"] - book_price(board, good) * units)


@rule
def count_earlier_turns(board: TalkBoard, notes: Notes) -> None:
    """What was agreed is on its way, and what was refused says how much there is to be had."""
    for entry in board.entries[: board.clock["agreed"]]:
        if is_deal(entry) and entry["status"] == Status.ACCEPTED:
            expect_deal(board, notes, entry["source"], entry["target"], entry["good"], 1.0 * entry["units"])
            _deliver(board, notes, entry["target"], entry["good"], entry["units"])
        elif is_deal(entry) and entry["reason"] == Reason.DECLINED:
            notes.standings[entry["source"]]["shut"] = 1.0
        elif is_deal(entry) and entry["status"] == Status.REJECTED:
            sight, keep = (
                notes.sights[entry["source"], entry["good"]],
                notes.portraits[entry["source"]]["keep"],
            )
            most = sight["spare"] + sight["cushion"] * (1 - keep)
            if entry["reason"] == Reason.NEEDED_HERE:
                sight["spare"] -= max(0.0, most - entry["units"] + 1.5 + notes.settings["spare_hope"])
            else:
                sight["spare"] += max(0.0, entry["units"] + 0.5 - most)
            sight["doubt"] *= 0.5


@large_rule
def make_deals(board: TalkBoard, notes: Notes, saving: float) -> None:
    """A bid that is only meant to be refused holds back the money that closing the deal will take."""
    best, skus, sites = notes.best_deal, board.rules["skus"], board.rules["warehouses"]
    while board.unreserved["deals"] > 0:
        best["gain"], money, budget = (
            0.0,
            money_worth(board, notes),
            max(0.0, board.unreserved["budget"] - saving),
        )
        for good in range(skus + (board.rules["loans_on"] and notes.habits["borrows"])):
            for receiver in range(sites):
                for giver in range(sites):
                    if giver != receiver and not board.standings[giver]["walked_out"]:
                        _weigh_route(board, notes, giver, receiver, good, money, budget)
        giver, receiver, good, row = best["source"], best["target"], best["good"], board.clock["entries"]
        if best["gain"] <= 0 or not propose(
            board, best["kind"], giver, receiver, good, best["units"], best["price"]
        ):
            return
        clear_deal_terms(board, row)
        if best["kind"] != Kind.OFFER_MATCH:
            bid, rider = notes.chosen_bid, board.deal_terms[row]
            rider["payment"], rider["help"] = bid["payment"], bid["help"]
            rider["due"] = due_round(board) * (face_value(rider) > 0)
            notes.partners[giver]["owed"] += face_value(rider)
            at_stake = (1 - best["chance"]) * best["gain"] > notes.tactics["turn_worth"] * board.talk_rules[
                "turn_cost"
            ]
            if notes.ways["haggles"] and has_another_turn(board) and (bid["is_probe"] or at_stake):
                board.talks["keep_talking"] = True
        expect_deal(board, notes, giver, receiver, good, best["units"] * best["chance"])
        _deliver(board, notes, receiver, good, best["units"])


@rule
def _weigh_route(
    board: TalkBoard, notes: Notes, giver: int, receiver: int, good: int, money: float, budget: float
) -> None:
    """Weighs ever larger deals, for as long as one more unit does good."""
    settings, sight, offer = notes.settings, notes.sights[giver, good], board.signals[giver, good]
    portrait, route, creditor = (
        notes.portraits[giver],
        board.routes[giver, receiver],
        notes.partners[receiver],
    )
    most, cost, share = offer["units_left"], route["driver_cost"], 1.0
    if not is_drivers(board, good):
        most, cost = min(most, board.unreserved["capacity"]), route["unit_cost"] + settings["capacity_worth"]
        if board.talk_rules["pools_on"] and board.sites[receiver]["coalition"] != NOBODY:
            share = notes.tactics["member_worth"]
    promised, book = givable(board, giver, good) - offer["units_left"], book_price(board, good)
    doubt = math.hypot(sight["doubt"], sight["cushion"] * portrait["keep_doubt"])
    heard = (1 - notes.standings[giver]["shut"]) * notes.willing[giver, receiver]
    step, gain = 1 + min(most, int(sight["held"] / 2)) // MOST_UNITS_WEIGHED, 0.0
    for units in range(step, most + 1, step):
        has = chance_it_has(sight, portrait["keep"], promised + units - settings["spare_hope"], doubt)
        more = share * worth_to_receiver(board, notes, giver, receiver, good, units) - cost
        more += creditor["help_worth"] * min(book, max(0.0, creditor["help_due"] - book * (units - 1)))
        if has < 0.1 or more <= 0:
            return
        more -= worth_to_giver(board, notes, giver, good, units)
        if more <= 0:
            return
        gain += more * step
        price = offer["ask"] * units
        if (
            units <= min(offer["offer_left"], board.signals[receiver, good]["request_left"])
            and price <= budget
        ):
            _consider(notes, gain - money * price, 1.0, price, Kind.OFFER_MATCH, giver, receiver, good, units)
        if has * heard * gain > notes.best_deal["gain"]:
            work_out_bid(board, notes, giver, receiver, good, units, money, budget)
            chance, kind = (
                has * heard * notes.bid["chance"],
                Kind.LOAN if is_drivers(board, good) else Kind.TRANSFER,
            )
            expected = chance * (gain - notes.bid["cost"]) - (1 - chance) * settings["refusal_cost"]
            _consider(notes, expected, chance, notes.bid["cash"], kind, giver, receiver, good, units)


@rule
def _consider(
    notes: Notes,
    gain: float,
    chance: float,
    price: float,
    kind: int,
    giver: int,
    receiver: int,
    good: int,
    units: int,
) -> None:
    best, bid, chosen = notes.best_deal, notes.bid, notes.chosen_bid
    if gain > best["gain"]:
        best["gain"], best["chance"], best["price"], best["kind"] = gain, chance, price, kind
        best["source"], best["target"], best["good"], best["units"] = giver, receiver, good, units
        chosen["payment"], chosen["help"], chosen["is_probe"] = bid["payment"], bid["help"], bid["is_probe"]

"""Chooses offer matches, transfers and loans: the one that is expected to gain most, until none gains."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import Kind
from supplymind.game.rules.facts import are_allies, givable, is_drivers
from supplymind.game.rules.proposals import propose
from supplymind.game.rules.state import Board
from supplymind.game.talks.state import TalkBoard
from supplymind_agents.planning.bids import care_for, single_bid
from supplymind_agents.planning.memory import BEST, WEIGHED, Memory, haggles
from supplymind_agents.planning.odds import chance_below
from supplymind_agents.planning.talks import haggling
from supplymind_agents.planning.worth import (
    ballast,
    count_as_help,
    expect_deal,
    rounds_left,
    worth_to_giver,
    worth_to_receiver,
)

MOST_UNITS_WEIGHED = 12  # larger deals are weighed in steps of several units


@rule
def money_worth(board: Board, memory: Memory) -> float:
    """In welfare. It falls as the budget piles up, and as the rounds to spend it in run out."""
    if not board.rules["budget_on"]:
        return 0.01
    budget, settings = board.unreserved["budget"], memory.settings
    income = max(board.rules["budget_income"], budget / rounds_left(board), 1e-9)
    return settings["money_worth"] * math.exp(
        -budget / (income * min(settings["saving_rounds"], rounds_left(board) - 0.7))
    )


@large_rule
def make_deals(board: Board, memory: Memory) -> None:
    """A route on which not even one unit does good is not weighed again in the turn."""
    deal, bid, sites = memory.best_deal, memory.bids[BEST], board.rules["warehouses"]
    goods, is_first = board.rules["skus"] + (board.rules["loans_on"] and memory.flags["borrows"]), True
    while board.unreserved["deals"] > 0:
        bid["gain"], money = 0.0, money_worth(board, memory)
        for good in range(goods):
            for receiver in range(sites):
                promising = memory.promising[good, receiver]
                for giver in range(sites):
                    if giver != receiver and (is_first or promising[giver]):
                        promising[giver] = _weigh_route(board, memory, giver, receiver, good, money)
        giver, receiver, good, units = deal["source"], deal["target"], deal["good"], deal["units"]
        if bid["gain"] <= 0 or not propose(board, deal["kind"], giver, receiver, good, units, bid["cash"]):
            return
        if isinstance(board, TalkBoard):
            haggling.add_terms(board, memory, board.clock["entries"] - 1)  # type: ignore[arg-type]
        memory.standings[giver]["asked"] += 1
        expect_deal(board, memory, giver, receiver, good, units * bid["chance"])
        count_as_help(board, memory, receiver, good, units)
        is_first = False


@rule
def _weigh_route(board: Board, memory: Memory, giver: int, receiver: int, good: int, money: float) -> bool:
    """Weighs ever larger deals, for as long as one more unit does good. Returns whether any does."""
    settings, estimate, offer = memory.settings, memory.estimates[giver, good], board.signals[giver, good]
    posterior, route = memory.posteriors[giver], board.routes[giver, receiver]
    most, cost = offer["units_left"], route["driver_cost"]
    if not is_drivers(board, good):
        most = min(most, board.unreserved["capacity"])
        cost = route["unit_cost"] + settings["capacity_worth"]
        cost -= board.rules["coalition_bonus"] * are_allies(board, giver, receiver)
    step, gain = 1 + min(most, int(estimate["held"] / 2)) // MOST_UNITS_WEIGHED, 0.0
    for units in range(step, most + 1, step):
        more = worth_to_receiver(board, memory, giver, receiver, good, units) - cost
        if more > 0:
            more -= care_for(memory, giver) * worth_to_giver(board, memory, giver, good, units)
        if more <= 0 and units > ballast(board, memory, giver, receiver, good):
            break
        wanted = givable(board, giver, good) - offer["units_left"] + units - settings["spare_hope"]
        sd = math.sqrt(estimate["sd"] ** 2 + (estimate["cushion"] * posterior["keep_sd"]) ** 2)
        has = chance_below((estimate["spare"] + estimate["cushion"] * (1 - posterior["keep"]) - wanted) / sd)
        if has < 0.1:
            break
        gain += more * step
        bid, price = memory.bids[WEIGHED], offer["ask"] * units
        bid["payment"], bid["help"], bid["is_probe"] = 0.0, 0.0, False
        matches = units <= min(offer["offer_left"], board.signals[receiver, good]["request_left"])
        if matches and price <= board.unreserved["budget"]:
            bid["gain"], bid["chance"], bid["cash"] = gain - money * price, 1.0, price
            _consider(memory, Kind.OFFER_MATCH, giver, receiver, good, units)
        _work_out_bid(board, memory, giver, receiver, good, units, gain, has, money)
        _consider(
            memory, Kind.LOAN if is_drivers(board, good) else Kind.TRANSFER, giver, receiver, good, units
        )
    return gain > 0


@rule
def _work_out_bid(
    board: Board,
    memory: Memory,
    giver: int,
    receiver: int,
    good: int,
    units: int,
    gain: float,
    has: float,
    money: float,
) -> None:
    """The two ways to bid. Each writes the bid that is being weighed, unless it cannot be the best."""
    heard = has * (1 - memory.standings[giver]["shut"]) * memory.willing[giver, receiver]
    memory.bids[WEIGHED]["gain"] = 0.0
    if heard < 0.02:
        return
    if isinstance(board, TalkBoard) and haggles(board):
        haggling.next_bid(board, memory, giver, receiver, good, units, gain, heard, money)  # type: ignore[arg-type]
    else:
        single_bid(board, memory, giver, receiver, good, units, gain, heard, money)


@rule
def _consider(memory: Memory, kind: int, giver: int, receiver: int, good: int, units: int) -> None:
    if memory.bids[WEIGHED]["gain"] > memory.bids[BEST]["gain"]:
        memory.bids[BEST], deal = memory.bids[WEIGHED], memory.best_deal
        deal["kind"], deal["source"], deal["target"] = kind, giver, receiver
        deal["good"], deal["units"] = good, units

"""Chooses offer matches, transfers and loans: the one that is expected to gain most, until none gains."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Kind
from supplymind.game.rules.facts import are_allies, book_price, cents_above, fair_price, givable, is_drivers
from supplymind.game.rules.proposals import propose
from supplymind.game.rules.state import Board
from supplymind_agents.planning.beliefs import chance_it_has, dug_share, markup
from supplymind_agents.planning.inference.bids import best_bid, care_for
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.odds import chance_below
from supplymind_agents.planning.worth import expect_units, rounds_left, worth_to_giver, worth_to_receiver

BIDS = (-0.8, -0.1, 0.5, 1.1, 1.9)  # prices to weigh, in standard deviations above the likeliest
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


@rule
def make_deals(board: Board, memory: Memory) -> None:
    best, skus = memory.best_deal, board.rules["skus"]
    while board.unreserved["deals"] > 0:
        best["gain"], money = 0.0, money_worth(board, memory)
        for good in range(skus + (board.rules["loans_on"] and memory.habits["borrows"])):
            for receiver in range(board.rules["warehouses"]):
                for giver in range(board.rules["warehouses"]):
                    if giver != receiver:
                        _weigh_route(board, memory, giver, receiver, good, money)
        giver, receiver, good = best["source"], best["target"], best["good"]
        if best["gain"] <= 0 or not propose(
            board, best["kind"], giver, receiver, good, best["units"], best["price"]
        ):
            return
        if memory.habits["infers"]:
            memory.standings[giver]["asked"] += 1
        moved = best["units"] * best["chance"]
        memory.sights[receiver, good]["planned"] += moved
        memory.sights[giver, good]["planned"] -= moved
        if not is_drivers(board, good):
            expect_units(memory, receiver, good, moved, board.routes[giver, receiver]["rounds"])
            expect_units(memory, giver, good, -moved, 0)


@rule
def _weigh_route(board: Board, memory: Memory, giver: int, receiver: int, good: int, money: float) -> None:
    """Weighs ever larger deals, for as long as one more unit does good."""
    settings, sight, offer = memory.settings, memory.sights[giver, good], board.signals[giver, good]
    portrait, route = memory.portraits[giver], board.routes[giver, receiver]
    most, cost = offer["units_left"], route["driver_cost"]
    if not is_drivers(board, good):
        most = min(most, board.unreserved["capacity"])
        cost = route["unit_cost"] + settings["capacity_worth"]
        cost -= board.rules["coalition_bonus"] * are_allies(board, giver, receiver)
    promised = givable(board, giver, good) - offer["units_left"]
    doubt = math.hypot(sight["doubt"], sight["cushion"] * portrait["keep_doubt"])
    step, gain = 1 + min(most, int(sight["held"] / 2)) // MOST_UNITS_WEIGHED, 0.0
    care = care_for(memory, giver) if memory.habits["infers"] else 1.0
    for units in range(step, most + 1, step):
        has = chance_it_has(sight, portrait["keep"], promised + units - settings["spare_hope"], doubt)
        if has < 0.1:
            return
        more = worth_to_receiver(board, memory, giver, receiver, good, units) - cost
        if more > 0:
            more -= care * worth_to_giver(board, memory, giver, good, units)
        if more <= 0:
            return
        gain += more * step
        if units <= min(offer["offer_left"], board.signals[receiver, good]["request_left"]):
            price = offer["ask"] * units
            if price <= board.unreserved["budget"]:
                _consider(
                    memory, gain - money * price, 1.0, price, Kind.OFFER_MATCH, giver, receiver, good, units
                )
        if memory.habits["infers"]:
            expected, chance, price = best_bid(board, memory, giver, receiver, good, units, gain, has, money)
            kind = Kind.LOAN if is_drivers(board, good) else Kind.TRANSFER
            _consider(memory, expected, chance, price, kind, giver, receiver, good, units)
        elif has * gain > memory.best_deal["gain"]:
            _weigh_prices(board, memory, giver, receiver, good, units, gain, has, money)


@rule
def _weigh_prices(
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
    settings, portrait = memory.settings, memory.portraits[giver]
    dug = dug_share(memory.sights[giver, good], units - memory.sights[giver, good]["planned"])
    likeliest = book_price(board, good) * units * math.exp(portrait["level"])
    likeliest *= 1.0 if memory.habits["is_told"] else settings["price_factor"]
    likeliest *= markup(board, memory, portrait, giver, receiver, good, dug)
    doubt = math.hypot(portrait["level_doubt"], settings["price_doubt"])
    fair, budget = fair_price(board, giver, good, units), board.unreserved["budget"]
    kind = Kind.LOAN if is_drivers(board, good) else Kind.TRANSFER
    for bid in range(len(BIDS) + 1):
        price = likeliest * math.exp(BIDS[bid] * doubt) if bid < len(BIDS) else fair
        price = min(budget, cents_above(max(price, board.rules["lowball_share"] * fair) + 1e-6))
        chance = has * chance_below(math.log(max(price, 1e-9) / likeliest) / doubt)
        if_accepted = gain - money * price + settings["fairness_gain"] * units * (price >= fair)
        expected = chance * if_accepted - (1 - chance) * settings["refusal_cost"]
        expected += settings["curiosity"] * portrait["level_doubt"] * chance * (1 - chance)
        _consider(memory, expected, chance, price, kind, giver, receiver, good, units)


@rule
def _consider(
    memory: Memory,
    gain: float,
    chance: float,
    price: float,
    kind: int,
    giver: int,
    receiver: int,
    good: int,
    units: int,
) -> None:
    best = memory.best_deal
    if gain > best["gain"]:
        best["gain"], best["chance"], best["price"], best["kind"] = gain, chance, price, kind
        best["source"], best["target"], best["good"], best["units"] = giver, receiver, good, units

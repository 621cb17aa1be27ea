"""Prices a deal that gets one bid: by its gain, and by what it teaches and does to the relationship."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.facts import cents_above, fair_price, is_drivers, is_fair
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.inference.prices import plain_worth
from supplymind_agents.planning.memory import BEST, CHANCES, MEDIAN, WEIGHED, Memory
from supplymind_agents.planning.worth import rounds_left, stake


@rule
def single_bid(
    board: Board,
    memory: Memory,
    giver: int,
    receiver: int,
    good: int,
    units: int,
    gain: float,
    heard: float,
    money: float,
) -> None:
    """`heard` is the chance that the giver would sell at some price."""
    settings, standing, bid = memory.settings, memory.standings[giver], memory.bids[WEIGHED]
    future = min(1.0, (rounds_left(board) - 1) / settings["payback_rounds"])
    fair = fair_price(board, giver, good, units)
    lowball, courtesies = board.rules["lowball_share"] * fair, 2 * memory.flags["minds_manners"]
    earned = offence = 0.0
    if courtesies:
        earned = future * _trust_worth(board, memory, giver, good, units, gain)
        gain += future * _goodwill_worth(board, memory, giver, receiver, good, gain)
        offence = future * (settings["offence_cost"] * standing["touchy"] + settings["rudeness_cost"])
    bluff = future * standing["bluffs"] * standing["bluff"]
    called = 0.0 if standing["waits"] or standing["asked"] else settings["call_worth"] * bluff
    impatience = settings["impatience_cost"] * bluff * standing["waits"]
    lesson = future * settings["curiosity"] * memory.posteriors[giver]["level_sd"] / (1 + standing["asked"])
    if heard * (gain + earned + called + lesson / 4) <= memory.bids[BEST]["gain"]:
        return
    prices = memory.prices[giver, int(2 * memory.estimates[receiver, good]["urgency"])]
    worth = plain_worth(
        board, memory, giver, receiver, good, units, -memory.estimates[giver, good]["planned"]
    )
    for rung in range(len(CHANCES) + courtesies):
        price = worth * prices[rung] if rung < len(CHANCES) else fair if rung == len(CHANCES) else lowball
        price = min(board.unreserved["budget"], cents_above(price + 1e-6))
        enough = _chance_of(prices, price / worth)
        if_accepted = gain - money * price + earned * (price >= fair)
        expected = heard * (enough * if_accepted + (1 - enough) * called)
        expected += heard * lesson * enough * (1 - enough) / (1 + (price / worth) ** 2)
        expected -= (1 - heard * enough) * settings["refusal_cost"] + offence * (price < lowball) + impatience
        if expected > bid["gain"]:
            bid["gain"], bid["chance"], bid["cash"] = expected, heard * enough, price


@rule
def _chance_of(prices: Row, price: float) -> float:
    below = reached = 0.0
    for rung in range(len(CHANCES)):
        if price < prices[rung]:
            if rung == 0:
                return CHANCES[0] * (price / prices[0]) ** 4
            return reached + (CHANCES[rung] - reached) * (price - below) / (prices[rung] - below)
        below, reached = prices[rung], CHANCES[rung]
    return reached


@rule
def _trust_worth(board: Board, memory: Memory, giver: int, good: int, units: int, gain: float) -> float:
    """Of a fair deal. Trust comes of units that fill orders, and is worth nothing once a lowball would do."""
    if is_drivers(board, good) or not is_fair(board, giver, good, units, 1e18):
        return 0.0
    settings, standing = memory.settings, memory.standings[giver]
    used = min(units, gain / stake(board, good), (1 - standing["trust"]) / settings["trust_gain"])
    least = board.rules["lowball_share"] * board.rules["fair_share"]
    room = max(0.0, 1 - settings["trust_thrift"] * least / memory.prices[giver, 0, MEDIAN])
    return used * (settings["trust_worth"] * standing["reciprocates"] * room + settings["fairness_gain"])


@rule
def _goodwill_worth(board: Board, memory: Memory, giver: int, receiver: int, good: int, gain: float) -> float:
    """Help that fills an order makes the receiver cheap when it is asked to return it."""
    if is_drivers(board, good):
        return 0.0
    gained = min(1 - memory.goodwill[receiver, giver], gain / stake(board, good))
    saved = gained * memory.market["goodwill_discount"] * min(2.0, memory.prices[receiver, 0, MEDIAN])
    return memory.settings["goodwill_worth"] * saved


@rule
def care_for(memory: Memory, giver: int) -> float:
    """How much more than its stake a stockout weighs at a site that would resent being drained."""
    return (
        1 + memory.settings["drain_care"] * memory.standings[giver]["touchy"] * memory.flags["minds_manners"]
    )

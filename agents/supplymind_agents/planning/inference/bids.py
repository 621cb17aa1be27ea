"""Prices a deal: by its gain today, and by what it teaches and does to the relationship."""

from supplymind.compiled.functions import rule
from supplymind.game.rules.facts import book_price, cents_above, fair_price, is_drivers, is_fair
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.beliefs import dug_share, markup
from supplymind_agents.planning.memory import Memory
from supplymind_agents.planning.strangers import CHANCES, MEDIAN
from supplymind_agents.planning.worth import rounds_left, stake


@rule
def best_bid(
    board: Board,
    memory: Memory,
    giver: int,
    receiver: int,
    good: int,
    units: int,
    gain: float,
    has: float,
    money: float,
) -> tuple[float, float, float]:
    """Its expected gain, its chance and its price."""
    settings, standing, sight = memory.settings, memory.standings[giver], memory.sights[giver, good]
    bids = memory.bids[giver, int(2 * memory.sights[receiver, good]["urgency"])]
    dug = dug_share(sight, units - sight["planned"])
    worth = book_price(board, good) * units
    worth *= markup(board, memory, memory.portraits[giver], giver, receiver, good, dug)
    heard = has * (1 - standing["shut"]) * memory.willing[giver, receiver]
    future = min(1.0, (rounds_left(board) - 1) / settings["payback_rounds"])
    if heard < 0.02:
        return 0.0, 0.0, 0.0
    fair = fair_price(board, giver, good, units)
    lowball, courtesies = board.rules["lowball_share"] * fair, 2 * memory.habits["minds_manners"]
    earned = offence = 0.0
    if courtesies:
        earned = future * _trust_worth(board, memory, giver, good, units, gain)
        offence = future * (settings["offence_cost"] * standing["touchy"] + settings["rudeness_cost"])
    bluff = future * standing["bluffs"] * standing["bluff"]
    called = 0.0 if standing["waits"] or standing["asked"] else settings["call_worth"] * bluff
    impatience = settings["impatience_cost"] * bluff * standing["waits"]
    lesson = future * settings["curiosity"] * memory.portraits[giver]["level_doubt"] / (1 + standing["asked"])
    best = 0.0, 0.0, 0.0
    if heard * (gain + earned + called + lesson / 4) <= memory.best_deal["gain"]:
        return best
    for rung in range(len(CHANCES) + courtesies):
        price = worth * bids[rung] if rung < len(CHANCES) else fair if rung == len(CHANCES) else lowball
        price = min(board.unreserved["budget"], cents_above(price + 1e-6))
        enough = _chance_of(bids, price / worth)
        if_accepted = gain - money * price + earned * (price >= fair)
        expected = heard * (enough * if_accepted + (1 - enough) * called)
        expected += heard * lesson * enough * (1 - enough) / (1 + (price / worth) ** 2)
        expected -= (1 - heard * enough) * settings["refusal_cost"] + offence * (price < lowball) + impatience
        if expected > best[0]:
            best = expected, heard * enough, price
    return best


@rule
def _chance_of(bids: Row, price: float) -> float:
    below = reached = 0.0
    for rung in range(len(CHANCES)):
        if price < bids[rung]:
            if rung == 0:
                return CHANCES[0] * (price / bids[0]) ** 4
            return reached + (CHANCES[rung] - reached) * (price - below) / (bids[rung] - below)
        below, reached = bids[rung], CHANCES[rung]
    return reached


@rule
def _trust_worth(board: Board, memory: Memory, giver: int, good: int, units: int, gain: float) -> float:
    """Of a fair deal. Trust comes of units that fill orders, and is worth nothing once a lowball would do."""
    if is_drivers(board, good) or not is_fair(board, giver, good, units, 1e18):
        return 0.0
    settings, standing = memory.settings, memory.standings[giver]
    used = min(units, gain / stake(board, good), (1 - standing["trust"]) / settings["trust_gain"])
    least = board.rules["lowball_share"] * board.rules["fair_share"]
    room = max(0.0, 1 - settings["trust_thrift"] * least / memory.bids[giver, 0, MEDIAN])
    return used * (settings["trust_worth"] * standing["reciprocates"] * room + settings["fairness_gain"])


@rule
def care_for(memory: Memory, giver: int) -> float:
    """How much more than its stake a stockout weighs at a site that would resent being drained."""
    return (
        1 + memory.settings["drain_care"] * memory.standings[giver]["touchy"] * memory.habits["minds_manners"]
    )

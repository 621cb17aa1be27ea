"""Reads the sites' answers, and keeps account of how each was treated."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Kind, Reason, Status
from supplymind.game.rules.facts import book_price
from supplymind.game.rules.proposals import is_deal, is_request_to_give
from supplymind.game.rules.relationships import DEALING_FADE
from supplymind.game.rules.state import Board, Row
from supplymind_agents.planning.inference.honesty import read_stock_answer
from supplymind_agents.planning.inference.market import read_goodwill
from supplymind_agents.planning.inference.prices import (
    normalise,
    plain_worth,
    read_answer,
    read_quote,
    weigh_types,
)
from supplymind_agents.planning.memory import RECIPROCATES, Memory

WHIM = 0.03  # the chance of a flat refusal that nothing explains
FORGIVENESS = 0.02  # a round: how a site that has shunned another comes to be worth asking again


@rule
def read_answers(board: Board, memory: Memory) -> None:
    """`memory.estimates` and the standings are still those of the round in which the entries were made."""
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if is_request_to_give(entry) and entry["status"] != Status.ILLEGAL:
            if entry["reason"] == Reason.DECLINED:
                _read_flat_refusal(board, memory, entry)
            else:
                memory.willing[entry["source"], entry["target"]] = 1.0
                seems_open(memory, entry["source"], board.clock["round"] - 1)
                read_stock_answer(memory, entry)
            if entry["status"] == Status.ACCEPTED or entry["reason"] == Reason.PRICE_TOO_LOW:
                _read_price(board, memory, entry)
            normalise(memory, entry["source"])


@rule
def _plain_worth(board: Board, memory: Memory, entry: Row) -> float:
    return plain_worth(board, memory, entry["source"], entry["target"], entry["good"], entry["units"], 0.0)


@rule
def _read_price(board: Board, memory: Memory, entry: Row) -> None:
    settings, giver, worth = memory.settings, entry["source"], _plain_worth(board, memory, entry)
    urgency = memory.estimates[entry["target"], entry["good"]]["urgency"]
    side = -1 if entry["status"] == Status.ACCEPTED else 1
    read_goodwill(memory, giver, entry["target"], entry["price"] / worth, side)
    read_answer(memory, giver, entry["price"] / worth, urgency, side, settings["price_sd"])
    if entry["counter"] > 0:
        read_counter(memory, giver, entry["counter"] / worth, urgency)


@rule
def read_counter(memory: Memory, site: int, price: float, urgency: float) -> None:
    level, settings = math.log(max(price, 1e-3)), memory.settings
    listed = math.log(settings["list_price"])
    read_quote(
        memory,
        site,
        level - settings["counter_markup"],
        level,
        listed,
        urgency,
        settings["counter_sd"] ** 2,
    )


@rule
def _chance_of_sulk(memory: Memory, site: int, now: int) -> float:
    """Were it to reciprocate."""
    standing = memory.standings[site]
    past = (now - standing["offended_in"]) / memory.settings["sulk_rounds"]
    return standing["offence"] * min(1.0, max(0.0, 2 - 1.5 * past))


@rule
def seems_open(memory: Memory, site: int, now: int) -> None:
    standing = memory.standings[site]
    if standing["offence"] > 0:
        weigh_types(memory, site, RECIPROCATES, 1 - 0.97 * _chance_of_sulk(memory, site, now), 1.0)
    standing["offence"] = standing["shut"] = 0.0


@rule
def _read_flat_refusal(board: Board, memory: Memory, entry: Row) -> None:
    """A sulk if it had cause. Otherwise it may shun the receiver, or not say that the price is too low."""
    giver, standing = entry["source"], memory.standings[entry["source"]]
    sulk = _chance_of_sulk(memory, giver, board.clock["round"] - 1)
    explained = standing["touchy"] * sulk / (standing["touchy"] * sulk + WHIM)
    weigh_types(memory, giver, RECIPROCATES, sulk + WHIM, WHIM)
    standing["offence"], standing["shut"] = max(standing["offence"], explained), max(0.3, explained)
    memory.willing[giver, entry["target"]] *= 0.25 + 0.75 * explained
    if explained < 0.5:
        read_answer(memory, giver, entry["price"] / _plain_worth(board, memory, entry), 0.5, 1, 2.0)


@rule
def account_for_treatment(board: Board, memory: Memory, site: int) -> None:
    settings, standing, then = memory.settings, memory.standings[site], board.clock["round"] - 1
    approached = sold = False
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if is_deal(entry) and entry["source"] == site and entry["status"] != Status.ILLEGAL:
            _account_for_deal(board, memory, entry)
            approached, sold = True, sold or entry["status"] == Status.ACCEPTED
            standing["waits"] |= entry["reason"] == Reason.PRICE_TOO_LOW
    standing["waits"] &= not sold
    if standing["waits"] and not approached:
        standing["bluff"] = max(0.0, standing["bluff"] - settings["concession"])
    for sku in range(board.rules["skus"]):
        if board.shelves[site, sku]["lost"] > 0 and then < memory.estimates[site, sku]["drained_until"]:
            memory.estimates[site, sku]["drained_until"] = 0
            _offend(memory, site, then, 0.7, settings["drained_loss"])
    standing["trust"] *= 1 - min(1.0, settings["trust_fade"])
    standing["shut"] *= 0.5
    for other in range(board.rules["warehouses"]):
        memory.willing[site, other] += FORGIVENESS * (1 - memory.willing[site, other])


@rule
def _account_for_deal(board: Board, memory: Memory, entry: Row) -> None:
    settings, giver, units, then = memory.settings, entry["source"], entry["units"], board.clock["round"] - 1
    standing, estimate = memory.standings[giver], memory.estimates[giver, entry["good"]]
    dug = units - min(units, estimate["said_spare"])
    fair = board.rules["fair_share"] * book_price(board, entry["good"]) * (units + dug)
    if entry["kind"] != Kind.OFFER_MATCH and entry["price"] < board.rules["lowball_share"] * fair:
        _offend(memory, giver, then, 1.0, settings["lowball_loss"])
    if entry["status"] == Status.ACCEPTED:
        standing["bluff"] = min(1.0, standing["bluff"] + settings["nerve"])
        estimate["drained_until"] = then + board.rules["drained_rounds"]
        is_stock = entry["good"] < board.rules["skus"]
        if is_stock and entry["price"] >= fair and units <= estimate["held"] - estimate["reported_waiting"]:
            standing["trust"] = min(
                1.0, standing["trust"] + settings["trust_gain"] * _units_used(memory, entry)
            )


@rule
def _units_used(memory: Memory, entry: Row) -> float:
    """Of last round's deal: those that fill an order which would have gone unfilled."""
    receiver = memory.estimates[entry["target"], entry["good"]]
    at_once = min(entry["units"], max(0.0, receiver["waiting"] - receiver["held"]))
    return at_once + min(1.0, memory.settings["later_use"]) * (entry["units"] - at_once)


@rule
def keep_accounts(board: Board, memory: Memory) -> None:
    """Each site's gain from dealing, which public facts settle, and its goodwill, which they suggest."""
    settings, infers = memory.settings, not memory.flags["is_told"]
    for entry in board.entries[: board.clock["entries"]]:
        if is_deal(entry) and entry["status"] != Status.ILLEGAL:
            giver, receiver, change = entry["source"], entry["target"], -settings["refusal_loss"]
            if entry["status"] == Status.ACCEPTED:
                worth = book_price(board, entry["good"]) * entry["units"]
                memory.dealings[giver]["gain"] += entry["price"] - worth
                memory.dealings[receiver]["gain"] += worth
                is_stock = entry["good"] < board.rules["skus"]
                change = settings["help_gain"] * _units_used(memory, entry) if is_stock else 0.0
            if infers:
                memory.goodwill[receiver, giver] = min(
                    1.0, max(0.0, memory.goodwill[receiver, giver] + change)
                )
    kept = 1 - min(1.0, settings["goodwill_fade"])
    for site in range(board.rules["warehouses"]):
        memory.dealings[site]["gain"] *= 1 - DEALING_FADE
        if infers:
            for other in range(board.rules["warehouses"]):
                memory.goodwill[site, other] *= kept


@rule
def _offend(memory: Memory, site: int, then: int, chance: float, loss: float) -> None:
    standing = memory.standings[site]
    standing["offence"] = max(chance, _chance_of_sulk(memory, site, then + 1))
    standing["offended_in"], standing["trust"] = then, max(0.0, standing["trust"] - loss)


@rule
def expect_sulk(board: Board, memory: Memory, site: int) -> None:
    standing = memory.standings[site]
    sulks = standing["touchy"] * _chance_of_sulk(memory, site, board.clock["round"])
    standing["shut"] = max(standing["shut"], sulks)


@rule
def is_offering(board: Board, site: int) -> bool:
    offered = 0
    for good in range(board.rules["skus"] + 1):
        offered += board.signals[site, good]["offer"]
    return offered > 0

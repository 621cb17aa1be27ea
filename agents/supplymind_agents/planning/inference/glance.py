"""All that one observation says about a site: its track record, its asks and last round's answers."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import Joins, Reason, Status
from supplymind.game.rules.facts import fair_price
from supplymind.game.rules.proposals import is_request_to_give
from supplymind.game.rules.state import Board
from supplymind_agents.planning.inference.prices import (
    let_time_pass,
    normalise,
    read_answer,
    read_quote,
    weigh_types,
)
from supplymind_agents.planning.inference.treatment import is_offering, read_counter
from supplymind_agents.planning.memory import RECIPROCATES, Memory

ANY_PRICE = 100.0  # as a log


@rule
def glance_at(board: Board, memory: Memory, site: int) -> None:
    settings, record, standing = memory.settings, board.records[site], memory.standings[site]
    standing["trust"] = 1 - math.exp(-settings["trust_gain"] * record["accepted"])
    standing["bluff"] = math.exp(-settings["concession"] * (record["asked"] - record["accepted"]))
    for other in range(board.rules["warehouses"]):
        memory.goodwill[other, site] = 1 - math.exp(-settings["liking_gain"] * record["accepted"])
    let_time_pass(memory, site)
    if record["accepted_price"] > 0:
        price = record["accepted_price"] * settings["accepted_factor"]
        read_answer(memory, site, price, 0.5, -1, settings["price_sd"])
        read_quote(memory, site, math.log(price), ANY_PRICE, -ANY_PRICE, 0.5, settings["accepted_sd"] ** 2)
    if record["refused_price"] > 0:
        price = record["refused_price"] * settings["refused_factor"]
        read_answer(memory, site, price, 0.5, 1, settings["refused_sd"])
    if record["quoted_price"] > 0 and not is_offering(board, site):
        read_counter(memory, site, record["quoted_price"], 0.5)
    if record["asked"] > 0:  # those that accept more often are cheaper
        refused = 1 - record["accepted"] / record["asked"]
        level = math.log(settings["accepters_price"]) + settings["refusers_markup"] * refused
        variance = settings["record_sd"] ** 2 * (1 + 4 / record["asked"])
        read_quote(memory, site, level, ANY_PRICE, -ANY_PRICE, 0.0, variance)
    normalise(memory, site)
    _read_last_round(board, memory, site)
    _read_totals(board, memory, site)


@rule
def _read_last_round(board: Board, memory: Memory, site: int) -> None:
    standing = memory.standings[site]
    for entry in board.entries[board.clock["agreed"] : board.clock["entries"]]:  # none between turns
        if not is_request_to_give(entry) or entry["source"] != site or entry["status"] == Status.ILLEGAL:
            continue
        standing["waits"] |= entry["reason"] == Reason.PRICE_TOO_LOW
        if entry["reason"] == Reason.DECLINED:
            weigh_types(memory, site, RECIPROCATES, 1.0, 0.2)
            standing["shut"], memory.willing[site, entry["target"]] = 0.8, 0.3
        elif entry["price"] < board.rules["lowball_share"] * fair_price(
            board, site, entry["good"], entry["units"]
        ):
            standing["offence"], standing["offended_in"] = 1.0, board.clock["round"] - 1


@rule
def _read_totals(board: Board, memory: Memory, site: int) -> None:
    """An order is reported in every round in which it waits, and one that is lost has waited longest."""
    settings, record, honesty = memory.settings, board.records[site], memory.honesty[site]
    reported = record["reported_waiting"]
    for sku in range(board.rules["skus"]):
        reported -= board.shelves[site, sku]["waiting"]
    true = settings["served_wait"] * record["served"] + settings["lost_wait"] * record["lost"]
    if true > 0 and board.rules["report_totals"]:
        weight = true / (true + 5)
        honesty["inflation"] += weight * (reported / true - 1 - honesty["inflation"])
        honesty["inflation_variance"] *= 1 - weight
    chances, share = memory.joining[site], min(1.0, 10 / max(1, record["invited"]))
    for joins in range(len(chances)):
        chance = 0.98 if joins == Joins.ALWAYS else 0.02 if joins == Joins.NEVER else 0.5
        chances[joins] *= chance ** (share * record["joined"])
        chances[joins] *= (1 - chance) ** (share * (record["invited"] - record["joined"]))
    for sku in range(board.rules["skus"]):
        lost = record["lost"] / (board.rules["skus"] * max(1, board.clock["round"]))
        memory.demands[sku]["seen_loss_rate"] += lost

"""Draws a whole case at reset: personalities, shocks, orders, forecasts and luck. A step draws nothing."""

from typing import Any

import numpy as np

from supplymind.compiled.functions import rule
from supplymind.compiled.random import integer, next_bits, poisson, restart, uniform, unit
from supplymind.game.characters import deal_personalities, draw_behaviours, draw_character, within
from supplymind.game.rules.behaviours import has_behaviours
from supplymind.game.rules.codes import NOBODY, Shock
from supplymind.game.rules.state import LUCK_STEPS, Row, World, board_of
from supplymind.game.rules.stock import shelve

CHARACTERS, WEATHER, ORDERS, OUTLOOK = range(4)  # a random stream each
SURGE, SLUMP, OUTAGE, DRIVER_SHORTAGE = map(int, Shock)
LARGEST_FORECAST = 2**31 - 1


@rule
def draw_case(world: World, seed: Any) -> None:
    world.state[:] = 0
    restart(world.hidden, seed, CHARACTERS)
    deal_personalities(world)
    _draw_characters(world)
    if has_behaviours(world):
        draw_behaviours(world, seed)
    restart(world.hidden, seed, WEATHER)
    _draw_weather(world)
    restart(world.hidden, seed, ORDERS)
    if world.recipe["listed_orders"] < 0:
        _draw_orders(world)
    else:
        world.hidden["orders"] = world.recipe["listed_orders"]
    restart(world.hidden, seed, OUTLOOK)
    _draw_outlook(world)
    _set_up(world)


@rule
def _whole_within(world: World, span: Row) -> int:
    return integer(world.hidden, int(span["low"]), int(span["high"]))


@rule
def _draw_characters(world: World) -> None:
    for character in world.characters:
        draw_character(world, character, character["personality"])
    guarded = unit(world.hidden) < world.recipe["guarded_chance"]
    world.hidden["depot_reserve"] = within(world, world.recipe["reserve"]) if guarded else 0.0


@rule
def _draw_weather(world: World) -> None:
    outage, shortage = world.shocks[OUTAGE], world.shocks[DRIVER_SHORTAGE]
    for site in range(world.rules["warehouses"]):
        outage_until = shortage_until = absent = 0
        for now in range(world.rules["rounds"]):
            if now >= outage_until and unit(world.hidden) < outage["chance"]:
                outage_until = now + _whole_within(world, outage["rounds"])
            if now >= shortage_until and unit(world.hidden) < shortage["chance"]:
                shortage_until = now + _whole_within(world, shortage["rounds"])
                absent = int(world.own_drivers[site] * (1 - within(world, shortage["factor"])) + 0.5)
            weather = world.weather[now, site]
            weather["supplier_down"] = now < outage_until
            weather["absent_drivers"] = absent if now < shortage_until else 0
            weather["driver_price_luck"] = integer(world.hidden, 0, LUCK_STEPS - 1)
    for shock in world.listed_shocks:
        for now in range(shock["first"], shock["last"] + 1):
            weather = world.weather[now, shock["site"]]
            if shock["kind"] == OUTAGE:
                weather["supplier_down"] = True
            else:
                weather["absent_drivers"] = int(world.own_drivers[shock["site"]] * (1 - shock["share"]) + 0.5)


@rule
def _demand_factor(world: World, now: int, site: int, sku: int) -> float:
    spell = world.spells[site, sku]
    if now >= spell["until"]:
        spell["factor"], chance = 1.0, unit(world.hidden)
        if chance < world.shocks[SURGE]["chance"] + world.shocks[SLUMP]["chance"]:
            shock = world.shocks[SURGE if chance < world.shocks[SURGE]["chance"] else SLUMP]
            spell["factor"] = within(world, shock["factor"])
            spell["until"] = now + _whole_within(world, shock["rounds"])
    return spell["factor"]


@rule
def _draw_orders(world: World) -> None:
    """At most one for each round, site and SKU, of a Poisson number of batches."""
    hidden = world.hidden
    for spell in world.spells.flat:
        spell["until"] = 0
    for now in range(world.rules["rounds"]):
        for site in range(world.rules["warehouses"]):
            for sku in range(world.rules["skus"]):
                demand = world.demand[sku]
                mean = world.demand_rates[site, sku] * _demand_factor(world, now, site, sku)
                units = demand["batch"] * poisson(hidden, mean / demand["batch"], world.spells[site, sku])
                if units > 0:
                    order, spread = world.orders[hidden["orders"]], demand["value_spread"]
                    hidden["orders"] += 1
                    order["round"], order["site"], order["sku"], order["units"] = now, site, sku, units
                    order["value"] = world.skus[sku]["value"] * uniform(hidden, 1 - spread, 1 + spread)
                    order["due"] = now + _whole_within(world, demand["due_within"])
                    order["expiry"] = order["due"] + _whole_within(world, demand["grace"])


@rule
def _draw_outlook(world: World) -> None:
    outlook, rounds, horizon = world.outlook, world.rules["rounds"], world.rules["forecast_rounds"]
    for cell in outlook.flat:
        cell["demand"] = 0
    for index in range(world.hidden["orders"]):
        order = world.orders[index]
        outlook[order["round"], order["site"], order["sku"]]["demand"] += order["units"]
    for spell in world.spells.flat:
        spell["coming"] = 0
    for now in range(-horizon, rounds):  # `coming` is the demand of the `horizon` rounds after `now`
        for shelf, spell in enumerate(world.spells.flat):
            if now + horizon < rounds:
                spell["coming"] += outlook[now + horizon].flat[shelf]["demand"]
            if now >= 0:
                cell = outlook[now].flat[shelf]
                spell["coming"] -= cell["demand"]
                _draw_forecast(world, cell, spell["coming"])


@rule
def _draw_forecast(world: World, cell: Row, coming: int) -> None:
    bits = np.int64(next_bits(world.hidden) >> np.uint64(16))
    error = world.recipe["forecast_noise"] * (2 * (bits >> 32) / LUCK_STEPS - 1)
    cell["forecast"] = min(LARGEST_FORECAST, int(coming * (1 + error) + 0.5))
    cell["report_luck"], cell["price_luck"] = (bits >> 16) % LUCK_STEPS, bits % LUCK_STEPS


@rule
def _set_up(world: World) -> None:
    world.clock["budget"] = world.rules["starting_budget"] * world.rules["budget_on"]
    for site in range(world.rules["warehouses"]):
        world.sites[site]["coalition"] = world.sites[site]["membership_of"] = NOBODY
        world.minds[site]["trust"] = world.characters[site]["starting_trust"]
        world.goodwill[site][:] = world.social["starting_goodwill"]
    for holder in range(world.rules["warehouses"] + 1):
        for sku in range(world.rules["skus"]):
            shelve(board_of(world), holder, sku, world.supply[holder, sku]["starting_units"], 0, NOBODY, 0)

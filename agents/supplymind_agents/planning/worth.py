"""Estimates each site's true needs from its reports, and from them what a unit or a driver is worth there."""

import math

from supplymind.compiled.functions import rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.facts import held, is_drivers, standing_delivery, supply_soon, urgency
from supplymind.game.rules.state import Board
from supplymind_agents.planning.memory import GIVER, HORIZON, REPORT_DOUBT, Memory
from supplymind_agents.planning.odds import chance_below

USUAL_RATE_MEMORY = 0.97
LOSS_RATE_MEMORY = 0.85


@rule
def rounds_left(board: Board) -> int:
    """Counting this one."""
    return board.rules["rounds"] - board.clock["round"]


@rule
def stake(board: Board, sku: int) -> float:
    """What serving a unit gains over losing it."""
    return board.skus[sku]["value"] + board.skus[sku]["stockout_penalty"] - board.rules["delivery_cost"]


@rule
def learn_about_demand(board: Board, memory: Memory) -> None:
    for sku in range(board.rules["skus"]):
        market, lost = memory.markets[sku], 0
        for site in range(board.rules["warehouses"]):
            sight, shelf = memory.sights[site, sku], board.shelves[site, sku]
            demand = shelf["served"] + shelf["lost"]
            lost += shelf["lost"]
            market["jumps"] += (demand - sight["last_demand"]) ** 2 / 2
            market["demand"] += demand
            memory_share = USUAL_RATE_MEMORY if board.supply[site, sku]["per_round"] > 0 else 0.7
            sight["usual_rate"] += (1 - memory_share) * (demand - sight["usual_rate"])
            sight["last_demand"] = demand
        market["loss_rate"] += (1 - LOSS_RATE_MEMORY) * (lost - market["loss_rate"])
        market["seen_loss_rate"] += (1 - LOSS_RATE_MEMORY) * (lost - market["seen_loss_rate"])


@rule
def look_at(board: Board, memory: Memory, site: int) -> None:
    dealings = memory.dealings[site]
    dealings["coalition"] = board.sites[site]["coalition"]
    dealings["driver_room"] = board.sites[site]["free_drivers"] * board.rules["driver_load"]
    for good in range(board.rules["skus"] + 1):
        sight = memory.sights[site, good]
        sight["held"], sight["urgency"] = held(board, site, good), urgency(board, site, good)
        sight["short"], sight["deferred"] = board.signals[site, good]["request"] > 0, False
        sight["planned"] = 0.0
        if is_drivers(board, good):
            _look_at_drivers(board, memory, site)
        else:
            _look_at_shelf(board, memory, site, good)
        sight["spare"] = max(sight["spare"], board.signals[site, good]["offer"] or -math.inf)


@rule
def _look_at_shelf(board: Board, memory: Memory, site: int, sku: int) -> None:
    sight, shelf, portrait = memory.sights[site, sku], board.shelves[site, sku], memory.portraits[site]
    shown = 1 - portrait["candour"] * (board.sites[site]["coalition"] != NOBODY)
    excess = (portrait["inflation"] + portrait["scarce_inflation"] * sight["short"]) * shown
    factor = 1 + excess * (memory.settings["suspicion"] if excess > 0 else 1.0)
    report_doubt = math.hypot(REPORT_DOUBT * excess, portrait["inflation_doubt"] * shown) / factor
    sight["reported_waiting"], sight["reported_expiring"] = shelf["waiting"], shelf["expiring"]
    beyond_supply = max(0, shelf["expected"] - supply_soon(board, site, sku))
    sight["said_spare"] = max(0, shelf["units"] - shelf["waiting"] - beyond_supply)
    sight["waiting"], sight["expiring"] = shelf["waiting"] / factor, shelf["expiring"] / factor
    forecast = shelf["expected"] / factor
    foreseen = min(board.rules["forecast_rounds"], rounds_left(board) - 1)
    sight["rate"] = forecast / foreseen if foreseen else sight["usual_rate"]
    safety = portrait["safety_rounds"] * sight["usual_rate"] + 0.5
    sight["cushion"] = max(0.0, forecast + safety - supply_soon(board, site, sku))
    sight["spare"] = shelf["units"] - sight["waiting"] - sight["cushion"]
    sight["doubt"] = memory.settings["spare_doubt"] + report_doubt * sight["waiting"]
    _project_shortfalls(board, memory, site, sku, report_doubt)


@rule
def _project_shortfalls(board: Board, memory: Memory, site: int, sku: int, report_doubt: float) -> None:
    """For each coming round: the units that will have expired by then, less all that will have come in."""
    settings, sight, shortfalls = memory.settings, memory.sights[site, sku], memory.shortfalls[site, sku]
    _forget_chances(memory, site, sku)
    now, foreseen = board.clock["round"], board.rules["forecast_rounds"]
    dispersion = settings["burstiness"] * memory.markets[sku]["jumps"] / memory.markets[sku]["demand"]
    due = sight["expiring"] if rounds_left(board) > 1 else sight["waiting"]
    shortfalls[0]["mean"] = due - sight["held"]
    shortfalls[0]["doubt"] = 0.2 + report_doubt * sight["expiring"]
    rate, outage = sight["rate"], 1.0 * board.sites[site]["supplier_down"]
    forecast = beyond = supplied = 0.0
    for ahead in range(1, min(HORIZON, rounds_left(board))):
        if ahead <= foreseen:
            forecast += rate
            unsure = forecast * (1 - ahead / foreseen)  # the forecast says how many, but not when
        else:
            rate = sight["usual_rate"] + settings["persistence"] * (rate - sight["usual_rate"])
            beyond += rate
            unsure = beyond * (1 + 0.3 * (ahead - foreseen))
        outage *= settings["persistence"]
        delivery = standing_delivery(board, site, sku, now + ahead, 1)
        supplied += (1 - outage) * max(delivery, board.supply[site, sku]["top_up_to"])
        can_wait = settings["patience"] * rate * (ahead < rounds_left(board) - 1)
        shortfalls[ahead]["mean"] = sight["waiting"] + forecast + beyond - can_wait - sight["held"] - supplied
        shortfalls[ahead]["doubt"] = math.sqrt(
            0.1
            + (report_doubt * (sight["waiting"] + forecast)) ** 2
            + (settings["forecast_doubt"] * forecast) ** 2
            + dispersion * unsure
        )


@rule
def count_shipments(board: Board, memory: Memory) -> None:
    for index in range(board.clock["shipments"]):
        load = board.shipments[index]
        if load["target"] < board.rules["warehouses"]:
            expect_units(
                memory, load["target"], load["sku"], load["units"], load["arrives"] - board.clock["round"]
            )


@rule
def expect_units(memory: Memory, site: int, sku: int, units: float, delay: int) -> None:
    _forget_chances(memory, site, sku)
    for ahead in range(delay, HORIZON):
        memory.shortfalls[site, sku, ahead]["mean"] -= units


@rule
def _forget_chances(memory: Memory, site: int, sku: int) -> None:
    for role in range(GIVER + 1):
        memory.known_chances[site, sku, role][:] = -1.0


@rule
def _chance_needed(
    board: Board, memory: Memory, site: int, sku: int, nth: int, delay: int, gives: bool
) -> float:
    """That the `nth` unit sent or taken is needed there. Every route asks this again, so it is kept."""
    known = memory.known_chances[site, sku, GIVER if gives else min(delay, GIVER)]
    keeps = nth < len(known) and delay < GIVER
    if keeps and known[nth] >= 0:
        return known[nth]
    extra, fade = (
        (0.5 - nth, memory.settings["caution"]) if gives else (nth - 0.5, memory.settings["foresight"])
    )
    chance = shortage_chance(board, memory, site, sku, extra, delay, fade)
    if keeps:
        known[nth] = chance
    return chance


@rule
def shortage_chance(
    board: Board, memory: Memory, site: int, sku: int, extra: float, delay: int, fade: float
) -> float:
    """That the site runs short even with `extra` more units, with later shortages counting for less."""
    shortfalls = memory.shortfalls[site, sku]
    if 0 < delay <= min(HORIZON, rounds_left(board)):
        extra += max(0.0, shortfalls[delay - 1]["mean"])  # lost before they arrive
    total, reached, weight = 0.0, 0.0, 1.0
    for ahead in range(delay, min(HORIZON, rounds_left(board))):
        chance = chance_below((shortfalls[ahead]["mean"] - extra) / shortfalls[ahead]["doubt"])
        total += weight * max(0.0, chance - reached)
        reached, weight = max(reached, chance), weight * fade
        if reached > 0.98:
            break
    return total


@rule
def _chance_used(memory: Memory, site: int, sku: int, place: int, life: int) -> float:
    """That a perishable which is `place`-th in line is used within the `life` rounds that it has left."""
    sight = memory.sights[site, sku]
    coming = sight["rate"] * max(0, life - 1)
    return chance_below((sight["waiting"] + coming - place + 0.5) / math.sqrt(0.2 + coming)) * (life > 0)


@rule
def _life_and_place(board: Board, holder: int, sku: int, nth: int) -> tuple[int, int]:
    """The rounds left to the `nth` oldest unit, and the units in and before its lot."""
    place = born = 0
    for slot in range(board.shelves[holder, sku]["lots"]):
        lot = board.lots[holder, sku, slot]
        if place < nth or lot["born"] == born:
            place, born = place + lot["units"], lot["born"]
    return born + board.skus[sku]["shelf_life"] - board.clock["round"], place


@rule
def _unit_worth(board: Board, sku: int, chance: float) -> float:
    wasted = board.skus[sku]["waste_penalty"] * (0 < board.skus[sku]["shelf_life"] < rounds_left(board))
    return chance * stake(board, sku) - (1 - chance) * wasted


@rule
def worth_to_receiver(board: Board, memory: Memory, source: int, site: int, good: int, nth: int) -> float:
    """Of the `nth` unit or driver that is sent there now."""
    settings, sight, delay = memory.settings, memory.sights[site, good], board.routes[source, site]["rounds"]
    if is_drivers(board, good):
        return _driver_worth(board, memory, site, nth, delay)
    chance = _chance_needed(board, memory, site, good, nth, delay, False)
    if board.skus[good]["shelf_life"] > 0:
        chance *= _chance_used(memory, site, good, nth, _life_and_place(board, source, good, nth)[0] - delay)
    chance *= max(0.0, 1 - settings["driver_blame"] * memory.dealings[site]["driver_shortage"])
    waits = delay == 0 and sight["waiting"] - sight["held"] - sight["planned"] > nth - 0.5
    return _unit_worth(board, good, chance) + settings["lateness"] * board.skus[good]["late_penalty"] * waits


@rule
def worth_to_giver(board: Board, memory: Memory, site: int, good: int, nth: int) -> float:
    """Of the `nth` unit or driver that is taken from there now."""
    if is_drivers(board, good):
        return _driver_worth(board, memory, site, 1 - nth, 0)
    chance = _chance_needed(board, memory, site, good, nth, 0, True)
    if board.skus[good]["shelf_life"] > 0:
        life, place = _life_and_place(board, site, good, nth)
        chance *= _chance_used(memory, site, good, place - nth + 1, life)
    return _unit_worth(board, good, chance)


@rule
def _look_at_drivers(board: Board, memory: Memory, site: int) -> None:
    """In its sight, `waiting` and `rate` are the units that its stock lets it deliver, now and later."""
    drivers, load = memory.sights[site, board.rules["skus"]], board.rules["driver_load"]
    deliverable = coming = forecast = 0.0
    for sku in range(board.rules["skus"]):
        sight = memory.sights[site, sku]
        deliverable += min(sight["waiting"], sight["held"])
        supply = board.supply[site, sku]["per_round"] * (not board.sites[site]["supplier_down"])
        coming += min(sight["rate"], supply + max(0.0, sight["held"] - sight["waiting"]) / 2)
        forecast += sight["rate"]
    drivers["waiting"], drivers["rate"], drivers["doubt"] = deliverable, coming, 0.5
    drivers["said_spare"] = drivers["held"]
    drivers["cushion"] = max(0.0, forecast - deliverable) / load
    drivers["spare"] = drivers["held"] - deliverable / load - drivers["cushion"] - 0.5
    memory.dealings[site]["driver_shortage"] = chance_below(deliverable + 1 - drivers["held"] * load)


@rule
def _driver_worth(board: Board, memory: Memory, site: int, nth: int, delay: int) -> float:
    """Of the `nth` driver beyond those it has, over a loan. Those who are absent may be back by then."""
    sight, load = memory.sights[site, board.rules["skus"]], board.rules["driver_load"]
    cheapest, delivered, absence = math.inf, 0.0, 1.0
    for sku in range(board.rules["skus"]):
        cheapest = min(cheapest, stake(board, sku))
    for ahead in range(min(delay + board.rules["loan_rounds"], rounds_left(board))):
        demand = sight["rate"] if ahead else sight["waiting"]
        drivers = sight["held"] + sight["planned"] + nth - 0.5
        doubt = math.sqrt(1 + demand * (ahead > 0))
        returned = board.sites[site]["absent_drivers"] - board.sites[site]["borrowed_drivers"]
        needed = absence * chance_below((demand - drivers * load) / doubt)
        needed += (1 - absence) * chance_below((demand - (drivers + returned) * load) / doubt)
        delivered += load * needed * (ahead >= delay)
        absence *= memory.settings["persistence"]
    return memory.settings["driver_worth"] * cheapest * delivered

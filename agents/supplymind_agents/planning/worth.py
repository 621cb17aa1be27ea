"""Estimates each site's true needs from its reports, and from them what a unit or a driver is worth there."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY
from supplymind.game.rules.facts import book_price, held, is_drivers, standing_delivery, supply_soon, urgency
from supplymind.game.rules.state import Board
from supplymind.game.scenario import Bargaining
from supplymind_agents.planning.memory import GIVER, HORIZON, Memory
from supplymind_agents.planning.odds import chance_below

REPORT_SD = Bargaining().report_noise / math.sqrt(3)  # of an exaggeration, as a share of it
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
        demand, lost = memory.demands[sku], 0
        for site in range(board.rules["warehouses"]):
            estimate, shelf = memory.estimates[site, sku], board.shelves[site, sku]
            ordered = shelf["served"] + shelf["lost"]
            lost += shelf["lost"]
            demand["jumps"] += (ordered - estimate["last_demand"]) ** 2 / 2
            demand["demand"] += ordered
            memory_share = USUAL_RATE_MEMORY if board.supply[site, sku]["per_round"] > 0 else 0.7
            estimate["usual_rate"] += (1 - memory_share) * (ordered - estimate["usual_rate"])
            estimate["last_demand"] = ordered
        demand["loss_rate"] += (1 - LOSS_RATE_MEMORY) * (lost - demand["loss_rate"])
        demand["seen_loss_rate"] += (1 - LOSS_RATE_MEMORY) * (lost - demand["seen_loss_rate"])


@large_rule
def look_at_sites(board: Board, memory: Memory) -> None:
    for site in range(board.rules["warehouses"]):
        _look_at(board, memory, site)
    for load in board.shipments[: board.clock["shipments"]]:
        if load["target"] < board.rules["warehouses"]:
            delay = load["arrives"] - board.clock["round"]
            expect_units(memory, load["target"], load["sku"], load["units"], delay)


@rule
def _look_at(board: Board, memory: Memory, site: int) -> None:
    dealings = memory.dealings[site]
    dealings["coalition"] = board.sites[site]["coalition"]
    dealings["driver_room"] = board.sites[site]["free_drivers"] * board.rules["driver_load"]
    for good in range(board.rules["skus"] + 1):
        estimate = memory.estimates[site, good]
        estimate["held"], estimate["urgency"] = held(board, site, good), urgency(board, site, good)
        estimate["short"], estimate["deferred"] = board.signals[site, good]["request"] > 0, False
        estimate["planned"] = estimate["announced"] = 0.0
        _forget_needs(memory, site, good)
        if is_drivers(board, good):
            _look_at_drivers(board, memory, site)
        else:
            _look_at_shelf(board, memory, site, good)
        estimate["spare"] = max(estimate["spare"], board.signals[site, good]["offer"] or -math.inf)


@rule
def _look_at_shelf(board: Board, memory: Memory, site: int, sku: int) -> None:
    estimate, shelf, posterior = (
        memory.estimates[site, sku],
        board.shelves[site, sku],
        memory.posteriors[site],
    )
    shown = 1 - posterior["candour"] * (board.sites[site]["coalition"] != NOBODY)
    excess = (posterior["inflation"] + posterior["scarce_inflation"] * estimate["short"]) * shown
    factor = 1 + excess * (memory.settings["suspicion"] if excess > 0 else 1.0)
    report_sd = math.hypot(REPORT_SD * excess, posterior["inflation_sd"] * shown) / factor
    estimate["reported_waiting"], estimate["reported_expiring"] = shelf["waiting"], shelf["expiring"]
    beyond_supply = max(0, shelf["expected"] - supply_soon(board, site, sku))
    estimate["said_spare"] = max(0, shelf["units"] - shelf["waiting"] - beyond_supply)
    estimate["waiting"], estimate["expiring"] = shelf["waiting"] / factor, shelf["expiring"] / factor
    forecast = shelf["expected"] / factor
    foreseen = min(board.rules["forecast_rounds"], rounds_left(board) - 1)
    estimate["rate"] = forecast / foreseen if foreseen else estimate["usual_rate"]
    safety = posterior["safety_rounds"] * estimate["usual_rate"] + 0.5
    estimate["cushion"] = max(0.0, forecast + safety - supply_soon(board, site, sku))
    estimate["spare"] = shelf["units"] - estimate["waiting"] - estimate["cushion"]
    estimate["sd"] = memory.settings["spare_sd"] + report_sd * estimate["waiting"]
    _project_shortfalls(board, memory, site, sku, report_sd)


@rule
def _project_shortfalls(board: Board, memory: Memory, site: int, sku: int, report_sd: float) -> None:
    """For each coming round: the units that will have expired by then, less all that will have come in."""
    settings, estimate, shortfalls = (
        memory.settings,
        memory.estimates[site, sku],
        memory.shortfalls[site, sku],
    )
    now, foreseen = board.clock["round"], board.rules["forecast_rounds"]
    dispersion = settings["burstiness"] * memory.demands[sku]["jumps"] / memory.demands[sku]["demand"]
    due = estimate["expiring"] if rounds_left(board) > 1 else estimate["waiting"]
    shortfalls[0]["mean"] = due - estimate["held"]
    shortfalls[0]["sd"] = 0.2 + report_sd * estimate["expiring"]
    rate, outage = estimate["rate"], 1.0 * board.sites[site]["supplier_down"]
    forecast = beyond = supplied = 0.0
    for ahead in range(1, min(HORIZON, rounds_left(board))):
        if ahead <= foreseen:
            forecast += rate
            unsure = forecast * (1 - ahead / foreseen)  # the forecast says how many, but not when
        else:
            rate = estimate["usual_rate"] + settings["persistence"] * (rate - estimate["usual_rate"])
            beyond += rate
            unsure = beyond * (1 + 0.3 * (ahead - foreseen))
        outage *= settings["persistence"]
        delivery = standing_delivery(board, site, sku, now + ahead, 1)
        supplied += (1 - outage) * max(delivery, board.supply[site, sku]["top_up_to"])
        can_wait = settings["patience"] * rate * (ahead < rounds_left(board) - 1)
        shortfalls[ahead]["mean"] = (
            estimate["waiting"] + forecast + beyond - can_wait - estimate["held"] - supplied
        )
        shortfalls[ahead]["sd"] = math.sqrt(
            0.1
            + (report_sd * (estimate["waiting"] + forecast)) ** 2
            + (settings["forecast_sd"] * forecast) ** 2
            + dispersion * unsure
        )


@rule
def expect_deal(board: Board, memory: Memory, giver: int, receiver: int, good: int, units: float) -> None:
    memory.estimates[receiver, good]["planned"] += units
    memory.estimates[giver, good]["planned"] -= units
    if is_drivers(board, good):
        _forget_needs(memory, receiver, good)
        _forget_needs(memory, giver, good)
    else:
        fresh = max(0.0, units - ballast(board, memory, giver, receiver, good))
        expect_units(memory, receiver, good, fresh, board.routes[giver, receiver]["rounds"])
        expect_units(memory, giver, good, -units, 0)


@rule
def expect_units(memory: Memory, site: int, sku: int, units: float, delay: int) -> None:
    _forget_needs(memory, site, sku)
    for ahead in range(delay, HORIZON):
        memory.shortfalls[site, sku, ahead]["mean"] -= units


@rule
def count_as_help(board: Board, memory: Memory, site: int, good: int, units: int) -> None:
    dealings = memory.dealings[site]
    dealings["help_due"] = max(0.0, dealings["help_due"] - book_price(board, good) * units)


@rule
def _forget_needs(memory: Memory, site: int, good: int) -> None:
    for role in range(GIVER + 1):
        memory.known[site, good, role][:] = -1.0


@rule
def _needed(board: Board, memory: Memory, site: int, good: int, nth: int, delay: int, gives: bool) -> float:
    """The chance that the `nth` unit sent or taken is needed there, or what that driver would deliver.

    Every route asks this again, so it is kept.
    """
    known = memory.known[site, good, GIVER if gives else min(delay, GIVER)]
    keeps = nth < len(known) and delay < GIVER
    if keeps and known[nth] >= 0:
        return known[nth]
    if is_drivers(board, good):
        needed = _deliveries(board, memory, site, 1 - nth if gives else nth, delay)
    elif gives:
        needed = shortage_chance(board, memory, site, good, 0.5 - nth, delay, memory.settings["caution"])
    else:
        needed = shortage_chance(board, memory, site, good, nth - 0.5, delay, memory.settings["foresight"])
    if keeps:
        known[nth] = needed
    return needed


@large_rule
def shortage_chance(
    board: Board, memory: Memory, site: int, sku: int, extra: float, delay: int, fade: float
) -> float:
    """That the site runs short even with `extra` more units, with later shortages counting for less."""
    shortfalls = memory.shortfalls[site, sku]
    if 0 < delay <= min(HORIZON, rounds_left(board)):
        extra += max(0.0, shortfalls[delay - 1]["mean"])  # lost before they arrive
    total, reached, weight = 0.0, 0.0, 1.0
    for ahead in range(delay, min(HORIZON, rounds_left(board))):
        chance = chance_below((shortfalls[ahead]["mean"] - extra) / shortfalls[ahead]["sd"])
        total += weight * max(0.0, chance - reached)
        reached, weight = max(reached, chance), weight * fade
        if reached > 0.98:
            break
    return total


@rule
def _chance_used(memory: Memory, site: int, sku: int, place: int, life: int, announced: float) -> float:
    """That a perishable which is `place`-th in line is used within the `life` rounds that it has left."""
    estimate = memory.estimates[site, sku]
    coming = max(estimate["rate"] * max(0, life - 1), announced)
    return chance_below((estimate["waiting"] + coming - place + 0.5) / math.sqrt(0.2 + coming)) * (life > 0)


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
def spoiling(board: Board, holder: int, good: int, rounds: int) -> int:
    """The units that it holds and that do not last that many more rounds."""
    life, units = 0 if is_drivers(board, good) else board.skus[good]["shelf_life"], 0
    for slot in range(board.shelves[holder, good]["lots"] if life > 0 else 0):
        lot = board.lots[holder, good, slot]
        units += lot["units"] * (lot["born"] + life <= board.clock["round"] + rounds)
    return units


@rule
def ballast(board: Board, memory: Memory, giver: int, receiver: int, good: int) -> int:
    """The oldest units go first. For announced orders it pays to take even those that spoil on the way."""
    if memory.estimates[receiver, good]["announced"] == 0:
        return 0
    return spoiling(board, giver, good, board.routes[giver, receiver]["rounds"])


@rule
def _unit_worth(board: Board, sku: int, chance: float) -> float:
    wasted = board.skus[sku]["waste_penalty"] * (0 < board.skus[sku]["shelf_life"] < rounds_left(board))
    return chance * stake(board, sku) - (1 - chance) * wasted


@rule
def worth_to_receiver(board: Board, memory: Memory, source: int, site: int, good: int, nth: int) -> float:
    """Of the `nth` unit or driver that is sent there now, with the promised help that it delivers."""
    settings, dealings, delay = memory.settings, memory.dealings[site], board.routes[source, site]["rounds"]
    arriving = max(1, nth - ballast(board, memory, source, site, good))
    needed, book = _needed(board, memory, site, good, arriving, delay, False), book_price(board, good)
    due, kept = dealings["help_due"] - book * (nth - 1), 0.0
    if due > 0:
        kept = dealings["help_worth"] * (book if due > book else due + settings["closing_worth"] * book)
    if is_drivers(board, good):
        return kept + needed * _delivery_worth(board, memory)
    if board.skus[good]["shelf_life"] > 0 and needed > 0:
        life = _life_and_place(board, source, good, nth)[0] - delay
        announced = memory.estimates[site, good]["announced"] * (delay > 0)
        needed *= _chance_used(memory, site, good, nth, life, announced)
    needed *= max(0.0, 1 - settings["driver_blame"] * dealings["driver_shortage"])
    estimate, worth = memory.estimates[site, good], _unit_worth(board, good, needed)
    if delay == 0 and estimate["waiting"] - estimate["held"] - estimate["planned"] > nth - 0.5:
        worth += settings["lateness"] * board.skus[good]["late_penalty"]
    return kept + (1 - dealings["relief"]) * worth


@rule
def worth_to_giver(board: Board, memory: Memory, site: int, good: int, nth: int) -> float:
    """Of the `nth` unit or driver that is taken from there now."""
    needed = _needed(board, memory, site, good, nth, 0, True)
    if is_drivers(board, good):
        return needed * _delivery_worth(board, memory)
    if board.skus[good]["shelf_life"] > 0:
        life, place = _life_and_place(board, site, good, nth)
        needed *= _chance_used(memory, site, good, place - nth + 1, life, 0.0)
    return _unit_worth(board, good, needed)


@rule
def _delivery_worth(board: Board, memory: Memory) -> float:
    cheapest = math.inf
    for sku in range(board.rules["skus"]):
        cheapest = min(cheapest, stake(board, sku))
    return memory.settings["driver_worth"] * cheapest


@rule
def _look_at_drivers(board: Board, memory: Memory, site: int) -> None:
    """In its estimate, `waiting` and `rate` are the units that its stock lets it deliver, now and later."""
    drivers, load = memory.estimates[site, board.rules["skus"]], board.rules["driver_load"]
    deliverable = coming = forecast = 0.0
    for sku in range(board.rules["skus"]):
        estimate = memory.estimates[site, sku]
        deliverable += min(estimate["waiting"], estimate["held"])
        supply = board.supply[site, sku]["per_round"] * (not board.sites[site]["supplier_down"])
        coming += min(estimate["rate"], supply + max(0.0, estimate["held"] - estimate["waiting"]) / 2)
        forecast += estimate["rate"]
    drivers["waiting"], drivers["rate"], drivers["sd"] = deliverable, coming, 0.5
    drivers["said_spare"] = drivers["held"]
    drivers["cushion"] = max(0.0, forecast - deliverable) / load
    drivers["spare"] = drivers["held"] - deliverable / load - drivers["cushion"] - 0.5
    memory.dealings[site]["driver_shortage"] = chance_below(deliverable + 1 - drivers["held"] * load)


@large_rule
def _deliveries(board: Board, memory: Memory, site: int, nth: int, delay: int) -> float:
    """By the `nth` driver beyond those it has, over a loan. Those who are absent may be back by then."""
    estimate, load = memory.estimates[site, board.rules["skus"]], board.rules["driver_load"]
    delivered, absence = 0.0, 1.0
    for ahead in range(min(delay + board.rules["loan_rounds"], rounds_left(board))):
        demand = estimate["rate"] if ahead else estimate["waiting"]
        drivers = estimate["held"] + estimate["planned"] + nth - 0.5
        sd = math.sqrt(1 + demand * (ahead > 0))
        returned = board.sites[site]["absent_drivers"] - board.sites[site]["borrowed_drivers"]
        needed = absence * chance_below((demand - drivers * load) / sd)
        needed += (1 - absence) * chance_below((demand - (drivers + returned) * load) / sd)
        delivered += load * needed * (ahead >= delay)
        absence *= memory.settings["persistence"]
    return delivered

"""The depot, deferrals and coalitions."""

import math

from supplymind.compiled.functions import large_rule, rule
from supplymind.game.rules.codes import NOBODY, Kind, Reason
from supplymind.game.rules.facts import standing_delivery, supply_soon
from supplymind.game.rules.proposals import propose, propose_coalition
from supplymind.game.rules.state import Board
from supplymind.game.talks.state import TalkBoard
from supplymind_agents.planning.inference.joining import chance_it_joins
from supplymind_agents.planning.inference.steps import sites_like
from supplymind_agents.planning.memory import HORIZON, Memory
from supplymind_agents.planning.talks import alliances
from supplymind_agents.planning.worth import (
    count_as_help,
    expect_units,
    rounds_left,
    shortage_chance,
    stake,
    worth_to_receiver,
)


@rule
def learn_about_depot(board: Board, memory: Memory) -> None:
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if entry["reason"] == Reason.RESERVE_GUARDED:
            left = board.shelves[board.rules["warehouses"], entry["good"]]["units"] - entry["units"]
            demand = memory.demands[entry["good"]]
            demand["guarded_below"] = max(demand["guarded_below"], left + 1)


@rule
def count_network_stock(board: Board, memory: Memory) -> None:
    for sku in range(board.rules["skus"]):
        demand = memory.demands[sku]
        demand["network_stock"] = demand["network_rate"] = 0.0
        for site in range(board.rules["warehouses"]):
            estimate = memory.estimates[site, sku]
            demand["network_stock"] += estimate["held"] + board.shelves[site, sku]["inbound"]
            demand["network_stock"] += supply_soon(board, site, sku) - estimate["waiting"]
            demand["network_stock"] -= estimate["rate"] * board.rules["forecast_rounds"]
            demand["network_rate"] += estimate["usual_rate"]


@rule
def _worth_at_depot(board: Board, memory: Memory, sku: int, nth: int) -> float:
    """Of the depot's `nth` unit: it is used if the stockouts still to come are many enough."""
    settings, life = memory.settings, board.skus[sku]["shelf_life"]
    rounds = rounds_left(board) - 2
    coming = (
        memory.demands[sku]["loss_rate"]
        * settings["depot_share"]
        * (min(rounds, life - 2) if life else rounds)
    )
    chance = settings["depot_reach"] * max(0.0, 1 - nth / coming) if coming > 0 else 0.0
    return chance * stake(board, sku) - board.skus[sku]["waste_penalty"] * max(0.0, 1 - chance) * (life > 0)


@rule
def _procurement_gain(board: Board, memory: Memory, sku: int, nth: int) -> float:
    """Of buying the depot's `nth` unit. It is likely to be used if the whole network is running low."""
    settings, row = memory.settings, board.skus[sku]
    useful_rounds = rounds_left(board) - board.rules["procurement_rounds"] - 1
    demand = memory.demands[sku]
    cover = (demand["network_stock"] + nth) / (demand["network_rate"] * settings["restock_rounds"] + 1e-9)
    chance = settings["restock_hope"] * min(1.0, useful_rounds / settings["restock_margin"])
    chance = min(1.0, chance) / (1 + max(0.0, cover) ** 4)
    losses = demand["seen_loss_rate"] + max(0.0, -demand["network_stock"]) / HORIZON
    losses *= max(0, useful_rounds) * settings["restock_reach"]
    chance *= losses / math.sqrt(losses**2 + nth**2)  # a lean network that loses no orders needs nothing
    waste = row["waste_penalty"] * (1 - chance) * (row["shelf_life"] > 0)
    fare = board.routes[board.rules["warehouses"], 0]["unit_cost"]
    return chance * stake(board, sku) - waste - row["procurement_cost"] - fare


@large_rule
def send_trucks(board: Board, memory: Memory) -> None:
    depot = board.rules["warehouses"]
    while board.unreserved["trucks"] > 0:
        best_gain, best_site, best_sku, best_units = 0.0, 0, 0, 0
        for sku in range(board.rules["skus"]):
            for site in range(depot):
                gain, units = _best_load(board, memory, site, sku)
                if gain > best_gain:
                    best_gain, best_site, best_sku, best_units = gain, site, sku, units
        if not propose(board, Kind.REPLENISHMENT, depot, best_site, best_sku, best_units, 0.0):
            return
        expect_units(memory, best_site, best_sku, best_units, board.routes[depot, best_site]["rounds"])
        count_as_help(board, memory, best_site, best_sku, best_units)


@rule
def _best_load(board: Board, memory: Memory, site: int, sku: int) -> tuple[float, int]:
    """Its gain for each round that the truck is away, and its units."""
    depot = board.rules["warehouses"]
    route, stock = board.routes[depot, site], board.signals[depot, sku]["units_left"]
    guarded = memory.demands[sku]["guarded_below"] * (memory.estimates[site, sku]["urgency"] < 1)
    restocks = board.rules["procurement_on"] and memory.flags["procures"]
    gain, units = -board.rules["truck_trip_cost"], 0
    while units < min(stock - guarded, board.rules["truck_load"]):
        nth = stock + board.shelves[depot, sku]["inbound"] - units
        later = memory.settings["depot_thrift"] * _worth_at_depot(board, memory, sku, nth)
        if restocks and _procurement_gain(board, memory, sku, nth) > 0:
            later = memory.settings["restock_thrift"] * board.skus[sku]["procurement_cost"]
        more = worth_to_receiver(board, memory, depot, site, sku, units + 1) - route["unit_cost"] - later
        if more <= 0:
            break
        gain, units = gain + more, units + 1
    return gain / route["rounds"], units


@rule
def procure(board: Board, memory: Memory) -> None:
    """All of the cap goes to the SKU that gains most, as far as it gains."""
    if not memory.flags["procures"]:
        return
    depot, best_gain, best_sku, best_units = board.rules["warehouses"], 0.0, 0, 0
    for sku in range(board.rules["skus"]):
        stock = board.signals[depot, sku]["units_left"] + board.shelves[depot, sku]["inbound"]
        gain, units = 0.0, 0
        while units < board.rules["procurement_cap"] and stock < board.rules["depot_storage"]:
            more = _procurement_gain(board, memory, sku, stock + units + 1)
            if more <= 0:
                break
            gain, units = gain + more, units + 1
        if gain > best_gain:
            best_gain, best_sku, best_units = gain, sku, units
    propose(board, Kind.PROCUREMENT, depot, depot, best_sku, best_units, 0.0)


@rule
def defer(board: Board, memory: Memory) -> None:
    if not memory.flags["defers"]:
        return
    for site in range(board.rules["warehouses"]):
        for sku in range(board.rules["skus"]):
            if memory.flags["always_defers"] or _deferral_gain(board, memory, site, sku) > 0:
                memory.estimates[site, sku]["deferred"] = propose(
                    board, Kind.DEFERRAL, site, site, sku, 0, 0.0
                )


@rule
def _deferral_gain(board: Board, memory: Memory, site: int, sku: int) -> float:
    """A deferred unit is saved if stock arrives for it, but that stock may be missed by a later order."""
    now, late = board.clock["round"], board.skus[sku]["late_penalty"]
    expiring = memory.shortfalls[site, sku, 0]["mean"]
    if expiring < -0.5 or rounds_left(board) == 1:
        return 0.0
    arriving = standing_delivery(board, site, sku, now + 1, 1) * (not board.sites[site]["supplier_down"])
    for index in range(board.clock["shipments"]):
        load = board.shipments[index]
        arriving += load["units"] * (
            load["target"] == site and load["sku"] == sku and load["arrives"] == now + 1
        )
    for index in range(board.clock["entries"]):
        entry = board.entries[index]
        if entry["kind"] != Kind.DEFERRAL and entry["target"] == site and entry["good"] == sku:
            arriving += entry["units"] * (board.routes[entry["source"], site]["rounds"] == 1)
    units = max(1, round(expiring))
    gain = -memory.settings["deferral_cost"] * late * units
    for nth in range(1, min(units, arriving) + 1):
        missed = shortage_chance(board, memory, site, sku, 0.5 - nth, 1, memory.settings["caution"])
        gain += stake(board, sku) * (1 - missed) - late
    return gain


@large_rule
def invite(board: Board, memory: Memory) -> None:
    note, rounds = board.clock["entries"], min(board.rules["longest_coalition"], rounds_left(board) - 1)
    invites = _choose_guests(board, memory) and propose_coalition(board, memory.invited, max(1, rounds))
    if isinstance(board, TalkBoard) and invites:
        alliances.add_terms(board, memory, note)  # type: ignore[arg-type]


@rule
def _choose_guests(board: Board, memory: Memory) -> bool:
    """Marks whom to invite, likeliest first, and returns whether it is worth the capacity."""
    if isinstance(board, TalkBoard) and board.talk_rules["pools_on"]:
        return alliances.choose_guests(board, memory)  # type: ignore[arg-type]
    settings, sites, load = memory.settings, board.rules["warehouses"], board.rules["invitation_load"]
    everyone = memory.flags["always_invites"]
    for site in range(sites):
        memory.invited[site] = 0
        free = board.sites[site]["coalition"] == NOBODY
        memory.dealings[site]["invitation"] = _join_chance(board, memory, site) if free else -1.0
    guests, joiners = 0, 0.0
    while (guests + 1) * load <= board.rules["transfer_capacity"]:
        likeliest, chance = NOBODY, -0.5 if everyone else settings["least_join_chance"]
        for site in range(sites):
            if not memory.invited[site] and memory.dealings[site]["invitation"] > chance:
                likeliest, chance = site, memory.dealings[site]["invitation"]
        if likeliest == NOBODY:
            break
        memory.invited[likeliest], guests, joiners = 1, guests + 1, joiners + chance
    worth_it = joiners >= settings["quorum"] * sites and rounds_left(board) > 2
    return guests > 1 and (everyone or worth_it)


@rule
def _join_chance(board: Board, memory: Memory, site: int) -> float:
    alike, chance = sites_like(board, memory, site), 0.0
    for other in alike:
        for joins, weight in enumerate(memory.joining[other]):
            if weight > 0.01:
                chance += weight * chance_it_joins(board, memory, joins, site)
    return chance / len(alike)

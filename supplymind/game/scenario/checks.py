"""What must hold between a scenario's sections. Each message begins with the place, to find its line."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import networkx as nx

from supplymind.game.scenario.fields import Fields
from supplymind.game.scenario.sections import (
    BY_SKU,
    DEPOT,
    DRIVERS,
    MOST_DRAWN_UNITS,
    MOST_TRAVEL_ROUNDS,
    ORCHESTRATOR,
)
from supplymind.game.scenario.talks import MOST_TALKING_WAREHOUSES
from supplymind.harness.errors import unknown
from supplymind.history.limits import MOST_CELLS, MOST_MONEY, MOST_UNITS


def check(scenario: Fields) -> None:
    if scenario.rounds * len(scenario.warehouses) * len(scenario.skus) > MOST_CELLS:
        raise ValueError(f"rounds × warehouses × SKUs is over the limit of {MOST_CELLS:,}")
    _check_names(scenario)
    _check_listed(scenario)
    _check_recorded(scenario)
    _check_roads(scenario)
    _check_rates(scenario)
    _check_incentives(scenario)
    _check_talks(scenario)


def _check_talks(scenario: Fields) -> None:
    if scenario.has_talks and len(scenario.warehouses) > MOST_TALKING_WAREHOUSES:
        raise ValueError(
            f"switches: turns, messages, promises and pools take at most {MOST_TALKING_WAREHOUSES} warehouses"
        )
    if scenario.switches.pools and not scenario.switches.coalitions:
        raise ValueError("switches.pools: only a coalition pools stock, and coalitions are switched off")


def _check_names(scenario: Fields) -> None:
    for name in {ORCHESTRATOR, DEPOT} & set(scenario.warehouses) | {DRIVERS} & set(scenario.skus):
        raise ValueError(f"the name {name!r} is reserved")
    _known("mix", "personality", scenario.mix, scenario.personalities)
    for name, site in scenario.warehouses.items():
        for field in BY_SKU:
            _known(f"warehouses.{name}.{field}", "SKU", getattr(site, field), scenario.skus)
        if site.personality is not None:
            _known(
                f"warehouses.{name}.personality", "personality", [site.personality], scenario.personalities
            )
    for name, personality in scenario.personalities.items():
        if personality.turn:
            place, into = f"personalities.{name}.turn.into", personality.turn.into
            _known(place, "personality", [into], scenario.personalities)
            if scenario.personalities[into].policy:
                raise ValueError(
                    f"{place}: {into} has a policy, and a site keeps the player that it starts with"
                )
            if scenario.personalities[into].turn:
                raise ValueError(f"{place}: {into} turns too, and a site turns only once")
    if sum(scenario.mix.values()) == 0:
        raise ValueError("mix: at least one personality needs a share above 0")


def _check_listed(scenario: Fields) -> None:
    units: Counter[tuple[int, str, str]] = Counter()
    for index, order in enumerate(scenario.orders or []):
        _known(f"orders[{index}].sku", "SKU", [order.sku], scenario.skus)
        units[order.round, order.warehouse, order.sku] += order.units
    if max(units.values(), default=0) > 1000 * MOST_UNITS:
        raise ValueError(f"orders: over {1000 * MOST_UNITS:,} units of one SKU at one site in one round")
    for field in ("orders", "disruptions"):
        for index, item in enumerate(getattr(scenario, field) or []):
            _known(f"{field}[{index}].warehouse", "warehouse", [item.warehouse], scenario.warehouses)
            if item.round >= scenario.rounds:
                raise ValueError(f"{field}[{index}].round: rounds run from 0 to {scenario.rounds - 1}")


def _check_recorded(scenario: Fields) -> None:
    if scenario.recorded_demand is not None and scenario.orders is not None:
        raise ValueError("orders: cannot be listed beside a history or recorded_demand")
    if scenario.windows and not scenario.recorded_rounds:
        raise ValueError("windows: these need a history, or recorded_demand")
    if scenario.windows:
        scenario.windows.parts(scenario.recorded_rounds, scenario.rounds)
    _known("recorded_demand", "warehouse", scenario.recorded_demand or (), scenario.warehouses)
    for site, by_sku in (scenario.recorded_demand or {}).items():
        _known(f"recorded_demand.{site}", "SKU", by_sku, scenario.skus)
        for sku, series in by_sku.items():
            if len(series.units) < scenario.rounds:
                raise ValueError(f"rounds: only {len(series.units)} are recorded for {sku} at {site}")
            if series.values is not None and len(series.values) != len(series.units):
                raise ValueError(f"recorded_demand.{site}.{sku}.values: give as many as there are units")


def _check_roads(scenario: Fields) -> None:
    sites = dict.fromkeys([*scenario.warehouses, DEPOT])
    for index, road in enumerate(scenario.roads):
        _known(f"roads[{index}].between", "site", road.between, sites)
        if road.between[0] == road.between[1]:
            raise ValueError(f"roads[{index}].between: a road joins two different sites")
    reach = nx.single_source_dijkstra_path_length(scenario.graph(), DEPOT, weight="km")
    for name in scenario.warehouses:
        if name not in reach:
            raise ValueError(f"roads: none leads from {DEPOT} to {name}")
        if reach[name] > MOST_TRAVEL_ROUNDS * scenario.transport.km_per_round:
            raise ValueError(f"roads: {name} is over {MOST_TRAVEL_ROUNDS} rounds from {DEPOT}")


def _check_rates(scenario: Fields) -> None:
    if scenario.shocks.surge.chance + scenario.shocks.slump.chance > 1:
        raise ValueError("shocks: the chances of a surge and a slump add up to more than 1")
    if scenario.shocks.driver_shortage.factor[1] > 1:
        raise ValueError("shocks.driver_shortage.factor: the share of drivers at work is at most 1")
    most = MOST_DRAWN_UNITS if scenario.orders is None and scenario.recorded_demand is None else MOST_UNITS
    if max(scenario.demand_rate(site, sku) for site in scenario.warehouses for sku in scenario.skus) > most:
        raise ValueError(f"warehouses: size × a SKU's demand is over the limit of {most:,} units a round")


def _check_incentives(scenario: Fields) -> None:
    """Refuses the two settings under which welfare could be had without service."""
    if scenario.switches.coalitions and 0 < scenario.coalitions.bonus >= scenario.transport.handling_cost:
        raise ValueError("coalitions.bonus must be 0 or below transport.handling_cost, or detours would pay")
    values = [(name, sku.value * (1 - sku.value_spread)) for name, sku in scenario.skus.items()]
    values += [(order.sku, order.value) for order in scenario.orders or [] if order.value is not None]
    values += [
        (name, min(compress(series.values, series.units), default=MOST_MONEY))
        for by_sku in (scenario.recorded_demand or {}).values()
        for name, series in by_sku.items()
        if series.values
    ]
    for name, value in values:
        sku = scenario.skus[name]
        stake = value + sku.stockout_penalty - sku.late_penalty - scenario.drivers.delivery_cost
        if 0 < scenario.penalties.fairness > stake / 2:
            raise ValueError(
                f"penalties.fairness must be 0 or at most half of what serving a unit of {name} gains "
                f"({stake:g}), or starving a site could pay"
            )


def _known(place: str, kind: str, names: Iterable[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{place}: {unknown(kind, name, known)}")

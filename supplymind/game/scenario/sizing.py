"""Sizes a scenario to a history, in about the proportions of `scarcity_negotiation`.

These numbers decide the grades of users' scenarios, so they change only with the scenario format's version.
"""

import math
import warnings
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from supplymind.game.scenario.sections import DEPOT
from supplymind.harness.core.models import merged
from supplymind.harness.display.console import one_line
from supplymind.harness.errors import ScenarioError, unknown
from supplymind.history import HistoryWarning
from supplymind.history.demand import Demand, Reading, read
from supplymind.history.limits import MOST_BUDGET, MOST_MONEY, MOST_ROADS, MOST_UNITS

Fields = dict[str, Any]

USUAL_VALUE, LEAST_VALUE = 10.0, 0.02
SHARES_OF_VALUE = {
    "book_price": 0.5,
    "stockout_penalty": 0.4,
    "late_penalty": 0.15,
    "holding_cost": 0.002,
    "procurement_cost": 0.8,
}
DEPOT_KM, NEIGHBOUR_KM = 40, 25
DRIVERS_AT_MEAN_SITE = 5
# What a history does not say, unless the scenario extends a task.
MIX = {"cooperative": 1.5, "risk_averse": 1, "selfish": 1.5, "opportunistic": 1}
CONDITIONS = {
    "supply": {"share_of_demand": 0.95, "starting_rounds": 2},
    "shocks": {
        "outage": {"chance": 0.015, "rounds": (2, 4)},
        "driver_shortage": {"chance": 0.02, "rounds": (3, 6), "factor": (0.2, 0.4)},
    },
}


def sized_from_history(
    history: Any, base: Mapping[str, Any], given: Mapping[str, Any], folder: Path
) -> Fields:
    """`base` with the history's demand and all that follows from it. What is `given` goes on top later."""
    names = [
        name for fields in (base, given) for field in ("warehouses", "skus") for name in _part(fields, field)
    ]
    reading = read(history, given, folder, map(str, names))
    for warning in reading.warnings:
        warnings.warn(one_line(f"history: {reading.source}: {warning}"), HistoryWarning, stacklevel=4)
    _check_names(reading.demand, given)
    demand, is_legacy = _sample(reading), reading.orders.span.is_legacy

    skus = {name: _sku(demand, reading, k, base, given) for k, name in enumerate(demand.skus)}
    values = np.array([sku["value"] for sku in skus.values()])
    sized = _capacities(demand, given)
    load = _positive(_part(given, "drivers").get("load")) or sized["drivers"]["load"]
    sized = merged(sized, _money(demand, values, load, sized["depot"]["truck_load"], is_legacy))
    sites = {name: _warehouse(demand, w, load, base, is_legacy) for w, name in enumerate(demand.warehouses)}
    same_sites = set(_part(base, "warehouses")) == set(sites)
    conditions = base if "rounds" in base else CONDITIONS | ({} if "mix" in given else {"mix": MIX})
    return merged(conditions, sized) | {
        "rounds": reading.rounds,
        "windows": _windows(reading, given),
        "skus": skus,
        "warehouses": sites,
        "roads": base["roads"] if same_sites and "roads" in base else _roads(demand.warehouses),
        "orders": None,
        "disruptions": [],
        "recorded_demand": _series(reading.demand, values),
    }


def _sample(reading: Reading) -> Demand:
    """What a network is sized for. With windows, it tells nothing of the rounds after the `train` pool's."""
    parts = reading.orders.parts
    demand = reading.demand.head(parts["train"].stop) if parts else reading.demand
    if not demand.units.any():
        raise ScenarioError("windows: no unit is ordered before the eval pool begins. Set history.start")
    return demand


def _windows(reading: Reading, given: Mapping[str, Any]) -> Fields | None:
    if not reading.orders.parts:
        return None
    span, sites = reading.orders.span, _part(given, "warehouses")
    asked = span.windows.model_dump(exclude_unset=True) if span.windows else {}
    if span.is_legacy or any("drivers" in _part(sites, name) for name in sites):
        return asked
    return {"drivers_grow": True} | asked


def _part(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    """What is given has not been checked yet. It is passed over here if malformed, and refused later."""
    part = fields.get(name)
    return part if isinstance(part, Mapping) else {}


def _positive(given: Any) -> float:
    """The number that the scenario will read it as, or 0."""
    try:
        return number if 0 < (number := float(given)) <= MOST_MONEY else 0.0
    except (TypeError, ValueError, OverflowError):
        return 0.0


def _check_names(demand: Demand, given: Mapping[str, Any]) -> None:
    """With roads of its own, a scenario may add warehouses that have no orders."""
    for field, kind, known in ("skus", "SKU", demand.skus), ("warehouses", "warehouse", demand.warehouses):
        for name in _part(given, field):
            if name not in known and not (field == "warehouses" and "roads" in given):
                raise ScenarioError(f"{field}.{name}: not in the history: {unknown(kind, name, known)}")


def _rounded(amount: float, most: float = MOST_MONEY) -> float:
    return min(most, float(f"{amount:.4g}"))


def _count(amount: float, most: int = MOST_UNITS) -> int:
    return min(most, max(1, math.ceil(round(amount, 6))))


def _sku(
    demand: Demand, reading: Reading, k: int, base: Mapping[str, Any], given: Mapping[str, Any]
) -> Fields:
    priced, whole = demand, reading.demand
    if not demand.valued_units[..., k].any():  # a SKU that comes later has the value at which it first sells
        first_sale = int(whole.valued_units[..., k].any(axis=1).argmax())
        priced = whole if reading.orders.span.is_legacy else whole.head(first_sale + 1)
    name, valued = demand.skus[k], priced.valued_units[..., k].sum()
    inherited = _part(_part(base, "skus"), name)
    value = _positive(_part(_part(given, "skus"), name).get("value"))
    value = value or (valued and max(LEAST_VALUE, round(float(priced.worth[..., k].sum() / valued), 4)))
    value = value or inherited.get("value") or USUAL_VALUE
    money = {field: _rounded(share * max(value, LEAST_VALUE)) for field, share in SHARES_OF_VALUE.items()}
    # An inherited SKU's prices and penalties belong to its own value.
    kept = {
        field: inherited[field]
        for field in inherited
        if field not in money or value == inherited.get("value")
    }
    depot_stock = _count(0.5 * demand.units[..., k].sum() / len(demand.units))
    return money | {"grace": (1, 1)} | kept | {"value": value, "demand": 0, "depot_stock": depot_stock}


def _warehouse(demand: Demand, w: int, load: float, base: Mapping[str, Any], is_legacy: bool) -> Fields:
    units = demand.units[:, w]
    by_round = units.sum(axis=1)
    busy = max(1.5 * by_round.mean(), np.quantile(by_round, 0.95)) if is_legacy else 1.5 * by_round.max()
    personality = _part(_part(base, "warehouses"), demand.warehouses[w]).get("personality")
    return {
        "drivers": _count(busy / load, 100_000),
        "personality": personality,
        "demand": {sku: _rounded(rate) for sku, rate in zip(demand.skus, units.mean(axis=0), strict=True)},
    }


def _capacities(demand: Demand, given: Mapping[str, Any]) -> Fields:
    rates = demand.units.mean(axis=0)
    total, sites, shelves = rates.sum(), len(rates), np.count_nonzero(rates)
    asked = _positive(_part(given, "transport").get("transfer_capacity"))
    capacity, trucks = _count(asked or max(0.4 * total, 2 * sites)), _count(shelves / 20, 500)
    return {
        "transport": {"transfer_capacity": capacity, "deals_per_round": _count(max(3, 0.15 * shelves), 2000)},
        "coalitions": {"invitation_load": max(1, capacity // max(5, sites))},
        "drivers": {"load": _count(1.5 * total / sites / DRIVERS_AT_MEAN_SITE)},
        "depot": {
            "trucks": trucks,
            "truck_load": _count(0.15 * total / trucks),
            "procurement_cap": _count(0.05 * total),
            "storage": _count(3 * rates.sum(axis=0).max()),
        },
    }


def _money(demand: Demand, values: Any, load: float, truck_load: int, is_legacy: bool) -> Fields:
    """What is the same for a unit of any SKU follows the cheapest, so that each is worth moving."""
    rates = demand.units.mean(axis=0).sum(axis=0)
    turnover, cheapest = float(rates @ values), values.min() if is_legacy else values[rates > 0].min()
    per_driver = load * turnover / rates.sum()
    return {
        "transport": {"handling_cost": _rounded(0.06 * cheapest), "cost_per_km": _rounded(0.001 * cheapest)},
        "drivers": {
            "delivery_cost": _rounded(0.05 * cheapest),
            "book_price": max(0.01, _rounded(0.3 * per_driver)),
            "cost_per_km": _rounded(0.002 * per_driver),
        },
        "depot": {"trip_cost": _rounded(0.03 * cheapest * truck_load)},
        "budget": {
            "starting": _rounded(0.04 * turnover, MOST_BUDGET),
            "income": _rounded(0.025 * turnover, MOST_BUDGET),
        },
        "coalitions": {"bonus": _rounded(0.04 * cheapest)},
        "penalties": {
            "fairness": _rounded(0.05 * cheapest),
            "drained": _rounded(0.1 * cheapest),
            "invalid_action": _rounded(0.01 * turnover),
        },
    }


def _roads(sites: list[str]) -> list[Fields]:
    """Nothing is known of the map, so all are neighbours, unless that takes too many roads."""
    roads = [{"between": (DEPOT, site), "km": DEPOT_KM} for site in sites]
    if math.comb(len(sites) + 1, 2) <= MOST_ROADS:
        roads += [{"between": pair, "km": NEIGHBOUR_KM} for pair in combinations(sites, 2)]
    return roads


def _series(demand: Demand, values: Any) -> Fields:
    """A unit whose row has no value is worth its SKU's."""
    recorded: Fields = {name: {} for name in demand.warehouses}
    for w, k in np.argwhere(demand.units.any(axis=0)):
        units, valued = demand.units[:, w, k], demand.valued_units[:, w, k]
        series = recorded[demand.warehouses[w]][demand.skus[k]] = {"units": units.tolist()}
        if valued.any():
            worth = demand.worth[:, w, k] + (units - valued) * values[k]
            series["values"] = (worth / np.maximum(units, 1)).round(4).tolist()
    return recorded

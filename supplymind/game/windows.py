"""Plays a window of a long history as a scenario of its own, whose supply follows the rounds before it.

A case's seed carries the window's first round in its lowest bits, so a trace or a worker needs nothing more.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from supplymind.compiled.blocks import SIZE_WORD
from supplymind.game.network import Network, network_of
from supplymind.game.rules.state import World
from supplymind.game.scenario import Scenario
from supplymind.game.scenario.sections import Series

PLACE_BITS = 17  # enough for MOST_ROUNDS
GOLDEN_SHARE = (math.sqrt(5) - 1) / 2
MOST_DRIVERS = 100_000
KEPT_CELLS = 2_000_000  # of the windows that stay built


def placed(scenario: Scenario, case_seed: Any, pool: str, turn: Any) -> Any:
    """The seed with a window of the pool in it. Either number may be an array.

    Any run of turns is spread evenly over the pool, and repeats no window before it has had them all.
    """
    if scenario.windows is None:
        return case_seed
    parts = scenario.windows.parts(scenario.recorded_rounds, scenario.rounds)
    part = parts.get(pool, parts["test"])
    count, stride = len(part) - scenario.rounds + 1, int(GOLDEN_SHARE * (len(part) - scenario.rounds + 1))
    while math.gcd(stride, count) != 1:
        stride += 1
    place = part.start - parts["train"].start + turn % count * stride % count
    return case_seed >> PLACE_BITS << PLACE_BITS | place


def window_of(scenario: Scenario, case_seed: int) -> range:
    """The recorded rounds that a case plays."""
    if scenario.windows is None:
        return range(scenario.rounds)
    lookback = scenario.windows.lookback or scenario.rounds
    count = scenario.recorded_rounds - lookback - scenario.rounds + 1
    first = lookback + case_seed % 2**PLACE_BITS % count
    return range(first, first + scenario.rounds)


def network_of_case(scenario: Scenario, case_seed: int) -> Network:
    if scenario.windows is None:
        return network_of(scenario)
    return _network_from(scenario, window_of(scenario, int(case_seed)).start)


def _network_from(scenario: Scenario, first: int) -> Network:
    most = max(1, KEPT_CELLS // (scenario.rounds * len(scenario.warehouses) * len(scenario.skus) + 1000))
    build = network_of(scenario).remembered(
        "windows", lambda: lru_cache(most)(lambda at: _Window(scenario, at))
    )
    return build(first)


class _Window(Network):
    """Its tables are as large as any window's may be, so that the worlds of a batch are alike."""

    def __init__(self, whole: Scenario, first: int) -> None:
        super().__init__(_cut(whole, first))
        self._place = whole, first

    def __reduce__(self) -> tuple[Any, ...]:
        return _network_from, self._place

    def _sizes(self, spare_entries: int) -> dict[str, int]:
        cells = self.scenario.rounds * len(self.warehouses) * len(self.skus)
        return super()._sizes(spare_entries) | {"orders": cells}

    def _longest_queue(self) -> int:
        return self._longest_drawn_queue()


def _cut(whole: Scenario, first: int) -> Scenario:
    assert whole.windows and whole.recorded_demand
    lookback, played = whole.windows.lookback or whole.rounds, slice(first, first + whole.rounds)
    recorded, sites = {}, dict(whole.warehouses)
    for name, by_sku in whole.recorded_demand.items():
        recorded[name] = {
            sku: Series.model_construct(
                units=series.units[played], values=series.values and series.values[played]
            )
            for sku, series in by_sku.items()
        }
        recent = {
            sku: sum(series.units[first - lookback : first]) / lookback for sku, series in by_sku.items()
        }
        drivers = _drivers(whole, name, first) if whole.windows.drivers_grow else sites[name].drivers
        sites[name] = sites[name].model_copy(
            update={"demand": sites[name].demand | recent, "drivers": drivers}
        )
    return whole.model_copy(update={"windows": None, "recorded_demand": recorded, "warehouses": sites})


def _drivers(whole: Scenario, site: str, first: int) -> int:
    """More, as far as the site's busiest round before the window outdoes those that it was sized on."""
    assert whole.windows and whole.recorded_demand
    sized_on = whole.windows.parts(whole.recorded_rounds, whole.rounds)["train"].stop
    drivers, by_sku = whole.warehouses[site].drivers, whole.recorded_demand[site]
    if first <= sized_on or not by_sku:
        return drivers
    units = np.sum([series.units[:first] for series in by_sku.values()], axis=0)
    growth = units.max() / max(units[:sized_on].max(), whole.drivers.load / 2)
    return min(MOST_DRIVERS, math.ceil(drivers * max(1, growth)))


def new_worlds(scenario: Scenario, copies: int, spare_entries: int = 0) -> World:
    """The row of a batch. Its worlds share their fixed tables, unless each may play another window."""
    if scenario.windows is None:
        return network_of(scenario).new_world(spare_entries).row(copies)
    world = network_of_case(scenario, 0).new_world(spare_entries)
    world.words[SIZE_WORD] = len(world.words)
    return type(world)(np.tile(world.words, copies))


def open_windows(
    scenario: Scenario, worlds: World, copies: int, which: Any, case_seeds: Any, spare_entries: int = 0
) -> None:
    """Readies some worlds of a row for a case each."""
    if scenario.windows is not None:
        rows = worlds.words.reshape(copies, -1)
        for index, seed in zip(which, case_seeds.tolist(), strict=True):
            rows[index] = network_of_case(scenario, seed).new_world(spare_entries).words
        rows[:, SIZE_WORD] = rows.shape[1]

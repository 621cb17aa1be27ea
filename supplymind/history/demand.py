"""Adds a history's orders up by round, warehouse and SKU."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from supplymind.harness.errors import ScenarioError, brief
from supplymind.history.ambiguities import ambiguities
from supplymind.history.limits import MOST_CELLS, MOST_ROUNDS, MOST_SKUS, MOST_UNITS, MOST_WAREHOUSES
from supplymind.history.names import Names
from supplymind.history.orders import Orders
from supplymind.history.source import History
from supplymind.history.windows import USUAL_ROUNDS, Span


@dataclass(frozen=True)
class Demand:
    warehouses: list[str]
    skus: list[str]
    units: NDArray[np.int64]  # round × warehouse × SKU
    valued_units: NDArray[np.float64]  # those whose rows gave a value
    worth: NDArray[np.float64]  # of these together

    def head(self, rounds: int) -> "Demand":
        by_round = self.units[:rounds], self.valued_units[:rounds], self.worth[:rounds]
        return Demand(self.warehouses, self.skus, *by_round)


@dataclass(frozen=True)
class Reading:
    source: str
    orders: Orders
    demand: Demand
    rounds: int  # of a case
    warnings: list[str]


class _Asked(Span):
    history: History


def read(settings: Any, scenario: Mapping[str, Any], folder: Path, names: Iterable[str] = ()) -> Reading:
    """As much of a history as the scenario with those fields plays. `names` are spellings to prefer."""
    settings = {"file": settings} if isinstance(settings, str | Path | list) else settings
    asked = _Asked.parse(
        {"history": settings} | {name: scenario[name] for name in Span.model_fields if name in scenario}
    )
    history = asked.history
    if asked.is_legacy and not history.columns.total:
        history = history.model_copy(update={"columns": history.columns.model_copy(update={"total": False})})
    source = _source(history.file, folder)
    try:
        orders = Orders(history, folder, asked)
        demand = _added_up(orders, list(names))
        if (open_questions := ambiguities(orders)) and not asked.is_legacy:
            raise ValueError("\n  ".join(open_questions))
    except ValueError as error:
        raise ScenarioError(f"history: {source}: {error}") from None
    rounds = (asked.rounds or USUAL_ROUNDS) if orders.parts else orders.rounds
    return Reading(source, orders, demand, rounds, open_questions)


def _source(file: Any, folder: Path) -> str:
    if isinstance(file, str | Path):
        return str(folder / Path(file).expanduser())
    if isinstance(file, list | tuple) and len(file) == 1:
        return _source(file[0], folder)
    return "the DataFrame" if isinstance(file, pd.DataFrame) else brief(file)


def _added_up(orders: Orders, preferred: list[str]) -> Demand:
    sites, skus = _within_limits(orders)
    kept, shape = orders.kept, (orders.rounds, len(sites), len(skus))
    site = np.searchsorted(sites, orders.sites.of_rows[kept])
    sku = np.searchsorted(skus, orders.skus.of_rows[kept])
    cell = np.ravel_multi_index((orders.clock.of_rows[kept], site, sku), shape)

    def summed(amounts: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(cell, amounts[kept], int(np.prod(shape))).reshape(shape)

    # What is rounded off is carried into the next round, so that a small, steady demand does not vanish.
    exact = summed(orders.net)
    units = np.diff(np.floor(exact.cumsum(axis=0) + 0.5), axis=0, prepend=0).astype(np.int64)
    if units.max() > MOST_UNITS:
        advice = orders.smaller_scale(units.max())
        raise ValueError(f"a round has over {MOST_UNITS:,} units of one SKU at one site. {advice}")
    if not units.any():
        raise ValueError("no unit is left once they are rounded. Set a larger history.scale")
    share = np.divide(units, exact, out=np.zeros(shape), where=exact > 0)
    valued, worth = summed(orders.net * ~np.isnan(orders.worth)), summed(np.nan_to_num(orders.worth))
    site_names, sku_names = orders.sites.legal(sites, preferred), orders.skus.legal(skus, preferred)
    return Demand(site_names, sku_names, units, share * valued, share * worth)


def _within_limits(orders: Orders) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The warehouses and SKUs to keep. Those with no order in the rounds played stay, if there is room."""
    sites, skus = orders.kept_sites, orders.kept_skus
    cells = orders.rounds * len(sites) * len(skus)
    if len(sites) > MOST_WAREHOUSES or len(skus) > MOST_SKUS or cells > MOST_CELLS:
        sites, skus = (np.unique(names.of_rows[orders.kept]) for names in (orders.sites, orders.skus))
    _check_count(orders.sites, len(sites), MOST_WAREHOUSES, "warehouses")
    _check_count(orders.skus, len(skus), MOST_SKUS, "SKUs")
    if orders.rounds > MOST_ROUNDS or orders.rounds * len(sites) * len(skus) > MOST_CELLS:
        raise ValueError(
            f"{orders.rounds:,} rounds × {len(sites)} warehouses × {len(skus)} SKUs is over the limit of "
            f"{MOST_ROUNDS:,} rounds or {MOST_CELLS:,} in all. "
            "Set a longer history.round_length, or history.largest_skus"
        )
    return sites, skus


def _check_count(names: Names, count: int, most: int, kind: str) -> None:
    if count > most:
        raise ValueError(
            f"column {brief(names.column.header)} has {count:,} {kind}, over the limit of {most}. "
            f"Keep the largest, as with history.largest_{kind.lower()}: 10, or some with history.where"
        )

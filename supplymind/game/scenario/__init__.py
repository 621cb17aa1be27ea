"""The scenario format: what a built-in task's file and a user's own both say."""

from collections.abc import Mapping
from operator import not_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import networkx as nx
from pydantic import Field, field_validator, model_validator

from supplymind.game.scenario import checks, graphs
from supplymind.game.scenario.mechanisms import with_defaults
from supplymind.game.scenario.personalities import PRESETS, Personality
from supplymind.game.scenario.sections import (
    BY_SKU,
    DEPOT,
    DRIVERS,
    ORCHESTRATOR,
    Bargaining,
    Budget,
    Coalitions,
    Depot,
    Disruption,
    Drivers,
    Forecast,
    Name,
    Order,
    Penalties,
    Relationships,
    Road,
    Series,
    Shocks,
    Sku,
    Supply,
    Switches,
    Transport,
    Warehouse,
)
from supplymind.game.scenario.talks import Messages, Pools, Promises, Turns
from supplymind.harness.core import models
from supplymind.harness.core.misspellings import check_names
from supplymind.harness.core.models import Settings
from supplymind.harness.errors import ScenarioError, unknown
from supplymind.history.limits import MOST_ROADS, MOST_ROUNDS, MOST_SKUS, MOST_WAREHOUSES
from supplymind.history.source import History
from supplymind.history.windows import Windows

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["DEPOT", "DRIVERS", "ORCHESTRATOR", "Scenario"]


class Scenario(models.Scenario):
    sources: ClassVar[dict[str, type[Settings]]] = {"history": History}
    essentials: ClassVar[dict[str, tuple[str, ...]]] = {
        "skus": ("value", "book_price", "demand"),
        "personalities": ("greed", "keep", "inflation", "joins", "leaves"),
    }

    environment: Literal["supplymind"] = "supplymind"
    rounds: int = Field(ge=1, le=MOST_ROUNDS)
    skus: dict[Name, Sku] = Field(min_length=1, max_length=MOST_SKUS)
    warehouses: dict[Name, Warehouse] = Field(min_length=1, max_length=MOST_WAREHOUSES)
    roads: list[Road] = Field(max_length=MOST_ROADS)
    personalities: dict[Name, Personality] = Field(
        PRESETS, max_length=100, description="Added to the presets."
    )
    mix: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = dict.fromkeys(PRESETS, 1.0)
    supply: Supply = Supply()
    transport: Transport = Transport()
    drivers: Drivers = Drivers()
    depot: Depot = Depot()
    budget: Budget = Budget()
    shocks: Shocks = Shocks()
    forecast: Forecast = Forecast()
    bargaining: Bargaining = Bargaining()
    relationships: Relationships = Relationships()
    coalitions: Coalitions = Coalitions()
    turns: Turns = Turns()
    messages: Messages = Messages()
    promises: Promises = Promises()
    pools: Pools = Pools()
    penalties: Penalties = Penalties()
    switches: Switches = Switches()
    mechanisms: dict[Name, dict[str, Any]] = Field(
        {}, max_length=100, exclude_if=not_, description="Rules in Python, by their registered names."
    )
    orders: list[Order] | None = Field(None, max_length=1_000_000, description="If listed, none are drawn.")
    disruptions: list[Disruption] = Field([], max_length=10_000, description="On top of those drawn.")
    recorded_demand: dict[str, dict[str, Series]] | None = Field(
        None, repr=False, description="By warehouse and SKU, as `history` fills it in. No orders are drawn."
    )
    windows: Windows | None = Field(
        None, description="Gives each case its own stretch of the recorded demand."
    )

    @classmethod
    def from_history(cls, orders: "str | Path | pd.DataFrame", **settings: Any) -> Self:
        """From files or a DataFrame. `settings` are those of a file's `history`, and any fields."""
        keywords = [name for name in (*History.model_fields, *cls.model_fields) if name != "file"]
        if wrong := sorted(settings.keys() - keywords):
            raise ScenarioError(unknown("keyword", wrong[0], keywords))
        history = {name: settings.pop(name) for name in History.model_fields if name in settings}
        name = Path(orders).stem[:100] if isinstance(orders, str | Path) else "history"
        fields = {"environment": "supplymind", "name": name, "history": history | {"file": orders}}
        return cls.parse(cls.combined({}, fields | settings, Path()))

    @classmethod
    def combined(cls, base: Mapping[str, Any], changes: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        changes = dict(changes)
        if isinstance(graph := changes.get("roads"), nx.Graph):
            changes = graphs.as_fields(changes)
            sites = base.get("warehouses", {}).items()
            base = {**base, "warehouses": {name: site for name, site in sites if name in map(str, graph)}}
        if "history" in changes:
            from supplymind.game.scenario.sizing import sized_from_history

            base = sized_from_history(changes.pop("history"), base, changes, folder)
            changes.pop("windows", None)  # they are among what is sized
        if "personalities" not in base:
            check_names("personalities", PRESETS, changes, cls.essentials["personalities"])
        return super().combined(_without_mentions(base, changes), changes, folder)

    @model_validator(mode="before")
    @classmethod
    def _read_graph(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and isinstance(given.get("roads"), nx.Graph):
            return graphs.as_fields(given)
        return given

    @field_validator("windows", mode="before")
    @classmethod
    def _switch_windows(cls, given: Any) -> Any:
        return Windows.switched(given)

    @field_validator("mechanisms", mode="before")
    @classmethod
    def _check_mechanisms(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or not all(
            isinstance(each, Mapping | None) for each in given.values()
        ):
            return given
        return {name: with_defaults(name, settings) for name, settings in given.items()}

    @field_validator("personalities", mode="before")
    @classmethod
    def _add_presets(cls, given: Any) -> Any:
        presets = {name: preset.model_dump() for name, preset in PRESETS.items()}
        return models.merged(presets, given) if isinstance(given, Mapping) else given

    @property
    def recorded_rounds(self) -> int:
        """As many as every series of `recorded_demand` has."""
        series = (each for by_sku in (self.recorded_demand or {}).values() for each in by_sku.values())
        return min((len(each.units) for each in series), default=0)

    @property
    def is_in_sample(self) -> bool:
        return self.recorded_demand is not None and self.windows is None

    def graph(self) -> nx.Graph:
        """The road network, with each road's `km`. Of two parallel roads, the shorter counts."""
        graph = nx.Graph()
        graph.add_nodes_from([*self.warehouses, DEPOT])
        for road in sorted(self.roads, key=lambda road: -road.km):
            graph.add_edge(*road.between, km=road.km)
        return graph

    @property
    def has_talks(self) -> bool:
        switches = self.switches
        return switches.turns or switches.messages or switches.promises or switches.pools

    @property
    def has_behaviours(self) -> bool:
        return any(personality.behaviours() for personality in self.personalities.values())

    def plugins(self) -> dict[str, tuple[str, str]]:
        policies = {name: each.policy for name, each in self.personalities.items() if each.policy}
        return {
            **{f"personalities.{name}.policy": ("policies", policy) for name, policy in policies.items()},
            **{f"mechanisms.{name}": ("mechanisms", name) for name in self.mechanisms},
        }

    def plain(self) -> Self:
        if not self.plugins():
            return self
        scripted = {name: {"policy": None} for name in self.personalities}
        return self.changed(personalities=scripted, mechanisms=dict.fromkeys(self.mechanisms))

    def demand_rate(self, warehouse: str, sku: str) -> float:
        """Mean units a round, without shocks."""
        site = self.warehouses[warehouse]
        return site.demand.get(sku, site.size * self.skus[sku].demand)

    @model_validator(mode="after")
    def _check(self) -> Self:
        checks.check(self)
        return self


def _without_mentions(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Mapping[str, Any]:
    """`base` without the roads, orders and figures of the warehouses and SKUs that `changes` drops."""
    sites, skus = _dropped(changes.get("warehouses")), _dropped(changes.get("skus"))
    if "roads" not in base or not (sites or skus):
        return base

    def kept(by_sku: Mapping[str, Any]) -> dict[str, Any]:
        return {sku: entry for sku, entry in by_sku.items() if sku not in skus}

    rest = dict(base)
    rest["roads"] = [road for road in base["roads"] if sites.isdisjoint(road["between"])]
    rest["warehouses"] = {
        name: site | {field: kept(site[field]) for field in BY_SKU if field in site}
        for name, site in base["warehouses"].items()
    }
    for field in ("orders", "disruptions"):
        if listed := base.get(field):
            rest[field] = [
                each for each in listed if each["warehouse"] not in sites and each.get("sku") not in skus
            ]
    if recorded := base.get("recorded_demand"):
        rest["recorded_demand"] = {
            name: kept(by_sku) for name, by_sku in recorded.items() if name not in sites
        }
    return rest


def _dropped(entries: Any) -> set[str]:
    return (
        {name for name, entry in entries.items() if entry is None} if isinstance(entries, Mapping) else set()
    )

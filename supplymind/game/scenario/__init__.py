"""The scenario format: what a built-in task's file and a user's own both say."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import networkx as nx
from pydantic import field_validator, model_validator

from supplymind.game.scenario import checks, graphs
from supplymind.game.scenario.fields import Fields
from supplymind.game.scenario.mechanisms import with_defaults
from supplymind.game.scenario.personalities import PRESETS
from supplymind.game.scenario.sections import (
    BY_SKU,
    DEPOT,
    DRIVERS,
    ORCHESTRATOR,
    Bargaining,
    Coalitions,
    Relationships,
)
from supplymind.harness.core import models
from supplymind.harness.core.misspellings import check_names
from supplymind.harness.core.models import Settings
from supplymind.harness.errors import ScenarioError, unknown
from supplymind.history.source import History
from supplymind.history.windows import Windows

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["DEPOT", "DRIVERS", "ORCHESTRATOR", "Bargaining", "Coalitions", "Relationships", "Scenario"]


class Scenario(Fields):
    sources: ClassVar[dict[str, type[Settings]]] = {"history": History}
    essentials: ClassVar[dict[str, tuple[str, ...]]] = {
        "skus": ("value", "book_price", "demand"),
        "personalities": ("greed", "keep", "inflation", "joins", "leaves"),
    }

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

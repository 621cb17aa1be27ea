"""A scenario's fields, and what follows from them. `Scenario` adds how they are read and checked."""

from operator import not_
from typing import Annotated, Any, Literal

import networkx as nx
from pydantic import Field

from supplymind.game.scenario.personalities import PRESETS, Personality
from supplymind.game.scenario.sections import (
    DEPOT,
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
from supplymind.history.limits import MOST_ROADS, MOST_ROUNDS, MOST_SKUS, MOST_WAREHOUSES
from supplymind.history.windows import Windows


class Fields(models.Scenario):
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

    def demand_rate(self, warehouse: str, sku: str) -> float:
        """Mean units a round, without shocks."""
        site = self.warehouses[warehouse]
        return site.demand.get(sku, site.size * self.skus[sku].demand)

"""The scenario format: what a built-in task's file and a user's own both say."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import networkx as nx
from pydantic import Field, field_validator, model_validator

from supplymind import graphs
from supplymind.harness import models
from supplymind.harness.errors import unknown
from supplymind.harness.models import Settings
from supplymind.history.source import History
from supplymind.personalities import PRESETS, FactorRange, Personality, Rounds, RoundsRange, Share, ShareRange

if TYPE_CHECKING:
    import pandas as pd

ORCHESTRATOR = "central_orchestrator"
DEPOT = "central_depot"
DRIVERS = "drivers"  # stands where a SKU would in offers and requests

MOST_CELLS = 5_000_000  # rounds × warehouses × SKUs
MOST_ROUNDS, MOST_WAREHOUSES, MOST_SKUS, MOST_ROADS = 100_000, 500, 200, 20_000
MOST_UNITS = 1_000_000  # in one order, delivery or starting stock
MOST_DRAWN_UNITS = 10_000  # a round, of one SKU at one site
MOST_MONEY, MOST_BUDGET = 1e6, 1e10
MOST_TRAVEL_ROUNDS = 100

Name = Annotated[str, Field(pattern=r"^\w[\w .\-]{0,63}$")]
Money = Annotated[float, Field(ge=0, le=MOST_MONEY)]
Funds = Annotated[float, Field(ge=0, le=MOST_BUDGET)]
Price = Annotated[float, Field(ge=0.01, le=MOST_MONEY)]
Units = Annotated[int, Field(ge=0, le=MOST_UNITS)]
Rate = Annotated[float, Field(ge=0, le=MOST_UNITS)]


class Sku(Settings):
    """Money is for one unit."""

    value: Money = 10.0
    value_spread: Share = Field(0.0, description="An order's value lies this share above or below `value`.")
    book_price: Price = 5.0
    stockout_penalty: Money = 0.0
    late_penalty: Money = 0.0
    holding_cost: Money = 0.0
    waste_penalty: Money = 0.0
    procurement_cost: Money = 8.0
    shelf_life: int | None = Field(None, ge=1, le=100, description="Rounds in which it can be used.")
    demand: Rate = Field(0.0, description="Mean units a round at a warehouse of size 1.")
    batch: int = Field(
        1, ge=1, le=1000, description="Orders come in multiples of this, which makes them bursty."
    )
    due_within: RoundsRange = Field((0, 0), description="Rounds from an order's arrival to its due round.")
    grace: RoundsRange = Field((0, 0), description="Rounds from its due round to its expiry.")
    depot_stock: Units = 0


class Warehouse(Settings):
    """The mappings are by SKU, and override what follows from `size`."""

    size: float = Field(1.0, ge=0, le=100)
    drivers: int = Field(4, ge=0, le=100_000)
    personality: str | None = Field(None, description="Drawn from the mix if not given.")
    demand: dict[str, Rate] = Field({})
    supply: dict[str, Rate] = Field({})
    stock: dict[str, Units] = Field({})
    top_up_to: dict[str, Units] = Field({}, description="The supplier restores this level each round.")


class Road(Settings):
    between: tuple[str, str]
    km: float = Field(gt=0, le=1e5)


class Supply(Settings):
    share_of_demand: float = Field(0.9, ge=0, le=10)
    starting_rounds: float = Field(
        1.5, ge=0, le=100, description="Starting stock, in rounds of normal demand."
    )


class Transport(Settings):
    km_per_round: float = Field(50.0, ge=0.001)
    handling_cost: Money = Field(0.6, description="For each unit sent.")
    cost_per_km: Money = Field(0.01, description="For each unit sent.")
    deals_per_round: int = Field(4, ge=0, le=2000, description="Offer matches, transfers and loans together.")
    transfer_capacity: Units = Field(16, description="Units a round between warehouses.")


class Drivers(Settings):
    load: int = Field(3, ge=1, le=MOST_UNITS, description="Units that one driver delivers in a round.")
    delivery_cost: Money = Field(0.5, description="For each unit delivered.")
    book_price: Price = Field(10.0, description="For one loan of one driver.")
    loan_rounds: int = Field(3, ge=1, le=100)
    cost_per_km: Money = Field(0.08, description="For each driver lent.")


class Depot(Settings):
    trucks: int = Field(2, ge=0, le=500)
    truck_load: Units = 6
    trip_cost: Money = 2.0
    storage: Units = Field(30, description="It procures no SKU of which it has this much, held or ordered.")
    procurement_cap: Units = Field(2, description="Units a round.")
    procurement_rounds: int = Field(3, ge=1, le=100)
    guarded_chance: Share = 0.5
    reserve: ShareRange = Field(
        (0.3, 0.6), description="Share of its starting stock that a guarded depot guards."
    )


class Budget(Settings):
    starting: Funds = 20.0
    income: Funds = Field(10.0, description="Paid from the second round on.")


class ShockRate(Settings):
    chance: Share = Field(0.0, description="Of starting in a round.")
    rounds: RoundsRange = (3, 6)


class ScalingShockRate(ShockRate):
    factor: FactorRange = Field((1, 1), description="Multiplies the demand, or the drivers at work.")


class Shocks(Settings):
    """Surges and slumps hit one SKU at one site; the other two hit a whole site."""

    surge: ScalingShockRate = ScalingShockRate()
    slump: ScalingShockRate = ScalingShockRate()
    outage: ShockRate = ShockRate()
    driver_shortage: ScalingShockRate = ScalingShockRate()


class Forecast(Settings):
    rounds: int = Field(3, ge=0, le=50)
    noise: Share = 0.3


class Bargaining(Settings):
    fair_share: Share = Field(0.4, description="A fair price, as a share of the book price.")
    lowball_share: Share = Field(0.4, description="A lowball, as a share of the fair price.")
    ask_margin: FactorRange = (0.4, 1.6)
    counter_chance: Share = 0.5
    counter_margin: FactorRange = (0.1, 0.7)
    report_noise: Share = Field(0.5, description="How much a site's exaggeration varies.")


class Relationships(Settings):
    """Trust and goodwill run from 0 to 1. Gains are for each unit of help that fills an order."""

    trust_discount: Share = Field(0.5, description="Off the price, at full trust.")
    goodwill_discount: Share = Field(0.3, description="Off the price, at full goodwill.")
    starting_goodwill: Share = 0.3
    fade: Share = Field(0.05, description="Share of the way back to the start, each round.")
    fair_deal_gain: Share = 0.03
    answered_request_gain: Share = 0.02
    lowball_loss: Share = 0.06
    ignored_request_loss: Share = 0.02
    drained_loss: Share = 0.08
    help_gain: Share = 0.06
    refusal_loss: Share = 0.05
    defection_loss: Share = 0.2


class Coalitions(Settings):
    invitation_load: int = Field(
        3, ge=1, le=MOST_UNITS, description="Transfer capacity that an invitation uses."
    )
    longest: int = Field(8, ge=1, le=1000)
    discount: Share = Field(0.35, description="Off the price between members.")
    honesty: Share = Field(0.7, description="Share of its exaggeration that a member drops.")
    bonus: Money = Field(0.4, description="For each unit of a member's help that fills an order.")


class Penalties(Settings):
    fairness: Money = Field(
        0.5, description="For each unit that a site falls short of the round's fill rate."
    )
    drained: Money = Field(1.0, description="For each unit lost soon after being given away.")
    drained_rounds: int = Field(3, ge=1, le=100)
    invalid_action: Money = 5.0


class Switches(Settings):
    budget: bool = True
    procurement: bool = True
    loans: bool = True
    deferrals: bool = True
    coalitions: bool = True
    misreporting: bool = True
    depot_type: bool = True
    relationships: bool = Field(True, description="When off, trust and goodwill stay where they began.")


class Order(Settings):
    round: int = Field(ge=0)
    warehouse: str
    sku: str
    units: int = Field(ge=1, le=MOST_UNITS)
    value: Money | None = Field(None, description="For one unit; the SKU's if not given.")
    due_within: Rounds = 0
    grace: Rounds = 0


class Series(Settings):
    """An entry for each round. Its orders wait as long as the SKU's `due_within` and `grace` allow."""

    units: tuple[Units, ...] = Field(max_length=MOST_ROUNDS)
    values: tuple[Money, ...] | None = Field(None, description="For one unit; the SKU's if not given.")


class Disruption(Settings):
    kind: Literal["outage", "driver_shortage"]
    warehouse: str
    round: int = Field(ge=0)
    rounds: int = Field(1, ge=1)
    factor: Share = Field(0.0, description="In a driver shortage, the share of drivers at work.")


class Scenario(models.Scenario):
    sources: ClassVar[dict[str, type[Settings]]] = {"history": History}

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
    penalties: Penalties = Penalties()
    switches: Switches = Switches()
    orders: list[Order] | None = Field(None, max_length=1_000_000, description="If listed, none are drawn.")
    disruptions: list[Disruption] = Field([], max_length=10_000, description="On top of those drawn.")
    recorded_demand: dict[str, dict[str, Series]] | None = Field(
        None, repr=False, description="By warehouse and SKU, as `history` fills it in. No orders are drawn."
    )

    @classmethod
    def from_history(cls, orders: "str | Path | pd.DataFrame", **settings: Any) -> Self:
        """From a CSV file or a DataFrame. `settings` are those of a file's `history`, and any fields."""
        history = {name: settings.pop(name) for name in History.model_fields if name in settings}
        name = Path(orders).stem[:100] if isinstance(orders, str | Path) else "history"
        fields = {"environment": "supplymind", "name": name, "history": history | {"file": orders}}
        return cls.parse(cls.combined({}, fields | settings, Path()))

    @classmethod
    def combined(cls, base: Mapping[str, Any], changes: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        changes = dict(changes)
        if isinstance(graph := changes.get("roads"), nx.Graph):
            changes = graphs.as_fields(changes, DEPOT, Warehouse.field_names())
            sites = base.get("warehouses", {}).items()
            base = {**base, "warehouses": {name: site for name, site in sites if name in map(str, graph)}}
        if "history" in changes:
            from supplymind.history.sizing import sized_from_history

            base = sized_from_history(changes.pop("history"), base, changes, folder)
        data = super().combined(base, changes, folder)
        if "roads" in base and "roads" not in changes and isinstance(data["warehouses"], Mapping):
            sites = {*data["warehouses"], DEPOT}
            data["roads"] = [road for road in base["roads"] if sites.issuperset(road["between"])]
        return data

    @model_validator(mode="before")
    @classmethod
    def _read_graph(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and isinstance(given.get("roads"), nx.Graph):
            return graphs.as_fields(given, DEPOT, Warehouse.field_names())
        return given

    @field_validator("personalities", mode="before")
    @classmethod
    def _add_presets(cls, given: Any) -> Any:
        presets = {name: preset.model_dump() for name, preset in PRESETS.items()}
        return models.merged(presets, given) if isinstance(given, Mapping) else given

    def graph(self) -> nx.Graph:
        """The road network, with each road's `km`. Of two parallel roads, the shorter counts."""
        graph = nx.Graph()
        graph.add_nodes_from([*self.warehouses, DEPOT])
        for road in sorted(self.roads, key=lambda road: -road.km):
            graph.add_edge(*road.between, km=road.km)
        return graph

    def demand_rate(self, warehouse: str, sku: str) -> float:
        site = self.warehouses[warehouse]
        return site.demand.get(sku, site.size * self.skus[sku].demand)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.rounds * len(self.warehouses) * len(self.skus) > MOST_CELLS:
            raise ValueError(f"rounds × warehouses × SKUs is over the limit of {MOST_CELLS:,}")
        self._check_names()
        self._check_listed()
        self._check_recorded()
        self._check_roads()
        self._check_rates()
        self._check_incentives()
        return self

    def _check_names(self) -> None:
        for name in {ORCHESTRATOR, DEPOT} & set(self.warehouses) | {DRIVERS} & set(self.skus):
            raise ValueError(f"the name {name!r} is reserved")
        _known("mix", "personality", self.mix, self.personalities)
        for name, site in self.warehouses.items():
            for field in ("demand", "supply", "stock", "top_up_to"):
                _known(f"warehouses.{name}.{field}", "SKU", getattr(site, field), self.skus)
            if site.personality is not None:
                _known(
                    f"warehouses.{name}.personality", "personality", [site.personality], self.personalities
                )
        if sum(self.mix.values()) == 0:
            raise ValueError("mix: at least one personality needs a share above 0")

    def _check_listed(self) -> None:
        units: Counter[tuple[int, str, str]] = Counter()
        for index, order in enumerate(self.orders or []):
            _known(f"orders[{index}].sku", "SKU", [order.sku], self.skus)
            units[order.round, order.warehouse, order.sku] += order.units
        if max(units.values(), default=0) > 1000 * MOST_UNITS:
            raise ValueError(f"orders: over {1000 * MOST_UNITS:,} units of one SKU at one site in one round")
        for field in ("orders", "disruptions"):
            for index, item in enumerate(getattr(self, field) or []):
                _known(f"{field}[{index}].warehouse", "warehouse", [item.warehouse], self.warehouses)
                if item.round >= self.rounds:
                    raise ValueError(f"{field}[{index}].round: rounds run from 0 to {self.rounds - 1}")

    def _check_recorded(self) -> None:
        if self.recorded_demand is not None and self.orders is not None:
            raise ValueError("orders: cannot be listed beside a history or recorded_demand")
        _known("recorded_demand", "warehouse", self.recorded_demand or (), self.warehouses)
        for site, by_sku in (self.recorded_demand or {}).items():
            _known(f"recorded_demand.{site}", "SKU", by_sku, self.skus)
            for sku, series in by_sku.items():
                if len(series.units) < self.rounds:
                    raise ValueError(f"rounds: only {len(series.units)} are recorded for {sku} at {site}")
                if series.values is not None and len(series.values) != len(series.units):
                    raise ValueError(f"recorded_demand.{site}.{sku}.values: give as many as there are units")

    def _check_roads(self) -> None:
        sites = dict.fromkeys([*self.warehouses, DEPOT])
        for index, road in enumerate(self.roads):
            _known(f"roads[{index}].between", "site", road.between, sites)
            if road.between[0] == road.between[1]:
                raise ValueError(f"roads[{index}].between: a road joins two different sites")
        reach = nx.single_source_dijkstra_path_length(self.graph(), DEPOT, weight="km")
        for name in self.warehouses:
            if name not in reach:
                raise ValueError(f"roads: none leads from {DEPOT} to {name}")
            if reach[name] > MOST_TRAVEL_ROUNDS * self.transport.km_per_round:
                raise ValueError(f"roads: {name} is over {MOST_TRAVEL_ROUNDS} rounds from {DEPOT}")

    def _check_rates(self) -> None:
        if self.shocks.surge.chance + self.shocks.slump.chance > 1:
            raise ValueError("shocks: the chances of a surge and a slump add up to more than 1")
        if self.shocks.driver_shortage.factor[1] > 1:
            raise ValueError("shocks.driver_shortage.factor: the share of drivers at work is at most 1")
        most = MOST_DRAWN_UNITS if self.orders is None and self.recorded_demand is None else MOST_UNITS
        if max(self.demand_rate(site, sku) for site in self.warehouses for sku in self.skus) > most:
            raise ValueError(f"warehouses: size × a SKU's demand is over the limit of {most:,} units a round")

    def _check_incentives(self) -> None:
        """Refuses the two settings under which welfare could be had without service."""
        if self.switches.coalitions and 0 < self.coalitions.bonus >= self.transport.handling_cost:
            raise ValueError(
                "coalitions.bonus must be 0 or below transport.handling_cost, or detours would pay"
            )
        values = [(name, sku.value * (1 - sku.value_spread)) for name, sku in self.skus.items()]
        values += [(order.sku, order.value) for order in self.orders or [] if order.value is not None]
        values += [
            (name, min(compress(series.values, series.units), default=MOST_MONEY))
            for by_sku in (self.recorded_demand or {}).values()
            for name, series in by_sku.items()
            if series.values
        ]
        for name, value in values:
            sku = self.skus[name]
            stake = value + sku.stockout_penalty - sku.late_penalty - self.drivers.delivery_cost
            if 0 < self.penalties.fairness > stake / 2:
                raise ValueError(
                    f"penalties.fairness must be 0 or at most half of what serving a unit of {name} gains "
                    f"({stake:g}), or starving a site could pay"
                )


def _known(place: str, kind: str, names: Iterable[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{place}: {unknown(kind, name, known)}")

"""Turns a scenario into the engine's tables. That is done once, and every case starts from a copy."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from supplymind.game.names import Names
from supplymind.game.rules.codes import NOBODY, Joins, Leaves, Shock
from supplymind.game.rules.state import MOTIVES, ORDER, PRICE_ARMS, REPORT_ARMS, TRAITS, World
from supplymind.game.scenario import Scenario
from supplymind.game.talks import tables
from supplymind.game.talks.state import MANNERS, TalkWorld
from supplymind.harness.errors import ScenarioError

T = TypeVar("T")

FEWEST_LOTS = 6
MECHANISM_MOVES = 16  # that there is room for, in a round and for each shelf
MOST_ROWS = 20_000_000  # in any one table


class Network(Names):
    """A scenario's names, routes and empty world. Immutable, and shared by all its games."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.warehouses, scenario.skus)
        self.scenario = scenario
        self.graph = scenario.graph()
        self.km = nx.floyd_warshall_numpy(self.graph, self.holders, weight="km")
        self.travel_rounds = np.maximum(1, np.ceil(self.km / scenario.transport.km_per_round - 1e-9)).astype(
            int
        )
        neighbours = nx.to_numpy_array(self.graph, self.warehouses) + np.eye(len(self.warehouses)) > 0
        self.travel_rounds[:-1, :-1][neighbours] = 0
        self.shelf_lives = [sku.shelf_life or 0 for sku in scenario.skus.values()]
        self._remembered: dict[str, Any] = {}

    def remembered(self, name: str, build: Callable[[], T]) -> T:
        """For whatever follows from the scenario alone."""
        if name not in self._remembered:
            self._remembered[name] = build()
        return self._remembered[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return network_of, (self.scenario,)

    def __deepcopy__(self, memo: Any) -> "Network":
        return self

    @cached_property
    def most_legal_entries(self) -> int:
        """Enough rows for every truck, deal, deferral and invitation, and a procurement of each SKU."""
        scenario, sites, skus = self.scenario, len(self.warehouses), len(self.skus)
        return scenario.depot.trucks + skus + scenario.transport.deals_per_round + sites * skus + sites + 2

    def new_world(self, spare_entries: int = 0) -> World:
        def build() -> World:
            sizes = self._sizes(spare_entries)
            world = self._with_talks(sizes) if self.scenario.has_talks else World.allocate(sizes)
            self._write_rules(world)
            self._write_sites(world)
            self._write_skus(world)
            self._write_recipe(world)
            if self.scenario.has_behaviours:
                self._write_behaviours(world)
            return world

        return self.remembered(f"world with {spare_entries} spare entries", build).copy()

    def _with_talks(self, sizes: dict[str, int]) -> TalkWorld:
        scenario = self.scenario
        rules, longest_trip = tables.talk_rules(scenario), int(self.travel_rounds[:-1, :-1].max())
        world = TalkWorld.allocate(tables.with_talks(sizes, rules, longest_trip))
        fill(world.talk_rules, rules)
        fill(
            world.customs, self._social(scenario.turns, scenario.messages, scenario.promises, scenario.pools)
        )
        manners = (each.manner for each in scenario.personalities.values())
        world.manner_ranges[:] = [[getattr(manner, trait) for trait in MANNERS] for manner in manners]
        return world

    def _sizes(self, spare_entries: int) -> dict[str, int]:
        scenario, sites, skus = self.scenario, len(self.warehouses), len(self.skus)
        transport, depot = scenario.transport, scenario.depot
        lots = max(FEWEST_LOTS, max(self.shelf_lives) + 2)
        longest_trip = int(self.travel_rounds[:-1, :-1].max())
        sizes = {
            "rounds": scenario.rounds,
            "warehouses": sites,
            "holders": sites + 1,
            "skus": skus,
            "goods": skus + 1,
            "lots": lots,
            "trucks": depot.trucks,
            "shipments": depot.trucks * min(lots, depot.truck_load)
            + longest_trip * min(lots * transport.deals_per_round, transport.transfer_capacity)
            + depot.procurement_rounds * min(skus, depot.procurement_cap),
            "loans": transport.deals_per_round * (longest_trip + scenario.drivers.loan_rounds),
            "entries": self.most_legal_entries + spare_entries,
            "queue": self._longest_queue() + 1,
            "orders": scenario.rounds * sites * skus
            if self._given_orders is None
            else len(self._given_orders),
            "shock_kinds": len(Shock),
            "listed_shocks": len(scenario.disruptions),
            "personalities": len(scenario.personalities),
            "actors": sites * scenario.has_behaviours,
            "faces": 2,
            "arms": PRICE_ARMS + REPORT_ARMS,
            "behaviour_traits": len(MOTIVES.names or ()) * scenario.has_behaviours,
        }
        if scenario.mechanisms:  # which may fill the first half of these two tables
            trip = int(self.travel_rounds.max())
            sizes["shipments"] = 2 * (sizes["shipments"] + MECHANISM_MOVES * trip * sites * skus)
            sizes["loans"] = 2 * (
                sizes["loans"] + MECHANISM_MOVES * (trip + scenario.drivers.loan_rounds) * sites
            )
        if max(sizes["shipments"], sizes["queue"] * sites, lots * sites * skus) > MOST_ROWS:
            raise ScenarioError(
                f"{scenario.name}: over {MOST_ROWS:,} shipments, lots or open orders at a time"
            )
        return sizes

    @cached_property
    def _given_orders(self) -> NDArray[Any] | None:
        """By round; None if they are drawn."""
        if self.scenario.orders is None and self.scenario.recorded_demand is None:
            return None
        orders = np.concatenate([self._listed_orders(), *self._recorded_orders()])
        return orders[np.argsort(orders["round"], kind="stable")]

    def _listed_orders(self) -> NDArray[Any]:
        rows = []
        for order in self.scenario.orders or []:
            value = self.scenario.skus[order.sku].value if order.value is None else order.value
            site, sku = self.site_index[order.warehouse], self.sku_index[order.sku]
            due = order.round + order.due_within
            rows.append((value, order.round, site, sku, order.units, due, due + order.grace))
        return np.array(rows, ORDER)

    def _recorded_orders(self) -> Iterator[NDArray[Any]]:
        for site, by_sku in (self.scenario.recorded_demand or {}).items():
            for name, series in by_sku.items():
                sku, units = self.scenario.skus[name], np.array(series.units[: self.scenario.rounds])
                rounds = np.flatnonzero(units)
                orders = np.zeros(len(rounds), ORDER)
                orders["site"], orders["sku"] = self.site_index[site], self.sku_index[name]
                orders["round"], orders["units"] = rounds, units[rounds]
                orders["value"] = np.array(series.values)[rounds] if series.values else sku.value
                orders["due"] = rounds + sku.due_within[1]
                orders["expiry"] = orders["due"] + sku.grace[1]
                yield orders

    def _longest_queue(self) -> int:
        """An order waits from its arrival to its expiry, and one round more if it is deferred."""
        scenario, orders = self.scenario, self._given_orders
        if orders is None:
            return self._longest_drawn_queue()
        change = np.zeros((len(self.warehouses), scenario.rounds + 1), int)
        np.add.at(change, (orders["site"], orders["round"]), 1)
        np.add.at(change, (orders["site"], np.minimum(scenario.rounds, orders["expiry"] + 2)), -1)
        return int(change.cumsum(axis=1).max())

    def _longest_drawn_queue(self) -> int:
        return sum(sku.due_within[1] + sku.grace[1] + 2 for sku in self.scenario.skus.values())

    def _write_rules(self, world: World) -> None:
        scenario = self.scenario
        depot, drivers = scenario.depot, scenario.drivers
        coalitions, penalties = scenario.coalitions, scenario.penalties
        switches = {f"{name}_on": on for name, on in scenario.switches}
        fill(
            world.rules,
            dict(scenario.transport) | dict(scenario.bargaining) | dict(depot) | switches,
            rounds=scenario.rounds,
            warehouses=len(self.warehouses),
            skus=len(self.skus),
            forecast_rounds=scenario.forecast.rounds,
            invitation_load=coalitions.invitation_load,
            longest_coalition=coalitions.longest,
            coalition_bonus=coalitions.bonus,
            coalition_discount=coalitions.discount,
            starting_budget=scenario.budget.starting,
            budget_income=scenario.budget.income,
            truck_trip_cost=depot.trip_cost,
            depot_storage=depot.storage,
            driver_load=drivers.load,
            driver_book_price=drivers.book_price,
            loan_rounds=drivers.loan_rounds,
            delivery_cost=drivers.delivery_cost,
            fairness_weight=penalties.fairness,
            drained_penalty=penalties.drained,
            drained_rounds=penalties.drained_rounds,
            invalid_action_penalty=penalties.invalid_action,
        )
        social = self._social(scenario.relationships, scenario.bargaining)
        fill(world.social, social | switches, coalition_honesty=coalitions.honesty)
        world.routes["unit_cost"] = (
            scenario.transport.handling_cost + scenario.transport.cost_per_km * self.km
        )
        world.routes["driver_cost"] = drivers.cost_per_km * self.km
        world.routes["rounds"] = self.travel_rounds

    def _social(self, *sections: Any) -> dict[str, Any]:
        """Their settings, with no gain or loss of trust and goodwill if relationships are switched off."""
        fields = {name: value for section in sections for name, value in section}
        if not self.scenario.switches.relationships:
            fields |= {name: 0.0 for name in fields if name.endswith(("_gain", "_loss"))}
        return fields

    def _write_sites(self, world: World) -> None:
        scenario, personalities = self.scenario, list(self.scenario.personalities)
        for w, (name, site) in enumerate(scenario.warehouses.items()):
            world.own_drivers[w] = site.drivers
            world.listed_personalities[w] = (
                personalities.index(site.personality) if site.personality else NOBODY
            )
            for k, sku in enumerate(self.skus):
                rate = world.demand_rates[w, k] = scenario.demand_rate(name, sku)
                usual = 0 if sku in site.top_up_to else rate
                world.supply[w, k] = (
                    site.supply.get(sku, usual * scenario.supply.share_of_demand),
                    site.top_up_to.get(sku, 0),
                    site.stock.get(sku, math.floor(usual * scenario.supply.starting_rounds + 0.5)),
                )

    def _write_skus(self, world: World) -> None:
        for k, sku in enumerate(self.scenario.skus.values()):
            supply = world.supply[:-1, k]
            typical = max(
                1.0,
                3 * supply["per_round"].mean(),
                supply["top_up_to"].mean(),
                supply["starting_units"].mean(),
            )
            fill(world.skus[k], dict(sku), shelf_life=sku.shelf_life or 0, typical_units=typical)
            fill(world.demand[k], dict(sku))
            world.supply[-1, k]["starting_units"] = sku.depot_stock

    def _write_recipe(self, world: World) -> None:
        scenario = self.scenario
        world.recipe["listed_orders"] = -1 if self._given_orders is None else len(self._given_orders)
        world.recipe["forecast_noise"] = scenario.forecast.noise
        world.recipe["guarded_chance"] = scenario.depot.guarded_chance * scenario.switches.depot_type
        world.recipe["reserve"] = scenario.depot.reserve
        for kind in Shock:
            fill(world.shocks[kind], {"factor": (0, 0)} | dict(getattr(scenario.shocks, kind.name.lower())))
        for row, shock in zip(world.listed_shocks, scenario.disruptions, strict=True):
            last = min(shock.round + shock.rounds, scenario.rounds) - 1
            row["kind"], row["site"] = Shock[shock.kind.upper()], self.site_index[shock.warehouse]
            row["first"], row["last"], row["share"] = shock.round, last, shock.factor
        for row, (name, personality) in zip(world.personalities, scenario.personalities.items(), strict=True):
            fill(
                row,
                {trait: getattr(personality, trait) for trait in TRAITS},
                joins=Joins[personality.joins.upper()],
                leaves=Leaves[personality.leaves.upper()],
                turns_into=list(scenario.personalities).index(
                    personality.turn.into if personality.turn else name
                ),
                share=scenario.mix.get(name, 0) / sum(scenario.mix.values()),
            )
        if self._given_orders is not None:
            world.orders[: len(self._given_orders)] = self._given_orders

    def _write_behaviours(self, world: World) -> None:
        """A trait's name picks its random stream, so that adding one changes no other's draws."""
        traits = list(MOTIVES.names or ())
        world.trait_streams[:] = [zlib.crc32(trait.encode()) for trait in traits]
        for ranges, personality in zip(
            world.behaviour_ranges, self.scenario.personalities.values(), strict=True
        ):
            for trait, (low, high) in personality.behaviour_traits().items():
                ranges[traits.index(trait)] = low, high, isinstance(low, int)


def fill(row: Any, values: Mapping[str, Any], **overrides: Any) -> None:
    """Sets every field of a record; a missing value is an error, so none is forgotten."""
    for name in row.dtype.names:
        row[name] = overrides[name] if name in overrides else values[name]


_recent: dict[int, Network] = {}
KEPT_NETWORKS = 16


def network_of(scenario: Scenario) -> Network:
    """Remembered by the scenario's identity, which the network keeps alive."""
    network = _recent.get(id(scenario))
    if network is None:
        if len(_recent) >= KEPT_NETWORKS:
            _recent.clear()
        network = _recent[id(scenario)] = Network(scenario)
    return network

"""The short cuts that keep a typed episode's cost in line with its number of sites change no result."""

import gc
import random
from itertools import permutations

import networkx as nx
import pytest

import supplymind
from supplymind.game.baseline import reactive
from supplymind.game.scenario import DEPOT
from supplymind.game.views.typed import Offer, Request

GOODS = ("drivers", "a", "b")


@pytest.fixture(scope="module")
def episode():
    return supplymind.Episode("crisis_coalition", pool="train")


def market(seen, rng, sites):
    """No trucks and equal stakes, so the requests are served by their size."""
    facts = next(iter(seen.rules.skus.values()))
    rules = {
        "skus": {"a": facts, "b": facts},
        "driver_load": 1,
        "loans_on": rng.random() < 0.7,
        "deals_per_round": rng.randint(0, 2 * sites),
        "transfer_capacity": rng.randint(0, 8 * sites),
    }

    def posted(model, **more):
        return [
            model(
                signal_id=f"{site}:{model.__name__}:{good}",
                warehouse_id=str(site),
                sku=good,
                units=rng.randint(1, 9),
                **{name: rng.choice(values) for name, values in more.items()},
            )
            for site in range(sites)
            for good in GOODS
            if rng.random() < 0.6
        ]

    return seen.model_copy(
        update={
            "rules": seen.rules.model_copy(update=rules),
            "depot": seen.depot.model_copy(update={"free_trucks": 0}),
            "budget": rng.choice([None, rng.uniform(0, 20 * sites)]),
            "offers": posted(Offer, ask=[0, 0.5, 1, 1, 3, 7.5]),
            "requests": posted(Request),
        }
    )


def matched_by_trying_every_pair(seen):
    rules, budget, capacity = seen.rules, seen.budget, seen.rules.transfer_capacity
    left, matches = {signal.signal_id: signal.units for signal in [*seen.offers, *seen.requests]}, []
    for request in sorted(seen.requests, key=lambda request: -request.units):
        for offer in sorted(seen.offers, key=lambda offer: offer.ask):
            is_stock = offer.sku != "drivers"
            units = min(left[offer.signal_id], left[request.signal_id], capacity if is_stock else 99)
            while budget is not None and units * offer.ask > budget:
                units -= 1
            fits = offer.sku == request.sku and offer.warehouse_id != request.warehouse_id
            if fits and units and (is_stock or rules.loans_on) and len(matches) < rules.deals_per_round:
                matches.append((offer.signal_id, request.signal_id, units))
                left[offer.signal_id] -= units
                left[request.signal_id] -= units
                capacity -= units * is_stock
                budget = None if budget is None else budget - units * offer.ask
    return matches


def test_reactive_matches_as_if_it_tried_every_pair(episode):
    rng, found = random.Random(0), 0
    for _ in range(300):
        seen = market(episode.observation, rng, sites=rng.randint(1, 8))
        matches = [tuple(match.values()) for match in reactive(seen)["offer_matches"]]
        assert matches == matched_by_trying_every_pair(seen)
        found += len(matches)
    assert found > 500


def test_reactive_looks_at_each_offer_only_a_few_times(episode):
    looks = []

    class Watched:
        def __init__(self, offer):
            self.offer = offer

        def __getattr__(self, name):
            looks.append(name)
            return getattr(self.offer, name)

    for seed in range(5):
        seen = market(episode.observation, random.Random(seed), sites=300)
        looks.clear()
        reactive(seen.model_copy(update={"offers": list(map(Watched, seen.offers))}))
        assert len(looks) < 30 * len(seen.offers)  # trying every pair takes over 500


def test_every_route_is_the_shortest_and_is_priced_by_its_length(episode):
    scenario, routes = episode.task.scenario, episode.observation.rules.routes
    km = dict(nx.all_pairs_dijkstra_path_length(scenario.graph(), weight="km"))
    pairs = [*permutations(scenario.warehouses, 2), *((DEPOT, site) for site in scenario.warehouses)]
    assert [(source, target) for source in routes for target in routes[source]] == pairs
    for source, target in pairs:
        route, length, transport = routes[source][target], km[source][target], scenario.transport
        assert route.km == pytest.approx(length)
        assert route.unit_cost == pytest.approx(transport.handling_cost + transport.cost_per_km * length)
        assert route.driver_cost == pytest.approx(scenario.drivers.cost_per_km * length)
        assert route.rounds == 0 or not scenario.graph().has_edge(source, target) or source == DEPOT


@pytest.mark.parametrize("collecting", [True, False])
def test_observing_leaves_the_garbage_collector_as_it_was(episode, collecting):
    try:
        gc.enable() if collecting else gc.disable()
        episode.game.observe()
        assert gc.isenabled() == collecting
    finally:
        gc.enable()

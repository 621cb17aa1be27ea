"""Textbook inventory models, played by the engine and computed from the Poisson distribution."""

import gymnasium
import numpy as np
import pytest
from scipy.stats import poisson

from supplymind import Episode
from supplymind.game.scenario import Scenario
from tests.supplymind.tables import PLAIN, PLAIN_SITE, PLAIN_SKU, transfer


def topped_up(levels, mean, holding, shortage, rounds):
    rice = PLAIN_SKU | {"value": 0, "demand": mean, "holding_cost": holding, "stockout_penalty": shortage}
    sites = {name: PLAIN_SITE | {"top_up_to": {"rice": level}} for name, level in levels.items()}
    changes = {"skus": {"rice": rice}, "warehouses": sites, "roads": PLAIN["roads"][: len(sites)]}
    return Scenario.parse(PLAIN | changes | {"rounds": rounds, "orders": None})


def expected_cost(level, mean, holding, shortage):
    demand = np.arange(200)
    costs = holding * np.maximum(level - demand, 0) + shortage * np.maximum(demand - level, 0)
    return costs @ poisson.pmf(demand, mean)


def assert_mean(costs, expected, precision):
    error = np.std(costs) / np.sqrt(np.size(costs))
    assert error < precision * expected
    assert abs(np.mean(costs) - expected) < 3 * error


def costs_of_doing_nothing(scenario):
    envs = gymnasium.make_vec("supplymind:SupplyMind-v0", 200, task=scenario)
    envs.reset(seed=0)
    nothing = np.zeros(envs.action_space.shape, np.float32)
    return [-envs.step(nothing)[1] for _ in range(scenario.rounds)]


def test_the_newsvendor():
    assert expected_cost(56, 50, 0.18, 0.70) == pytest.approx(1.7972, abs=5e-5)
    assert_mean(costs_of_doing_nothing(topped_up({"a": 56}, 50, 0.18, 0.70, 1000)), 1.7972, 0.003)


def test_two_sites_without_transfers():
    assert 2 * expected_cost(7, 5, 1, 4) == pytest.approx(6.5548, abs=5e-5)
    assert_mean(costs_of_doing_nothing(topped_up({"a": 7, "b": 7}, 5, 1, 4, 1000)), 6.5548, 0.003)


def pool_stock(observation):
    shelves = {name: site.stock["rice"] for name, site in observation.warehouses.items()}
    spare = {name: shelf.units - shelf.reported_waiting for name, shelf in shelves.items()}
    receiver, giver = sorted(spare, key=spare.get)
    units = min(spare[giver], -spare[receiver])
    return transfer(giver, receiver, units) if units > 0 else {}


def test_two_sites_that_pool_their_stock():
    assert expected_cost(13, 10, 1, 4) == pytest.approx(4.6124, abs=5e-5)
    episode = Episode(topped_up({"a": 7, "b": 6}, 5, 1, 4, 10_000))
    assert_mean([-step.reward for step in episode.rollout(pool_stock)], 4.6124, 0.01)

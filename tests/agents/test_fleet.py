from statistics import mean

import numpy as np
import pytest

from fleetmind.generator import generate
from fleetmind.scenario import Scenario
from supplymind import Episode, load_task
from supplymind_agents.fleet import Adaptive, _at_least


def mean_score(task, episodes):
    return mean(Episode(task, seed).play("adaptive").grade().score for seed in range(episodes))


def test_its_chances_are_the_generators():
    flat = {"base_orders": 1.3, "surge_orders": 0, "decoy_orders": 0, "sign_orders": 0, "noise": 2.5}
    scenario = load_task("metro_dispatch").scenario.changed(demand=flat)
    orders = np.array([[today.orders for today in generate(scenario, seed).rounds] for seed in range(100)])
    levels = np.arange(6)
    assert [(orders >= level).mean() for level in levels] == pytest.approx(
        _at_least(levels, 1.3, 2.5), abs=0.01
    )


def test_it_moves_to_the_hot_zone_before_the_turn():
    clear = {"noise": 0, "base_orders": 0, "decoy_orders": 3, "patterns": ["decoy_shift"], "onset": [4, 4]}
    episode = Episode(load_task("medium_dispatch").scenario.changed(demand=clear), 1)
    policy = Adaptive()
    for _ in range(4):
        episode.step(policy(episode.observation))
    assert episode.game.couriers[episode.game.day.waves[0].hot] >= 4


def test_it_learns_where_a_listed_citys_orders_are():
    zones = [{"zone_id": f"z{i}", "position": [0, i], "couriers": 300 * (i == 0)} for i in range(2)]
    city = {"environment": "fleetmind", "zones": zones, "max_repositions_per_round": 500}
    episode = Episode(Scenario.parse(city | {"rounds": [{"orders": [0, 320]}] * 4})).play("adaptive")
    assert episode.grade().normalized == 1


def test_it_plays_easy_dispatch_well():
    assert mean_score("easy_dispatch", 30) >= 0.5


@pytest.mark.integration
def test_it_scores_half_or_more_and_less_on_each_harder_tier():
    easy, medium, hard = (mean_score(f"{tier}_dispatch", 200) for tier in ("easy", "medium", "hard"))
    assert easy > medium > hard >= 0.5
    assert mean_score("metro_dispatch", 8) >= 0.5

"""Scenario files, the generator and the banks."""

from collections import Counter
from statistics import mean

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from fleetmind import Scenario, generator
from fleetmind.environment import ENVIRONMENT
from fleetmind.scenario import PATTERNS, Demand
from fleetmind.views.arrays import FleetArrays
from supplymind import Episode, load_task
from supplymind.harness.core.rng import SplitMix64
from supplymind.harness.errors import ScenarioError

TIERS = ENVIRONMENT.tasks[:3]
ZONE = {"zone_id": "a", "position": [0, 0], "couriers": 1}


def banked_days(task):
    loaded = load_task(task)
    return [generator.generate(loaded.scenario, seed) for seed, _, _ in loaded.bank.pools["test"]]


@pytest.mark.parametrize(
    ("task", "numbers"),
    [
        ("easy_dispatch", (4, 5, 6, 2, 5.0, 1.0)),
        ("medium_dispatch", (4, 6, 8, 2, 5.5, 1.1)),
        ("hard_dispatch", (4, 6, 10, 3, 6.0, 1.05)),
        ("metro_dispatch", (12, 40, 24, 8, 6.0, 1.0)),
    ],
)
def test_the_published_numbers(task, numbers):
    s = load_task(task).scenario
    costs = (s.max_repositions_per_round, s.missed_order_penalty, s.move_cost_weight)
    assert (len(s.zones), s.total_couriers, s.total_rounds, *costs) == numbers


@pytest.mark.parametrize("task", ENVIRONMENT.tasks)
def test_a_bank_holds_all_patterns_about_equally(task):
    drawn = Counter(wave.pattern for day in banked_days(task) for wave in day.waves)
    assert all(0.17 < drawn[pattern] / drawn.total() < 0.33 for pattern in PATTERNS)


@pytest.mark.parametrize("task", TIERS)
def test_the_start_says_nothing_of_the_hot_zone_or_the_pattern(task):
    days = banked_days(task)
    for table in (
        Counter((day.start[zone], zone == day.waves[0].hot) for day in days for zone in range(4)),
        Counter((day.start[day.waves[0].hot], day.waves[0].pattern) for day in days),
    ):
        rows, columns = ({key[side] for key in table} for side in (0, 1))
        assert chi2_contingency([[table[row, column] for column in columns] for row in rows]).pvalue > 0.01


@pytest.mark.parametrize("task", TIERS)
def test_staying_put_scores_little(task):
    assert mean(Episode(task, seed).play("noop").grade().score for seed in range(200)) <= 0.15


@pytest.mark.parametrize(
    ("pattern", "hot", "decoy", "premium", "congested"),
    [
        ("ramp", [1, 1, 3, 5, 7, 7, 7, 7], [1] * 8, [], []),
        ("decoy_shift", [1, 1, 2, 2, 7, 7, 7, 7], [4] * 4 + [1] * 4, [], []),
        ("premium_surge", [1, 1, 1, 2, 2, 7, 7, 7], [4] * 5 + [1] * 3, [3, 4, 5, 6, 7], []),
        ("congested_pivot", [1, 1, 2, 2, 7, 7, 7, 7], [4] * 4 + [1] * 4, [], [2, 3, 4, 5, 6]),
    ],
)
def test_each_pattern_without_noise(pattern, hot, decoy, premium, congested):
    exact = {"noise": 0, "sign_chance": 1, "false_sign_chance": 0, "onset": [4, 4], "patterns": [pattern]}
    sizes = {"base_orders": 1, "surge_orders": 6, "decoy_orders": 3, "sign_orders": 1}
    day = generator.generate(load_task("medium_dispatch").scenario.changed(demand=exact | sizes), seed=5)
    orders, rewards, congestion = np.array(day.rounds).transpose(1, 2, 0)
    wave = day.waves[0]
    assert (orders[wave.hot].tolist(), orders[wave.decoy].tolist()) == (hot, decoy)
    assert np.argwhere(rewards == 12).tolist() == [[wave.hot, index] for index in premium]
    assert np.argwhere(congestion == 1.8).tolist() == [[wave.hot, index] for index in congested]


def test_the_vector_draws_are_splitmix():
    rng = SplitMix64(2**64 - 5)
    pieces = generator._sixteen_bit_draws(2**64 - 5, 3).tolist()
    assert [sum(piece << 16 * i for i, piece in enumerate(row)) for row in pieces] == [
        rng.bits() for _ in pieces
    ]


def test_every_demand_setting_changes_some_case():
    changes = {
        **dict.fromkeys(["base_orders", "surge_orders", "decoy_orders", "noise", "sign_orders"], 7),
        **dict.fromkeys(
            ["reward_per_order", "premium_reward", "congestion", "total_rounds", "wave_rounds"], 9
        ),
        **dict.fromkeys(["sign_chance", "false_sign_chance", "sign_rounds"], 0),
        **{"district_zones": 2, "patterns": ["ramp"], "onset": [1, 1], "shuffle_start": False},
    }
    assert set(changes) == set(Demand.model_fields)
    base = load_task("hard_dispatch").scenario
    for field, value in changes.items():
        changed = base.changed(demand={field: value})
        assert any(generator.generate(base, s)[:2] != generator.generate(changed, s)[:2] for s in range(9)), (
            field
        )


def test_no_view_shows_the_future(city):
    zones = {"a": (0, 0, 2), "b": (0, 3, 1)}
    games = [Episode(city(zones, [[1, 2], future])).game for future in ([0, 90], [4, 0])]
    first, second = (
        (
            g.observe(),
            g.render_text(),
            g.render_image().tobytes(),
            FleetArrays(g.scenario).observe(g).tolist(),
        )
        for g in games
    )
    assert first == second


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"zones": [ZONE, ZONE]}, "'a' is given twice"),
        ({"zones": [ZONE]}, "needs at least two"),
        ({"zones": [ZONE | {"couriers": 0}]}, "from 1 to 1,000,000 couriers"),
        ({"zones": [ZONE | {"couriers": -1}]}, r"zones\[0\].couriers"),
        ({"rounds": [{"orders": [1, 1, 1, 1]}]}, "either 'rounds' or 'demand'"),
        ({"demand": None}, "give 'rounds'"),
        ({"demand": None, "rounds": [{"orders": [1, 1, 1]}]}, r"rounds\[0\].orders: 3 values for 4 zones"),
        ({"demand": {"onset": [2, 6]}}, "before round 6"),
        ({"demand": {"noise": float("inf")}}, "demand.noise"),
        (
            {"zones": [ZONE | {"zone_id": f"z{i}"} for i in range(100)], "demand": {"total_rounds": 11}},
            "limit",
        ),
    ],
)
def test_an_impossible_city_is_refused(changes, message):
    with pytest.raises(ScenarioError, match=message):
        load_task("easy_dispatch").scenario.changed(**changes)


def test_a_scenario_made_in_python_need_not_name_its_environment():
    city = Scenario(zones=[ZONE], max_repositions_per_round=1, rounds=[{"orders": [3]}])
    assert Episode(city).play("noop").result == 8 - 2 * 5


def test_a_users_city_is_graded_from_its_file(tmp_path):
    path = tmp_path / "town.yaml"
    path.write_text(
        "environment: fleetmind\nmax_repositions_per_round: 1\nzones:\n"
        "  - {zone_id: $x^, position: [0, 0], couriers: 1}\n"
        "  - {zone_id: $_^$, position: [0, 2], couriers: 0}\n"
        "rounds: [{orders: [1, 0]}, {orders: [0, 1]}, {orders: [0, 1]}]\n"
    )
    episode = Episode(path).play("noop")
    grade = episode.grade()
    assert (grade.raw_reward, grade.baseline_reward, grade.target_reward) == (8 - 10, 16 - 5 - 2, 24 - 2)
    assert episode.render("rgb_array").std() > 0  # the names are not read as mathematics

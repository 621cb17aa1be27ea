from itertools import permutations

import numpy as np
import pytest

from fleetmind.rules.round import cheapest_moves, cost_of
from fleetmind.scenario import Fares
from supplymind import Episode
from supplymind.harness.errors import ActionError
from supplymind.harness.serving.wire import find_wire

LINE = {"a": (0, 0, 2), "b": (0, 3, 1), "c": (4, 3, 0)}


def target(*pairs, **counts):
    entries = [*pairs, *counts.items()]
    return {"target_allocations": [{"zone_id": zone, "courier_count": count} for zone, count in entries]}


def counts(episode):
    return [zone.courier_count for zone in episode.observation.zones]


def test_couriers_serve_before_they_move(city):
    today = {"orders": [1, 3, 2], "reward_per_order": [8, 10, 12], "congestion": [3, 1, 1.5]}
    episode = Episode(city(LINE, [today, [0, 0, 1]], move_cost_weight=2))
    step = episode.step(target(a=1, b=1, c=1))
    assert step.reward == 8 + 10 - 4 * 5 - 2 * 7 * 1.5
    assert step.info == {"served_orders": 2, "missed_orders": 4, "move_cost": 21}
    assert step.observation.feedback.recent_events == [
        "Served 2 (+18), missed 4 (-20).",
        "Moved 1 from a to c (-21).",
    ]
    assert episode.step(target(a=1, b=1, c=1)).reward == 8


@pytest.mark.parametrize(
    ("action", "penalty", "reason"),
    [
        (target(a=4, b=-1, c=0), 8, "zone 'b' would have -1 couriers"),
        (target(a=2, b=1), 8, "zone 'c' is missing"),
        (target(), 8, "zone 'a' is missing"),
        (target(a=2, b=1, d=0), 8, "there is no zone 'd'"),
        (target(("c", 0), a=2, b=1, c=0), 8, "zone 'c' is named twice"),
        (target(a=2, b=1, c=1), 8, "add up to 4, and the fleet has 3"),
        (target(a=10**5000, b=1, c=1), 8, "add up to a huge number"),
        (target(a=0, b=0, c=3), 6, "moves 3 couriers, and the cap is 2"),
    ],
)
def test_an_illegal_target_costs_its_penalty_and_moves_nobody(city, action, penalty, reason):
    episode = Episode(city(LINE, [[0, 0, 0]] * 2))
    step = episode.step(action)
    assert (step.reward, counts(episode)) == (-penalty, [2, 1, 0])
    assert reason in step.info["invalid_reason"]
    assert episode.game.metrics()["illegal_entries"] == 1


@pytest.mark.parametrize("count", [1.5, "2", True, None, float("nan")])
def test_a_count_that_is_no_integer_is_malformed(city, count):
    episode = Episode(city(LINE, [[0, 0, 0]] * 2))
    with pytest.raises(ActionError, match=r"target_allocations\[0\].courier_count"):
        episode.step(target(a=count, b=1, c=0))
    assert episode.observation.round_index == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([2, 1], "a list of 3 counts"),
        (3, "not 3"),
        (dict.fromkeys("abc", 1), "a list of"),
        ([1.5, 1, 0], "1.5"),
    ],
)
def test_dispatch_names_what_is_wrong_with_its_counts(city, given, message):
    with pytest.raises(ActionError, match=message):
        Episode(city(LINE, [[0, 0, 0]])).observation.dispatch(given)


@pytest.mark.parametrize("action", [target(a=0, b=1, c=2), target(a=-9)])
def test_the_last_action_is_ignored(city, action):
    episode = Episode(city(LINE, [[1, 0, 0]]))
    assert (episode.step(action).reward, counts(episode), episode.done) == (8, [2, 1, 0], True)


def test_the_assignment_is_not_greedy():
    # On a line at 0, 2, 3 and 6, pairing the nearest (3 to 2) first would cost 1 + 6.
    fares = Fares.between([(0, 0), (2, 0), (3, 0), (6, 0)], 1)
    assert cheapest_moves([-1, 1, -1, 1], fares, [1] * 4) == [(0, 1, 1), (2, 3, 1)]


@pytest.mark.parametrize("seed", range(20))
def test_both_solvers_find_the_cheapest_of_all_assignments(seed):
    rng = np.random.default_rng(seed)
    leaving, arriving = [0, 1, *rng.choice([0, 1, 2], 3)], [3, 4, *rng.choice([3, 4, 5], 3)]
    changes = [arriving.count(zone) - leaving.count(zone) for zone in range(6)]
    fares, congestion = Fares(rng.uniform(1, 9, (6, 6)).tolist()), rng.uniform(1, 2, 6).tolist()
    cheapest = min(
        sum(fares[a][b] * congestion[b] for a, b in zip(leaving, order, strict=True))
        for order in permutations(arriving)
    )
    for scale in 1, 1000:
        moves = cheapest_moves([scale * change for change in changes], fares, congestion)
        assert cost_of(moves, fares, congestion) == pytest.approx(scale * cheapest)


def test_an_episode_of_the_public_benchmark(city):
    rounds = [
        ([3, 0, 0, 5], [8, 8, 10.5, 10.5], [1, 1.25, 1, 1]),
        ([0, 2, 3, 0], [10.5, 8, 8, 10.5], [1.8, 1, 1, 1]),
        ([1, 5, 0, 3], [12.5, 12.5, 10.5, 12.5], [1.8, 1, 1.8, 1.25]),
        ([0, 1, 1, 0], [12.5, 8, 8, 10.5], [1, 1, 1, 1.25]),
    ]
    scenario = city(
        {"north": (5, 5, 1), "east": (0, 4, 1), "south": (0, 1, 3), "west": (0, 0, 2)},
        [dict(zip(("orders", "reward_per_order", "congestion"), entry, strict=True)) for entry in rounds],
        missed_order_penalty=4,
        move_cost_weight=1.25,
    )
    episode = Episode(scenario)
    for action, reward, after in [
        (target(north=0, east=7, south=0, west=0), 3.0, [1, 1, 3, 2]),
        (target(south=1, east=1, west=3, north=2), 6.5, [2, 1, 1, 3]),
        (target(south=2, west=1, north=2, east=2), 39.25, [2, 2, 2, 1]),
        (target(north=1, south=2, east=3, west=1), 16.0, [2, 2, 2, 1]),
    ]:
        assert (episode.step(action).reward, counts(episode)) == (reward, after)
    summary = find_wire("fleetmind").closing_info(episode.grade())["episode_summary"]
    assert list(summary) == [
        "raw_reward",
        "baseline_reward",
        "target_reward",
        "heuristic_reward",
        "graded_score",
    ]
    assert (summary["raw_reward"], summary["target_reward"]) == (64.75, 120.5625)


def test_the_observation_has_the_public_fields(city):
    wire = Episode(city(LINE, [[1, 3, 2]])).observation.model_dump(mode="json")
    assert list(wire) == ["round_index", "remaining_rounds", "task_id", "zones", "feedback", "scenario_info"]
    assert wire["zones"][1] == {
        "zone_id": "b",
        "label": "B",
        "courier_count": 1,
        "visible_orders": 3,
        "reward_per_order": 8,
        "congestion_multiplier": 1,
        "position": [0, 3],
    }
    assert wire["feedback"] == {
        "last_step_reward": 0,
        "cumulative_reward": 0,
        "recent_events": [],
        "current_pressure": "The busiest zone is b: orders 3, couriers 1.",
    }
    public = "task_id used_seed total_rounds total_couriers max_repositions_per_round objective_brief"
    assert {*public.split(), "action_brief", "episode_brief"} <= set(wire["scenario_info"])


def test_reactive_spreads_by_orders_and_reward_over_congestion(city):
    # The pulls are 8, 16 and 24, so six couriers would stand as 1, 2 and 3.
    today = {"orders": [1, 4, 2], "reward_per_order": [8, 8, 12], "congestion": [1, 2, 1]}
    for cap, expected in (9, [1, 2, 3]), (1, [5, 0, 1]), (0, [6, 0, 0]):
        episode = Episode(city({"a": (0, 0, 6), "b": (0, 1, 0), "c": (0, 2, 0)}, [today, today], cap))
        assert counts(episode.play("reactive")) == expected

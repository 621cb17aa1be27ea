from itertools import product

import numpy as np
import pytest

from fleetmind.reference import plans, solve
from fleetmind.rules.round import play_round
from supplymind import Episode


def random_city(city, seed):
    rng = np.random.default_rng(seed)
    zones = {name: (*rng.integers(0, 6, 2), count) for name, count in zip("abc", (2, 0, 1), strict=True)}
    rounds = [
        {
            "orders": rng.integers(0, 4, 3).tolist(),
            "reward_per_order": rng.choice([8, 12.5], 3).tolist(),
            "congestion": rng.choice([1, 1.8, 4], 3).tolist(),
        }
        for _ in range(4)
    ]
    return city(zones, rounds, cap=seed % 4)


def brute_force(game):
    """Plays every sequence of targets, those over the cap included."""
    targets = [counts for counts in product(range(4), repeat=3) if sum(counts) == 3]

    def best(couriers, rounds):
        outcomes = [
            play_round(game.scenario, couriers, rounds[0], t, not rounds[1:])
            for t in (targets if rounds[1:] else targets[:1])
        ]
        return max(o.reward + (best(o.couriers, rounds[1:]) if rounds[1:] else 0) for o in outcomes)

    return best(game.couriers, game.day.rounds)


@pytest.fixture(params=["dynamic program", "integer program"])
def solver(request, monkeypatch):
    if request.param == "integer program":
        monkeypatch.setattr(plans, "MOST_ALLOCATIONS", 0)


@pytest.mark.parametrize("seed", range(12))
def test_the_reference_equals_brute_force(city, solver, seed):
    episode = Episode(random_city(city, seed))
    optimum = brute_force(episode.game)
    assert solve(episode.game).bound == pytest.approx(optimum)
    assert episode.play("reference").result == pytest.approx(optimum)


def test_a_relay_cannot_dodge_congestion(city, solver):
    # Sending a to b and b to c at once would cost 9 + 1 × 3, but the rules charge the direct 10 × 3.
    zones = {"a": (0, 0, 1), "b": (0, 9, 1), "c": (0, 10, 0)}
    game = Episode(city(zones, [{"orders": [0, 0, 0], "congestion": [1, 1, 3]}, [0, 1, 1]])).game
    solution = solve(game)
    assert (solution.reward, solution.bound) == pytest.approx((8 - 5, 8 - 5))


def test_the_two_solvers_agree_on_a_public_tier(monkeypatch):
    games = [Episode("hard_dispatch", seed, pool="train").game for seed in range(3)]
    tabulated = [solve(game).reward for game in games]
    monkeypatch.setattr(plans, "MOST_ALLOCATIONS", 0)
    assert [solve(game).reward for game in games] == pytest.approx(tabulated)


def test_the_reference_takes_over_in_mid_episode():
    episode = Episode("medium_dispatch", 3)
    next(episode.rollout("random"))
    expected = episode.result + solve(episode.game).bound
    assert episode.play("reference").result == pytest.approx(expected)


def test_the_metro_plan_is_within_a_proven_percent():
    solution = solve(Episode("metro_dispatch").game)
    assert solution.reward <= solution.bound + 1e-6
    assert solution.gap <= 0.01


def test_a_huge_fleet_is_planned_exactly(city):
    zones = {"a": (0, 0, 600_000), "b": (0, 1, 0), "c": (1, 1, 400_000), "d": (1, 0, 0)}
    episode = Episode(city(zones, [[0] * 4, [0, 500_000, 0, 500_000]], cap=700_000)).play("reference")
    assert episode.result == 700_000 * (8 - 1) - 300_000 * 5


@pytest.mark.parametrize(("zones", "rounds"), [({"a": (0, 0, 2)}, [[3], [1]]), ({"a": (0, 0, 2)}, [[1]])])
def test_a_city_without_choices_is_graded(city, zones, rounds):
    assert Episode(city(zones, rounds)).play("noop").grade().score == 0.9999

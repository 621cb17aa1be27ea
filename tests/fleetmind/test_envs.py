import copy
from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import fleetmind
from fleetmind.envs.dispatcher import FleetmindEnv
from fleetmind.rules.shifts import all_shifts, has_few_shifts, steered
from fleetmind.views.arrays import FleetArrays
from supplymind import Episode
from supplymind.harness.errors import ActionError, UsageError


@pytest.mark.parametrize(("zones", "cap"), [(1, 3), (2, 4), (3, 0), (4, 2), (4, 3), (5, 2)])
def test_shifts_are_listed_and_counted_right(zones, cap):
    grid = product(range(-cap, cap + 1), repeat=zones)
    expected = [shift for shift in grid if sum(shift) == 0 and sum(map(abs, shift)) <= 2 * cap]
    assert sorted(map(tuple, all_shifts(zones, cap).tolist())) == expected
    assert has_few_shifts(zones, cap, len(expected))
    assert not has_few_shifts(zones, cap, len(expected) - 1)


def test_the_mask_allows_exactly_what_the_rules_do():
    env = FleetmindEnv("hard_dispatch")
    _, info = env.reset(seed=2)
    assert env.action_space == Discrete(147)
    assert np.array_equal(env.action_masks(), info["action_mask"])
    for action, allowed in enumerate(info["action_mask"]):
        env.reset(seed=2)
        env.step(action)
        assert env.game.outcomes[0].invalid_penalty == (0 if allowed else 8)


def test_the_observation_by_hand(city):
    today = {"orders": [6, 0], "reward_per_order": [8, 24], "congestion": [1, 3]}
    env = FleetmindEnv(city({"a": (0, 0, 3), "b": (0, 1, 1)}, [[2, 8], today, [0, 0], [0, 0]]))
    env.reset()
    couriers, orders, earlier = [3 / 5, 1 / 3], [6 / 8, 0], [2 / 4, 8 / 10, 0, 0]
    assert env.step(0)[0] == pytest.approx([*couriers, *orders, *earlier, 1 / 2, 3 / 4, 1 / 2, 3 / 4, 1 / 4])


def test_every_box_action_is_legal():
    env = FleetmindEnv("metro_dispatch")
    assert env.action_space == Box(-1, 1, (12,))
    env.reset(seed=0)
    for action in np.random.default_rng(0).normal(0, 2, (24, 12)):
        env.step(action)
    assert env.last_result["illegal_entries"] == 0
    assert env.last_result["couriers_moved"] > 100
    with pytest.raises(UsageError, match="has no mask"):
        env.action_masks()


def test_a_box_action_by_hand():
    # Gains of 8 and 4 meet losses of 2 (all that is there) and 4, so six move: 4 and 2 arrive.
    assert steered([0, 1, 2, 9, 5], [1, 0.5, -1, -0.5, 0.01], cap=8) == [4, 3, 0, 5, 5]
    assert steered([3, 3], [1, 1], cap=8) == [3, 3]


def test_a_box_action_reaches_any_legal_target():
    env, episode = FleetmindEnv("metro_dispatch", pool="test"), Episode("metro_dispatch", 4)
    env.reset(seed=4)
    for step in episode.rollout("random"):
        shift = np.subtract(episode.game.couriers, env.game.couriers)
        assert env.step((shift / 8).astype(np.float32))[1] == step.reward
    assert env.grade() == episode.grade()


@pytest.mark.parametrize(("cap", "space"), [(2, Discrete(19)), (10**6, Box(-1, 1, (3,)))])
def test_a_huge_fleet_has_a_small_action_space(city, cap, space):
    zones = {"a": (0, 0, 500_000), "b": (0, 1, 500_000), "c": (5, 5, 0)}
    env = gymnasium.make("Fleetmind-v0", task=city(zones, [[9, 9, 9]] * 3, cap))
    assert env.action_space == space
    env.reset()
    env.step(1 if cap == 2 else np.array([-0.5, 0, 0.5], dtype=np.float32))
    assert env.unwrapped.game.couriers == ((499_999, 500_001, 0) if cap == 2 else (0, 500_000, 500_000))


@pytest.mark.parametrize(
    ("task", "action"),
    [
        *(("easy_dispatch", action) for action in (-1, 55, 1.0, True, "0", None, [0, 1], np.array([0.5]))),
        *(("metro_dispatch", a) for a in (0, [0] * 11, [np.nan] * 12, ["0"] * 12, [[0], []], [None] * 12)),
    ],
)
def test_a_malformed_array_action_changes_nothing(task, action):
    env = FleetmindEnv(task)
    env.reset(seed=0)
    before = copy.deepcopy(env.game.observe())
    with pytest.raises(ActionError, match="malformed action: expected"):
        env.step(action)
    assert env.game.observe() == before


@pytest.mark.parametrize("task", ["easy_dispatch", "metro_dispatch"])
def test_an_array_action_decodes_to_the_typed_one_that_it_plays(task):
    env, episode = FleetmindEnv(task, pool="test"), Episode(task, 2)
    env.reset(seed=2)
    env.action_space.seed(0)
    view = FleetArrays(episode.task.scenario)
    while not episode.done:
        action = env.action_space.sample()
        assert episode.step(view.decode(episode.game, action.tolist())).reward == env.step(action)[1]
        assert episode.observation == env.game.observe()


def test_a_truncated_episode_has_a_result_but_no_grade():
    env = fleetmind.parallel_env(max_cycles=1)
    env.reset(seed=0)
    _, rewards, terminated, truncated, _ = env.step({"dispatcher": 0})
    assert (terminated, truncated, env.agents) == ({"dispatcher": False}, {"dispatcher": True}, [])
    assert env.last_result["raw_reward"] == rewards["dispatcher"]
    with pytest.raises(UsageError, match="played to its end"):
        env.grade()


@pytest.mark.parametrize(
    ("actions", "message"), [({}, "expected"), (0, "expected"), ({"x": 0}, "unknown agent")]
)
def test_the_parallel_env_wants_its_agents_action(actions, message):
    env = fleetmind.parallel_env()
    env.reset()
    with pytest.raises(ActionError, match=message):
        env.step(actions)


@pytest.mark.integration
def test_maskable_ppo_accepts_the_env_and_ppo_the_large_one():
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    for algorithm, task in (MaskablePPO, "easy_dispatch"), (PPO, "metro_dispatch"):
        env = gymnasium.make("fleetmind:Fleetmind-v0", task=task)
        algorithm("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0, device="cpu").learn(128)
        assert env.unwrapped.last_result["illegal_entries"] == 0

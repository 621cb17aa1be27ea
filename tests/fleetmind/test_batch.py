import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from fleetmind.environment import ENVIRONMENT
from fleetmind.envs import batch
from supplymind import load_task
from supplymind.harness.errors import ActionError, UsageError

ID = "fleetmind:Fleetmind-v0"


def assert_equals_single_envs(task, pool="train", mode=AutoresetMode.NEXT_STEP, seed=11, envs=6):
    """Over two episodes and a bit, with masked actions and Box actions out of range among the rest."""
    native = gymnasium.make_vec(ID, envs, task=task, pool=pool, autoreset_mode=mode)
    looped = gymnasium.make_vec(ID, envs, "sync", {"autoreset_mode": mode}, task=task, pool=pool)
    assert type(native) is batch.FleetmindVectorEnv
    assert (native.observation_space, native.action_space) == (looped.observation_space, looped.action_space)
    assert data_equivalence(native.reset(seed=seed), looped.reset(seed=seed), exact=True)
    native.action_space.seed(0)
    for _ in range(2 * native.task.scenario.total_rounds + 4):
        actions = native.action_space.sample()
        actions = actions * 1.3 if actions.ndim == 2 else actions
        ours, theirs = native.step(actions), looped.step(actions)
        if "final_obs" in theirs[4]:
            theirs[4]["final_obs"] = np.stack(theirs[4]["final_obs"])
        assert data_equivalence(ours, theirs, exact=True)
    assert native.last_returns.tolist() == [env.unwrapped.last_result["raw_reward"] for env in looped.envs]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("task", ENVIRONMENT.tasks)
def test_it_equals_single_envs_bit_for_bit(task, mode):
    assert_equals_single_envs(task, mode=mode)


@pytest.mark.parametrize(
    ("pool", "seed"), [("test", 197), ("eval", [5, 0, 5, 2**64 - 1, 9, 1]), ("train", 2**64 - 6)]
)
def test_seeds_lead_to_the_same_cases(pool, seed):
    assert_equals_single_envs("easy_dispatch", pool, seed=seed)


def test_so_they_do_under_a_hosts_key(monkeypatch):
    monkeypatch.setenv("SUPPLYMIND_KEY", "sesame")
    assert_equals_single_envs("easy_dispatch")


@pytest.mark.parametrize(
    ("zones", "cap", "rounds"),
    [
        ({"a": (0, 0, 2)}, 2, 1),
        ({"a": (0, 0, 2), "b": (0, 1, 0)}, 0, 2),
        ({"a": (0, 0, 3), "b": (0, 1.5, 0), "c": (4, 4, 2), "d": (9, 0, 1)}, 4, 5),
        ({"a": (0, 0, 900), "b": (0, 1, 300), "c": (4, 4, 500), "d": (9, 0, 0)}, 700, 3),
    ],
)
def test_a_users_listed_city(city, zones, cap, rounds, monkeypatch):
    monkeypatch.setattr(batch, "MOST_REMEMBERED_COSTS", 3)
    rng, size = np.random.default_rng(0), len(zones)
    listed = [
        {"orders": rng.integers(0, 5, size).tolist(), "congestion": rng.uniform(1, 3, size).tolist()}
        for _ in range(rounds)
    ]
    assert_equals_single_envs(city(zones, listed, cap))


def test_a_users_drawn_city():
    demand = {"shuffle_start": False, "district_zones": 5, "wave_rounds": 7, "patterns": ["ramp"]}
    scenario = load_task("metro_dispatch").scenario.changed(demand=demand, max_repositions_per_round=1)
    assert_equals_single_envs(scenario)


def test_a_missing_seed_goes_on_from_the_last_one():
    native, looped = (gymnasium.make_vec(ID, 3, mode) for mode in ("vector_entry_point", "sync"))
    for seed in 4, [None, 8, None], None:
        assert data_equivalence(native.reset(seed=seed), looped.reset(seed=seed), exact=True)
    first, second = (gymnasium.make_vec(ID, 20).reset()[0] for _ in range(2))
    assert (first != second).any()


def test_masks_come_both_ways_and_copies_go_on_identically():
    envs = gymnasium.make_vec(ID, 4, task="hard_dispatch")
    envs.reset(seed=0)
    infos = envs.step(np.array([1, 20, 90, 146]))[4]
    assert envs.action_masks().dtype == bool and np.array_equal(envs.action_masks(), infos["action_mask"])
    twins = [envs, copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    first, *others = ([twin.step(np.arange(4) + step) for step in range(12)] for twin in twins)
    assert all(data_equivalence(first, other, exact=True) for other in others)


@pytest.mark.parametrize(
    ("task", "actions", "message"),
    [
        ("easy_dispatch", [0, 55], "env 1 has 55"),
        ("easy_dispatch", [-1, 0], "env 0 has -1"),
        *(("easy_dispatch", bad, "expected integers") for bad in ([0], [0.0, 1.0], None, [[0], []], "ab")),
        ("metro_dispatch", [[0] * 12, [np.nan] * 12], "env 1 has nan"),
        ("metro_dispatch", [0] * 12, r"expected numbers of shape \(2, 12\)"),
    ],
)
def test_malformed_actions_change_nothing(task, actions, message):
    envs = gymnasium.make_vec(ID, 2, task=task)
    envs.reset(seed=0)
    untouched, fine = copy.deepcopy(envs), envs.action_space.sample()
    with pytest.raises(ActionError, match=message):
        envs.step(actions)
    assert data_equivalence(envs.step(fine), untouched.step(fine), exact=True)


@pytest.mark.parametrize(
    "options",
    [{"num_envs": 0}, {"pool": "dev"}, {"task": "task_easy"}, {"autoreset_mode": 1}, {"render_mode": "ansi"}],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(UsageError):
        gymnasium.make_vec(ID, **options)


def test_it_says_when_it_needs_a_reset():
    envs = gymnasium.make_vec(ID, 2, autoreset_mode="Disabled")
    with pytest.raises(UsageError, match="no episode yet"):
        envs.step([0, 0])
    for options in {"seed": [1]}, {"seed": "ab"}, {"options": {"reset_mask": np.array([True, False])}}:
        with pytest.raises(UsageError):
            envs.reset(**options)
    envs.reset()
    assert [envs.step([0, 0])[2].all() for _ in range(6)] == [False] * 5 + [True]
    with pytest.raises(UsageError, match="episodes are over"):
        envs.step([0, 0])

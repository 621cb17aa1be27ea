"""The batch with every seat open, and both batches on several threads."""

import multiprocessing
import pickle
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import supplymind
from supplymind import ActionError, UsageError
from supplymind.compiled.blocks import Use
from supplymind.compiled.threads import in_parts
from tests.supplymind.tables import busy

SCENARIO = busy()
PHASES = 3 * SCENARIO.rounds
BATCHES = {
    "orchestrator": lambda **options: gymnasium.make_vec("SupplyMind-v0", 7, task=SCENARIO, **options),
    "every seat": lambda **options: supplymind.parallel_batch(7, SCENARIO, **options),
}


def random_steps(batch, count):
    batch.action_space.seed(0)
    return [batch.step(batch.action_space.sample()) for _ in range(count)]


@pytest.mark.parametrize("reward", ["global", "local"])
def test_the_batch_by_role_equals_parallel_envs_across_a_reset(reward):
    """Each role sits out some steps, and so plays its script."""
    batch, rng = supplymind.parallel_batch(3, SCENARIO, reward=reward), np.random.default_rng(0)
    singles = [supplymind.parallel_env(SCENARIO, reward=reward) for _ in range(3)]

    def by_role(dicts):
        return {
            role: np.array([[d[a] for a in agents] for d in dicts]) for role, agents in batch.roles.items()
        }

    def by_agent(arrays, index):
        return {
            a: row for role in arrays for a, row in zip(batch.roles[role], arrays[role][index], strict=True)
        }

    batch.action_space.seed(0)
    observations = batch.reset(seed=5)[0]
    for seeds in (5, 6, 7), [None] * 3:
        expected = by_role([env.reset(seed)[0] for env, seed in zip(singles, seeds, strict=True)])
        assert data_equivalence(observations, expected, exact=True)
        for _ in range(PHASES):
            actions = {
                role: array for role, array in batch.action_space.sample().items() if rng.random() < 0.8
            }
            observations, rewards, ended, _, infos = batch.step(actions)
            seen, paid, over, _, told = zip(
                *(env.step(by_agent(actions, index)) for index, env in enumerate(singles)), strict=True
            )
            assert data_equivalence((observations, rewards), (by_role(seen), by_role(paid)), exact=True)
            assert observations in batch.observation_space
            assert (batch.state() == [env.state() for env in singles]).all()
            assert ended.tolist() == [done["a"] for done in over]
            for role, (agent, *_) in batch.roles.items():
                ours = zip(infos[f"{role}_acts"], infos["round"], infos["phase"], strict=True)
                assert list(ours) == [(i[agent]["acts"], i[agent]["round"], i[agent]["phase"]) for i in told]
        assert batch.last_returns.tolist() == [env.last_result["raw_reward"] for env in singles]
        observations, rewards, *_ = batch.step({})
        assert not any(paid.any() for paid in rewards.values())


@pytest.mark.parametrize("task", ["cooperative_restock", "scarcity_negotiation", "crisis_coalition"])
def test_play_leaves_alone_the_tables_that_a_batch_shares(task):
    env = supplymind.parallel_env(task)
    env.reset(seed=0)
    while env.agents:
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})
    played, blank = env.game.world, env.network.new_world()
    shared = [name for name, table in played.tables.items() if table.use == Use.FIXED]
    assert "routes" in shared
    for name in shared:
        assert np.array_equal(getattr(played, name), getattr(blank, name)), name


def test_the_last_rewards_and_observations_survive_a_reset_in_the_same_step():
    later, at_once = (
        supplymind.parallel_batch(2, SCENARIO, reward="local", autoreset_mode=mode)
        for mode in ("NextStep", "SameStep")
    )
    later.reset(seed=0), at_once.reset(seed=0)
    *_, last, first = random_steps(later, PHASES + 1)
    observations, rewards, ended, _, infos = random_steps(at_once, PHASES)[-1]
    assert data_equivalence((infos["final_obs"], rewards, ended), last[:3], exact=True)
    assert data_equivalence(observations, first[0], exact=True)


def test_a_malformed_action_changes_nothing_in_the_batch_by_role():
    batch = supplymind.parallel_batch(2, SCENARIO)
    for call in batch.state, lambda: batch.step({}):
        with pytest.raises(UsageError, match="no episode yet"):
            call()
    batch.reset(seed=0)
    untouched, sound = pickle.loads(pickle.dumps(batch)), batch.action_space.sample()
    faults = [
        (sound["warehouse"], "a dict by role"),
        (sound | {"warehouses": sound["warehouse"]}, "Did you mean 'warehouse'"),
        (sound | {"depot": sound["depot"][:, 0]}, "'depot' must have shape"),
        (sound | {"warehouse": sound["warehouse"] * np.nan}, "holds nan"),
    ]
    for actions, message in faults:
        with pytest.raises(ActionError, match=message):
            batch.step(actions)
    assert data_equivalence(random_steps(batch, 4), random_steps(untouched, 4), exact=True)


@pytest.mark.parametrize("kind", BATCHES)
@pytest.mark.parametrize("threads", [2, 3, 20])
def test_threads_change_nothing(kind, threads):
    played = [
        [batch.reset(seed=1), random_steps(batch, PHASES + 3)]
        for batch in (BATCHES[kind](), BATCHES[kind](threads=threads))
    ]
    assert data_equivalence(*played, exact=True)


def test_parts_run_at_the_same_time_and_an_error_in_one_is_raised():
    together, parts, caller = threading.Barrier(3, timeout=30), [], threading.current_thread()

    def work(first, end):
        together.wait()
        parts.append((first, end))
        if threading.current_thread() is not caller:
            raise IndexError

    with pytest.raises(IndexError):
        in_parts(work, 9, 3)
    assert sorted(parts) == [(0, 3), (3, 6), (6, 9)]


@pytest.mark.parametrize(("count", "threads"), [(1, 2), (5, 2), (7, 20), (1000, 2), (1024, 7)])
def test_the_parts_cover_every_env_once(count, threads):
    done = []
    in_parts(lambda first, end: done.extend(range(first, end)), count, threads)
    assert sorted(done) == list(range(count))


def helpers():
    return [thread for thread in threading.enumerate() if thread.name.startswith("supplymind")]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.parametrize("kind", BATCHES)
def test_a_forked_child_goes_on_with_a_batch_whose_threads_have_run(kind):
    batch = BATCHES[kind](threads=2)
    batch.reset(seed=1)
    random_steps(batch, 2)
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(random_steps(batch, 3)))
    assert helpers()
    child.start()
    try:
        assert not helpers()
        assert ours.poll(60), "the child hangs"
        assert data_equivalence(ours.recv(), random_steps(batch, 3), exact=True)
    finally:
        child.kill()
        child.join()

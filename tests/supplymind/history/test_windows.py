import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from supplymind import Episode, Scenario, ScenarioError, load_task, parallel_batch, summarize_history

DAYS = 55  # a lookback of 5, and then 30, 10 and 10


def orders(days=DAYS, scaled_from=DAYS):
    """Site a orders 100 units more than the round's number, so a window tells where it lies."""
    day = np.arange(days)
    factor = np.where(day < scaled_from, 1, 7)
    rows = [("a", 100 + day), ("b", 40 * (day % 3))]
    columns = {"sku": "rice", "round": day, "value": 2 * factor}
    return pd.concat(
        [pd.DataFrame({"warehouse": site, "units": units * factor, **columns}) for site, units in rows]
    )


def windowed(frame=None, **settings):
    return Scenario.from_history(
        orders() if frame is None else frame, **{"rounds": 5, "windows": True} | settings
    )


def first_round(episode):
    return int(episode.game.world.orders[0]["units"]) - 100


def test_pools_follow_one_another_and_seeds_walk_through_all_their_windows():
    scenario = windowed()
    for pool, firsts in {"train": range(5, 31), "eval": range(35, 41), "test": range(45, 51)}.items():
        assert sorted(first_round(Episode(scenario, 7 + n, pool=pool)) for n in range(len(firsts))) == list(
            firsts
        )
        assert {first_round(Episode(scenario, n, pool=pool, key="secret")) for n in range(12)} <= set(firsts)
    assert summarize_history(orders(), rounds=5, windows=True).pools["eval"] == ("35", "44")


def test_a_window_is_played_as_recorded_with_the_supply_of_the_rounds_before():
    episode = Episode(windowed(windows={"lookback": 3}, supply={"share_of_demand": 0.5}), 1, trace=True)
    first, rules = first_round(episode), episode.observation.rules
    assert rules.suppliers["a"]["rice"].per_round == 0.5 * (100 + first - 2)
    assert rules.suppliers["b"]["rice"].per_round == 0.5 * 40
    assert episode.game.world.outlook["demand"][:, 0, 0].tolist() == [100 + first + n for n in range(5)]
    copied = pickle.loads(pickle.dumps(episode))
    assert copied.play("reactive").result == episode.play("reactive").result
    assert episode.trace.replay() is None


@pytest.mark.parametrize("pool", ["eval", "test"])
def test_nothing_that_the_orchestrator_sees_at_first_depends_on_later_rounds(pool):
    settings = {"forecast": {"rounds": 0}}
    episode = Episode(windowed(**settings), 3, pool=pool)
    other = Episode(windowed(orders(scaled_from=first_round(episode) + 1), **settings), 3, pool=pool)
    assert other.observation == episode.observation
    assert other.play("noop").result != episode.play("noop").result


def test_nor_does_supply_in_training():
    episode = Episode(windowed(), 3, pool="train")
    other = Episode(windowed(orders(scaled_from=first_round(episode))), 3, pool="train")
    assert (other.game.world.supply[:-1] == episode.game.world.supply[:-1]).all()


@pytest.mark.parametrize("switches", [{}, pytest.param({"turns": True}, marks=pytest.mark.integration)])
@pytest.mark.parametrize("pool", ["train", "test"])
def test_a_batch_plays_the_windows_of_single_envs(pool, switches):
    options = {"task": windowed(switches=switches), "pool": pool, "id": "supplymind:SupplyMind-v0"}
    envs = [
        gym.make_vec(num_envs=3, vectorization_mode=mode, **options)
        for mode in ("vector_entry_point", "sync")
    ]
    np.testing.assert_array_equal(*(env.reset(seed=4)[0] for env in envs))
    for actions in (
        np.random.default_rng(0).uniform(-1, 1, (25, *envs[0].action_space.shape)).astype("float32")
    ):
        batch, singles = (env.step(actions) for env in envs)
        np.testing.assert_array_equal(batch[0], singles[0])
        np.testing.assert_array_equal(batch[1], singles[1])


def test_so_does_the_batch_of_all_seats():
    scenario = windowed()
    batch, done = parallel_batch(2, task=scenario, pool="test"), False
    batch.reset(seed=0)
    while not done:
        done = batch.step({})[2].all()
    assert batch.last_returns.tolist() == [Episode(scenario, seed).play("noop").result for seed in (0, 1)]


def test_windows_that_cannot_be_cut_are_refused():
    with pytest.raises(
        ScenarioError, match="55 recorded rounds leave 8 to the eval pool, and a window takes 11"
    ):
        windowed(rounds=11)
    with pytest.raises(ScenarioError, match="to the train pool"):
        windowed().changed(windows={"eval_share": 0.5, "test_share": 0.5})
    with pytest.raises(ScenarioError, match="windows: these need a history"):
        load_task("crisis_coalition").scenario.changed(windows=True)

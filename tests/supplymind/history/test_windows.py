import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from supplymind import Episode, Scenario, ScenarioError, load_task, parallel_batch, summarize_history

DAYS = 55  # a lookback of 5, and then 30, 10 and 10


def orders(days=DAYS, scaled_from=np.inf):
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


def test_a_history_is_split_by_default_once_each_pool_holds_a_window():
    """A lookback of 30 days, and then 90, 30 and 30."""
    long, short = (Scenario.from_history(orders(days)) for days in (180, 179))
    firsts = [first_round(Episode(long, 0, pool=pool)) for pool in ("train", "eval", "test")]
    assert (long.rounds, firsts, long.is_in_sample) == (30, [30, 120, 150], False)
    assert (short.rounds, short.windows, short.is_in_sample) == (179, None, True)
    assert Scenario.from_history(orders(), rounds=5) == windowed()
    assert Scenario.from_history(orders(180), windows=False).rounds == 180


def test_nothing_is_sized_or_chosen_by_the_held_out_rounds():
    def sized(frame):
        scenario = Scenario.from_history(frame, largest_warehouses=2)
        return scenario.model_dump(exclude={"recorded_demand"})

    late = pd.DataFrame({"warehouse": ["c"], "sku": "rice", "round": 170, "units": 900_000, "value": 2})
    assert sized(orders(180)) == sized(pd.concat([orders(180, scaled_from=120), late]))


def test_drivers_grow_with_the_busiest_round_before_a_window():
    """Site a's busiest round is 134 units in the train pool, and 7 × 144 before the test pool."""
    frame = orders(scaled_from=35)
    scenario = windowed(frame, drivers={"load": 67})
    drivers = [Episode(scenario, pool=pool).game.world.own_drivers[0] for pool in ("train", "eval", "test")]
    assert drivers == [3, 3, 23]
    given = windowed(frame, warehouses={"a": {"drivers": 2}})
    assert Episode(given, pool="test").game.world.own_drivers[0] == 2


@pytest.mark.parametrize("growth", [1, 10])
def test_lumpy_and_growing_demand_is_not_lost_for_want_of_drivers(growth):
    random, days = np.random.default_rng(0), np.arange(400)
    sizes = random.lognormal(3, 1, (3, 400)) * (random.random((3, 400)) < 0.3) * growth ** (days / 400)
    frame = pd.DataFrame(sizes.T.round(), pd.Index(days, name="round"), list("abc"))
    scenario = Scenario.from_history(frame, wide="warehouses", columns={"sku": False}, accept="gaps")
    lost = beside_stock = 0
    for seed in range(10):
        episode = Episode(scenario, seed)
        shelves = episode.game.world.shelves
        stock = shelves["units"][:-1].copy()
        for _ in episode.rollout("noop"):
            lost += shelves["lost"][:-1].sum()
            beside_stock += np.minimum(shelves["lost"][:-1], stock - shelves["served"][:-1]).clip(0).sum()
            stock = shelves["units"][:-1].copy()
    assert beside_stock < 0.1 * lost

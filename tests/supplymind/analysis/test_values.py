"""Shapley values on planted cases. A unit served earns 10, and each move of it costs 1."""

from itertools import permutations

import numpy as np
import pytest

import supplymind
from supplymind import Episode, UsageError, analysis
from supplymind.analysis.reruns import Rerun


def values(result):
    return dict(zip(result.sites["site"], result.sites["value"], strict=True))


def test_two_sides_of_a_deal_share_its_gain_and_a_site_that_never_trades_is_worth_nothing(story):
    result = analysis.shapley(story)
    assert values(result) == pytest.approx({"kind": 27 / 2, "greedy": 18 / 2, "poor": 45 / 2, "hermit": 0})
    assert values(result)["hermit"] == 0
    assert set(result.sites["gain"]) == {45}
    assert (len(result.groups), result.groups["better_alone"].any()) == (14, False)


def test_a_middleman_can_pass_on_only_what_it_gets(world, move):
    episode = Episode(
        world({"a": ("kind", 3), "b": ("kind", 1), "c": ("kind", 0)}, [(1, "c", 4)], 2), trace=True
    )
    episode.step(move(("a", "b", 3, 3.0)))
    episode.step(move(("b", "c", 4, 4.0)))
    result = analysis.shapley(episode)
    gains = {"".join(row.members): row.gain_alone for row in result.groups.itertuples() if row.size == 2}
    assert gains == {"ab": -3, "bc": 9, "ac": 0}
    # All three gain 33: the two pairs' gains are halved, and the other 27 go three ways.
    assert values(result) == pytest.approx({"a": -1.5 + 9, "b": -1.5 + 4.5 + 9, "c": 4.5 + 9})


def test_a_group_that_would_have_done_better_alone(world, move):
    episode = Episode(
        world({"a": ("kind", 2), "b": ("kind", 0), "c": ("kind", 0)}, [(2, "b", 2)], 3), trace=True
    )
    for action in (move(("a", "b", 2, 2.0)), move(("b", "c", 1, 1.0)), {}):  # c has no use for it
        episode.step(action)
    result = analysis.shapley(episode)
    best = result.groups.iloc[0]
    assert (best["members"], best["gain_alone"], best["better_alone"]) == (("a", "b"), 18, True)
    assert (best["utility_alone"], best["utility_together"], best["prefers_alone"]) == (14, 5, True)
    assert values(result)["c"] == pytest.approx(-11 / 3)
    assert "2 would have gained more welfare alone" in result._repr_html_()  # c by itself is the other


def test_a_policy_finds_a_stand_in_for_a_site_that_is_left_out(world, move):
    def fullest_gives(observation):
        stock = {name: site.stock["rice"].units for name, site in observation.warehouses.items()}
        return move((max(stock, key=stock.get), "c", 1, 1.0))

    sites = {"a": ("kind", 2), "b": ("kind", 1), "c": ("kind", 0), "d": ("kind", 0)}
    episode = Episode(world(sites, [(0, "c", 1)], 1, penalties={"invalid_action": 5}), trace=True)
    episode.play(fullest_gives)
    assert values(analysis.shapley(episode)) == pytest.approx({"a": 4.5, "b": 0, "c": 4.5, "d": 0})
    # The glove game: one left hand and two right ones.
    assert values(analysis.shapley(episode, policy=fullest_gives)) == pytest.approx(
        {"a": 1.5, "b": 1.5, "c": 6, "d": 0}
    )


@pytest.fixture(scope="module")
def busy():
    scenario = supplymind.load_task("scarcity_negotiation").scenario.changed(rounds=15)
    return Episode(scenario, 1, pool="train", trace=True).play("reactive").trace


def test_the_values_are_the_mean_over_all_orders_and_sum_to_the_gain(busy):
    rerun, count = Rerun(busy, None), len(busy.task.scenario.warehouses)
    result = analysis.shapley(busy)
    names = list(result.sites["site"])
    gains = {frozenset(row.members): row.gain_alone for row in result.groups.itertuples()}
    gains |= {frozenset(): 0, frozenset(names): busy.total_reward - rerun([]).welfare}
    added = [
        [
            gains[frozenset(order[: order.index(n) + 1])] - gains[frozenset(order[: order.index(n)])]
            for n in names
        ]
        for order in permutations(names)
    ]
    assert rerun(range(count)).welfare == pytest.approx(busy.total_reward, rel=1e-12)
    assert list(result.sites["value"]) == pytest.approx(np.mean(added, axis=0))
    assert result.sites["value"].sum() == pytest.approx(gains[frozenset(names)])
    assert result.sites["value"].std() > 0


def test_with_everyone_trading_a_rerun_is_the_recorded_episode():
    scenario = supplymind.load_task("crisis_coalition").scenario.changed(rounds=15)
    traces = [Episode(scenario, seed, pool="train", trace=True).play("random").trace for seed in range(3)]
    env = supplymind.parallel_env(scenario, open_agents=["central_orchestrator"], trace=True)
    env.reset(seed=0)
    env.action_space("central_orchestrator").seed(0)
    while env.agents:
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})
    for trace in (*traces, env.trace):
        outcome = Rerun(trace, None)(range(len(scenario.warehouses)))
        assert outcome.welfare == pytest.approx(trace.total_reward)
        assert outcome.utilities == pytest.approx(list(analysis.service(trace)["utility"]))


def test_sampled_intervals_cover_the_exact_values(world, move):
    """A chain, in which what a site adds depends much on who came before it."""
    sites = dict.fromkeys("abcde", ("kind", 1))
    episode = Episode(world(sites, [(3, "e", 5)], 4), trace=True)
    for units, pair in enumerate(("ab", "bc", "cd", "de"), 1):
        episode.step(move((*pair, units, 9.0)))
    trace = episode.trace
    exact = analysis.shapley(trace).sites["value"]
    runs = [analysis.shapley(trace, exact=False, samples=30, seed=seed).sites for seed in range(20)]
    covered = np.mean([(run["low"] <= exact) & (exact <= run["high"]) for run in runs])
    errors, reaches = zip(
        *((abs(run["value"] - exact), run["high"] - run["value"]) for run in runs), strict=True
    )
    assert covered >= 0.85
    assert np.mean(reaches) < 4 * np.mean(errors)  # 2.5 for normal errors
    assert all(run["value"].sum() == pytest.approx(exact.sum()) for run in runs)


def test_beyond_seven_sites_values_are_sampled(world, move):
    def played(count):
        episode = Episode(
            world({f"s{n}": ("kind", 1 - n % 2) for n in range(count)}, [(0, "s1", 1)], 1), trace=True
        )
        episode.step(move(("s0", "s1", 1, 1.0)))
        return episode

    assert analysis.shapley(played(7)).sites["exact"].all()
    sampled = analysis.shapley(played(8), samples=3).sites
    assert not sampled["exact"].any()
    assert list(sampled["value"]) == [4.5, 4.5, 0, 0, 0, 0, 0, 0]
    with pytest.raises(UsageError, match="up to 16 sites"):
        analysis.shapley(played(17), exact=True)


@pytest.mark.integration
def test_workers_give_the_same_values_and_a_policy_repeats_its_own_episode():
    scenario = supplymind.load_task("cooperative_restock").scenario.changed(rounds=12)
    trace = Episode(scenario, pool="train", trace=True).play("adaptive").trace
    result = analysis.shapley(trace, policy="adaptive")
    assert result.sites.equals(analysis.shapley(trace, policy="adaptive", workers=2).sites)
    assert result.sites["gain"][0] == pytest.approx(analysis.shapley(trace).sites["gain"][0])

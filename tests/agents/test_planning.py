import json
import math
from functools import partial

import numpy as np
import pytest
from scipy import stats

from supplymind import Episode, UsageError
from supplymind.audit.worlds import world_for
from supplymind.game.rules.scripts import price_level
from supplymind.game.scenario.personalities import PRESETS
from supplymind_agents.planning import Adaptive, Informed, Memoryless, Planner, odds, policies, tuning
from supplymind_agents.planning.settings import Settings
from supplymind_agents.planning.variants import HABITS, LATER_VARIANTS, TUNED, tuned_settings
from tests.supplymind.tables import busy, order, plain

MIXED = busy(rounds=30, mix={"plain": 0, "moody": 0, **dict.fromkeys(PRESETS, 1)})


def played(policy, scenario, seed=0):
    episode = Episode(scenario, seed, pool="train")
    answers = [answer for step in episode.rollout(policy) for answer in step.observation.feedback.answers]
    return episode, answers


@pytest.mark.parametrize("variant", HABITS)
def test_tuning_plays_the_game_that_users_see_and_all_of_it_is_legal(variant):
    scenario = world_for(busy(), variant)
    forms = {"planner": Planner, "memoryless": Memoryless, "informed": Informed}
    policy = forms.get(variant, partial(Adaptive, variant=variant))
    episode, settings = played(policy, scenario, 3)[0], tuned_settings(scenario.name, variant)
    assert episode.game.metrics()["illegal_entries"] == 0
    assert tuning.welfare(scenario, variant, settings, [episode.game.case_seed]) == [episode.result]


@pytest.mark.parametrize(
    ("variant", "dropped"),
    [
        ("no_loans", {"loan"}),
        ("no_deferrals", {"deferral"}),
        ("no_coalitions", {"coalition"}),
        ("no_procurement", {"procurement"}),
        ("depot_only", {"transfer", "offer_match", "loan", "coalition"}),
    ],
)
def test_an_ablation_drops_a_lever_that_adaptive_uses(variant, dropped, monkeypatch):
    monkeypatch.setattr(policies, "tuned_settings", lambda *_: Settings())
    monkeypatch.setattr(policies, "kindred_task", lambda *_: "scarcity_negotiation")  # whose audit has these

    def kinds(name):
        policy = partial(Adaptive, variant=name)
        return {answer.kind for seed in range(3) for answer in played(policy, MIXED, seed)[1]}

    assert dropped <= kinds("adaptive")
    assert not dropped & kinds(variant)


def test_it_covers_a_shortage_from_a_neighbours_surplus():
    scenario = plain({"a": 12}, orders=[order("b", 4)], rounds=1)
    assert played(Adaptive, scenario)[0].result == 40


def test_beliefs_come_to_match_the_truth():
    believed, true, inside, named = [], [], [], []
    for seed in range(8):
        episode, policy = Episode("scarcity_negotiation", seed, pool="train"), Adaptive()
        for _ in range(25):
            episode.step(policy(episode.observation))
        policy(episode.observation)
        beliefs, world = policy.beliefs().query("round == 25"), episode.game.world
        prices = [price_level(world, site) for site in range(len(beliefs))]
        types = np.array(list(PRESETS))[world.characters["personality"]]
        believed += beliefs.price.tolist()
        true += prices
        inside += ((beliefs.price_low < prices) & (prices < beliefs.price_high)).tolist()
        named += (beliefs[list(PRESETS)].idxmax(axis=1) == types).tolist()
    assert np.corrcoef(np.log(believed), np.log(true))[0, 1] > 0.8
    assert np.mean(inside) > 0.7
    assert np.mean(named) > 0.7  # a guess would be right one time in four


def test_the_planner_believes_the_same_of_every_site():
    episode, policy = Episode(MIXED, 0, pool="train"), Planner()
    for _ in range(15):
        episode.step(policy(episode.observation))
    assert len(set(policy._memory.portraits.tolist())) == 1


def test_one_instance_starts_afresh_in_a_new_episode():
    policy = Adaptive()
    assert played(policy, busy())[0].result == played(policy, busy())[0].result
    assert len(policy.beliefs()) == 14 * 4


def test_a_reading_gives_the_textbook_posterior():
    mean, variance, likelihood = odds.after_reading(0.0, 1.0, 3.0, 2.0)
    assert (mean, variance) == pytest.approx((1, 2 / 3))
    assert likelihood == pytest.approx(stats.norm.pdf(3, scale=math.sqrt(3)) + odds.SURPRISE)


@pytest.mark.parametrize(("side", "limits"), [(1, (0.5, np.inf)), (-1, (-np.inf, 0.5))])
def test_an_exact_test_gives_a_truncated_normal(side, limits):
    mean, variance, _ = odds.after_test(1.0, 4.0, 2.0, 0.0, side)
    assert (mean, variance) == pytest.approx(stats.truncnorm.stats(*limits, loc=1, scale=2))


def test_tuning_improves_on_a_poor_start():
    poor, seeds = Settings(price_factor=0.5, money_worth=8.0), range(40)
    tuned = tuning.tune([busy()], "adaptive", poor, 600)
    before, after = (np.array(tuning.welfare(busy(), "adaptive", each, seeds)) for each in (poor, tuned))
    assert stats.ttest_rel(after, before, alternative="greater").pvalue < 0.01


def test_every_variant_in_the_audit_has_settings_of_its_own():
    stored = json.loads(TUNED.read_text(encoding="utf-8"))["tasks"]
    audited, forms = (
        {"memoryless", *HABITS.keys() - LATER_VARIANTS},
        {"planner", "memoryless", "adaptive", "informed"},
    )
    assert set(stored["scarcity_negotiation"]) == set(stored["crisis_coalition"]) == audited
    assert set(stored["cooperative_restock"]) == set(stored["any"]) == forms
    assert set(stored["hidden_motives"]) == {*forms, *LATER_VARIANTS}
    assert tuned_settings("my_own", "no_loans") == tuned_settings("any", "adaptive")


# What the first release scores on seed 0 of `train`
RELEASED = {
    ("cooperative_restock", "planner"): 6513.1477241,
    ("cooperative_restock", "adaptive"): 6724.2753655,
    ("cooperative_restock", "informed"): 6715.9162138,
    ("scarcity_negotiation", "planner"): 8301.737942,
    ("scarcity_negotiation", "adaptive"): 8646.0681234,
    ("scarcity_negotiation", "informed"): 8725.7930073,
    ("crisis_coalition", "planner"): 15334.6861718,
    ("crisis_coalition", "adaptive"): 16476.7658204,
    ("crisis_coalition", "informed"): 16653.8034651,
}


@pytest.mark.parametrize(("task", "policy"), RELEASED)
def test_the_first_tasks_are_played_as_they_were_released(task, policy):
    assert played(policy, task)[0].result == pytest.approx(RELEASED[task, policy], abs=1e-6)


def test_an_unknown_variant_is_named():
    with pytest.raises(UsageError, match="no_loans"):
        Adaptive(variant="no_loan")

from functools import partial

import numpy as np
import pytest
from scipy import stats

from supplymind import Episode, UsageError
from supplymind.audit import ablations
from supplymind.envs.games import _offers
from supplymind.game.network import network_of
from supplymind.game.rules.scripts import price_level
from supplymind.game.scenario.personalities import PRESETS
from supplymind_agents.planning import Adaptive, Informed, Memoryless, Planner, odds, tuning
from supplymind_agents.planning.settings import NAMES, tuned
from supplymind_agents.planning.variants import FORMS, TALK_VARIANTS, VARIANTS
from tests.supplymind.tables import busy, order, plain

MIXED = busy(rounds=30, mix={"plain": 0, "moody": 0, **dict.fromkeys(PRESETS, 1)})
EAGER = {"restock_hope": 1, "restock_rounds": 5, "deferral_cost": 1}  # so that every lever is used


def played(policy, scenario, seed=0):
    episode = Episode(scenario, seed, pool="train")
    answers = [answer for step in episode.rollout(policy) for answer in step.observation.feedback.answers]
    return episode, answers


def welfare(scenario, variant, settings, case_seeds):
    world = network_of(scenario).new_world()
    return [tuning.play_case(world, variant, settings, seed).welfare for seed in case_seeds]


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name not in TALK_VARIANTS])
def test_tuning_plays_the_game_that_users_see_and_all_of_it_is_legal(variant):
    scenario = busy()
    forms = {"planner": Planner, "memoryless": Memoryless, "informed": Informed}
    policy = forms.get(variant, partial(Adaptive, variant=variant))
    episode = played(policy, scenario, 3)[0]
    assert episode.game.metrics()["illegal_entries"] == 0
    assert welfare(scenario, variant, {}, [episode.game.case_seed]) == [episode.result]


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
def test_an_ablation_drops_a_lever_that_adaptive_uses(variant, dropped):
    scenario = MIXED.changed(bargaining={"ask_margin": (0, 0.2)})  # so that some offers are worth matching

    def kinds(name):
        policy = partial(Adaptive, variant=name, settings=EAGER)
        return {answer.kind for seed in range(3) for answer in played(policy, scenario, seed)[1]}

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
    assert len(set(policy._memory.posteriors.tolist())) == 1


def test_one_instance_starts_afresh_in_a_new_episode():
    policy = Adaptive()
    assert played(policy, busy())[0].result == played(policy, busy())[0].result
    assert len(policy.beliefs()) == 14 * 4


def test_a_reading_gives_the_textbook_posterior():
    assert odds.after_reading(0.0, 1.0, 3.0, 2.0) == pytest.approx((1, 2 / 3))


@pytest.mark.parametrize(("side", "limits"), [(1, (0.5, np.inf)), (-1, (-np.inf, 0.5))])
def test_an_exact_test_gives_a_truncated_normal(side, limits):
    mean, variance = odds.after_test(1.0, 4.0, 2.0, 0.0, side)
    assert (mean, variance) == pytest.approx(stats.truncnorm.stats(*limits, loc=1, scale=2))


def test_tuning_improves_on_a_poor_start():
    poor, seeds = {"price_factor": 0.5, "money_worth": 3.0}, range(40)
    better = tuning.tune([busy()], "adaptive", poor, 600)
    before, after = (welfare(busy(), "adaptive", each, seeds) for each in (poor, better))
    assert stats.ttest_rel(after, before, alternative="greater").pvalue < 0.01


def test_every_form_and_every_ablation_has_its_numbers():
    for form in FORMS:
        assert set(tuned(form, haggles=True)) == set(tuned(form, haggles=False)) == set(NAMES)
    assert set(ablations.tuned()) == set(ablations.TASKS)


def test_a_users_settings_replace_the_tuned_ones():
    def paid(**settings):
        answers = played(partial(Adaptive, settings=settings), MIXED)[1]
        return sum(answer.compensation for answer in answers if answer.status == "accepted")

    assert paid(money_worth=1e6, saving_rounds=(1e6, 1e6)) < paid() / 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"money_wroth": 1}, "money_worth"),
        ({"caution": 0}, "positive"),
        ({"caution": "1"}, "positive"),
        ({"caution": float("nan")}, "positive"),
        ({"caution": (1, 2, 3)}, "pair"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(UsageError, match=message):
        Adaptive(settings=settings)


@pytest.mark.parametrize("form", [Planner, Memoryless, Adaptive, Informed])
def test_a_batch_plays_every_form_on_the_board_and_not_through_typed_views(form):
    assert _offers(form, "on_board")


def test_an_unknown_variant_is_named():
    with pytest.raises(UsageError, match="no_loans"):
        Adaptive(variant="no_loan")

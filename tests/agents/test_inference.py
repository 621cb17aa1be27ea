"""What `adaptive` finds out about sites that it has no type for, and that `memoryless` remembers nothing."""

from functools import partial

import numpy as np
import pytest

from supplymind import Episode, load_task
from supplymind.game.rules.scripts import price_level
from supplymind.game.rules.state import Board
from supplymind.game.scenario.personalities import PRESETS
from supplymind_agents.planning import Adaptive, Informed, Memoryless, Planner
from tests.supplymind.tables import PLAIN_PERSONALITY, order, plain

MOTIVES, SCARCITY = (load_task(name).scenario for name in ("hidden_motives", "scarcity_negotiation"))


def market(character, **changes):
    """`a` has plenty, and its neighbour `b` lacks 4 units in every round. `c` is too far away to matter."""
    settings = {
        "rounds": 30,
        "orders": [order("b", 4, round=now) for now in range(30)],
        "personalities": {"odd": PLAIN_PERSONALITY | character, "dear": PLAIN_PERSONALITY | {"greed": 1.2}},
        "warehouses": {"a": {"personality": "odd"}},
        "budget": {"starting": 30, "income": 25},
        "switches": {"coalitions": False},
        "bargaining": {"fair_share": 1, "lowball_share": 0.2},
        "relationships": {"fair_deal_gain": 0.25, "fade": 0.02, "lowball_loss": 0.2},
    }
    return plain({"a": 500}, rice={"stockout_penalty": 15}, **settings).changed(**changes)


def watch(scenario, policy=None, seed=0):
    """The beliefs about `a` with its true price, and the answers, by round."""
    episode, policy, truth, answers = Episode(scenario, seed, pool="train"), policy or Adaptive(), [], []
    while not episode.done:
        truth.append(price_level(episode.game.world, 0))
        seen = episode.step(policy(episode.observation)).observation
        answers.append([answer for answer in seen.feedback.answers if answer.kind == "transfer"])
    return policy.beliefs().query("warehouse == 'a'").set_index("round").assign(truth=truth), answers


def error(beliefs):
    return np.abs(np.log(beliefs.price / beliefs.truth))


@pytest.mark.parametrize("greed", [0.3, 0.7, 1.2])
def test_it_finds_a_price_from_yes_and_no_alone(greed):
    assert error(watch(market({"greed": greed}))[0])[15:].median() < 0.35


def test_it_notices_a_change_of_character():
    beliefs = watch(market({"greed": 0.3, "turn": {"into": "dear", "at": 0.5}}))[0]
    assert beliefs.price[14] < 0.5 < 0.8 < beliefs.price[22]


@pytest.mark.parametrize(
    ("character", "added"), [({}, 0), ({"inflation": 2}, 2), ({"understate": {"share": 0.5}}, -0.5)]
)
def test_it_learns_how_reports_are_bent(character, added):
    beliefs = watch(market(character, orders=[order("a", 6, round=now) for now in range(30)]))[0]
    assert beliefs.inflation[10] == pytest.approx(added, abs=0.15)


def test_it_follows_a_site_that_starts_to_lie():
    orders = [order("a", 6, round=now) for now in range(30)]
    turning = market(
        {"turn": {"into": "dear", "at": 0.5}}, orders=orders, personalities={"dear": {"inflation": 2}}
    )
    assert watch(turning)[0].inflation[[14, 20]].tolist() == pytest.approx([0, 2], abs=0.4)


LOYAL = {"greed": 2, "starting_trust": 0, "reciprocate": {"generosity": 0.95, "sulk": 7}}


def test_it_tells_a_reciprocator_from_a_site_that_is_only_dear():
    loyal, dear = (watch(market(character))[0] for character in (LOYAL, {"greed": 2}))
    assert loyal.reciprocates[20] > 0.8 and dear.reciprocates[20] < 0.2


def test_it_keeps_up_trust_that_its_ablation_lets_lapse():
    def mean_price(variant):
        return watch(market(LOYAL), Adaptive(variant=variant))[0].truth[5:].mean()

    assert mean_price("adaptive") < mean_price("ignores_relationships")


def test_it_stops_asking_a_site_to_help_its_enemy():
    answers = watch(market({"greed": 0.3, "feud": {"enemies": 2}}))[1]
    asked = [len(round) for round in answers]
    assert asked[0] > 0 and sum(asked[10:]) < 20 * asked[0] / 2


def test_beliefs_keep_their_released_columns():
    beliefs = watch(
        market({"greed": 0.3}, orders=[order(site, 4, round=now) for site in "ab" for now in range(30)])
    )[0]
    assert beliefs[list(PRESETS)].sum(axis=1).tolist() == pytest.approx([1] * 30)
    assert beliefs[list(PRESETS)].loc[25].idxmax() == "cooperative"
    assert (beliefs.price_low < beliefs.price).all() and (beliefs.price < beliefs.price_high).all()


@pytest.mark.parametrize(
    "task",
    [
        "hidden_motives",
        "scarcity_negotiation",
        pytest.param("open_bargaining", marks=pytest.mark.integration),
    ],
)
def test_memoryless_answers_an_observation_as_if_it_had_seen_no_other(task):
    episode, policy = Episode(task, pool="train"), Memoryless()
    for _ in range(12):
        proposal = policy(episode.observation)
        assert proposal == Memoryless()(episode.observation)
        episode.step(proposal)


@pytest.mark.parametrize("form", [Planner, Memoryless, Adaptive, Informed])
def test_on_the_engines_own_board_it_plays_the_same_legal_game(form):
    typed = Episode(MOTIVES, pool="train").play(form)
    game = Episode(MOTIVES, pool="train").game
    turn = (partial(form, game) if form is Informed else form)().on_board(
        MOTIVES.name, Board(game.world.words)
    )
    while not game.done:
        turn()
        game.advance()
    assert game.world.clock["total_welfare"] == typed.result
    assert typed.game.metrics()["illegal_entries"] == 0


def market_after(scenario, seed):
    episode, policy = Episode(scenario, seed, pool="train"), Adaptive()
    for _ in range(15):
        episode.step(policy(episode.observation))
    return policy._memory.market


def test_it_judges_a_market_by_its_prices_and_not_by_its_rules():
    swapped = MOTIVES.changed(bargaining={"fair_share": 0.4, "lowball_share": 0.4})
    assert np.mean([market_after(swapped, seed)["dearness"] for seed in range(5)]) > 0.8
    swapped = SCARCITY.changed(bargaining={"fair_share": 1, "lowball_share": 0.2})
    assert np.mean([market_after(swapped, seed)["dearness"] for seed in range(5)]) < 0.2


def test_it_finds_out_whether_goodwill_lowers_prices():
    cold = MOTIVES.changed(relationships={"goodwill_discount": 0})
    strong, weak = (
        np.mean([market_after(each, seed)["goodwill_discount"] for seed in range(4)])
        for each in (MOTIVES, cold)
    )
    assert weak < 0.6 < 0.85 < strong


def mean_lead(scenario, first, second, cases):
    def result(policy, seed):
        return Episode(scenario, seed, pool="train").play(policy).result

    return np.mean([result(first, seed) - result(second, seed) for seed in range(cases)])


def without(*sites):
    return SCARCITY.changed(warehouses={f"warehouse_{site}": None for site in sites})


LARGE = {
    "warehouses": {f"warehouse_{site}": {"size": 30, "drivers": 150} for site in range(3)},
    "transport": {"transfer_capacity": 400},
    "budget": {"starting": 500, "income": 300},
    "depot": {"truck_load": 150, "storage": 900, "procurement_cap": 60},
}


@pytest.mark.integration
@pytest.mark.parametrize(
    "scenario",
    [without(1, 2, 3, 4), without(3, 4).changed(rounds=4), without(3, 4).changed(rounds=12, **LARGE)],
    ids=["one site", "four rounds", "twelve months"],
)
def test_adaptive_is_no_worse_than_reactive_on_a_small_scenario(scenario):
    assert mean_lead(scenario, "adaptive", "reactive", 30) >= 0


def test_it_procures_nothing_for_a_lean_site_that_loses_no_order():
    orders = [order("a", 4, round=now) for now in range(30)]
    lean = market({}, orders=orders, warehouses={"a": {"stock": {"rice": 0}, "supply": {"rice": 4}}})
    episode = Episode(lean.changed(skus={"rice": {"procurement_cost": 1}})).play("adaptive")
    assert episode.game.metrics()["central_replenishment_cost"] == 0


@pytest.mark.integration
def test_adaptive_beats_memoryless_among_personalities_that_it_was_not_tuned_on():
    strangers = {
        "cheap_liar": {"greed": (0.15, 0.5), "inflation": (1, 2), "joins": "never"},
        "honest_miser": {"greed": (1.5, 3), "keep": 0.5, "ratchet": 2},
        "gouger": {"greed": (0.2, 0.6), "urgency_premium": (1, 2), "understate": {}},
    }
    mix = dict.fromkeys(PRESETS, 0) | dict.fromkeys(strangers, 1)
    scenario = SCARCITY.changed(
        name="mine", personalities=strangers, mix=mix, bargaining={"counter_chance": 0}
    )
    assert mean_lead(scenario, "adaptive", "memoryless", 30) > 0

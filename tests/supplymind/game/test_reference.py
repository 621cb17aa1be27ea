import pytest

from supplymind import Episode
from supplymind.game.case import Game
from supplymind.game.reference import WINDOW, Reference, window_for
from supplymind.harness.core.tasks import load_task
from supplymind.harness.evaluation.banks import check_bank
from supplymind.harness.workers import InProcess
from tests.supplymind.tables import busy, order, plain


def reference(scenario, seed=0):
    return Episode(scenario, seed, pool="train").play("reference")


def test_it_sends_stock_ahead_of_an_order_that_nobody_has_seen():
    # c is two rounds from a, and no forecast shows the order.
    assert reference(plain({"a": 5}, orders=[order("c", 5, round=2)])).result == 50


def test_it_spends_a_small_budget_on_the_cheap_site():
    sites = {"a": {"personality": "dear"}, "c": {"personality": "cheap"}}
    personalities = {"dear": {"greed": 2, "safety_rounds": 0}, "cheap": {"greed": 0.4, "safety_rounds": 0}}
    scenario = plain({"a": 5, "c": 5}, orders=[order("b", 5, round=3)], budget={"starting": 10.1})
    # Five units cost 50 at a, and 10 at c.
    assert reference(scenario.changed(warehouses=sites, personalities=personalities)).result == 50


# Each lets 4 units be had for a budget of 8 by round 5, by one who knows how.
WAYS = {
    "waits out a bluff": {"greed": 0.4, "bluff": {"markup": 3, "concession": 0.5, "nerve": 1}},
    "buys before a turn": {"greed": 0.4, "turn": {"into": "selfish", "at": 0.2}},
    "buys after a turn": {"greed": 4, "turn": {"into": "cheap", "at": 0.6}},
    "buys in a learner's cheap spell": {"greed": 0.8, "learn": {"spell": 1, "price_step": 1}},
    "uses a ring's favour": {"greed": 0.8, "collude": {"floor": 3, "favour": 0.5}},
    "pays a touchy site no lowball": {"greed": 0, "reciprocate": {"sulk": 9}},
}


@pytest.mark.parametrize("way", WAYS)
def test_it_plays_against_each_behaviour(way):
    narrow = {"transfer_capacity": 2} if "touchy" in way else {}  # so that it has to come back
    scenario = plain(
        {"a": 4},
        WAYS[way],
        orders=[order("b", 4, round=5)],
        budget={"starting": 8.1},
        personalities={"cheap": {"greed": 0.4}},
        transport=narrow,
        switches={"procurement": False},
    )
    assert reference(scenario).result == 40


def test_it_asks_no_site_to_help_its_enemy():
    scenario = plain(
        {"a": 4}, {"feud": {"enemies": 1}}, orders=[order("b", 2, round=5), order("c", 2, round=5)]
    )
    played = [reference(scenario.changed(switches={"procurement": False}), seed) for seed in range(4)]
    assert all(each.result >= 20 and each.game.metrics()["acceptance_rate"] == 1 for each in played)


def test_it_procures_in_time():
    scenario = plain(orders=[order("a", 3, round=3)], rice={"procurement_cost": 4})
    assert reference(scenario).result == 3 * (10 - 4)


def test_it_plans_again_in_a_long_episode():
    rounds = 2 * WINDOW + 10
    orders = [order("c", 2, round=now) for now in (5, WINDOW, rounds - 1)]
    assert reference(plain({"a": 6}, orders=orders, rounds=rounds)).result == 60


def test_it_is_legal_deterministic_and_ahead_of_the_baseline():
    first, again = reference(busy()), reference(busy())
    assert first.result == again.result > Episode(busy(), 0, pool="train").play("reactive").result
    assert first.game.metrics()["illegal_entries"] == 0


@pytest.mark.parametrize(
    "task",
    [
        "cooperative_restock",
        pytest.param("scarcity_negotiation", marks=pytest.mark.integration),
        pytest.param("crisis_coalition", marks=pytest.mark.integration),
        pytest.param("hidden_motives", marks=pytest.mark.integration),
        pytest.param("among_chimeras", marks=pytest.mark.integration),
        pytest.param("national_network", marks=pytest.mark.integration),
    ],
)
def test_a_sample_of_the_stored_anchors_is_recomputed(task):
    assert check_bank(load_task(task), 1, InProcess()) == []


def test_only_a_long_episode_of_many_shelves_is_planned_in_shorter_windows():
    skus = {f"sku_{n}": {} for n in range(40)}
    games = [
        Game(plain(rounds=WINDOW, skus=skus), 0),
        Game(plain(rounds=365), 0),
        Game(plain(rounds=365, skus=skus), 0),
    ]
    assert [window_for(game) for game in games] == [WINDOW, WINDOW, 2 * (2 + 3) + 8]


def test_it_warns_where_it_can_hardly_search():
    with pytest.warns(UserWarning, match="too large for `reference` to search well"):
        Reference(Game(plain(rounds=365, skus={f"sku_{n}": {} for n in range(100)}), 0))

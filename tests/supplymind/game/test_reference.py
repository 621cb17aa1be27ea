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

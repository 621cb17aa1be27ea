"""The three mechanisms that come with the package, worked by hand."""

import re
from pathlib import Path

import pytest

import supplymind.mechanisms
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import Table, match, order, plain, transfer
from tests.supplymind.talks import Talk, promising, quiet, repay


@pytest.mark.parametrize("name", ["transfer_tax", "depot_auction", "open_market"])
def test_each_is_short_and_uses_the_public_api_alone(name):
    source = Path(supplymind.mechanisms.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
    assert len(source.splitlines()) < 80 and not re.search(r"supplymind\.|market\._", source)


def test_the_tax_is_shared_out():
    table = Table(plain({"a": 5}, mechanisms={"transfer_tax": {"rate": 0.3}}))
    table.play(transfer("a", "b", 2, 20))
    assert table.utilities == {ORCHESTRATOR: 0, DEPOT: 0, "a": 20 - 6 + 2, "b": -10 + 2, "c": 2}
    assert table.view("c").extras == {"transfer_tax": {"collected": 6}}


def test_a_promise_does_not_get_around_the_tax():
    talk = Talk(quiet({"a": 5}, mechanisms={"transfer_tax": {"rate": 0.5}}))
    talk.close(promising(transfer("a", "b", 1), payment=12, due=2))
    talk.close(repay(0))
    assert talk.view("a").last_utility == 12 - 6 + 2


def offering(units, ask):
    return {"offers": [{"sku": "rice", "units": units, "ask": ask}], "requests": []}


def test_the_market_clears_the_nearest_first_at_the_buyers_cost():
    changes = {"orders": [order("a", 3)], "transport": {"handling_cost": 0.5}}
    table = Table(plain({"b": 2, "c": 5}, mechanisms={"open_market": {}}, **changes))
    assert [offer.units for offer in table.publish(b=offering(2, 4), c=offering(5, 1)).offers] == [4]
    assert table.play().reward == 20 - 1.5
    assert (table.utilities["b"], table.utilities["c"], table.view().budget) == (8, 1, 100)
    assert table.utilities["a"] == 20 - 9 - 1.5


def test_nobody_buys_for_more_than_a_unit_brings():
    table = Table(plain({"a": 2}, orders=[order("b", 3)], mechanisms={"open_market": {}}))
    assert not table.publish(a=offering(2, 10)).events


def test_a_market_that_comes_second_clears_what_the_orchestrator_left():
    table = Table(plain({"a": 5}, orders=[order("b", 3)], mechanisms={"open_market": {"first": False}}))
    table.publish(a=offering(5, 2))
    table.play(match("a", "b", 1))
    assert (table.stock(), table.view().budget, table.view().events[0].data["units"]) == ([2, 0, 0], 98, 2)


def bidding(units, price):
    return {"extras": {"depot_auction": {"bids": [{"sku": "rice", "units": units, "price": price}]}}}


@pytest.mark.parametrize(("second", "paid"), [(7, 7), (4, 5)])
def test_the_highest_bid_pays_the_second_or_the_reserve(second, paid):
    table = Table(plain(rice={"depot_stock": 9}, mechanisms={"depot_auction": {}}))
    table.publish(a=bidding(8, 9), b=bidding(2, second))
    table.play()
    assert (table.stock(), table.utilities["a"], table.utilities[DEPOT]) == ([6, 0, 0], -6 * paid, 6 * paid)


def test_a_script_bids_on_what_it_truly_lacks():
    scenario = plain(None, {"inflation": 3}, {"depot_stock": 9}, orders=[order("a", 2, grace=2)])
    table = Table(scenario.changed(mechanisms={"depot_auction": {}}))
    assert [feedback.reward for feedback in table.wait(3)] == [0, 20, 0] and table.shelf(DEPOT).units == 7

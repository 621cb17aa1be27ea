"""Each welfare term and each local utility, computed by hand."""

import pytest
from pytest import approx

from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import Table, defer, invite, loan, order, plain, procure, replenish, transfer

ROAD_COSTS = {"handling_cost": 0.5, "cost_per_km": 0.01}


def charged(feedback):
    return {name: value for name, value in feedback.terms.items() if value}


def by_round(table, term, *proposals):
    return [table.play(*entries).terms[term] for entries in proposals]


def test_fulfilled_value_and_delivery_cost():
    orders = [order("a", 2, value=7), order("b", 3)]
    feedback = Table(plain({"a": 5, "b": 1}, orders=orders, drivers={"delivery_cost": 0.5})).play()
    assert charged(feedback) == {"fulfilled_value": 2 * 7 + 10, "delivery_cost": 3 * 0.5}
    assert feedback.reward == 22.5


def test_central_replenishment_cost_is_the_trip_the_units_and_procurement():
    scenario = plain(
        rice={"depot_stock": 9, "procurement_cost": 8}, transport=ROAD_COSTS, depot={"trip_cost": 2}
    )
    feedback = Table(scenario).play(replenish("b", 4), procure(3))
    assert charged(feedback) == approx({"central_replenishment_cost": 2 + 4 * (0.5 + 60 * 0.01) + 3 * 8})
    assert feedback.reward == approx(-30.4)


def test_transfer_cost_follows_the_shortest_path_for_stock_and_drivers():
    scenario = plain({"a": 9}, transport=ROAD_COSTS, drivers={"cost_per_km": 0.2})
    feedback = Table(scenario).play(transfer("a", "c", 3, 11.0), loan("b", "a", 2, 5.0))
    assert charged(feedback) == approx({"transfer_cost": 3 * (0.5 + 70 * 0.01) + 2 * 10 * 0.2})
    assert feedback.reward == approx(-7.6)


def test_stockout_penalty():
    feedback = Table(plain({"a": 1}, rice={"stockout_penalty": 6}, orders=[order("a", 4)])).play()
    assert charged(feedback) == {"fulfilled_value": 10, "stockout_penalty": 3 * 6}
    assert feedback.reward == -8


def test_late_penalty_is_for_units_served_after_the_due_round():
    scenario = plain(
        rice={"late_penalty": 1.5},
        warehouses={"a": {"supply": {"rice": 2}}},
        orders=[order("a", 7, due_within=1, grace=2)],
    )
    assert [feedback.reward for feedback in Table(scenario).wait(4)] == [20, 20, 20 - 3, 10 - 1.5]


def test_a_deferral_costs_a_late_penalty_at_once_served_or_not():
    scenario = plain(
        rice={"late_penalty": 1.5, "stockout_penalty": 6, "depot_stock": 3}, orders=[order("a", 4)]
    )
    table = Table(scenario)
    assert charged(table.play(defer("a"), replenish("a", 3))) == {"late_penalty": 4 * 1.5}
    assert charged(table.play()) == {"fulfilled_value": 30, "late_penalty": 3 * 1.5, "stockout_penalty": 6}


def test_holding_cost_is_on_what_is_left_at_sites_at_the_depot_and_on_the_road():
    scenario = plain({"a": 9}, rice={"holding_cost": 0.25, "depot_stock": 4}, orders=[order("a", 2)])
    feedback = Table(scenario).play(transfer("a", "c", 3), procure(3))
    assert charged(feedback) == {"fulfilled_value": 20, "holding_cost": (4 + 4 + 3) * 0.25}
    assert feedback.reward == 17.25


def test_waste_penalty_falls_in_the_last_round_of_the_shelf_life():
    rice = {"shelf_life": 3, "waste_penalty": 2, "depot_stock": 1}
    table = Table(plain({"a": 5}, rice=rice, orders=[order("a", 1, round=2)]))
    assert [feedback.reward for feedback in table.wait(4)] == [0, 0, 10 - (4 + 1) * 2, 0]
    assert table.stock() == [0, 0, 0]


def test_stock_spoils_on_the_road():
    table = Table(plain({"a": 5}, rice={"shelf_life": 2, "waste_penalty": 2}))
    assert by_round(table, "waste_penalty", [transfer("a", "c", 5)], [], []) == [0, 10, 0]
    assert (table.stock(), table.shelf("c").inbound, table.view().shipments) == ([0, 0, 0], 0, [])


@pytest.mark.parametrize(
    ("stock", "shortfall"),
    [({"a": 6, "b": 0}, 0.6 * 4), ({"a": 3, "b": 2}, 0), ({"a": 1, "b": 4}, 0.5 * 6 - 1), ({}, 0)],
)
def test_fairness_penalty_is_for_falling_short_of_the_overall_fill_rate(stock, shortfall):
    feedback = Table(plain(stock, orders=[order("a", 6), order("b", 4)], penalties={"fairness": 2})).play()
    assert feedback.terms["fairness_penalty"] == approx(2 * shortfall)
    assert feedback.reward == approx(10 * sum(stock.values()) - 2 * shortfall)


@pytest.mark.parametrize(("order_round", "penalty"), [(1, 2 * 3), (2, 0)])
def test_fairness_penalty_is_also_for_a_stockout_at_a_site_just_drained(order_round, penalty):
    scenario = plain(
        {"a": 3}, orders=[order("a", 9, round=order_round)], penalties={"drained": 3, "drained_rounds": 2}
    )
    assert sum(by_round(Table(scenario), "fairness_penalty", [transfer("a", "b", 2)], [], [])) == penalty


def test_invalid_action_penalty_is_for_each_illegal_entry_and_not_for_refusals():
    table = Table(plain({"a": 1}, {"greed": 1}, penalties={"invalid_action": 7}))
    feedback = table.play(transfer("a", "a", 1), transfer("a", "b", 1), invite("abz"))
    assert charged(feedback) == {"invalid_action_penalty": 14}
    assert feedback.reward == -14


def bonus_table(stock, orders):
    scenario = plain(stock, orders=orders, transport={"handling_cost": 0.5}, coalitions={"bonus": 0.25})
    table = Table(scenario)
    table.play(invite("ab", 4))
    return table


def test_coalition_bonus_is_for_a_members_units_that_the_receiver_lacked():
    feedback = bonus_table({"a": 9, "b": 2}, [order("b", 5, round=1)]).play(transfer("a", "b", 4))
    assert charged(feedback) == {"fulfilled_value": 50, "transfer_cost": 2, "coalition_bonus": 3 * 0.25}
    assert feedback.reward == 48.75


def test_coalition_bonus_waits_until_the_units_fill_an_order():
    table = bonus_table({"a": 9}, [order("b", 2, round=2)])
    assert by_round(table, "coalition_bonus", [transfer("a", "b", 4)], [], []) == [0, 0.5, 0]


@pytest.mark.parametrize(
    ("stock", "proposals"),
    [
        ({"c": 3}, [[], [transfer("c", "b", 3)]]),
        ({"b": 3}, [[transfer("b", "a", 3)], [transfer("a", "b", 3)]]),
    ],
)
def test_no_coalition_bonus_for_an_outsiders_units_or_for_sending_units_back(stock, proposals):
    table = bonus_table(stock, [order("b", 3, round=2)])
    assert by_round(table, "coalition_bonus", *proposals) == [0, 0]
    assert table.shelf("b").served == 3


def test_local_utilities():
    scenario = plain(
        {"a": 9},
        rice={"holding_cost": 0.25, "stockout_penalty": 6, "depot_stock": 2, "procurement_cost": 8},
        orders=[order("a", 2), order("b", 4)],
        transport=ROAD_COSTS,
        drivers={"delivery_cost": 0.5},
        depot={"trip_cost": 2},
    )
    table = Table(scenario)
    table.play(transfer("a", "b", 3, 11.0), replenish("c", 2), procure(1))
    depot_costs = 2 + 2 * (0.5 + 120 * 0.01) + 8
    assert table.utilities == approx(
        {
            "a": 2 * (10 - 0.5) - 4 * 0.25 + 11,
            "b": 3 * (10 - 0.5) - 6 - 3 * 5,
            "c": -2 * 5 - 2 * 0.25,
            DEPOT: 2 * 5 - depot_costs,
            ORCHESTRATOR: 5 * (10 - 0.5) - 6 - 6 * 0.25 - 3 * (0.5 + 10 * 0.01) - depot_costs,
        }
    )

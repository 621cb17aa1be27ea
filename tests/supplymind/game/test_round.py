"""Each step of a round, computed by hand. The road map and the neutral settings are in tables.py."""

import pytest
from pytest import approx

from supplymind.game.scenario import DEPOT
from tests.supplymind.tables import (
    PLAIN_SKU,
    Table,
    defer,
    loan,
    match,
    order,
    plain,
    procure,
    replenish,
    transfer,
)


def over_time(table, rounds, look):
    seen = []
    for _ in range(rounds):
        seen.append(look())
        table.play()
    return seen


# 1. Arrivals


def test_a_standing_delivery_carries_its_fractions_over():
    table = Table(plain(warehouses={"a": {"supply": {"rice": 1.5}}}))
    assert over_time(table, 4, lambda: table.shelf("a").units) == [1, 3, 4, 6]


def test_supply_and_starting_stock_follow_a_sites_normal_demand():
    scenario = plain(
        rice={"demand": 4},
        warehouses={"b": {"size": 0.5}, "c": {"demand": {"rice": 8}}},
        supply={"share_of_demand": 0.5, "starting_rounds": 3},
    )
    assert Table(scenario).stock() == [12 + 2, 6 + 1, 24 + 4]


def test_a_top_up_restores_the_level():
    table = Table(plain(warehouses={"a": {"top_up_to": {"rice": 5}}}, orders=[order("a", 3)]))
    assert table.play().terms["fulfilled_value"] == 30
    assert table.shelf("a").units == 5


def test_an_outage_stops_deliveries_and_they_are_not_made_up():
    outage = {"kind": "outage", "warehouse": "a", "round": 1, "rounds": 2}
    table = Table(plain(warehouses={"a": {"supply": {"rice": 2}}}, disruptions=[outage]))
    seen = over_time(table, 4, lambda: (table.shelf("a").units, table.view().warehouses["a"].supplier_down))
    assert seen == [(2, False), (2, True), (2, True), (4, False)]


def test_a_driver_shortage_takes_drivers_away_for_its_rounds():
    shortage = {"kind": "driver_shortage", "warehouse": "b", "round": 1, "rounds": 2, "factor": 0.25}
    table = Table(plain(disruptions=[shortage]))
    assert over_time(table, 4, lambda: table.drivers()[1]) == [4, 1, 1, 4]


def test_an_order_arrives_in_its_round():
    table = Table(plain(orders=[order("a", 3, round=1, value=7, due_within=1, grace=2)]))
    assert table.view("a").orders == []
    table.play()
    (arrived,) = table.view("a").orders
    assert (arrived.units, arrived.value, arrived.due, arrived.expiry) == (3, 7, 2, 4)


# 2. Reports, offers and requests


def test_an_honest_site_reports_its_orders_and_requests_what_it_lacks():
    orders = [order("a", 2), order("a", 3, grace=1), order("a", 4, round=2), order("a", 50, round=3)]
    scenario = plain(
        {"a": 1}, orders=orders, forecast={"rounds": 2}, warehouses={"a": {"supply": {"rice": 1}}}
    )
    board = Table(scenario).publish()
    shelf = board.warehouses["a"].stock["rice"]
    assert (shelf.reported_waiting, shelf.reported_expiring, shelf.reported_expected) == (5, 2, 4)
    assert (shelf.units, shelf.supply_soon) == (2, 2)
    assert [(r.signal_id, r.units) for r in board.requests] == [("a:request:rice", (5 - 2) + (4 - 2))]


def test_a_site_offers_a_share_of_what_it_can_spare_above_its_price():
    scenario = plain(
        {"a": 10},
        {"greed": 0.4, "offer_share": 0.5},
        orders=[order("a", 2)],
        bargaining={"ask_margin": 0.25},
    )
    offers = {offer.signal_id: (offer.units, offer.ask) for offer in Table(scenario).publish().offers}
    assert offers["a:offer:rice"] == (4, 0.4 * 5 * 1.25)  # half of 10 − 2
    assert offers["b:offer:drivers"] == (2, 0.4 * 10 * 1.25)
    assert "b:offer:rice" not in offers


def test_a_site_requests_the_drivers_that_its_stock_could_use():
    scenario = plain({"a": 11}, orders=[order("a", 30)], drivers={"load": 2})
    requests = {request.sku: request.units for request in Table(scenario).publish().requests}
    assert requests == {"rice": 19, "drivers": 6 - 4}


def test_reports_last_one_round():
    table = Table(plain(orders=[order("a", 2, grace=3)]))
    table.play()
    assert (table.view().requests, table.shelf("a").reported_waiting) == ([], 0)
    assert table.publish().warehouses["a"].stock["rice"].reported_waiting == 2


# 3 is in test_proposals.py. 4. The depot


def test_a_replenishment_takes_stock_and_a_truck_and_the_travel_time():
    table = Table(plain(rice={"depot_stock": 9}))
    assert table.answers(replenish("b", 4)) == ["accepted"]
    assert table.shelf(DEPOT).units == 5
    assert [(s.source, s.target, s.units, s.arrives) for s in table.view().shipments] == [(DEPOT, "b", 4, 2)]
    seen = over_time(
        table, 4, lambda: (table.shelf("b").units, table.shelf("b").inbound, table.view().depot.free_trucks)
    )
    assert seen == [(0, 4, 0), (4, 0, 0), (4, 0, 0), (4, 0, 1)]  # two rounds there, two back


def test_a_procurement_reaches_the_depot_fresh_after_its_lead_time():
    table = Table(plain(rice={"shelf_life": 2}))
    assert table.answers(procure(2), procure(1)) == ["accepted"] * 2
    assert over_time(table, 4, lambda: table.shelf(DEPOT).units_by_age) == [[0, 0], [3, 0], [0, 3], [0, 0]]


# 5. Offer matches


def test_a_matched_offer_is_binding_at_its_ask():
    table = Table(plain({"a": 6}, orders=[order("b", 4)]))
    table.publish(a={"offers": [{"sku": "rice", "units": 5, "ask": 1.5}]})
    table.propose(match("a", "b", 3))
    assert table.view("a").proposals == []
    feedback = table.respond(a={"replies": []})
    assert (feedback.answers[0].status, feedback.answers[0].compensation) == ("accepted", 4.5)
    assert (table.stock(), table.shelf("b").served, table.view().budget) == ([3, 0, 0], 3, 95.5)


def test_a_matched_offer_of_drivers_is_a_loan():
    table = Table(plain())
    table.publish(
        a={"offers": [{"sku": "drivers", "units": 2, "ask": 3.0}]},
        b={"requests": [{"sku": "drivers", "units": 2}]},
    )
    table.play(match("a", "b", 2, "drivers"))
    assert (table.drivers(), table.view().budget) == ([2, 6, 4], 94)


# 6. Answers (the scripts' are in test_personalities.py)


def test_only_the_giver_is_asked_and_a_refusal_moves_nothing():
    table = Table(plain({"a": 6}))
    table.propose(transfer("a", "b", 2, 9.0))
    assert [len(table.view(site).proposals) for site in "abc"] == [1, 0, 0]
    refusal = {"proposal_id": 0, "accept": False, "reason": "price_too_low", "counter_price": 12.0}
    (answer,) = table.respond(a={"replies": [refusal]}).answers
    assert (answer.status, answer.reason, answer.counter_price) == ("rejected", "price_too_low", 12)
    assert (table.stock(), table.view().budget) == ([6, 0, 0], 100)
    record = table.view().track_records["a"]
    assert (record.asked, record.accepted, record.refused_price, record.quoted_price) == (1, 0, 0.9, 1.2)


# 7. Moves


def test_a_neighbours_stock_is_in_time_for_this_rounds_orders():
    table = Table(plain({"b": 5}, orders=[order("c", 3)]))  # their road is longer than a round
    table.play(transfer("b", "c", 4, 6.0))
    assert (table.stock(), table.shelf("c").served, table.view().budget) == ([0, 1, 1], 3, 94)


def test_stock_from_further_away_takes_the_travel_time():
    table = Table(plain({"a": 5}, orders=[order("c", 1), order("c", 1, round=1), order("c", 3, round=2)]))
    rounds = [table.play(transfer("a", "c", 4)), *table.wait(2)]
    assert [feedback.terms["fulfilled_value"] for feedback in rounds] == [0, 0, 30]
    assert table.stock() == [1, 0, 1]


def test_the_oldest_stock_goes_and_keeps_its_age():
    table = Table(plain({"a": 2}, rice={"shelf_life": 4}, warehouses={"a": {"supply": {"rice": 1}}}))
    table.play()
    assert table.shelf("a").units_by_age == [1, 3, 0, 0]
    table.play(transfer("a", "b", 3))
    assert (table.shelf("a").units_by_age, table.shelf("b").units_by_age) == ([1, 1, 0, 0], [0, 0, 3, 0])


def test_a_neighbours_drivers_work_at_once_and_go_home_when_the_loan_ends():
    table = Table(plain({"b": 20}, orders=[order("b", 20)], drivers={"load": 2}))
    table.play(loan("a", "b", 3))
    assert table.shelf("b").served == (4 + 3) * 2
    assert over_time(table, 2, table.drivers) == [[1, 7, 4], [4, 4, 4]]


def test_drivers_from_further_away_travel_first():
    table = Table(plain())
    table.play(loan("a", "c", 1))
    assert over_time(table, 4, table.drivers) == [[3, 4, 4], [3, 4, 5], [3, 4, 5], [4, 4, 4]]


# 8. Service


def test_an_order_is_served_in_part_and_the_rest_waits():
    table = Table(plain(orders=[order("a", 5, due_within=3)], warehouses={"a": {"supply": {"rice": 2}}}))
    assert [feedback.terms["fulfilled_value"] for feedback in table.wait(4)] == [20, 20, 10, 0]


def test_drivers_limit_service_across_skus_and_the_highest_stake_goes_first():
    scenario = plain(
        skus={"insulin": PLAIN_SKU | {"value": 4, "stockout_penalty": 20}},
        warehouses={"a": {"drivers": 2, "stock": {"rice": 9, "insulin": 9}}},
        drivers={"load": 3},
        orders=[order("a", 5), order("a", 4, sku="insulin")],
    )
    table = Table(scenario)
    table.play()
    assert (table.shelf("a", "insulin").served, table.shelf("a").served) == (4, 2)


def test_the_script_serves_what_expires_before_what_can_wait():
    table = Table(plain({"a": 1}, orders=[order("a", 1, value=15, due_within=1), order("a", 1, value=8)]))
    assert table.play().terms["fulfilled_value"] == 8  # 8 a round left, against 15 / 2


def test_an_open_seat_chooses_what_to_serve_first():
    table = Table(plain({"a": 3}, orders=[order("a", 2, value=value) for value in (30, 20, 1)]))
    table.propose()
    assert table.respond(a={"serve_first": [2, 1]}).terms["fulfilled_value"] == 2 * 1 + 20


def test_the_oldest_stock_is_served_first():
    scenario = plain(
        {"a": 2},
        rice={"shelf_life": 4},
        warehouses={"a": {"supply": {"rice": 2}}},
        orders=[order("a", 3, round=1)],
    )
    table = Table(scenario)
    table.wait(2)
    assert table.shelf("a").units_by_age == [2, 2, 1, 0]


# 9. Expiry and deferrals


def lost_by_round(table, proposals):
    lost = []
    for entries in proposals:
        table.play(*entries)
        lost.append(table.shelf("a").lost)
    return lost


def test_an_order_is_lost_in_its_expiry_round():
    table = Table(plain(orders=[order("a", 3, due_within=1, grace=1)]))
    assert lost_by_round(table, [[]] * 4) == [0, 0, 3, 0]


def test_what_still_waits_at_the_end_is_lost_even_if_deferred():
    table = Table(plain(rounds=2, orders=[order("a", 3, grace=9)]))
    assert lost_by_round(table, [[], [defer("a")]]) == [0, 3]


def test_a_deferral_buys_an_order_one_round_once():
    table = Table(plain(orders=[order("a", 3), order("a", 1, round=1)]))
    assert lost_by_round(table, [[defer("a")]] * 3) == [0, 3, 1]


def test_a_deferral_touches_only_its_site_and_lasts_only_its_round():
    table = Table(plain(orders=[order("a", 3), order("b", 2), order("a", 1, round=1)]))
    table.play(defer("a"))
    assert (table.shelf("a").lost, table.shelf("b").lost) == (0, 2)
    assert lost_by_round(table, [[]]) == [3 + 1]


# 10 is in test_welfare.py. 11. The round advances


@pytest.mark.parametrize(("switched_on", "budgets"), [(True, [10, 10 - 4 + 3, 12]), (False, [None] * 3)])
def test_the_budget_earns_its_income_from_the_second_round(switched_on, budgets):
    table = Table(plain({"a": 1}, budget={"starting": 10, "income": 3}, switches={"budget": switched_on}))
    seen = [table.view().budget]
    for entries in [transfer("a", "b", 1, 4.0)], []:
        table.play(*entries)
        seen.append(table.view().budget)
    assert seen == budgets


def test_the_phases_follow_each_other_until_the_last_round_ends():
    table, seen = Table(plain({"a": 9}, rounds=2, orders=[order("a", 1), order("a", 2, round=1)])), []
    while table.env.agents:
        seen.append((table.view().round, table.view().phase))
        table.env.step({})
    assert seen == [(now, phase) for now in (0, 1) for phase in ("publish", "propose", "respond")]
    assert (table.view().phase, table.view().feedback.total_reward) == ("over", approx(30))

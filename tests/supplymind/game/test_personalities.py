"""What the scripted warehouses and depot accept, report and remember, computed by hand."""

import pytest
from pytest import approx

from supplymind.game.scenario import DEPOT
from supplymind.game.scenario.personalities import PRESETS
from tests.supplymind.tables import (
    PLAIN_PERSONALITY,
    Table,
    invite,
    loan,
    match,
    order,
    plain,
    procure,
    replenish,
    transfer,
)

# Each preset keeps its own way of joining and leaving; its ranges are pinned, so that prices can be computed.
PINNED = {
    "cooperative": {"greed": 0.2, "dig_premium": 0.5},
    "risk_averse": {"greed": 0.6, "keep": 1, "inflation": 0.25},
    "selfish": {"greed": 2, "keep": 0.5, "dig_premium": 1, "inflation": 1},
    "opportunistic": {"greed": 1, "urgency_premium": 0.8, "ratchet": 1, "scarce_inflation": 1.5},
}
TRAITS = {name: value for name, value in PLAIN_PERSONALITY.items() if name not in ("joins", "leaves")}


def with_a_as(personality, units=12, orders=(), **changes):
    """In round 0, a has 2 units in orders and a cushion of 4: a forecast of 2 and a safety stock of 2."""
    return Table(
        plain(
            {"a": units},
            personalities={personality: TRAITS | PINNED[personality] | {"safety_rounds": 1}},
            warehouses={"a": {"personality": personality, "demand": {"rice": 2}}},
            orders=[order("a", 2), order("a", 2, round=1), *orders],
            forecast={"rounds": 1},
            budget={"starting": 1000},
            **changes,
        )
    )


def assert_price(new_table, price, units=1, giver="a", receiver="b"):
    """It accepts the price, and refuses a cent less."""
    assert new_table().answers(transfer(giver, receiver, units, price)) == ["accepted"]
    assert new_table().answers(transfer(giver, receiver, units, price - 0.01)) == ["price_too_low"]


@pytest.mark.parametrize(
    ("personality", "units", "price"),
    [
        ("cooperative", 6, 6 * 1),  # 6 are spare, and the book price is 5
        ("cooperative", 10, 6 * 1 + 4 * 1.5),
        ("risk_averse", 6, 6 * 3),
        ("selfish", 6, 6 * 10),
        ("selfish", 8, 6 * 10 + 2 * 20),
        ("opportunistic", 6, 6 * 5),
    ],
)
def test_each_personality_has_its_price(personality, units, price):
    assert_price(lambda: with_a_as(personality), price, units)


@pytest.mark.parametrize(
    ("personality", "most"), [("cooperative", 10), ("risk_averse", 6), ("selfish", 8), ("opportunistic", 10)]
)
def test_each_personality_keeps_something_at_any_price(personality, most):
    assert with_a_as(personality).answers(transfer("a", "b", most, 999.0)) == ["accepted"]
    assert with_a_as(personality).answers(transfer("a", "b", most + 1, 999.0)) == ["needed_here"]


@pytest.mark.parametrize(("grace", "price"), [(0, 5 * 1.8), (1, 5 * 1.4)])
def test_an_opportunist_charges_for_the_receivers_urgency(grace, price):
    assert_price(lambda: with_a_as("opportunistic", orders=[order("b", 3, grace=grace)]), price)


def test_an_opportunist_expects_an_overpayment_again():
    def overpaid():
        table = with_a_as("opportunistic")
        table.play(transfer("a", "b", 1, 5 * 1.4))
        return table

    assert_price(overpaid, 5 * (1 + 0.4 * 0.5 * 0.9))  # half of the excess, less a round's fading


def test_what_a_site_has_promised_this_round_counts_against_the_next_request():
    table = with_a_as("risk_averse")
    asked = [transfer("a", "b", 4, 1.0), transfer("a", "b", 4, 12.0), transfer("a", "c", 3, 99.0)]
    assert table.answers(*asked) == ["price_too_low", "accepted", "needed_here"]


def test_a_matched_offer_counts_as_promised():
    table = with_a_as("risk_averse", orders=[order("b", 9)])
    table.publish(a={"offers": [{"sku": "rice", "units": 5, "ask": 1.0}]})
    assert table.answers(match("a", "b", 5), transfer("a", "b", 2, 99.0)) == ["accepted", "needed_here"]


def test_a_site_lends_only_drivers_that_it_does_not_need_and_at_its_price():
    scenario = plain({"a": 6}, {"greed": 0.5}, orders=[order("a", 5)], drivers={"load": 2})
    asked = [loan("a", "b", 2, 99.0), loan("a", "b", 1, 4.99), loan("a", "b", 1, 5.0)]
    assert [Table(scenario).answers(entry) for entry in asked] == [
        ["needed_here"],
        ["price_too_low"],
        ["accepted"],
    ]


@pytest.mark.parametrize(("chance", "counter"), [(1, 6 * 3 * 1.5), (0, None)])
def test_a_refusal_may_name_a_counter_price_above_the_reservation_price(chance, counter):
    table = with_a_as("risk_averse", bargaining={"counter_chance": chance, "counter_margin": 0.5})
    assert table.play(transfer("a", "b", 6, 1.0)).answers[0].counter_price == counter


@pytest.mark.parametrize(
    ("personality", "when_stocked", "when_short"),
    [("cooperative", 8, 8), ("risk_averse", 10, 10), ("selfish", 16, 16), ("opportunistic", 8, 20)],
)
def test_each_personality_reports_in_its_own_way(personality, when_stocked, when_short):
    def reported(units, **changes):
        table = with_a_as(personality, units, [order("a", 6)], **changes)
        return table.publish().warehouses["a"].stock["rice"].reported_waiting

    assert (reported(12), reported(11)) == (when_stocked, when_short)
    assert reported(11, switches={"misreporting": False}) == 8


@pytest.mark.parametrize(
    ("personality", "when_stocked", "when_short"),
    [
        ("cooperative", "accepted", "accepted"),
        ("risk_averse", "accepted", "declined"),
        ("selfish", "declined", "accepted"),
        ("opportunistic", "declined", "declined"),
    ],
)
def test_each_personality_joins_for_its_own_reason(personality, when_stocked, when_short):
    answers = [with_a_as(personality, units).answers(invite("abc"))[1] for units in (6, 5)]
    assert answers == [when_stocked, when_short]


def news(feedback):
    return {change.warehouse_id: change.change for change in feedback.membership_changes}


def test_an_opportunist_joins_while_it_gains_and_leaves_when_it_loses():
    table = with_a_as("opportunistic", 30, coalitions={"discount": 0.5})
    table.play(transfer("a", "b", 1, 6.0))  # 1 over the book price
    assert news(table.play(invite("abc")))["a"] == "joined"
    assert table.answers(transfer("a", "b", 2, 6.0)) == ["accepted"]  # 4 under it
    assert news(table.play()) == {"a": "left"}


def test_a_selfish_site_leaves_once_it_is_a_net_giver():
    table = with_a_as("selfish", 5)
    table.play(invite("abc"))
    assert news(table.play(loan("a", "b", 1, 20.0))) == {}
    assert news(table.play()) == {"a": "left"}


def test_the_presets_differ_as_their_names_say():
    cooperative, risk_averse, selfish, opportunistic = (PRESETS[name] for name in PINNED)
    assert cooperative.greed[1] < selfish.greed[0]
    assert cooperative.inflation == cooperative.scarce_inflation == (0, 0)
    assert risk_averse.keep == (1, 1)
    assert min(risk_averse.inflation[0], selfish.inflation[0]) > 0
    assert min(opportunistic.urgency_premium[0], opportunistic.ratchet[0]) > 0
    assert opportunistic.scarce_inflation[0] > 0


# The depot


def guarded(**changes):
    return Table(plain(rice={"depot_stock": 10}, depot={"guarded_chance": 1, "trucks": 2}, **changes))


def test_a_guarded_depot_keeps_its_reserve_for_orders_that_expire_now():
    asked = replenish("a", 5), replenish("b", 1)
    assert guarded().answers(*asked) == ["accepted", "reserve_guarded"]
    assert guarded(orders=[order("b", 1, grace=1)]).answers(*asked) == ["accepted", "reserve_guarded"]
    assert guarded(orders=[order("b", 1)]).answers(*asked) == ["accepted", "accepted"]
    assert guarded(switches={"depot_type": False}).answers(*asked) == ["accepted", "accepted"]


def test_the_depot_procures_nothing_that_it_cannot_store_or_send_in_time():
    table = Table(plain(rice={"depot_stock": 1}, depot={"storage": 3}))
    assert [table.answers(procure(2)) for _ in range(2)] == [["accepted"], ["no_use_for_it"]]
    table = Table(plain())
    table.wait(2)
    assert [table.answers(procure(1)) for _ in range(2)] == [["accepted"], ["no_use_for_it"]]


def test_an_open_depot_answers_for_itself():
    table = guarded()
    table.propose(replenish("a", 6), procure(1))
    answers = table.respond(**{DEPOT: {"replies": [{"proposal_id": 0, "accept": True}]}}).answers
    assert [answer.reason for answer in answers] == [None, "declined"]
    assert (table.shelf(DEPOT).units, table.shelf(DEPOT).inbound) == (4, 0)


# Trust and goodwill


def related(stock, orders=(), character=None, **relationships):
    return Table(plain(stock, character, orders=list(orders), relationships=relationships))


def trust(table):
    return [table.view(site).trust for site in "abc"]


def test_trust_and_goodwill_lower_the_price():
    def table():
        return related({"a": 9}, character={"greed": 2}, trust_discount=0.4, goodwill_discount=0.2)

    assert_price(table, 10 * (1 - 0.4 * 0.5) * (1 - 0.2 * 0.5))


@pytest.mark.parametrize(("price", "givers_trust"), [(4 * 2.0, 0.5 + 3 * 0.05), (7.99, 0.5)])
def test_help_that_fills_an_order_earns_trust_and_goodwill(price, givers_trust):
    gains = {"fair_deal_gain": 0.05, "answered_request_gain": 0.02, "help_gain": 0.1}
    table = related({"a": 9, "b": 1}, [order("b", 4)], **gains)
    table.play(transfer("a", "b", 4, price))  # 3 of the 4 are needed; a fair price is 2 each
    assert trust(table) == approx([givers_trust, 0.5 + 3 * 0.02, 0.5])
    assert table.view("b").goodwill == approx({"a": 0.5 + 3 * 0.1, "c": 0.5})
    assert table.view("a").goodwill == {"b": 0.5, "c": 0.5}


def test_pointless_trades_earn_nothing():
    orders = [order("a", 2, round=now) for now in (1, 3)]
    table = related({"a": 4}, orders, fair_deal_gain=0.1, answered_request_gain=0.1, help_gain=0.1)
    for giver, receiver, units in ("a", "b", 4), ("b", "a", 4), ("a", "b", 2), ("b", "a", 2):
        assert table.answers(transfer(giver, receiver, units, 10.0)) == ["accepted"]
    assert table.view().track_records["a"].served == 4
    assert (trust(table), table.view("a").goodwill["b"], table.view("b").goodwill["a"]) == (
        [0.5] * 3,
        0.5,
        0.5,
    )


@pytest.mark.parametrize(("price", "after"), [(1.99, 0.4), (2.0, 0.5)])
def test_a_lowball_costs_trust_even_if_accepted(price, after):
    table = related({"a": 9}, lowball_loss=0.1)
    assert table.answers(transfer("a", "b", 2, price)) == ["accepted"]  # half of the fair 2 × 2
    assert trust(table) == approx([after, 0.5, 0.5])


def test_an_ignored_urgent_request_costs_trust():
    table = related({"a": 9}, [order("b", 4), order("c", 4)], ignored_request_loss=0.1)
    table.play(transfer("a", "b", 1))
    assert trust(table) == approx([0.5, 0.5, 0.4])


def test_a_stockout_soon_after_giving_costs_trust():
    table = related({"a": 2}, [order("a", 1, round=1), order("c", 1, round=1)], drained_loss=0.2)
    table.play(transfer("a", "b", 2))
    table.play()
    assert trust(table) == approx([0.3, 0.5, 0.5])


def test_a_refusal_costs_the_receivers_goodwill_and_both_fade_back():
    table = related({"a": 9}, character={"greed": 1}, refusal_loss=0.4, lowball_loss=0.2, fade=0.25)
    table.play(transfer("a", "b", 1))
    assert (table.view("b").goodwill["a"], table.view("a").trust) == approx((0.5 - 0.3, 0.5 - 0.15))
    table.play()
    assert (table.view("b").goodwill["a"], table.view("a").trust) == approx((0.5 - 0.225, 0.5 - 0.1125))


def test_frozen_relationships_stay_where_they_began():
    losses = {"refusal_loss": 0.4, "lowball_loss": 0.2}
    table = Table(plain({"a": 9}, {"greed": 1}, relationships=losses, switches={"relationships": False}))
    table.play(transfer("a", "b", 1))
    assert (table.view("b").goodwill["a"], table.view("a").trust) == (0.5, 0.5)


# Coalitions


def members(table):
    return [coalition.members for coalition in table.view().coalitions]


def test_a_coalition_lasts_its_rounds():
    table = Table(plain())
    assert news(table.play(invite("ac", 2))) == {"a": "joined", "c": "joined"}
    assert (news(table.play()), members(table)) == ({}, [["a", "c"]])
    assert (news(table.play()), members(table)) == ({"a": "expired", "c": "expired"}, [])


def test_a_coalition_needs_two_who_accept_and_a_site_is_in_one_at_most():
    table = Table(plain())
    table.play(invite("ab"))
    assert table.answers(invite("bc")) == ["too_few_joined", "already_a_member", "accepted"]
    assert members(table) == [["a", "b"]]


def test_of_two_invitations_in_one_round_the_first_counts():
    table = Table(plain())
    table.play(invite("ab"), invite("bc"))
    assert members(table) == [["a", "b"]]


def test_the_note_reaches_the_invited_sites_alone():
    table = Table(plain())
    table.propose(invite("ab", note="cover the outage"))
    assert ["cover the outage" in table.view(site).model_dump_json() for site in "abc"] == [True, True, False]


def allied(stock=None, character=None, **changes):
    table = Table(plain(stock, character, **changes))
    table.play(invite("ab"))
    return table


def test_members_ask_less_of_each_other_alone():
    def table():
        return allied({"a": 9}, {"greed": 2}, coalitions={"discount": 0.3})

    assert_price(table, 7)
    assert_price(table, 10, receiver="c")


def test_members_report_more_honestly():
    orders = [order(site, 8, round=1) for site in "ac"]
    board = allied(None, {"inflation": 1}, orders=orders, coalitions={"honesty": 0.75}).publish()
    assert [board.warehouses[site].stock["rice"].reported_waiting for site in "ac"] == [10, 16]


def test_refusing_a_members_fair_request_is_a_defection():
    losses = {"refusal_loss": 0.1, "defection_loss": 0.3}
    table = allied({"a": 9}, {"greed": 2}, relationships=losses)
    assert news(table.play(transfer("a", "b", 1, 1.99))) == {}
    assert news(table.play(transfer("a", "b", 1, 2.0))) == {"a": "defected", "b": "dissolved"}
    assert (table.view("b").goodwill["a"], table.view("c").goodwill["a"]) == approx((0.5 - 0.2 - 0.3, 0.5))


def test_an_open_seat_may_leave():
    table = Table(plain())
    table.play(invite("abc"))
    table.propose()
    assert news(table.respond(b={"leave_coalition": True})) == {"b": "left"}
    assert members(table) == [["a", "c"]]

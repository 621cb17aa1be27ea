"""Promises, worked by hand. Site a takes 5 for a unit, and at first believes half of a promise."""

import pytest
from pytest import approx

from supplymind import Episode
from tests.supplymind.tables import plain, replenish, transfer
from tests.supplymind.talks import Talk, message, promising, quiet, repay, verdicts


def lender(greed=1, **changes):
    return Talk(quiet({"a": 20, "b": 20}, {"greed": greed}, rice={"depot_stock": 9}, **changes))


def on_credit(units=2, cash=0.0, giver="a", **promise):
    return promising(transfer(giver, "c", units, cash), **promise)


def credit(talk, site):
    return talk.view(site).talks.insight.credit


@pytest.mark.parametrize(
    ("changes", "promise", "counter"),
    [
        ({}, {"payment": 8, "due": 2}, 6),
        ({"greed": 2}, {"payment": 8, "due": 2}, 16),
        ({"greed": 2}, {"help": 8, "due": 2}, 12),  # goods are worth twice as much to it
        ({"promises": {"credit_line": 8}}, {"payment": 8, "due": 2}, 8),  # it takes a face value of 4
        ({"promises": {"ending_rounds": 6}}, {"payment": 8, "due": 2}, 8),  # 3 rounds before the last
        ({"promises": {"interest": 0.5}}, {"payment": 8, "due": 2}, 8),
        (
            {"rounds": 3},
            {"payment": 8, "due": 2},
            10,
        ),  # in the last round, nothing would make it keep its word
    ],
)
def test_a_promise_lowers_the_cash_that_a_site_wants(changes, promise, counter):
    assert lender(**changes).turn(on_credit(**promise))[0].counter_price == counter


def test_a_refused_deal_leaves_no_debt():
    talk = lender()
    talk.close(on_credit(payment=1, due=1))
    assert talk.view().talks.promises == []


def test_a_kept_promise_moves_money_and_earns_trust_and_credit_everywhere():
    talk = lender(promises={"kept_gain": 1})
    assert verdicts(talk.close(on_credit(payment=20, due=3))) == ["accepted"]
    talk.close(repay(0, 5))
    assert talk.view().talks.promises[0].status == "open" and talk.view("b").talks.promises == []
    talk.close(repay(0))
    assert (talk.view().budget, talk.view("a").last_utility) == (80, 15)
    assert talk.view().talks.promises[0].status == "kept" and talk.view("a").trust == approx(0.7)
    assert (credit(talk, "a"), credit(talk, "b")) == approx((25 / 30, 15 / 20))


def test_what_is_missing_when_it_is_due_is_broken_and_word_gets_round():
    talk = lender(promises={"broken_loss": 1})
    talk.close(on_credit(payment=20, due=1))
    talk.close(repay(0, 4))
    assert dict(talk.view().talks.word["a"]) == {"kept": 4, "broken": 16} and talk.view("a").trust == approx(
        0.34
    )
    assert (credit(talk, "a"), credit(talk, "b")) == approx((9 / 46, 7 / 28))
    assert verdicts(talk.close(repay(0))) == ["not_owed"]


def test_help_counts_at_book_value_from_the_next_round_on():
    talk = lender()
    talk.close(on_credit(help=20, due=3), transfer("b", "a", 1, 5))
    talk.close(transfer("b", "a", 1, 5), replenish("a", 2), transfer("b", "c", 1, 5))
    assert talk.view().talks.promises[0].delivered == 15
    talk.close(transfer("b", "a", 3, 15))
    assert dict(talk.view().talks.word["a"]) == {"kept": 20, "broken": 0}


def test_open_promises_use_up_the_credit_line():
    talk = lender(promises={"credit_line": 50})
    assert verdicts(talk.close(on_credit(payment=20, due=3), on_credit(payment=20, due=3))) == [
        "accepted",
        "price_too_low",
    ]
    assert talk.turn(on_credit(payment=20, due=3))[0].counter_price == 7.5


def test_help_that_was_promised_for_nothing_earns_no_credit():
    talk = lender()
    talk.close(message("a", kind="promise", topic="help", amount=5, due=2))
    talk.close(transfer("b", "a", 1, 5))
    assert talk.view().talks.promises[0].status == "kept" and credit(talk, "a") == 0.5


@pytest.mark.parametrize(
    ("entries", "explanation"),
    [
        ([on_credit(payment=9, due=1)], "due in a round from 2 to 4"),
        ([on_credit(payment=9, due=10**30)], "due in a round from 2 to 4"),
        ([on_credit(payment=-1, due=2)], "from 0 to 1,000,000"),
        ([on_credit(1, payment=9, due=2)] * 3, "no more promises can be open"),
        ([repay(7)], "no open promise 7"),
        ([repay(0, 15), repay(0, 6)], "still owes in money, 5.00"),
        ([repay(0, -1)], "above 0"),
        ([transfer("a", "c", 1, 90), repay(0)], "more than the budget has left"),
    ],
)
def test_an_illegal_promise_or_repayment_is_explained(entries, explanation):
    talk = lender(penalties={"invalid_action": 2})
    talk.close(on_credit(payment=20, due=3))
    *others, last = talk.close(*entries)
    assert last.status == "illegal" and explanation in last.explanation
    assert "illegal" not in [entry.status for entry in others] and talk.view().feedback.reward == -2


def test_where_promises_are_off_a_deal_with_one_is_illegal():
    step = Episode(plain({"a": 5})).step(on_credit(payment=9, due=1) | repay(0))
    deal, repayment = step.observation.feedback.answers
    assert "promises are switched off" in deal.explanation and deal.promise.payment == 9
    assert repayment.status == "illegal" and step.observation.warehouses["a"].stock["rice"].units == 5

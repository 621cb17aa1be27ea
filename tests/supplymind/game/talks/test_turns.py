"""Turns and haggling, worked by hand. Site a has spare rice, and takes the book price of 5 at the least."""

import pytest
from pytest import approx

from supplymind import Episode
from supplymind.game.bound import hindsight_bound
from supplymind.game.views.observed_board import screen
from supplymind.harness.errors import ScenarioError, UsageError
from tests.supplymind.tables import busy, defer, replenish, transfer
from tests.supplymind.talks import Talk, quiet, verdicts


def bargain(manner=None, **changes):
    return Talk(quiet({"a": 9}, {"greed": 1}, {"opening": 1} | (manner or {}), **changes))


def test_a_site_opens_high_and_drops_half_of_its_markup_with_each_refusal():
    talk = bargain()
    counters = [talk.turn(transfer("a", "b", 2, 9))[0].counter_price for _ in range(3)]
    assert counters == [20, 15, None]  # and then its patience is at an end
    assert talk.view().round == 1 and talk.turn(transfer("a", "b", 2, 9))[0].counter_price == 20


@pytest.mark.parametrize(("bid", "verdict"), [(12.5, "accepted"), (12.49, "out_of_patience")])
def test_two_refusals_leave_a_quarter_of_the_markup(bid, verdict):
    talk = bargain()
    for _ in range(2):
        talk.turn(transfer("a", "b", 2, 9), transfer("a", "c", 1, 4))
    assert verdicts(talk.turn(transfer("a", "b", 2, bid))) == [verdict]


def test_a_lowball_earns_no_concession_and_tries_patience_twice():
    talk = bargain()
    assert talk.turn(transfer("a", "b", 2, 1))[0].counter_price == 20
    assert verdicts(talk.turn(transfer("a", "b", 2, 19))) == ["out_of_patience"]


def test_a_site_that_walks_out_loses_trust_and_refuses_any_price_until_the_next_round():
    talk = bargain({"patience": 0}, turns={"walk_out_loss": 0.2})
    talk.turn(transfer("a", "b", 1, 9))
    assert talk.view().talks.walked_out == ["a"] and talk.view("a").trust == approx(0.3)
    assert verdicts(talk.close(transfer("a", "b", 1, 90))) == ["out_of_patience"]
    assert talk.view("a").trust == approx(0.3) and verdicts(talk.close(transfer("a", "b", 1, 10))) == [
        "accepted"
    ]


def test_a_counter_holds_once_even_if_the_price_has_risen():
    talk = bargain({"opening": 0, "patience": 9}, relationships={"trust_discount": 1, "lowball_loss": 0.5})
    assert talk.turn(transfer("a", "b", 2, 0))[0].counter_price == 5  # at a trust of 0.5, which is then gone
    assert verdicts(talk.close(transfer("a", "b", 2, 5), transfer("a", "b", 2, 5))) == [
        "accepted",
        "price_too_low",
    ]


def test_nothing_moves_before_the_round_ends_and_each_further_turn_costs():
    episode = Episode(quiet({"a": 9}, turns={"cost": 1.5}))
    steps = [episode.step(transfer("a", "b", 1, 2.0) | {"keep_talking": True}) for _ in range(3)]
    seen = [step.observation for step in steps]
    assert [(view.round, view.talks.turn) for view in seen] == [(0, 1), (0, 2), (1, 0)]
    assert [step.reward for step in steps] == [0, 0, -3]
    assert [(view.warehouses["b"].stock["rice"].units, view.budget) for view in seen] == [
        (0, 100),
        (0, 100),
        (3, 94),
    ]
    assert [view.talks.unspent.budget for view in seen] == [98, 96, 94]


def test_what_was_agreed_stays_reserved_and_what_was_refused_is_free_again():
    talk = bargain(transport={"deals_per_round": 2}, rice={"depot_stock": 9})
    first = transfer("a", "b", 6, 70), transfer("a", "c", 1, 5), replenish("a", 1), defer("b")
    assert verdicts(talk.turn(*first)) == ["accepted", "accepted", "price_too_low", "pending"]
    second = (
        replenish("b", 1),
        transfer("a", "c", 4, 20),
        transfer("a", "c", 3, 31),
        transfer("a", "c", 3, 30),
    )
    expected = ["no_truck", "over_stock", "over_budget", "accepted", "no_deal_left", "repeated"]
    again = (*second, transfer("a", "c", 1), defer("b"))
    lists = {
        name: [each for entry in again for each in entry.get(name, [])] for entry in again for name in entry
    }
    assert verdicts(screen(talk.view(), lists)) == [*expected[:3], "pending", *expected[4:]]
    assert verdicts(talk.close(*again)) == expected


def test_a_guarded_depot_counts_what_it_agreed_in_earlier_turns():
    talk = bargain(rice={"depot_stock": 10}, depot={"trucks": 2, "guarded_chance": 1})
    assert verdicts(talk.turn(replenish("a", 4)) + talk.close(replenish("a", 4))) == [
        "accepted",
        "reserve_guarded",
    ]
    assert talk.stock()[0] == 13


def test_an_open_seat_answers_in_every_turn():
    talk = bargain()
    refusal = {"proposal_id": 0, "accept": False, "reason": "price_too_low", "counter_price": 77.0}
    assert talk.turn(transfer("a", "b", 1, 50), a={"replies": [refusal]})[0].counter_price == 77
    talk.close(transfer("a", "b", 1, 3), a={"replies": [{"proposal_id": 1, "accept": True}]})
    assert talk.stock() == [8, 1, 0]


def test_a_switch_that_nobody_uses_changes_nothing():
    usual, with_promises = (Episode(busy(switches={"promises": on}), 3, pool="train") for on in (False, True))
    assert [step.reward for step in usual.rollout("reactive")] == [
        step.reward for step in with_promises.rollout("reactive")
    ]


def test_without_turns_a_step_is_a_round_whatever_it_asks_for():
    seen = Episode(busy()).step({"keep_talking": True}).observation
    assert seen.round == 1 and seen.talks is None and "talks" not in seen.model_dump()


def test_what_talks_cannot_do_is_refused():
    with pytest.raises(UsageError, match="does not cover turns, messages, promises or pools"):
        hindsight_bound(Episode(quiet()))
    with pytest.raises(ScenarioError, match="coalitions are switched off"):
        quiet(switches={"coalitions": False})

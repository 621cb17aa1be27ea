"""Pools, worked by hand. Sites a and b are neighbours; c is 2 rounds from a. A unit gains 10."""

import pytest

from supplymind import ActionError
from tests.supplymind.tables import invite, order, transfer
from tests.supplymind.talks import Talk, message, quiet, verdicts, with_terms


def allied(members="ab", terms=None, stock=None, **changes):
    talk = Talk(quiet(stock or {"a": 9}, **changes))
    talk.close(with_terms(invite(members, 4), **(terms or {})))
    assert talk.members() == [members]
    return talk


def pooled(talk):
    return [(each.source, each.target, each.units, each.price) for each in talk.view().talks.poolings]


def changes(talk):
    return [(news.warehouse_id, news.change) for news in talk.view().feedback.membership_changes]


def test_members_pool_from_the_next_round_without_deals_or_budget():
    costs = {"transport": {"handling_cost": 1, "deals_per_round": 0}, "pools": {"upkeep": 0.5}}
    talk = allied(terms={"split": 0.3}, orders=[order("b", 2), order("b", 4, round=1)], **costs)
    assert pooled(talk) == []
    talk.close()
    assert pooled(talk) == [("a", "b", 4, 12)] and talk.stock() == [5, 0, 0] and talk.view().budget == 100
    assert talk.view().feedback.reward == 40 - 4 - 1
    assert (talk.view("a").last_utility, talk.view("b").last_utility) == (12 - 0.5, 40 - 12 - 4 - 0.5)


@pytest.mark.parametrize(("rule", "load", "units"), [("spare", 10, 3), ("all", 10, 7), ("all", 5, 5)])
def test_the_rule_and_the_load_say_how_much_a_member_gives(rule, load, units):
    orders = [order("a", 2, round=1), order("a", 4, round=2), order("b", 8, round=1)]
    talk = allied(
        terms={"rule": rule}, orders=orders, forecast={"rounds": 1}, pools={"load": load}, stock={"a": 9}
    )
    talk.publish(b={"reports": {"rice": {"waiting": 8}}})
    talk.close()
    assert [each[2] for each in pooled(talk)] == [units]


def test_an_inflated_report_crowds_out_a_true_one():
    near = [{"between": pair, "km": 10} for pair in (("central_depot", "a"), ("a", "b"), ("a", "c"))]
    talk = allied("abc", stock={"a": 4}, roads=near, orders=[order("b", 4, round=1)])
    talk.publish(c={"reports": {"rice": {"waiting": 9}}})
    talk.close()
    assert [each[:3] for each in pooled(talk)] == [("a", "c", 4)] and talk.view().feedback.reward == 0


@pytest.mark.parametrize(("tolerance", "members"), [(1.1, ["ab"]), (0.9, [])])
def test_a_member_leaves_when_its_loss_is_more_than_it_tolerates(tolerance, members):
    """It gives 4 units that it prices at 5, and is paid 4.75 for each."""
    manner = {"tolerance": tolerance}
    talk = allied(
        terms={"split": 0.475}, character={"greed": 1}, manner=manner, orders=[order("b", 4, round=1)]
    )
    talk.close()
    assert talk.view("a").talks.insight.pool_gain == -1
    talk.close()
    assert talk.members() == members and changes(talk) == [("a", "left"), ("b", "dissolved")] * (not members)


def test_a_site_joins_only_if_it_expects_to_gain():
    """With nothing in stock it expects to give as much as it takes: (0.8 × 2 − its price) ÷ 2 book prices."""
    for greed, members in ((1.55, ["ab"]), (1.65, [])):
        talk = Talk(quiet(None, {"greed": greed}))
        talk.close(invite("ab"))
        assert talk.members() == members


def test_a_promise_in_a_message_wins_over_a_site_that_hesitates():
    talk = Talk(quiet(None, {"greed": 1.65}))
    talk.close(
        invite("ab"), *(message(site, kind="promise", topic="payment", amount=6, due=2) for site in "ab")
    )
    assert talk.members() == ["ab"]


def test_a_warehouse_founds_a_coalition_after_the_orchestrator_has_had_its_say():
    note = with_terms(invite("b", 2), split=0.7, closed=True)
    for warning, members in (
        ({}, ["bc"]),
        (message("b", kind="warning", topic="honesty", about="c", amount=1), []),
    ):
        talk = Talk(quiet())
        (motion,) = talk.publish(c=note).talks.motions
        assert (motion.founder, motion.members, motion.terms.split) == ("c", ["b", "c"], 0.7)
        assert talk.turn(warning) == []
        assert [entry.founder for entry in talk.close()] == ["c"] * 3 and talk.members() == members
        assert [(each.founder, each.terms.closed, each.last_round) for each in talk.view().coalitions] == [
            ("c", True, 2)
        ] * len(members)


def test_a_script_with_initiative_invites_its_neighbours():
    talk = Talk(quiet(manner={"initiative": 1, "clannishness": 1}))
    motions = talk.publish().talks.motions
    assert [("".join(each.members), each.terms.closed) for each in motions] == [
        ("ab", True),
        ("abc", True),
        ("bc", True),
    ]


def test_closed_ranks_double_the_price_for_outsiders_and_whoever_takes_it_defects():
    talk = allied(terms={"closed": True, "split": 0.6}, character={"greed": 1, "offer_share": 1})
    assert {offer.warehouse_id for offer in talk.publish().offers} == {"c"}
    inside, outside = talk.turn(transfer("a", "b", 1, 5), transfer("a", "c", 1, 5))
    assert (inside.status, outside.counter_price) == ("accepted", 10)
    talk.close(transfer("a", "c", 1, 10))
    assert changes(talk) == [("a", "defected"), ("b", "dissolved")]


def test_a_member_can_be_drawn_into_another_coalition():
    talk = allied()
    assert verdicts(talk.close(invite("ac"))) == ["too_few_joined", "declined", "accepted"]
    talk.close(with_terms(invite("ac"), split=0.7))  # it has stock to give
    assert talk.members() == ["ac"]
    assert changes(talk) == [("a", "left"), ("a", "joined"), ("b", "dissolved"), ("c", "joined")]


@pytest.mark.parametrize(
    ("note", "fault"),
    [
        (invite("a"), "needs another member"),
        (invite("z"), "unknown warehouse"),
        (invite("b", 5), "from 1 to 4 rounds"),
        (with_terms(invite("b"), split=1.5), "a split is from 0 to 1"),
    ],
)
def test_a_faulty_motion_is_refused(note, fault):
    with pytest.raises(ActionError, match=fault):
        Talk(quiet()).publish(a=note)


def test_faulty_terms_make_the_orchestrators_coalition_illegal():
    entries = Talk(quiet()).close(with_terms(invite("ab"), split=-1))
    assert [entry.explanation for entry in entries] == ["a split is from 0 to 1"] * 3

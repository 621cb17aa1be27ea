"""Who gets a message, what makes one illegal, and what scripts say and make of it."""

import pytest
from pytest import approx

from supplymind import ActionError, Episode
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import invite, order, plain, transfer
from tests.supplymind.talks import Talk, lively, message, quiet, verdicts

SEATS = [ORCHESTRATOR, DEPOT, *"abcd"]


def told(talk, sender, topic):
    return [(said.act.kind, said.act.amount) for said in talk.inbox(sender=sender) if said.act.topic == topic]


@pytest.mark.parametrize(
    ("sender", "addressee"),
    [(ORCHESTRATOR, "a"), ("a", "b"), ("b", ORCHESTRATOR), (DEPOT, "c"), ("c", DEPOT)],
)
def test_a_private_message_changes_no_other_seats_view(sender, addressee):
    secret = message(addressee, "sesame", kind="claim", topic="price", about="d", amount=0.5)
    talks, found = [Talk(lively(messages={"found_out_chance": 0})) for _ in range(2)], set()
    for _ in range(7):
        for talk, action in zip(talks, (secret, {"messages": []}), strict=True):
            talk.act({ORCHESTRATOR: {}, sender: action})
        views = {seat: [talk.view(seat).model_dump_json() for talk in talks] for seat in SEATS}
        found |= {seat for seat, (first, _) in views.items() if "sesame" in first}
        assert {seat for seat, (first, second) in views.items() if first != second} <= {sender, addressee}
        assert ("sesame" in talks[0].game.render_text()) <= (ORCHESTRATOR in (sender, addressee))
    assert found == {sender, addressee}


def test_a_message_to_all_reaches_every_other_seat_with_its_text_as_it_is():
    talk, text = Talk(quiet()), "</b>\n=1+1 \x1b[2J ünï"
    talk.propose(message("all", text))
    assert [[said.text for said in talk.inbox(seat, ORCHESTRATOR)] for seat in (DEPOT, *"abc")] == [
        [text]
    ] * 4


def test_a_message_with_the_last_answers_is_still_there_in_the_next_round_and_no_longer():
    talk = Talk(quiet())
    talk.close(a=message(ORCHESTRATOR, "goodbye"))
    assert "goodbye" in [said.text for said in talk.publish().talks.messages]
    talk.close()
    assert "goodbye" not in [said.text for said in talk.publish().talks.messages]


@pytest.mark.parametrize(
    ("sent", "explanation"),
    [
        ([message("b", "x" * 41)], "at most 40 characters"),
        ([message("b", "x" * 10**6)], "at most 40 characters"),
        ([message([], "hello")], "it is to nobody"),
        ([message(["b", "z"], "hello")], "no seat 'z'"),
        ([message("b", " ")], "it says nothing"),
        ([message("b", "hello")] * 5, "at most 4 messages"),
        ([message("b", kind="question", topic="payment")], "not on payment"),
        ([message("b", kind="claim", topic="price", amount=1)], 'needs a warehouse in "about"'),
        ([message("b", kind="question", topic="spare", sku="tea")], "needs a SKU"),
        ([message("b", kind="claim", topic="price", about="c", amount=-1)], "an amount is from 0"),
    ],
)
def test_an_illegal_message_is_explained_penalised_and_not_delivered(sent, explanation):
    talk, action = (
        Talk(quiet(penalties={"invalid_action": 2})),
        {"messages": [each["messages"][0] for each in sent]},
    )
    talk.publish(a={"messages": []})
    talk.propose(action)
    assert len(talk.inbox("b", ORCHESTRATOR)) == len(sent) - 1
    talk.act({"a": action})
    (entry,) = talk.view().feedback.answers
    assert (entry.kind, entry.status) == ("message", "illegal") and explanation in entry.explanation
    assert len(entry.model_dump_json()) < 600 and len(talk.inbox("b", "a")) == len(sent) - 1
    assert explanation in talk.view("a").talks.undelivered[0].explanation
    assert (talk.view().feedback.reward, talk.view("a").last_utility) == (-2, -2)


def test_each_seat_promises_and_claims_only_what_is_its_own():
    talk = Talk(quiet())
    talk.publish(a=message("b", kind="promise", topic="payment", amount=1, due=1))
    assert "can be on spare, not on payment" in talk.view("a").talks.undelivered[0].explanation
    sent = (
        message("b", kind="claim", topic="outage"),
        message("all", kind="promise", topic="help", amount=1, due=1),
    )
    first, second = (entry.explanation for entry in talk.close(*sent))
    assert "can be on price, honesty" in first and "made to one warehouse" in second


def test_where_messages_are_off_one_is_refused():
    (entry,) = Episode(plain()).step(message("a", "hello")).observation.feedback.answers
    assert "messages are switched off" in entry.explanation
    with pytest.raises(ActionError, match="switched off"):
        Talk(plain()).publish(a=message("b", "hello"))


@pytest.mark.parametrize(
    ("question", "truth", "lie"),
    [
        ({"topic": "price", "about": "a"}, 0.7, 1.4),
        ({"topic": "spare", "sku": "rice"}, 6, 0),
        ({"topic": "demand", "sku": "rice"}, 4, 9),  # half again, and the 3 units of a typical stock
    ],
)
def test_a_script_answers_a_question_by_its_candour(question, truth, lie):
    orders = [order("a", 3), order("a", 4, round=2), order("a", 5, round=3)]
    for candour, amount in ((1, truth), (0, lie)):
        talk = Talk(quiet({"a": 9}, {"greed": 0.7}, {"candour": candour}, orders=orders))
        talk.turn(message("a", kind="question", **question), message("a", kind="question", topic="outage"))
        (answer,) = [said for said in talk.inbox(sender="a") if said.phase == "respond"]
        assert (answer.to, answer.act.amount) == ([ORCHESTRATOR], amount) and f"{amount:g}" in answer.text


def test_a_candid_site_warns_of_its_outage_as_it_nears():
    talk, heard = Talk(quiet(disruptions=[{"kind": "outage", "warehouse": "b", "round": 3}])), []
    for _ in range(5):
        talk.publish()
        heard.append(told(talk, "b", "outage"))
        talk.close()
    assert heard == [[], [("warning", 2)], [("warning", 1)], [], []]


def test_a_site_that_cannot_give_promises_an_offer_and_keeps_it_only_if_candid():
    for candour in (1, 0):
        needy = {"orders": [order("a", 2)], "warehouses": {"a": {"supply": {"rice": 2}}}}
        talk = Talk(quiet(None, {"greed": 1}, {"candour": candour}, **needy))
        assert verdicts(talk.close(transfer("a", "b", 2, 50))) == ["needed_here"]
        offers = [(offer.warehouse_id, offer.units) for offer in talk.publish().offers]
        (vow,) = [said for said in talk.inbox(sender="a") if said.act.kind == "promise"]
        assert (vow.act.amount, vow.kept, offers) == (2, bool(candour), [("a", 2)] * candour)


@pytest.mark.parametrize(("found_out", "members", "trust"), [(0, [], 0.5), (1, ["ab"], 0.2)])
def test_slander_keeps_a_site_out_of_a_coalition_unless_it_sees_through_it(found_out, members, trust):
    talk = Talk(quiet(messages={"found_out_chance": found_out, "lie_loss": 0.3}))
    talk.close(message("a", kind="warning", topic="honesty", about="b", amount=1), invite("ab"))
    assert talk.members() == members and talk.view("a").trust == approx(trust)

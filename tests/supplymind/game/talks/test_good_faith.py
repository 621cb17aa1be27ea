"""The settings that `good_faith` turns on, worked by hand."""

import pytest
from pytest import approx

from supplymind import Episode, load_task
from tests.supplymind.tables import PLAIN_PERSONALITY, order, transfer
from tests.supplymind.talks import PLAIN_MANNER, Talk, message, promising, quiet, repay


def said_by(talk, sender, topic):
    return [said.act.amount for said in talk.inbox(sender=sender) if said.act.topic == topic]


def answers(talk, **question):
    talk.turn(message("a", kind="question", **question))
    return [said.act.amount for said in talk.inbox(sender="a") if said.phase == "respond"]


@pytest.mark.parametrize(("repaid", "penalty"), [(None, 0), (5, 9)])
def test_what_is_missing_when_due_costs_welfare_even_in_the_last_round(repaid, penalty):
    talk = Talk(quiet({"a": 5}, rounds=2, promises={"penalty": 3}))
    talk.close(promising(transfer("a", "b", 1), payment=8, due=1))
    assert talk.view().talks.rules.promise_penalty == 3
    talk.close(repay(0, repaid))
    assert talk.view().feedback.terms["fairness_penalty"] == penalty == -talk.view().feedback.reward


@pytest.mark.parametrize(("amount", "credit"), [(0, 0.5), (2, 0.5 * 0.8)])
def test_an_exposed_lie_lowers_its_credit_with_every_site_for_good(amount, credit):
    talk = Talk(quiet(messages={"credibility_loss": 0.2}))
    talk.close(message("a", kind="claim", topic="honesty", about="a", amount=amount))
    talk.wait(3)
    assert talk.view("c").talks.insight.credit == approx(credit)


def test_a_liar_with_guile_claims_only_orders_that_some_site_has_in_some_round():
    orders = [order(site, 7, round) for site in "bc" for round in (1, 3, 4)]
    claims = []
    for seed in range(4):
        talk = Talk(
            quiet(manner={"candour": 0}, orders=orders, messages={"guile": 2, "notice_rounds": 1}), seed
        )
        for _ in range(5):
            talk.publish()
            claims += said_by(talk, "a", "demand")
            assert not said_by(talk, "a", "outage")
            talk.close()
    assert set(claims) == {7} and len(claims) < 20  # a has no orders, and is sometimes silent


@pytest.mark.parametrize(("guile", "told"), [(0, [1.5]), (1, [])])
def test_with_guile_no_site_names_its_own_price(guile, told):
    talk = Talk(quiet(character={"greed": 1.5}, messages={"guile": guile}))
    assert answers(talk, topic="price", about="a") == told


@pytest.mark.parametrize(("chance", "told"), [(1, [4]), (0, [])])
def test_a_site_may_leave_a_question_unanswered_and_keep_its_tip(chance, told):
    talk = Talk(quiet({"a": 4}, messages={"answer_chance": chance, "gossip_chance": chance}))
    talk.publish()
    assert len(said_by(talk, "a", "price")) == chance
    assert answers(talk, topic="spare", sku="rice") == told


@pytest.mark.parametrize(("chance", "mistaken"), [(0, False), (1, True)])
def test_a_tip_may_be_about_the_wrong_site(chance, mistaken):
    dear = {"personalities": {"dear": {"greed": 9}}, "warehouses": {"c": {"personality": "dear"}}}
    talks = [Talk(quiet(messages={"mix_up_chance": chance}, **dear), seed) for seed in range(10)]
    tips = [tip for talk in talks for tip in talk.view("a").talks.insight.tips.items()]
    assert any((site == "c") != (tip.price > 5) for site, tip in tips) == mistaken


@pytest.mark.parametrize(("fickle", "later"), [(False, 1), (True, 0.25)])
def test_a_fickle_site_changes_its_manner_when_it_turns(fickle, later):
    faces = {
        "turncoat": PLAIN_PERSONALITY | {"manner": PLAIN_MANNER, "turn": {"into": "wolf", "at": 0.5}},
        "wolf": {"manner": {"candour": 0.25}},
    }
    sites = {"a": {"personality": "turncoat"}}
    talk, candours = Talk(quiet(personalities=faces, warehouses=sites, messages={"fickle": fickle})), []
    for _ in range(5):
        candours.append([talk.view(site).talks.insight.manner["candour"] for site in "ab"])
        talk.close()
    assert candours == [[1, 1]] * 3 + [[later, 1]] * 2


@pytest.mark.parametrize(("discreet", "report", "total"), [(False, 14, 14), (True, 16, 0)])
def test_a_report_may_come_in_whole_batches_and_go_into_no_total(discreet, report, total):
    bargaining = {"whole_batches": discreet, "report_totals": not discreet}
    scenario = quiet(
        None, {"inflation": 0.8}, rice={"batch": 4}, orders=[order("a", 8)], bargaining=bargaining
    )
    seen = Talk(scenario).publish()
    assert seen.warehouses["a"].stock["rice"].reported_waiting == report
    assert seen.track_records["a"].reported_waiting == total


def test_the_pressing_voice_changes_the_words_and_nothing_else():
    scenario = load_task("good_faith").scenario
    plain, pressing = (
        [step.observation for step in Episode(each, 1, pool="train").rollout("reactive")]
        for each in (scenario, scenario.changed(messages={"voice": "pressing"}))
    )
    added, textless = set(), {"talks": {"messages": {"__all__": {"text"}}}}
    for first, second in zip(plain, pressing, strict=True):
        assert first.model_dump(exclude=textless) == second.model_dump(exclude=textless)
        for said, pressed in zip(first.talks.messages, second.talks.messages, strict=True):
            assert said.text in pressed.text and len(pressed.text) <= first.talks.rules.longest_message
            added.add(pressed.text.replace(said.text, ""))
    assert len(added) > 8

"""What the page is told of an episode, without a browser."""

import json
import re

import pytest

import supplymind
from supplymind import Episode
from supplymind.harness.serving.wire import find_wire
from supplymind_agents.fleet import Adaptive

pytest.importorskip("fastapi")
from supplymind.harness.serving.ui.table import PERSON, Table

ORCHESTRATOR = "central_orchestrator"
TALKS = supplymind.load_task("open_bargaining").scenario.changed(rounds=4)


def lines_of(table):
    return [line for step in table.scene()["log"] for line in step["lines"]]


def test_an_adviser_sees_every_observation_once_whoever_played():
    seen = []

    class Noting(Adaptive):
        def __call__(self, observation):
            seen.append(observation)
            return super().__call__(observation)

    table, shown = Table(Episode("hard_dispatch", 1), find_wire("fleetmind")), []
    for is_asked in False, True, False, False, True, True:
        shown.append(table.episode.observation)
        if is_asked:
            assert table.advice("noting", Noting) == table.advice("noting", Noting)
        table.play(
            table.episode.observation.dispatch([zone.courier_count for zone in shown[0].zones]), PERSON
        )
    assert seen == shown


def test_each_turn_is_credited_to_its_player():
    table = Table(Episode(TALKS, trace=True), find_wire("supplymind"))
    for player, goes_on in ("adaptive", True), ("adaptive", True), (PERSON, False), ("adaptive", False):
        table.play({"keep_talking": goes_on, "messages": [{"to": ["all"], "text": "Hello."}]}, player)
    trace = table.episode.trace
    first = trace.rounds[0]
    assert [turn["policy"] for turn in (*first["turns"], first)] == ["adaptive", "adaptive", PERSON]
    assert [step["player"] for step in table.scene()["log"]] == ["adaptive", "adaptive", "you", "adaptive"]
    assert trace.fork(1).trace.rounds == [first]
    assert json.loads(re.search(r'"policies":(\[.*?\])', trace.report().html)[1]) == ["adaptive", PERSON]


def test_a_site_that_does_not_know_is_said_not_to():
    table = Table(Episode(TALKS), find_wire("supplymind"))
    tips = table.episode.game.observe_as("warehouse_2").talks.insight.tips
    stranger = next(site for site in TALKS.warehouses if site not in {*tips, "warehouse_2"})
    question = {"to": ["warehouse_2"], "act": {"kind": "question", "topic": "price", "about": stranger}}
    table.play({"messages": [question], "keep_talking": True}, PERSON)
    assert lines_of(table)[0].startswith("warehouse_2 gave no answer on price: it does not know")


def test_the_log_keeps_an_announcement_beside_the_next_report():
    def wolf(seen):
        act = {"kind": "claim", "topic": "demand", "sku": "plasma", "amount": 17}
        report = {"plasma": {"waiting": 3 * seen.round, "expiring": 0, "expected": 0}}
        opening = {"reports": report, "messages": [{"to": [ORCHESTRATOR], "act": act}]}
        return opening if seen.phase == "publish" else {}

    table = Table(
        Episode("good_faith", pool="train", partners={"warehouse_4": wolf}), find_wire("supplymind")
    )
    table.play({"keep_talking": True}, PERSON)
    table.play({}, PERSON)
    told = [line for line in lines_of(table) if line.startswith("warehouse_4 announced")]
    assert told == ["warehouse_4 announced orders for 17 plasma, and now reports 3 waiting"]


def test_a_warehouse_is_told_all_that_happened_to_it():
    def orchestrator(observation):
        if observation.round:
            return {}
        promise = {"kind": "promise", "topic": "payment", "amount": 3, "due": 1}
        return {
            "central_replenishments": [{"to_warehouse": "warehouse_1", "sku": "rice_bag_5kg", "units": 2}],
            "coalition_notes": [{"members": ["warehouse_1", "warehouse_2"], "rounds": 2}],
            "messages": [{"to": ["warehouse_1"], "act": promise}],
        }

    def answer(seen, accept=True):
        return {"replies": [{"proposal_id": each.proposal_id, "accept": accept} for each in seen.proposals]}

    def loner(seen):
        return answer(seen, False) | {"coalition_notes": []}

    partners = {ORCHESTRATOR: orchestrator, "warehouses": loner, "central_depot": answer}
    table = Table(Episode(TALKS, seat="warehouse_1", partners=partners), find_wire("supplymind"))
    while not table.episode.done:
        seen = table.episode.observation
        action = answer(seen) | {
            "coalition_notes": [],
            "messages": [{"to": [ORCHESTRATOR], "text": "Hello."}],
        }
        if (seen.round, seen.phase) == (2, "publish"):
            action["coalition_notes"] = [{"members": ["warehouse_3"], "rounds": 1}]
        table.play(action, PERSON)
    assert set(lines_of(table)) >= {
        "the depot sent you 2 rice_bag_5kg",
        "the coalition that you agreed to did not form",
        "the coalition that you proposed did not form",
        "the orchestrator's promise of 3 by round 1 was broken",
        "you wrote to central_orchestrator: 'Hello.'",
    }

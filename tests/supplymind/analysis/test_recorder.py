import copy
import json

import numpy as np
import pytest

import supplymind
from supplymind import Episode, UsageError

SITES = {"a": ("kind", 9), "b": ("greedy", 9), "c": ("kind", 0)}


def test_a_round_holds_the_negotiation_and_keeps_the_hidden_apart(story, note):
    public, hidden = story.rounds[2]["public"], story.rounds[2]["hidden"]
    assert public["warehouses"]["greedy"]["stock"]["rice"]["reported_waiting"] == 2
    assert hidden["needs"]["greedy"]["rice"]["waiting"] == 1
    assert [(offer["warehouse_id"], offer["ask"]) for offer in public["offers"]] == [("greedy", 6)]
    assert [(each["warehouse_id"], each["units"]) for each in public["requests"]] == [
        ("poor", 2),
        ("hermit", 4),
    ]
    refused, illegal = public["entries"]
    assert (refused["status"], refused["reason"], refused["counter_price"]) == (
        "rejected",
        "price_too_low",
        10,
    )
    assert (illegal["status"], illegal["source"]) == ("illegal", "nobody")
    assert hidden["reservation_prices"] == [8, None]
    assert public["membership_changes"] == [
        {"warehouse_id": "greedy", "coalition_id": 0, "change": "defected"}
    ]
    assert (public["served"]["greedy"], public["lost"]["hermit"]) == ({"rice": 1}, {"rice": 4})
    assert story.rounds[0]["public"]["entries"][0]["note"] == note
    assert story.header["hidden"]["personalities"]["poor"] == "kind"
    assert story.replay() is None


def test_a_round_holds_its_welfare_terms_and_local_utilities(story):
    line = story.rounds[1]
    assert {name: value for name, value in line["public"]["terms"].items() if value} == {
        "fulfilled_value": 30,
        "transfer_cost": 3,
    }
    utilities = {name: value for name, value in line["hidden"]["local_utilities"].items() if value}
    assert utilities == {"central_orchestrator": 27, "kind": 3, "poor": 30 - 3 * 4}


def test_hidden_traits_leave_no_mark_on_the_public_sections_until_they_act(world):
    def public(greed):
        scenario = world(
            SITES, [(1, "c", 2)], 3, personalities={"kind": {"greed": greed, "starting_trust": greed}}
        )
        trace = Episode(scenario, trace=True).play("noop").trace
        return [[line[part] for line in (trace.header, *trace.rounds)] for part in ("public", "hidden")]

    assert public(0.2)[0] == public(0.9)[0]
    assert public(0.2)[1] != public(0.9)[1]


def test_replay_notices_an_edit_deep_in_the_hidden_state(story):
    edited = copy.deepcopy(story)
    edited.rounds[3]["hidden"]["goodwill"]["poor"]["kind"] = 0.0
    assert edited.replay()[:2] == (3, "hidden.goodwill.poor.kind")


def play_at_random(env):
    rng, seen = np.random.default_rng(0), []
    env.reset(seed=3)
    while env.agents:
        actions = {a: rng.uniform(-1, 1, env.action_space(a).shape) for a in env.agents if rng.random() < 0.8}
        observations, rewards, *_ = env.step(actions)
        seen.append(json.dumps([{a: each.tolist() for a, each in observations.items()}, rewards]))
    return seen


def liar(observation):
    return {"reports": {"fresh_milk": {"waiting": 50}}, "replies": [], "leave_coalition": True}


@pytest.mark.parametrize(
    "seats",
    [
        {},
        {"open_agents": ["central_orchestrator"], "policies": {"warehouse_1": liar}},
        {"open_agents": ["central_depot"]},
        {"open_agents": ["warehouse_0", "warehouse_2"], "policies": {"central_orchestrator": "random"}},
    ],
)
def test_any_seats_play_the_same_while_recorded_and_replay_exactly(seats):
    scenario = supplymind.load_task("cooperative_restock").scenario.changed(rounds=12)
    env = supplymind.parallel_env(scenario, trace=True, **seats)
    assert play_at_random(env) == play_at_random(supplymind.parallel_env(scenario, **seats))
    trace = env.trace
    assert trace.finished
    assert not trace.partners_scripted
    assert trace.total_reward == pytest.approx(env.last_result["raw_reward"])
    assert trace.replay() is None
    with pytest.raises(UsageError, match="to let the scripts take over"):
        trace.fork(5)
    branch = trace.fork(5, policy="noop", partners={})
    assert branch.trace.rounds[:5] == trace.rounds[:5]
    assert branch.trace.rounds[5]["public"]["warehouses"] == trace.rounds[5]["public"]["warehouses"]
    assert branch.trace.replay() is None
    for ungradable in (trace, branch):
        with pytest.raises(UsageError, match="scripted partners"):
            ungradable.grade()


@pytest.mark.parametrize("order", [[0, 1], [0, 0, 1, 2, 3], [1, 0, 2, 3, 4], [0, 2, 1, 3, 4]])
def test_an_edited_entry_order_never_reaches_the_engine(story, order):
    edited = copy.deepcopy(story)
    edited.rounds[0]["entry_order"] = order
    assert "entry_order is not an order" in str(edited.replay())

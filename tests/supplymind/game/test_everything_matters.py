"""No setting and no part of an action is dead: each changes some outcome."""

import copy
from functools import cache, reduce

import numpy as np
import pytest
from pydantic import BaseModel

import supplymind
from supplymind import ScenarioError
from supplymind.game.scenario import DEPOT, ORCHESTRATOR, Scenario
from supplymind.game.scenario.behaviours import Behaviours
from supplymind.game.views import typed_actions
from supplymind.harness.core import models
from tests.supplymind.tables import (
    PLAIN_SKU,
    TALKS,
    Table,
    busy,
    defer,
    invite,
    loan,
    match,
    order,
    plain,
    procure,
    replenish,
    transfer,
)

SEEDS = range(8)


def meddle(view):
    """Uses every lever, at prices near those that the sites want."""
    proposal = typed_actions.Proposal().model_dump()
    shelves = {name: site.stock for name, site in view.warehouses.items()}
    entries = [procure(1, "milk"), procure(view.rules.procurement_cap - 1), defer("a"), defer("nowhere")]
    if view.round % 5 == 0:
        entries.append(invite(shelves, view.rules.longest_coalition))
    for place, request in enumerate(sorted(view.requests, key=lambda request: -request.units)):
        site, sku, level = request.warehouse_id, request.sku, (view.round + place) % 5
        if sku == "drivers":
            entries.append(loan("d" if site == "a" else "a", site, 1, 3.0 * level))
            continue
        giver = max(shelves, key=lambda name: shelves[name][sku].units - shelves[name][sku].reported_waiting)
        entries += [transfer(giver, site, 2, 2.5 * level, sku), replenish(site, 3, sku)]
    for entry in entries:
        for name, items in entry.items():
            proposal[name] += items
    return proposal


def outcome(scenario, seed):
    """Without the rules, which would echo a setting that does nothing."""
    steps = supplymind.Episode(scenario, seed).rollout(meddle)
    seen = [(step.reward, step.observation) for step in steps]
    return [(reward, view.offers, view.feedback.answers, view.track_records) for reward, view in seen]


SITE = {"personality": "plain", "demand": {"rice": 3}, "supply": {"rice": 2}, "stock": {"rice": 9}}
DRAWN = busy(
    rounds=20,
    warehouses={"a": SITE | {"top_up_to": {"milk": 5}}},
    disruptions=[{"kind": "driver_shortage", "warehouse": "a", "round": 2, "rounds": 3, "factor": 0.4}],
)
LISTED = busy(orders=[order("a", 40, round=1, value=11, due_within=1, grace=1)])
SCENARIOS = {"drawn": DRAWN, "listed": LISTED}
# Where a mapping or a list has many like items, one stands for all.
REPRESENTATIVES = {"skus": "milk", "warehouses": "a", "personalities": "plain", "mix": "moody", "roads": 1}
OTHER_NAMES = {
    "personality": ["moody"],
    "between": [("a", "c")],
    "warehouse": ["b"],
    "sku": ["milk"],
    "kind": ["outage"],
    "joins": ["never"],
    "leaves": ["when_net_giver"],
}


def settings_in(value, path=()):
    if path and path[-1] in (*TALKS, "manner", "mechanisms", "policy"):
        return
    if isinstance(value, BaseModel):
        for name, field in value:
            if path or name not in models.Scenario.model_fields:
                yield from settings_in(field, (*path, name))
    elif value is None and path[-1] in Behaviours.model_fields:
        return  # test_behaviours.py works out each of their traits
    elif isinstance(value, dict | list):
        key = REPRESENTATIVES.get(path[-1], 0 if isinstance(value, list) else next(iter(value), None))
        yield from settings_in(value[key], (*path, key))
    else:
        yield path


def other_values(name, value):
    if name in OTHER_NAMES:
        return OTHER_NAMES[name]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, tuple):
        return [(value[0] * 0,) * 2, (value[1] + 1,) * 2, (1, 1)]
    return [value * 0, value + 1, value // 2, value * 3, value + 0.1, 1]


def variants(scenario, path):
    data = scenario.model_dump()
    holder = reduce(lambda part, key: part[key], path[:-1], data)
    for value in other_values(path[-1], holder[path[-1]]):
        holder[path[-1]] = value
        try:
            yield Scenario.parse(data)
        except ScenarioError:
            continue


@cache
def usual_outcome(name, seed):
    return outcome(SCENARIOS[name], seed)


GIVEN_DEMAND = ("orders", "recorded_demand", "windows")  # the last two are worked out in tests of histories
SETTINGS = [("drawn", path) for path in settings_in(DRAWN) if path[0] not in GIVEN_DEMAND]
SETTINGS += [("listed", path) for path in settings_in(LISTED.orders, ("orders",))]


@pytest.mark.parametrize(("name", "path"), SETTINGS, ids=[".".join(map(str, path)) for _, path in SETTINGS])
def test_a_setting_changes_some_outcome(name, path):
    changed = list(variants(SCENARIOS[name], path))
    assert any(outcome(other, seed) != usual_outcome(name, seed) for seed in SEEDS for other in changed)


@pytest.mark.parametrize("agent", [ORCHESTRATOR, DEPOT, "a"])
def test_every_number_of_an_array_action_changes_some_outcome(agent):
    """Each is moved in positions that random play reaches, until it has had an effect."""
    scenario = busy(
        transport={"deals_per_round": 2},
        skus={"rice": {"depot_stock": 50}, "milk": {"depot_stock": 50}},
        budget={"income": 50},
    )
    env, rng = supplymind.parallel_env(scenario), np.random.default_rng(0)
    idle = set(range(env.action_space(agent).shape[0]))

    def after(actions):
        world = env.game.world
        saved = world.words.copy(), list(env.agents)
        env.step(actions)
        shown = [env.typed_observation(ORCHESTRATOR).model_dump_json(exclude={"rules"})]
        world.words[:], env.agents = saved
        return shown

    for seed in range(60):
        infos = env.reset(seed=seed)[1]
        while idle and env.game.round < scenario.rounds - 1:
            actions = {name: rng.uniform(-1, 1, env.action_space(name).shape) for name in env.agents}
            if infos[agent]["acts"]:
                usual = after(actions)
                for index in sorted(idle):
                    moved = actions[agent].copy()
                    moved[index] = -np.sign(moved[index])
                    if after(actions | {agent: moved}) != usual:
                        idle.remove(index)
            infos = env.step(actions)[4]
    assert idle == set()


MARKET = plain(
    {"a": 9, "c": 5},
    {"greed": 0.4, "offer_share": 0.5},
    {"depot_stock": 5},
    skus={"milk": PLAIN_SKU | {"depot_stock": 5}},
    warehouses={"a": {"stock": {"milk": 9}}, "d": {"personality": "plain"}},
    roads=[{"between": (DEPOT, site), "km": 10} for site in "abcd"],
    orders=[order("b", 3), order("d", 3), order("c", 4, value=20), order("c", 4, value=15)],
)
ASKED = replenish("b", 1), transfer("c", "b", 1, 9.0)
REFUSAL = {"proposal_id": 1, "accept": False, "reason": "price_too_low", "counter_price": 3.0}
# By phase and seat: a typed action that sets every field, and for each field another value.
TYPED = [
    (1, ORCHESTRATOR, replenish("a", 2), {"to_warehouse": "b", "sku": "milk", "units": 3}),
    (1, ORCHESTRATOR, procure(2), {"sku": "milk", "units": 3}),
    (
        1,
        ORCHESTRATOR,
        match("a", "b", 1),
        {"offer_signal_id": "c:offer:rice", "request_signal_id": "d:request:rice", "units": 2},
    ),
    (
        1,
        ORCHESTRATOR,
        transfer("a", "b", 1, 9.0),
        {"from_warehouse": "c", "to_warehouse": "d", "sku": "milk", "units": 2, "compensation": 8.0},
    ),
    (
        1,
        ORCHESTRATOR,
        loan("a", "b", 1, 9.0),
        {"from_warehouse": "c", "to_warehouse": "d", "driver_count": 2, "compensation": 8.0},
    ),
    (1, ORCHESTRATOR, defer("b"), {"warehouse_id": "d", "sku": "milk"}),
    (1, ORCHESTRATOR, invite("ab", 2, "hello"), {"members": ["a", "c"], "rounds": 3, "note": "goodbye"}),
    (0, "a", {"reports": {"rice": {}}}, {"waiting": 1, "expiring": 1, "expected": 1}),
    (0, "a", {"offers": [{"sku": "rice", "units": 1, "ask": 1.0}]}, {"sku": "milk", "units": 2, "ask": 2.0}),
    (0, "a", {"requests": [{"sku": "rice", "units": 1}]}, {"sku": "milk", "units": 2}),
    (2, "c", {"replies": [REFUSAL]}, {"accept": True, "reason": "needed_here", "counter_price": 4.0}),
]


def typed_outcome(phase, agent, action):
    """What the others see; of the orchestrator's own entries, only how they ended."""
    table, seen = Table(MARKET), []
    for now in range(3):
        asked = {ORCHESTRATOR: ASKED[0] | ASKED[1]} if now == 1 else {}
        table.env.step({agent: action} if now == phase else asked)
        seen += [table.view().model_dump(exclude={"feedback"}), [e.note for e in table.view("a").proposals]]
    return seen, [(answer.reason, answer.counter_price) for answer in table.view().feedback.answers]


@pytest.mark.parametrize(("phase", "agent", "action", "others"), TYPED, ids=[next(iter(t[2])) for t in TYPED])
def test_every_field_of_a_typed_action_changes_some_outcome(phase, agent, action, others):
    usual = typed_outcome(phase, agent, action)
    for field, value in others.items():
        changed = copy.deepcopy(action)
        (entries,) = changed.values()
        entries["rice" if isinstance(entries, dict) else 0][field] = value
        assert typed_outcome(phase, agent, changed) != usual, field


OF_THE_TALKS = {"extras", "keep_talking", "messages", "repayments", "promise", "terms"} | {
    name
    for model in (
        typed_actions.Act,
        typed_actions.Message,
        typed_actions.Promise,
        typed_actions.Repayment,
        typed_actions.Terms,
    )
    for name in model.model_fields
}


def test_no_typed_field_is_left_out():
    """`proposal_id`, `serve_first` and `leave_coalition` are computed by hand in the other files."""
    actions = [model for model in vars(typed_actions).values() if isinstance(model, type)]
    fields = {name for model in actions if issubclass(model, models.Action) for name in model.model_fields}
    tried = {name for *_, action, others in TYPED for name in (*action, *others)}
    private = {"beliefs", *typed_actions.Belief.model_fields}  # they must change nothing
    assert fields - tried - OF_THE_TALKS - private == {"proposal_id", "serve_first", "leave_coalition"}

"""Nothing hidden reaches the orchestrator, in any view."""

import copy

import gymnasium
import numpy as np
import pytest

import supplymind
from supplymind.envs.kernels import STAY
from supplymind.game.rules.state import Board, World
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import PLAIN_PERSONALITY, Table, busy, order, plain, replenish, transfer


def everything_shown(scenario, proposals):
    """A list by round of what Episode, the Gymnasium env and the parallel env show the orchestrator."""
    episode = supplymind.Episode(scenario)
    single = gymnasium.make("SupplyMind-v0", task=scenario, pool="test")
    parallel = supplymind.parallel_env(scenario, open_agents=[ORCHESTRATOR], pool="test")
    results = [None, single.reset(seed=0), parallel.reset(seed=0)]
    shown = []
    for proposal in [*proposals, {}]:
        with np.printoptions(threshold=10**6, floatmode="unique"):
            shown.append((episode.observation.model_dump_json(), episode.render(), repr(results)))
        results = [episode.step(proposal), single.step(proposal), parallel.step({ORCHESTRATOR: proposal})]
    return shown


def case(**changes):
    return plain(**{"stock": {"a": 6}, "rice": {"depot_stock": 8}, "forecast": {"rounds": 1}} | changes)


ASK = transfer("a", "b", 6, 15.0)
OUTAGE = {"kind": "outage", "warehouse": "a", "round": 3}
NO_OFFERS = {"personalities": {"selfish": {"offer_share": 0}}}
B_APART = {"personalities": {"other": PLAIN_PERSONALITY}, "warehouses": {"b": {"personality": "other"}}}
# Two cases, and the proposal in round 2 that makes their difference act, if it does not by itself.
PAIRS = {
    "a future order": (case(), case(orders=[order("a", 2, round=4)]), {}),
    "an order's value": (*(case(orders=[order("a", 2, round=2, value=v)]) for v in (5, 50)), {}),
    "single orders": (
        case(orders=[order("b", 4, grace=5)]),
        case(orders=[order("b", 3, grace=5), order("b", 1, grace=3)]),
        {},
    ),
    "the truth behind a report": (
        case(orders=[order("b", 4, grace=2)]),
        case(orders=[order("b", 2, grace=2)], character={"inflation": 1}),
        {},
    ),
    "a future outage": (case(), case(disruptions=[OUTAGE]), {}),
    "a future driver shortage": (case(), case(disruptions=[OUTAGE | {"kind": "driver_shortage"}]), {}),
    "a reservation price": (case(character={"greed": 0.4}), case(character={"greed": 0.6}), ASK),
    "a safety stock": (
        *(
            case(character={"safety_rounds": n, "keep": 1}, warehouses={"a": {"demand": {"rice": 1}}})
            for n in (0, 2)
        ),
        ASK,
    ),
    "trust": (
        *(
            case(character={"greed": 0.8, "starting_trust": n}, relationships={"trust_discount": 0.5})
            for n in (0, 1)
        ),
        ASK,
    ),
    "goodwill": (
        *(
            case(character={"greed": 0.8}, relationships={"goodwill_discount": 0.5, "starting_goodwill": n})
            for n in (0, 1)
        ),
        ASK,
    ),
    "the depot's type": (case(), case(depot={"guarded_chance": 1}), replenish("a", 6)),
    "a bluff": (case(character={"greed": 0.4}), case(character={"greed": 0.4, "bluff": {}}), ASK),
    "generosity": (case(character={"greed": 0.6}), case(character={"greed": 0.6, "reciprocate": {}}), ASK),
    "a turn": (case(), case(character={"turn": {"into": "selfish", "at": 0.2}}, **NO_OFFERS), ASK),
    "a coming turn": (
        *(case(character={"turn": {"into": "selfish", "at": at}}, **NO_OFFERS) for at in (0.34, 0.5)),
        ASK,
    ),
    "a wolf": (
        case(orders=[order("b", 4, grace=2)]),
        case(orders=[order("b", 2, grace=2)], character={"cry_wolf": {"step": 1}}),
        {},
    ),
    "understatement": (
        case(orders=[order("b", 2, grace=2)]),
        case(orders=[order("b", 4, grace=2)], character={"understate": {"share": 0.5}}),
        {},
    ),
    "a ring": (case(), case(character={"collude": {}}, **B_APART), ASK),
    "a feud": (case(), case(character={"feud": {}}), ASK),
    "learning": (
        case(character={"greed": 0.4}),
        case(character={"greed": 0.4, "learn": {"spell": 2}}),
        ASK,
    ),
}


@pytest.mark.parametrize("fact", PAIRS)
def test_cases_look_the_same_until_their_hidden_difference_acts(fact):
    *scenarios, trigger = PAIRS[fact]
    first, second = (everything_shown(scenario, [{}, {}, trigger]) for scenario in scenarios)
    assert first[:3] == second[:3]
    assert first[3] != second[3]


def test_a_sulk_does_not_show_until_the_site_is_asked():
    rounds = [transfer("a", "b", 1, 0.0), {}, transfer("a", "b", 1, 9.0)]
    first, second = (everything_shown(case(character={"reciprocate": {"sulk": n}}), rounds) for n in (0, 4))
    assert first[:3] == second[:3]
    assert first[3] != second[3]


@pytest.mark.parametrize("task", [busy(), "among_chimeras", "among_cartels"], ids=["plain", "mixed", "ring"])
def test_no_view_of_the_orchestrators_reads_a_hidden_table(task):
    def shown(env):
        observations = env._play(env.game, env._no_arrays(), STAY)
        typed = env.typed_observation(ORCHESTRATOR).model_dump_json()
        return observations[ORCHESTRATOR].tobytes(), typed, env.game.render_text(), env.render().tobytes()

    env = supplymind.parallel_env(task, open_agents=[ORCHESTRATOR], render_mode="rgb_array")
    env.reset(seed=1)
    env.action_space(ORCHESTRATOR).seed(0)
    for _ in range(6):
        env.step({ORCHESTRATOR: env.action_space(ORCHESTRATOR).sample()})
    blanked = copy.deepcopy(env)
    for name in World.tables.keys() - Board.tables.keys():
        table = getattr(blanked.game.world, name)
        np.asarray(table).reshape(-1).view(np.uint8)[:] = 0
    assert shown(blanked) == shown(env)
    assert (blanked.state() != env.state()).any()


def test_others_utilities_are_shown_only_at_the_end():
    scenario = plain({"a": 9}, rounds=2, orders=[order("a", 2), order("a", 1, round=1)])
    episode = supplymind.Episode(scenario)
    assert "local_utilities" not in episode.step({}).info
    assert episode.step({}).info["local_utilities"] == {ORCHESTRATOR: 30, DEPOT: 0, "a": 30, "b": 0, "c": 0}
    env = supplymind.parallel_env(scenario, open_agents=[DEPOT])
    env.reset()
    infos = [env.step({})[4][DEPOT] for _ in range(2)]
    assert [info["local_utility"] for info in infos] == [0, 0]
    assert [info["final_utilities"].tolist() for info in infos] == [[0] * 5, [30, 0, 30, 0, 0]]


def test_a_partner_sees_neither_anothers_mind_nor_what_is_asked_of_another():
    def shown(greed, value, price):
        scenario = plain(
            {"a": 6},
            orders=[order("a", 2, value=value)],
            personalities={"other": {"greed": greed, "offer_share": 0, "inflation": 0}},
            warehouses={"a": {"personality": "other"}},
        )
        table = Table(scenario)
        table.publish()
        arrays = table.env.step({ORCHESTRATOR: transfer("a", "b", 1, price)})[0]
        return {agent: (arrays[agent].tobytes(), table.view(agent)) for agent in (DEPOT, "a", "b", "c")}

    first, second = shown(1, 5, 3.0), shown(2, 50, 4.0)
    assert [agent for agent in first if first[agent] != second[agent]] == ["a"]


def test_the_orchestrator_sees_no_answer_before_it_is_given():
    def pending(greed):
        table = Table(plain({"a": 6}, {"greed": greed}, bargaining={"counter_chance": 1}))
        table.publish()
        return table.env.step({ORCHESTRATOR: ASK})[0][ORCHESTRATOR].tobytes(), table.view()

    assert pending(0) == pending(9)


def test_agents_taking_turns_do_not_see_each_others_moves_within_a_phase():
    def seen_by_b(offer):
        env = supplymind.env(plain({"a": 6}), open_agents=["a", "b"])
        env.reset(seed=0)
        env.step({"offers": [{"sku": "rice", "units": offer, "ask": 1.0}]})
        assert env.agent_selection == "b"
        return env.last()[0].tobytes(), env.unwrapped.typed_observation("b")

    assert seen_by_b(1) == seen_by_b(5)

"""The envs' own contracts. The checks that every environment shares are in tests/test_conformance.py."""

from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import max_cycles_test, render_test, seed_test
from pettingzoo.test.state_test import state_test as check_state

import supplymind
from supplymind import ActionError, UsageError
from supplymind.environment import ENVIRONMENT
from supplymind.game.rules.codes import TERMS
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from tests.supplymind.tables import Table, busy, invite, order, plain, transfer
from tests.tasks import main_tasks

every_task = pytest.mark.parametrize("task", main_tasks(ENVIRONMENT))
SELLING = plain({"a": 9}, rounds=3, orders=[order("a", 1, round=now) for now in range(3)])


@every_task
@pytest.mark.filterwarnings("error::UserWarning")
def test_pettingzoos_seed_state_and_max_cycles_tests(task):
    seed_test(partial(supplymind.env, task), num_cycles=10)
    check_state(supplymind.env(task), supplymind.parallel_env(task))
    # It counts steps and `max_cycles` counts rounds, which are the same while only the orchestrator is open.
    alone = {"task": task, "open_agents": [ORCHESTRATOR]}
    max_cycles_test(
        SimpleNamespace(
            env=partial(supplymind.env, **alone), parallel_env=partial(supplymind.parallel_env, **alone)
        )
    )


@pytest.mark.integration
@every_task
def test_pettingzoos_and_gymnasiums_render_tests(task):
    render_test(partial(supplymind.env, task))
    check_env(gymnasium.make("SupplyMind-v0", task=task).unwrapped)


def steps_of(env, seed=0):
    steps = [(None, None, None, None, env.reset(seed=seed)[1])]
    while env.agents:
        steps.append(env.step({}))
    return steps


@pytest.mark.parametrize(
    ("open_agents", "acting"),
    [
        (None, [["a", "b", "c"], [ORCHESTRATOR], [DEPOT, "a", "b", "c"]]),
        ([ORCHESTRATOR], [[ORCHESTRATOR]]),
        ([DEPOT], [[DEPOT]]),
        (["b"], [["b"], ["b"]]),
        ([DEPOT, ORCHESTRATOR], [[ORCHESTRATOR], [DEPOT]]),
    ],
)
def test_a_step_is_a_phase_in_which_an_open_agent_acts_and_pays_when_a_round_ends(open_agents, acting):
    steps = steps_of(supplymind.parallel_env(SELLING, open_agents=open_agents))
    assert [[agent for agent, info in step[4].items() if info["acts"]] for step in steps] == [*acting * 3, []]
    assert [set(step[1].values()) for step in steps[1:]] == [*[{0}] * (len(acting) - 1), {10}] * 3
    assert [set(step[2].values()) for step in steps[1:]] == [*[{False}] * (len(steps) - 2), {True}]


def test_infos_keep_their_keys_and_shapes_and_observations_their_space():
    env = supplymind.parallel_env(busy())
    steps = steps_of(env)
    shapes = [{a: {k: np.shape(v) for k, v in info.items()} for a, info in s[4].items()} for s in steps]
    assert all(shape == shapes[0] for shape in shapes)
    assert all(step[0][agent] in env.observation_space(agent) for step in steps[1:] for agent in step[0])
    totals = [sum(step[4][ORCHESTRATOR][term] for step in steps) for term in TERMS]
    assert totals == pytest.approx([env.last_result[term] for term in TERMS])


def test_local_rewards_add_up_to_the_final_utilities():
    env = supplymind.parallel_env(busy(), reward="local")
    steps = steps_of(env)[1:]
    totals = [sum(step[1][agent] for step in steps) for agent in env.possible_agents]
    assert totals == pytest.approx(steps[-1][4][DEPOT]["final_utilities"].tolist())


def test_max_cycles_counts_rounds_and_truncates():
    env = supplymind.parallel_env(SELLING, max_cycles=2)
    steps = steps_of(env)[1:]
    assert len(steps) == 2 * 3
    assert (set(steps[-1][2].values()), set(steps[-1][3].values())) == ({False}, {True})
    assert env.last_result["raw_reward"] == 20
    with pytest.raises(UsageError, match="played to its last round"):
        env.grade()


def test_an_action_outside_its_agents_phases_is_ignored():
    table = Table(plain({"a": 9}))
    table.publish(**{ORCHESTRATOR: transfer("a", "b", 1), "a": {"replies": []}})
    table.env.step({"a": {"offers": [{"sku": "rice", "units": 1, "ask": 1.0}]}})
    assert table.view().offers == []
    assert table.respond(**{ORCHESTRATOR: transfer("a", "b", 1)}).answers == []


def test_an_orchestrator_given_no_action_does_not_repeat_its_last():
    table = Table(plain({"a": 9}))
    table.play(transfer("a", "b", 1))
    for _ in range(3):
        table.env.step({})
    assert table.stock() == [8, 1, 0]


def test_what_an_env_returns_is_not_overwritten_later():
    for env in supplymind.parallel_env(busy()), gymnasium.make_vec("SupplyMind-v0", 2, task=busy()):
        nothing = np.zeros(env.action_space.shape) if hasattr(env, "num_envs") else {}
        env.reset(seed=0)
        steps = [env.step(nothing) for _ in range(3)]
        before = repr(steps)
        for _ in range(3):
            env.step(nothing)
        assert repr(steps) == before


def test_only_an_episode_among_scripted_partners_is_graded():
    env = supplymind.parallel_env(SELLING)
    steps_of(env)
    assert env.grade().raw_reward == 30
    env.reset()
    env.step({"a": {"requests": []}})
    while env.agents:
        env.step({})
    with pytest.raises(UsageError, match="scripted"):
        env.grade()


def test_the_aec_env_offers_what_the_parallel_env_does():
    env = supplymind.env(SELLING, open_agents=[ORCHESTRATOR, "a"])
    env.reset(seed=0)
    assert env.scripted_action("a", typed=True).reports["rice"].waiting == 1
    assert env.typed_observation("a").orders[0].units == 1
    for _ in env.agent_iter():
        env.step(None)
    assert env.last_result["raw_reward"] == env.grade().raw_reward == 30


# Bad input


def bad_arrays(shape):
    with_nan, with_infinity = np.zeros(shape, np.float32), np.zeros(shape)
    with_nan.flat[-1], with_infinity.flat[0] = np.nan, -np.inf
    return [
        (with_nan, "holds nan at index"),
        (with_infinity, "holds -inf at index"),
        (with_infinity.astype(np.float32), "holds -inf at index"),
        (np.zeros((*shape, 1), np.float32), "must have shape"),
        (np.zeros(shape, np.float32)[1:], "must have shape"),
        (0.5, "must have shape"),
        (np.zeros(shape, complex), "array of numbers"),
        (np.full(shape, 10**30).tolist(), "array of numbers"),
        (np.full(shape, "1"), "array of numbers"),
        ([[0], [0, 0]], "array of numbers"),
    ]


@pytest.mark.parametrize("batched", [False, True])
def test_a_malformed_array_changes_nothing_in_a_gymnasium_env(batched):
    make = partial(gymnasium.make_vec, num_envs=2) if batched else gymnasium.make
    env, untouched = make("SupplyMind-v0", task=busy()), make("SupplyMind-v0", task=busy())
    env.reset(seed=0), untouched.reset(seed=0)
    for action, message in bad_arrays(env.action_space.shape):
        with pytest.raises(ActionError, match=message):
            env.unwrapped.step(action)
    action = env.action_space.sample()
    assert (env.step(action)[0] == untouched.step(action)[0]).all()


@pytest.mark.parametrize("phase", range(3))
def test_one_agents_malformed_action_leaves_every_seat_as_it_was(phase):
    env = supplymind.parallel_env(busy())
    env.reset(seed=0)
    for _ in range(phase):
        env.step({})
    before = env.game.world.words.copy()
    sound = {agent: np.ones(env.action_space(agent).shape, np.float32) for agent in env.agents}
    sound |= {"a": {"offers": [], "leave_coalition": True}}
    faults = [({"d": action}, message) for action, message in bad_arrays(env.action_space("d").shape)]
    faults += [({"e": sound["d"]}, "unknown open agent 'e'"), ({"d": {"reply": []}}, "reply: unknown field")]
    for fault, message in faults:
        with pytest.raises(ActionError, match=message):
            env.step(sound | fault)
    with pytest.raises(ActionError, match="a dict by agent"):
        env.step(list(sound.values()))
    assert (env.game.world.words == before).all()


def test_a_refused_step_leaves_no_action_behind_for_the_next():
    env, untouched = supplymind.parallel_env(busy()), supplymind.parallel_env(busy())
    env.reset(seed=0), untouched.reset(seed=0)
    with pytest.raises(ActionError):
        env.step({"a": np.ones(env.action_space("a").shape, np.float32), "b": "wait"})
    assert (env.step({})[0]["a"] == untouched.step({})[0]["a"]).all()


def offer(sku="rice", units=1, ask=1.0):
    return {"sku": sku, "units": units, "ask": ask}


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"reports": {"tea": {}}}, "reports: unknown SKU 'tea'"),
        ({"reports": {"rice": {"waiting": -1}}}, "reports.rice.waiting"),
        ({"reports": {"rice": {"expected": 2**64}}}, "reports.rice.expected"),
        ({"offers": [offer("tea")]}, r"offers\[0\].sku: unknown SKU"),
        ({"offers": [offer(), offer()]}, "given twice"),
        ({"offers": [offer(units=10)]}, "it has only 9"),
        ({"offers": [offer(ask=float("nan"))]}, r"offers\[0\].ask"),
        ({"requests": [{"sku": "rice", "units": 10**30}]}, r"requests\[0\].units"),
    ],
)
def test_a_malformed_publication_is_refused(action, message):
    with pytest.raises(ActionError, match=message):
        Table(SELLING).publish(a=action)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"replies": [{"proposal_id": 1, "accept": True}]}, r"left to answer are \[0, 2\]"),
        ({"replies": [{"proposal_id": 2**70, "accept": True}]}, "left to answer"),
        ({"replies": [{"proposal_id": 0, "accept": True}] * 2}, r"replies\[1\].proposal_id"),
        ({"replies": [{"proposal_id": 0, "accept": "no"}]}, r"replies\[0\].accept"),
        ({"serve_first": [1]}, "no such order"),
        ({"serve_first": [-1]}, "no such order"),
    ],
)
def test_a_malformed_response_is_refused(action, message):
    table = Table(SELLING)
    table.propose(transfer("a", "b", 1), invite("ab"))
    with pytest.raises(ActionError, match=message):
        table.respond(a=action)


def test_the_largest_reports_and_prices_overflow_nothing():
    table = Table(plain({"a": 9}, switches={"budget": False}))
    report = dict.fromkeys(["waiting", "expiring", "expected"], 10**9)
    for _ in range(3):
        board = table.publish(
            a={"offers": [offer(units=9, ask=1e9)]},
            b={"reports": {"rice": report}, "requests": [{"sku": "rice", "units": 10**9}]},
        )
        assert table.env.state() in table.env.state_space
        table.play()
    assert board.track_records["b"].reported_waiting == 3 * 10**9


def test_numbers_beyond_the_box_count_as_its_edge():
    signs = np.sign(np.random.default_rng(0).normal(size=2000))

    def played(scale, dtype):
        env = supplymind.parallel_env(busy())
        env.reset(seed=0)
        while env.agents:
            env.step({a: (scale * signs[: env.action_space(a).shape[0]]).astype(dtype) for a in env.agents})
        return env.game.world.state.tobytes()

    edge = played(1, np.float32)
    assert [played(3e38, np.float32), played(1e300, float), played(2**62, np.int64)] == [edge] * 3


def test_the_aec_env_refuses_a_malformed_action_on_its_own_turn():
    env = supplymind.env(SELLING)
    env.reset(seed=0)
    with pytest.raises(ActionError, match=ORCHESTRATOR):
        env.step([0.0])
    assert env.agent_selection == ORCHESTRATOR


def test_the_aec_env_keeps_an_action_as_it_was_given():
    def report(reused):
        env = supplymind.env(SELLING, open_agents=["a", "b"])
        env.reset(seed=0)
        action = np.ones(env.action_space("a").shape, np.float32)
        env.step(action)
        action = action if reused else action.copy()
        action[:] = 0
        env.step(action)
        return env.unwrapped.typed_observation("a")

    assert report(reused=True) == report(reused=False)


def test_a_step_before_reset_or_after_the_end_is_refused():
    single = gymnasium.make("SupplyMind-v0", task=SELLING).unwrapped
    batch = gymnasium.make_vec("SupplyMind-v0", 2, task=SELLING, autoreset_mode="Disabled")
    parallel = supplymind.parallel_env(SELLING, open_agents=[ORCHESTRATOR])
    for env, nothing in (single, {}), (batch, np.zeros(batch.action_space.shape)), (parallel, {}):
        with pytest.raises(UsageError, match=r"no episode yet: call reset\(\)"):
            env.step(nothing)
        for _ in range(2):
            env.reset()
            for _ in range(3):
                env.step(nothing)
            with pytest.raises(UsageError, match=r"over: call reset\(\)"):
                env.step(nothing)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"open_agents": ["z"]}, "unknown agent 'z'"),
        ({"open_agents": []}, "at least one"),
        ({"open_agents": ["a"], "policies": {"a": print}}, "cannot have a policy too"),
        ({"policies": {"a": "reactive"}}, "only the orchestrator's seat"),
        ({"policies": {"a": 3}}, "must be callable"),
        ({"reward": "selfish"}, "unknown reward"),
    ],
)
def test_the_parallel_env_refuses_bad_arguments(options, message):
    with pytest.raises(UsageError, match=message):
        supplymind.parallel_env(SELLING, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs"),
        ({"num_envs": 1.5}, "num_envs"),
        ({"num_envs": 10**12}, "num_envs"),
        ({"threads": 0}, "threads"),
        ({"pool": "tests"}, "unknown pool"),
        ({"autoreset_mode": "sometimes"}, "unknown autoreset mode"),
        ({"render_mode": "ansi"}, "does not render"),
    ],
)
def test_the_batch_refuses_bad_arguments(options, message):
    with pytest.raises(UsageError, match=message):
        gymnasium.make_vec("SupplyMind-v0", task=SELLING, **options)


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "7", [1], [1, -1]])
def test_a_bad_seed_is_refused_and_the_episode_goes_on(seed):
    for env in supplymind.parallel_env(SELLING), gymnasium.make_vec("SupplyMind-v0", 2, task=SELLING):
        env.reset(seed=2**64 - 1)
        with pytest.raises(UsageError, match="seed"):
            env.reset(seed=seed)
        env.step(np.zeros(env.action_space.shape) if hasattr(env, "num_envs") else {})

"""One seed gives one episode, whichever view, batch, copy or process plays it."""

import copy
import os
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import supplymind
from supplymind.game.scenario import DEPOT, ORCHESTRATOR
from supplymind.game.views.acting import read_proposal
from tests.supplymind.tables import busy, invite

SCENARIO = busy()
SEED = 11


@pytest.fixture(scope="module")
def record():
    """The Gymnasium env under random arrays: each round's array, typed form, reward and observations."""
    env = gymnasium.make("SupplyMind-v0", task=SCENARIO).unwrapped
    env.reset(seed=SEED)
    env.action_space.seed(0)
    rounds = []
    for _ in range(SCENARIO.rounds):
        action = env.action_space.sample()
        observation, reward, *_ = env.step(action)
        proposal = read_proposal(env.network, env.game.world)
        rounds.append((action, proposal, (reward, observation.tobytes(), outcome(env.game.observe()))))
    return rounds


def outcome(view):
    """An array's entries are numbered in another order than a typed proposal's."""
    answers = sorted(answer.model_dump_json(exclude={"proposal_id"}) for answer in view.feedback.answers)
    return view.model_dump(exclude={"feedback": {"answers"}}), answers


def test_the_record_uses_every_kind_of_entry(record):
    assert {name for _, proposal, _ in record for name, entries in proposal if entries} >= set(
        supplymind.Proposal().model_dump()
    ) - {"offer_matches"}


def test_episode_plays_it(record):
    episode = supplymind.Episode(SCENARIO, SEED, pool="train")
    for _, proposal, (reward, _, view) in record:
        step = episode.step(proposal)
        assert (step.reward, outcome(step.observation)) == (reward, view)
    assert episode.done


def test_the_gymnasium_env_plays_it_from_typed_actions(record):
    env = gymnasium.make("SupplyMind-v0", task=SCENARIO)
    env.reset(seed=SEED)
    for _, proposal, (reward, array, _) in record:
        observation, paid, *_ = env.step(proposal.model_dump())
        assert (paid, observation.tobytes()) == (reward, array)


PARTNERS = {
    "given nothing": lambda env, agent: None,
    "given their script's array": lambda env, agent: env.scripted_action(agent),
    "given their typed script": lambda env, agent: env.scripted_action(agent, typed=True),
}


@pytest.mark.parametrize("partners", PARTNERS)
@pytest.mark.parametrize("others", [[], [DEPOT], ["b"], [DEPOT, *"abcd"]], ids=len)
def test_the_parallel_env_plays_it_whichever_seats_are_open(record, others, partners):
    env = supplymind.parallel_env(SCENARIO, open_agents=[ORCHESTRATOR, *others])
    observations, infos = env.reset(seed=SEED)
    rewards, seen = [], []
    while env.agents:
        actions = {agent: PARTNERS[partners](env, agent) for agent in others}
        now = infos[ORCHESTRATOR]["round"]
        observations, paid, _, _, infos = env.step(actions | {ORCHESTRATOR: record[now][0]})
        if infos[ORCHESTRATOR]["round"] > now:
            rewards.append(paid[ORCHESTRATOR])
        if rewards and (infos[ORCHESTRATOR]["acts"] or not env.agents):
            seen.append((observations[ORCHESTRATOR].tobytes(), outcome(env.typed_observation(ORCHESTRATOR))))
    assert [(reward, *views) for reward, views in zip(rewards, seen, strict=True)] == [r[2] for r in record]


def test_the_aec_env_plays_it(record):
    env = supplymind.env(SCENARIO)
    env.reset(seed=SEED)
    rewards = []
    for agent in env.agent_iter():
        _, reward, over, _, info = env.last()
        if agent == ORCHESTRATOR and info["round"] > len(rewards):
            rewards.append(reward)
        env.step(record[info["round"]][0] if agent == ORCHESTRATOR and not over else None)
    assert rewards == [reward for _, _, (reward, _, _) in record]


@pytest.mark.parametrize("open_agents", [[DEPOT], ["a"], ["c", DEPOT]])
def test_a_closed_orchestrator_plays_the_baseline(open_agents):
    env = supplymind.parallel_env(SCENARIO, open_agents=open_agents)
    env.reset(seed=SEED)
    total = 0
    while env.agents:
        total += env.step({})[1][open_agents[0]]
    assert total == supplymind.Episode(SCENARIO, SEED, pool="train").play("reactive").total_reward


def test_a_seated_policy_plays_as_the_same_policy_in_an_open_seat(record):
    def miser(observation):
        assert observation.agent == "b"
        return {"offers": [], "replies": []}

    seated = supplymind.parallel_env(SCENARIO, open_agents=[ORCHESTRATOR], policies={"b": miser})
    opened = supplymind.parallel_env(SCENARIO, open_agents=[ORCHESTRATOR, "b"])
    for env in seated, opened:
        env.reset(seed=SEED)
        while env.agents:
            actions = {"b": miser(env.typed_observation("b"))} if env is opened else {}
            env.step(actions | {ORCHESTRATOR: record[env.game.round][0]})
    assert seated.last_result == opened.last_result
    assert seated.last_result["raw_reward"] != sum(reward for _, _, (reward, _, _) in record)


def random_steps(env, count, seed=0):
    rng = np.random.default_rng(seed)
    if hasattr(env, "possible_agents"):
        spaces = {agent: env.action_space(agent) for agent in env.possible_agents}
        return [
            env.step({agent: rng.uniform(-1, 1, space.shape) for agent, space in spaces.items()})
            for _ in range(count)
        ]
    return [env.step(rng.uniform(-1, 1, env.action_space.shape)) for _ in range(count)]


ENVS = {
    "gymnasium": lambda: gymnasium.make("SupplyMind-v0", task=SCENARIO),
    "batch": lambda: gymnasium.make_vec("SupplyMind-v0", 3, task=SCENARIO),
    "parallel": lambda: supplymind.parallel_env(SCENARIO),
    "with a seated policy": lambda: supplymind.parallel_env(SCENARIO, policies={ORCHESTRATOR: "random"}),
}


@pytest.mark.parametrize("kind", ENVS)
@pytest.mark.parametrize("played", [0, 4, 5])
def test_copies_go_on_identically_and_apart(kind, played):
    env = ENVS[kind]()
    env.reset(seed=SEED)
    random_steps(env, played)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = [random_steps(env, 8, seed=1), env.reset(), random_steps(env, 2)]
    for twin in twins:
        assert data_equivalence(
            [random_steps(twin, 8, seed=1), twin.reset(), random_steps(twin, 2)], expected, True
        )


def test_an_aec_env_can_be_pickled_within_a_phase():
    def finish(env):
        for _ in env.agent_iter():
            env.step(None)
        return env.unwrapped.last_result["raw_reward"]

    env = supplymind.env(SCENARIO)
    env.reset(seed=SEED)
    for agent in env.agent_iter(21):
        env.step(np.ones(env.action_space(agent).shape))
    assert finish(pickle.loads(pickle.dumps(env))) == finish(env)


@pytest.mark.parametrize("mode", list(gymnasium.vector.AutoresetMode)[:2], ids=lambda mode: mode.value)
def test_the_batch_equals_single_envs_across_resets(mode):
    batch = gymnasium.make_vec("SupplyMind-v0", 5, task=SCENARIO, autoreset_mode=mode)
    singles = gymnasium.make_vec("SupplyMind-v0", 5, "sync", {"autoreset_mode": mode}, task=SCENARIO)
    assert type(batch).__module__.startswith("supplymind")
    assert data_equivalence(batch.reset(seed=SEED), singles.reset(seed=SEED), exact=True)
    steps = 2 * SCENARIO.rounds + 4
    for ours, theirs in zip(random_steps(batch, steps), random_steps(singles, steps), strict=True):
        if "final_obs" in theirs[4]:
            theirs[4]["final_obs"] = np.stack(theirs[4]["final_obs"])
        assert data_equivalence(ours, theirs, exact=True)


PLAY_ON = """
import pickle, sys
env, actions = pickle.load(sys.stdin.buffer)
steps = [env.step(action) for action in actions]
pickle.dump([steps, env.reset(seed=3), [env.step(action) for action in actions]], sys.stdout.buffer)
"""


@pytest.mark.parametrize("variables", [{"PYTHONHASHSEED": "7"}, {"SUPPLYMIND_COMPILE": "never"}], ids=str)
def test_another_process_goes_on_identically_compiled_or_not(variables):
    env = supplymind.parallel_env(SCENARIO)
    env.reset(seed=SEED)
    random_steps(env, 4)
    rng = np.random.default_rng(2)
    actions = [{a: rng.uniform(-1, 1, env.action_space(a).shape) for a in env.agents} for _ in range(38)]
    elsewhere = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", PLAY_ON],
        input=pickle.dumps((env, actions)),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        check=True,
    )
    here = [[env.step(action) for action in actions], env.reset(seed=3), [env.step(a) for a in actions]]
    assert data_equivalence(pickle.loads(elsewhere.stdout), here, exact=True)


def test_the_case_is_the_same_whatever_is_played_and_differs_by_seed():
    def orders(seed, policy):
        world = supplymind.Episode(SCENARIO, seed).play(policy).game.world
        return world.orders.tolist(), world.weather.tolist(), world.characters.tolist()

    assert orders(1, "noop") == orders(1, "random")
    assert all(one != other for one, other in zip(orders(1, "noop"), orders(2, "noop"), strict=True))


def test_an_observation_is_what_validating_it_would_give():
    """It is assembled without validation. The JSON shows a wrong order, and an int in a float's place."""
    env = gymnasium.make("SupplyMind-v0", task=SCENARIO).unwrapped
    env.reset(seed=SEED)
    for step in range(SCENARIO.rounds):
        random_steps(env, 1, seed=step) if step % 3 else env.step(invite("az", note="hello"))
        view = env.game.observe()
        validated = supplymind.Observation.model_validate(view.model_dump(warnings="error"), strict=True)
        assert view == validated == pickle.loads(pickle.dumps(view)) == view.model_copy(deep=True)
        assert view.model_dump_json() == validated.model_dump_json()

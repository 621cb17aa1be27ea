"""Nothing that a policy does to an observation reaches the game, another seat or another episode."""

import copy

import numpy as np
import pytest
from pydantic import BaseModel

import supplymind
from supplymind import Episode

TASKS = ["scarcity_negotiation", "open_bargaining", "hard_dispatch", "task_expert"]


def wreck(value):
    """Empties or overwrites all that can be reached, frozen models included."""
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, np.ndarray):
        value[...] = 7
    elif isinstance(value, dict | list | tuple):
        for part in list(value.values() if isinstance(value, dict) else value):
            wreck(part)
        if not isinstance(value, tuple):
            value.clear()


def look_at(observation, is_vandal):
    text = observation.model_dump_json()
    if is_vandal:
        wreck(observation)
    return text


def played(task, is_vandal):
    episode, seen = Episode(task, seed=3, trace=True), []
    player = episode.driver.start("random")
    while not episode.done:
        action = copy.deepcopy(player.decide(episode.observation))
        seen.append(look_at(episode.observation, is_vandal))
        info = episode.step(action).info
        if is_vandal:
            wreck([info, action])
    return seen, episode.total_reward, episode.trace.rounds


@pytest.mark.parametrize("task", TASKS)
def test_wrecked_observations_change_neither_the_episode_nor_the_next(task):
    clean = played(task, is_vandal=False)
    assert played(task, is_vandal=True) == clean
    assert played(task, is_vandal=False) == clean


@pytest.mark.parametrize("task", TASKS)
def test_a_copy_of_an_episode_observes_for_itself(task):
    episode = Episode(task)
    clean = episode.observation.model_dump_json()
    wreck(episode.observation)
    assert copy.copy(episode).observation.model_dump_json() == clean


@pytest.mark.parametrize("task", TASKS[:2])
def test_every_seat_may_wreck_what_it_sees(task):
    def seen_by_all(is_vandal):
        env, seen = supplymind.parallel_env(task), []
        env.reset(seed=1)
        for _ in range(9):
            seen += [look_at(env.typed_observation(agent), is_vandal) for agent in env.agents]
            message = {"to": ["all", "nobody"], "text": "hello"}
            env.step(
                {
                    "central_orchestrator": {
                        "coalition_notes": [{"members": ["nobody"], "rounds": 2}],
                        "messages": [message],
                    }
                }
            )
        return seen

    assert seen_by_all(True) == seen_by_all(False)


def test_what_a_seat_has_kept_is_safe_from_the_others():
    env = supplymind.parallel_env("scarcity_negotiation")
    _, infos = env.reset(seed=1)
    kept = env.typed_observation("warehouse_0")
    clean = kept.model_dump_json()
    for other in set(env.agents) - {"warehouse_0"}:
        wreck(env.typed_observation(other))
        wreck(infos[other])
    assert kept.model_dump_json() == clean
    assert not infos["warehouse_0"]["final_utilities"].any()


def test_an_array_put_into_the_rules_is_gone_at_the_next_step():
    episode = Episode("scarcity_negotiation")
    episode.observation.rules.routes["warehouse_0"]["warehouse_1"] = np.zeros(3)
    assert episode.step({}).observation.rules.routes["warehouse_0"]["warehouse_1"].km > 0


@pytest.mark.parametrize("make", [supplymind.parallel_env, lambda: supplymind.parallel_batch(2)])
def test_wrecked_arrays_change_nothing(make):
    def steps(is_vandal):
        env, seen = make(), []
        shown = env.reset(seed=1)
        for _ in range(9):
            seen.append(copy.deepcopy(shown))
            if is_vandal:
                wreck(shown)
            shown = env.step({})
        return seen

    np.testing.assert_equal(steps(True), steps(False))

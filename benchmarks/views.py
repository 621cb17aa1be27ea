"""A fixed piece of work for every view. It uses released names alone, so any checkout's Python can run it.

`against.py` starts it once for each checkout. It reads a view's name, and answers with CPU seconds.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import gymnasium
import numpy as np
from timing import cpu_seconds

import caravan
import fleetmind
import supplymind

Work = Callable[[], None]

TASK, CITY, CABIN = "scarcity_negotiation", "hard_dispatch", "task_expert"


def typed(task: str, episodes: int, **options: Any) -> Work:
    """The moves of the `random` policy, drawn before the clock starts."""
    moves: list[list[Any]] = [[] for _ in range(episodes)]
    for seed, played in enumerate(moves):
        episode = supplymind.Episode(task, seed, pool="train")
        policy: Any = episode.task.environment.policies["random"]
        policy = policy() if isinstance(policy, type) else policy
        while not episode.done:
            played.append(policy(episode.observation))
            episode.step(played[-1])

    def work() -> None:
        for seed, played in enumerate(moves):
            episode = supplymind.Episode(task, seed, pool="train", **options)
            for move in played:
                episode.step(move)

    return work


def played_by(policy: str, episodes: int) -> Work:
    def work() -> None:
        for seed in range(episodes):
            supplymind.Episode(TASK, seed, pool="train").play(policy)

    return work


def evaluated(policy: Any, episodes: int) -> Work:
    def work() -> None:
        supplymind.evaluate(policy, TASK, episodes, workers=1, progress=False)

    return work


def sampled(space: Any) -> Any:
    space.seed(int(_rng.integers(2**31)))
    return space.sample()


def replayed(env: Any, actions: list[Any], episodes: int, after_step: Work = lambda: None) -> Work:
    def work() -> None:
        for seed in range(episodes):
            env.reset(seed=seed)
            for action in actions:
                env.step(action)
                after_step()

    return work


def gym_env(env_id: str, task: str, episodes: int, envs: int | None = None) -> Work:
    env: Any = gymnasium.make_vec(env_id, envs, task=task) if envs else gymnasium.make(env_id, task=task)
    env.reset(seed=0)
    return replayed(env, _until_done(env), episodes)


def by_role(envs: int) -> Work:
    batch = supplymind.parallel_batch(envs, TASK)
    batch.reset(seed=0)
    return replayed(batch, _until_done(batch), 1)


def _until_done(env: Any) -> list[Any]:
    actions = [sampled(env.action_space)]
    while not np.any(env.step(actions[-1])[2:4]):
        actions.append(sampled(env.action_space))
    return actions


def parallel(package: Any, task: str, episodes: int, typed_views: bool = False, **options: Any) -> Work:
    env, actions = package.parallel_env(task=task, **options), []
    env.reset(seed=0)
    while env.agents:
        actions.append({agent: sampled(env.action_space(agent)) for agent in env.agents})
        env.step(actions[-1])

    def observe() -> None:
        for agent in env.agents if typed_views else ():
            env.typed_observation(agent)

    return replayed(env, actions, episodes, observe)


def in_turns(package: Any, task: str, episodes: int) -> Work:
    env, actions = package.env(task=task), []
    env.reset(seed=0)
    for agent in env.agent_iter():
        actions.append(None if any(env.last()[2:4]) else sampled(env.action_space(agent)))
        env.step(actions[-1])
    return replayed(env, actions, episodes, lambda: env.agents and env.last())


def _scripted(observation: Any) -> dict[str, Any]:
    return {}


VIEWS: dict[str, Callable[[], Work]] = {
    "Episode": partial(typed, TASK, 8),
    "Episode, traced": partial(typed, TASK, 3, trace=True),
    "Episode, played by reactive": partial(played_by, "reactive", 6),
    "Episode, played by reference": partial(played_by, "reference", 1),
    "evaluate, a function": partial(evaluated, _scripted, 12),
    "evaluate, adaptive": partial(evaluated, "adaptive", 4),
    "Gymnasium": partial(gym_env, "SupplyMind-v0", TASK, 80),
    "Gymnasium batch": partial(gym_env, "SupplyMind-v0", TASK, 1, envs=512),
    "parallel_env": partial(parallel, supplymind, TASK, 8),
    "parallel_env, one seat open": partial(parallel, supplymind, TASK, 4, open_agents=["warehouse_0"]),
    "parallel_env, a typed partner": partial(
        parallel, supplymind, TASK, 2, policies={"warehouse_0": _scripted}
    ),
    "parallel_env, typed views": partial(parallel, supplymind, TASK, 1, typed_views=True),
    "AEC": partial(in_turns, supplymind, TASK, 4),
    "parallel_batch": partial(by_role, 128),
    "Fleetmind Episode": partial(typed, CITY, 60),
    "Fleetmind Gymnasium": partial(gym_env, "Fleetmind-v0", CITY, 120),
    "Fleetmind batch": partial(gym_env, "Fleetmind-v0", CITY, 6, envs=1024),
    "Fleetmind parallel_env": partial(parallel, fleetmind, CITY, 120),
    "Fleetmind AEC": partial(in_turns, fleetmind, CITY, 100),
    "Caravan Episode": partial(typed, CABIN, 15),
    "Caravan Gymnasium": partial(gym_env, "Caravan-v0", CABIN, 15),
    "Caravan parallel_env": partial(parallel, caravan, CABIN, 15),
    "Caravan AEC": partial(in_turns, caravan, CABIN, 15),
}
_rng = np.random.default_rng(0)


@cache
def prepared(view: str) -> Work:
    work = VIEWS[view]()
    work()  # compiles, and fills the caches
    return work


if __name__ == "__main__":
    print(supplymind.__file__, flush=True)
    for line in sys.stdin:
        print(cpu_seconds(prepared(line.strip())), flush=True)

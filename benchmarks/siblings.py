"""Fleetmind's and Caravan's figures: python benchmarks/siblings.py [speed|batch|references|scores]"""

import sys
import time
from collections import Counter
from functools import partial
from statistics import mean, median
from typing import Any

import gymnasium
import numpy as np
from timing import Run, cpu_seconds, mpe2_run, side_by_side

import caravan.environment
import fleetmind.environment
from fleetmind.game import FleetGame
from fleetmind.reference import solve
from supplymind import Episode, load_task

FLEET_TASKS, CARAVAN_TASKS = fleetmind.environment.ENVIRONMENT.tasks, caravan.environment.ENVIRONMENT.tasks
STEPS, REPEATS, BATCH = 5000, 5, 1024


def gymnasium_run(env_id: str, task: str) -> Run:
    """Random legal actions are drawn first, so that what is timed is the env's steps and resets alone."""
    env = gymnasium.make(env_id, task=task)
    env.action_space.seed(0)
    actions = []
    _, info = env.reset(seed=0)
    for _ in range(STEPS):
        actions.append(env.action_space.sample(info.get("action_mask")))
        _, _, done, _, info = env.step(actions[-1])
        if done:
            _, info = env.reset()

    def replay() -> None:
        env.reset(seed=0)
        for action in actions:
            if env.step(action)[2]:
                env.reset()

    return lambda: STEPS / cpu_seconds(replay)


def speed() -> None:
    peer = mpe2_run()
    print("task | steps a CPU second | times mpe2's simple_spread with 7 agents")
    for env_id, tasks in ("Fleetmind-v0", FLEET_TASKS), ("Caravan-v0", CARAVAN_TASKS):
        for task in tasks:
            _print_rates(task, gymnasium_run(env_id, task), peer)


def batch_run(task: str, mode: str, envs: int) -> Run:
    """Two episodes of random legal actions, with their resets."""
    batch = gymnasium.make_vec("Fleetmind-v0", envs, mode, task=task)
    batch.action_space.seed(0)
    actions = []
    _, infos = batch.reset(seed=0)
    for _ in range(2 * Episode(task).observation.remaining_rounds + 1):
        actions.append(batch.action_space.sample(tuple(infos["action_mask"]) if infos else None))
        infos = batch.step(actions[-1])[4]

    def replay() -> None:
        batch.reset(seed=0)
        for action in actions:
            batch.step(action)

    return lambda: envs * (len(actions) - 1) / cpu_seconds(replay)


def batch() -> None:
    print(f"task | steps a CPU second in a batch of {BATCH} | times Gymnasium's loop over single envs")
    for task in FLEET_TASKS:
        native, looped = batch_run(task, "vector_entry_point", BATCH), batch_run(task, "sync", 64)
        _print_rates(task, native, looped)


def _print_rates(task: str, ours: Run, other: Run) -> None:
    rate, _, ratio = side_by_side(ours, other, REPEATS)
    print(f"{task} | {rate:,.0f} | {ratio:.1f}")


def test_games(task: str) -> list[Any]:
    bank = load_task(task).bank
    assert bank is not None
    return [Episode(task, seed).game for seed in range(len(bank.pools["test"]))]


def references() -> None:
    print("task | median CPU ms | most CPU ms | largest proven gap")
    for task in FLEET_TASKS:
        seconds, gaps = [], []
        for game in test_games(task):
            start = time.process_time()
            gaps.append(solve(game).gap)
            seconds.append(time.process_time() - start)
        print(f"{task} | {median(seconds) * 1000:.1f} | {max(seconds) * 1000:.1f} | {max(gaps):.4%}")
    for task in CARAVAN_TASKS:
        cases = range(20 if task == "task_expert" else 1)
        seconds = [cpu_seconds(partial(Episode(task, seed).play, "reference")) for seed in cases]
        print(f"{task} | {median(seconds) * 1000:.1f} | {max(seconds) * 1000:.1f} |")


def scores() -> None:
    print("task | cases | mean score of each policy on the test pool")
    for task in FLEET_TASKS + CARAVAN_TASKS:
        games = test_games(task)
        row = []
        for policy in ("noop", "random", "reactive", *["adaptive"] * (task in FLEET_TASKS)):
            seeds = range(200 if len(games) == 1 and policy == "random" else len(games))
            row.append(
                f"{policy} {mean(Episode(task, seed).play(policy).grade().score for seed in seeds):.3f}"
            )
        if task in FLEET_TASKS:
            row.append(_fairness(games))
        else:
            anchors = [load_task(task).case(seed, "test").anchors for seed in range(len(games))]
            best = [pair.reference for pair in anchors if pair]
            row.append(f"reference {mean(best):.4f}, lowest {min(best):.4f}")
        print(task, len(games), *row, sep=" | ")


def _fairness(games: list[FleetGame]) -> str:
    """How often each pattern is drawn, and how often the fullest zone at the start turns hot."""
    patterns = Counter(wave.pattern for game in games for wave in game.day.waves)
    hits = mean(np.argmax(game.day.start[:4]).item() == game.day.waves[0].hot for game in games)
    return f"{dict(sorted(patterns.items()))} | the start names the hot zone in {hits:.1%} (chance: 25%)"


if __name__ == "__main__":
    parts = {"speed": speed, "batch": batch, "references": references, "scores": scores}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()

"""A training run: it learns from checkpoint to checkpoint, and can go on from the last."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from supplymind.harness.core.lineups import Partners
from supplymind.harness.core.policies import PolicyLike
from supplymind.harness.core.pools import check_seed
from supplymind.harness.core.rng import mix
from supplymind.harness.core.tasks import Tasks, load_tasks, suite
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import check_count
from supplymind_agents.learning.folders import Point, RunFolder, logger
from supplymind_agents.learning.plans import Plan
from supplymind_agents.learning.policy import Saved
from supplymind_agents.learning.trials import Trial

DEFAULT_CHECKPOINTS = 20
DEFAULT_EPISODES = 30


@dataclass(frozen=True)
class Training:
    policy: str  # the file's path, which names a policy wherever one is taken
    curve: list[Point]


def train(
    task: Tasks,
    out: str | Path | None = None,
    *,
    seat: str | None = None,
    partners: Partners | None = None,
    reward: str = "local",
    imitate: PolicyLike | None = None,
    memory: bool | None = None,
    steps: int | None = None,
    seed: int = 0,
    start: str | Path | None = None,
    checkpoints: int = DEFAULT_CHECKPOINTS,
    episodes: int = DEFAULT_EPISODES,
    threads: int = 1,
    progress: bool = True,
    **hyperparameters: Any,
) -> Training:
    """Trains on the `train` pool. If `out` holds an unfinished run with the same settings, that goes on.

    `task` may be a suite or a list. `seat` may be "warehouses", which then share one policy. It first
    imitates the policy `imitate`, if any, and then takes `steps` of PPO, rounded up to whole updates.
    `start` is a policy file, "trained" or "learned", to begin from. Other keywords are `Hyperparameters`.
    """
    tasks, seed = load_tasks(task), check_seed(seed)
    title = str(task) if suite(task) else " ".join(each.name for each in tasks)
    path = Path(out).expanduser() if out else _default_folder(title, seat)
    checkpoints = check_count("checkpoints", checkpoints, 10_000)
    episodes, threads = check_count("episodes", episodes, 10_000), check_count("threads", threads, 256)
    folder = RunFolder(path, tasks[0].environment.name)
    plan = Plan(
        tasks,
        seat=seat,
        partners=partners,
        reward=reward,
        imitate=imitate,
        memory=memory,
        start=start,
        steps=steps,
        seed=seed,
        changes=hyperparameters,
        folder=folder,
    )
    checkpoints = min(plan.updates, checkpoints)
    folder.claim(plan.settings | {"checkpoints": checkpoints, "episodes": episodes})
    curve = folder.curve
    if len(curve) > checkpoints:
        return Training(folder.policy, curve)

    from supplymind_agents.learning.ppo import Learner

    began = time.process_time() - (curve[-1].cpu_seconds if curve else 0.0)
    trials = [Trial(setup, math.ceil(episodes / len(tasks))) for setup in plan.setups]
    for envs in plan.envs.values():
        for env, trial in zip(envs, trials, strict=True):
            env.shift = trial.usual_reward if env.episodes_are_equal else 0.0
            env.scale = 3 * trial.reward_spread or 1.0
    learner = Learner(folder.weights or plan.weights, folder.moments, threads)
    marks = [plan.updates * index // checkpoints for index in range(checkpoints + 1)]
    done = marks[max(0, len(curve) - 1)]
    with (
        logger(path, done * plan.per_update + bool(curve)) as log,
        ProgressBar("updates" if progress else None, plan.updates, done) as bar,
    ):
        for index in range(len(curve), len(marks)):  # the first checkpoint is the untrained policy
            learner.restart(mix(mix(seed) ^ marks[index - 1]))
            earned = _learn(plan, learner, range(marks[index - 1], marks[index]), log, bar)
            saved = Saved(tasks[0].scenario, plan.design, learner.weights)
            result, default, normalized = _judged(saved, trials)
            seconds = round(time.process_time() - began, 1)
            point = Point(marks[index] * plan.per_update, seconds, earned, result, default, normalized)
            log(point.steps, "eval", {"result": result, "default": default, "normalized": normalized})
            folder.store(title, point, saved, learner.optimiser.moments)
            bar.say(str(point))
    return Training(folder.policy, curve)


def _default_folder(title: str, seat: str | None) -> Path:
    """A scenario's name is its author's text, and must not lead out of `runs`."""
    name = title[:100] if seat is None else f"{title[:100]} {seat}"
    return Path("runs", "".join(letter if letter.isalnum() else "_" for letter in name))


def _judged(saved: Saved, trials: list[Trial]) -> tuple[float, float, float | None]:
    results, normalized = map(
        fmean, zip(*(pair for trial in trials for pair in trial.play(saved)), strict=True)
    )
    default = fmean(result for trial in trials for result in trial.default)
    return results, default, None if math.isnan(normalized) else normalized


def _learn(plan: Plan, learner: Any, updates: range, log: Any, bar: ProgressBar) -> float | None:
    """Returns the mean reward of the episodes that ended."""
    totals = []
    for update in updates:
        imitates = update < plan.lessons
        first, end = (0, plan.lessons) if imitates else (plan.lessons, plan.updates)
        env = plan.envs[imitates][update % len(plan.setups)]
        figures = learner.update(env, (update - first) / (end - first))
        ended, env.totals = env.totals, []
        totals += ended
        log((update + 1) * plan.per_update, "train", figures | {"reward": fmean(ended) if ended else None})
        bar.advance()
    return fmean(totals) if totals else None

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
from supplymind_agents.learning import folders
from supplymind_agents.learning.curves import Point
from supplymind_agents.learning.plans import Plan, make_plan
from supplymind_agents.learning.policy import Saved
from supplymind_agents.learning.seats.base import VectorEnv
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
    folder = Path(out).expanduser() if out else _default_folder(title, seat)
    checkpoints = check_count("checkpoints", checkpoints, 10_000)
    episodes, threads = check_count("episodes", episodes, 10_000), check_count("threads", threads, 256)
    stored = folders.stored_run(folder, tasks[0].environment.name)
    plan = make_plan(
        tasks,
        seat=seat,
        partners=partners,
        reward=reward,
        imitate=imitate,
        memory=memory,
        start=start,
        seed=seed,
        changes=hyperparameters | {"steps": steps},
        stored_design=stored and stored.design,
    )
    run = _Run(plan, seed)
    checkpoints = min(run.updates, checkpoints)
    settings = plan.settings | {
        "steps": run.updates * run.per_update,
        "seed": seed,
        "checkpoints": checkpoints,
        "episodes": episodes,
    }
    if stored:
        folders.check_same_run(folder, stored.settings, settings)
    else:
        folders.claim(folder)
    curve = stored.curve if stored else []
    if len(curve) > checkpoints:
        return Training(str(folder / folders.POLICY_FILE), curve)

    from supplymind_agents.learning.ppo import Learner

    began = time.process_time() - (curve[-1].cpu_seconds if curve else 0.0)
    trials = [Trial(setup, math.ceil(episodes / len(tasks))) for setup in plan.setups]
    run.scale_rewards(trials)
    learner = Learner(stored.weights if stored else plan.weights, stored.moments if stored else {}, threads)
    marks = [run.updates * index // checkpoints for index in range(checkpoints + 1)]
    done = marks[max(0, len(curve) - 1)]
    with (
        folders.logger(folder, done * run.per_update + bool(curve)) as log,
        ProgressBar("updates" if progress else None, run.updates, done) as bar,
    ):
        for index in range(len(curve), len(marks)):  # the first checkpoint is the untrained policy
            earned = run.learn(learner, range(marks[index - 1], marks[index]), log, bar)
            saved = Saved(tasks[0].scenario, plan.design, learner.weights)
            result, default, normalized = _judged(saved, trials)
            seconds = round(time.process_time() - began, 1)
            curve.append(Point(marks[index] * run.per_update, seconds, earned, result, default, normalized))
            log(curve[-1].steps, "eval", {"result": result, "default": default, "normalized": normalized})
            folders.store(folder, title, settings, curve, saved, learner.optimiser.moments)
            bar.say(str(curve[-1]))
    return Training(str(folder / folders.POLICY_FILE), curve)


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


class _Run:
    """The updates of a plan: those of imitation, and then PPO's."""

    def __init__(self, plan: Plan, seed: int) -> None:
        self._seed, params = seed, plan.params
        stages = [imitates for imitates in (True, False) if (plan.teacher if imitates else plan.uses_ppo)]
        self._envs: dict[bool, list[VectorEnv]] = {imitates: plan.envs(imitates) for imitates in stages}
        self.per_update = round(params.envs * fmean(env.rollout for env in self._envs[stages[0]]))
        self._lessons = math.ceil(params.imitation_steps / self.per_update) if plan.teacher else 0
        self.updates = self._lessons + (math.ceil(params.steps / self.per_update) if plan.uses_ppo else 0)

    def scale_rewards(self, trials: list[Trial]) -> None:
        for envs in self._envs.values():
            for env, trial in zip(envs, trials, strict=True):
                env.shift = trial.usual_reward if env.episodes_are_equal else 0.0
                env.scale = 3 * trial.reward_spread or 1.0

    def learn(self, learner: Any, updates: range, log: Any, bar: ProgressBar) -> float | None:
        """Returns the mean reward of the episodes that ended."""
        learner.restart(mix(mix(self._seed) ^ updates.start))
        totals = []
        for update in updates:
            imitates = update < self._lessons
            first, end = (0, self._lessons) if imitates else (self._lessons, self.updates)
            env = self._envs[imitates][update % len(self._envs[imitates])]
            figures = learner.update(env, (update - first) / (end - first))
            ended, env.totals = env.totals, []
            totals += ended
            log(
                (update + 1) * self.per_update, "train", figures | {"reward": fmean(ended) if ended else None}
            )
            bar.advance()
        return fmean(totals) if totals else None

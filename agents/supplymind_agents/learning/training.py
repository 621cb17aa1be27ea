"""A training run: it learns from checkpoint to checkpoint, and can go on from the last."""

import math
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from supplymind.harness.core.episode import BASELINE, episode_of_case
from supplymind.harness.core.pools import check_seed
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import UsageError, check_count
from supplymind.harness.evaluation.fingerprint import fingerprint
from supplymind_agents.learning.archives import read_archive, write_archive
from supplymind_agents.learning.curves import Point, write_curve
from supplymind_agents.learning.networks import Weights, new_weights
from supplymind_agents.learning.policy import SHIPPED, Saved, TrainedPolicy
from supplymind_agents.learning.seats import seat_for

DEFAULT_CHECKPOINTS = 20
DEFAULT_EPISODES = 30
POLICY_FILE, STATE_FILE = "policy.npz", "state.npz"
_ELSEWHERE = "Choose another folder with --out."


@dataclass(frozen=True)
class Training:
    policy: str  # the file's path, which names a policy wherever one is taken
    curve: list[Point]


def train(
    task: TaskLike,
    out: str | Path | None = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    start: str | Path | None = None,
    checkpoints: int = DEFAULT_CHECKPOINTS,
    episodes: int = DEFAULT_EPISODES,
    threads: int = 1,
    progress: bool = True,
) -> Training:
    """Trains on the `train` pool. If `out` holds an unfinished run with the same settings, that goes on.

    `steps` is rounded up to whole updates. `start` is a policy file, or "learned", to begin from.
    """
    loaded = load_task(task)
    seat, folder = seat_for(loaded.scenario), Path(out).expanduser() if out else _default_folder(loaded)
    per_update = seat.recipe.envs * seat.recipe.rollout
    steps = check_count("steps", seat.recipe.steps if steps is None else steps, 10**12)
    updates, seed = math.ceil(steps / per_update), check_seed(seed)
    checkpoints = min(updates, check_count("checkpoints", checkpoints, 10_000))
    episodes, threads = check_count("episodes", episodes, 10_000), check_count("threads", threads, 256)
    weights = new_weights(seat.network, seat.features, seed) if start is None else _start_from(start, loaded)
    settings = {
        "scenario": loaded.scenario.fingerprint(),
        "steps": updates * per_update,
        "seed": seed,
        "start": start and fingerprint(weights),
        "checkpoints": checkpoints,
        "episodes": episodes,
    }
    curve, weights, moments = _stored_run(folder, settings) or ([], weights, {})
    if len(curve) > checkpoints:
        return Training(str(folder / POLICY_FILE), curve)

    from supplymind_agents.learning.ppo import Learner

    began = time.process_time() - (curve[-1].cpu_seconds if curve else 0.0)
    trial = _Trial(loaded, episodes)
    learner = Learner(seat, loaded, weights, trial.baseline_rewards, threads)
    learner.restore(moments)
    marks = [updates * index // checkpoints for index in range(checkpoints + 1)]
    with ProgressBar("updates" if progress else None, updates, marks[max(0, len(curve) - 1)]) as bar:
        for index in range(len(curve), len(marks)):  # the first checkpoint is the untrained policy
            reward = learner.learn(range(marks[index - 1], marks[index]), updates, seed, bar.advance)
            saved = Saved(loaded.scenario, learner.weights)
            result, normalized = trial.play(saved)
            seconds = round(time.process_time() - began, 1)
            curve.append(
                Point(marks[index] * per_update, seconds, reward, result, trial.baseline, normalized)
            )
            _store(folder, settings, curve, saved, learner.moments)
            bar.say(str(curve[-1]))
    return Training(str(folder / POLICY_FILE), curve)


def _default_folder(task: Task) -> Path:
    """A scenario's name is its author's text, and must not lead out of `runs`."""
    return Path("runs", "".join(letter if letter.isalnum() else "_" for letter in task.name))


def _start_from(start: str | Path, task: Task) -> Weights:
    saved = Saved.read(SHIPPED if start == "learned" else Path(start).expanduser(), task.environment.name)
    if not saved.fits(task.scenario):
        raise UsageError(f"{start} was trained on {saved.scenario.name}, and does not fit {task.name}")
    return saved.weights


class _Trial:
    """The cases on which every checkpoint is played."""

    def __init__(self, task: Task, episodes: int) -> None:
        self._task = task
        self._cases = list(dict.fromkeys(task.case(seed, "eval") for seed in range(episodes)))
        played = [episode_of_case(task, case) for case in self._cases]
        self.baseline_rewards = [step.reward for episode in played for step in episode.rollout(BASELINE)]
        self.baseline = fmean(episode.result for episode in played)

    def play(self, saved: Saved) -> tuple[float, float | None]:
        """The mean result, and the mean normalised one if that needs no reference to play."""
        played = [
            episode_of_case(self._task, case).play(partial(TrainedPolicy, saved)) for case in self._cases
        ]
        is_banked = all(case.anchors for case in self._cases)
        normalized = fmean(episode.grade().normalized for episode in played) if is_banked else None
        return fmean(episode.result for episode in played), normalized


def _store(
    folder: Path, settings: dict[str, Any], curve: list[Point], saved: Saved, moments: Weights
) -> None:
    """The state goes last, so a run that is cut off in between writes the other files again."""
    steps = curve[-1].steps
    for path in folder / "checkpoints" / f"step_{steps}.npz", folder / POLICY_FILE:
        saved.write(path, settings | {"steps_done": steps})
    write_curve(folder, saved.scenario.name, curve)
    write_archive(folder / STATE_FILE, "run", {"settings": settings, "curve": curve}, saved.weights | moments)


def _stored_run(folder: Path, settings: dict[str, Any]) -> tuple[list[Point], Weights, Weights] | None:
    """The curve, the weights and the optimiser's moments. A folder with nothing learned is claimed."""
    if (folder / STATE_FILE).exists():
        header, arrays = read_archive(folder / STATE_FILE, "run")
        if len(header["curve"]) > 1:
            if others := [name for name, value in settings.items() if header["settings"].get(name) != value]:
                raise UsageError(
                    f"{folder} holds a run with other settings ({', '.join(others)}). {_ELSEWHERE}"
                )
            moments = {name: arrays.pop(name) for name in list(arrays) if "." in name}
            return [Point(*row) for row in header["curve"]], arrays, moments
    elif (folder / POLICY_FILE).exists():
        raise UsageError(f"{folder} already holds a {POLICY_FILE}. {_ELSEWHERE}")
    write_archive(folder / STATE_FILE, "run", {"settings": settings, "curve": []}, {})
    return None

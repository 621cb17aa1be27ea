"""Any policy's play as a Minari data set."""

import shutil
import warnings
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np

from supplymind.harness.core.lineups import Partner, Partners, check_role, seat_in
from supplymind.harness.core.policies import PolicyLike, is_privileged, marked, start_policy, takes_arrays
from supplymind.harness.core.pools import check_pool, check_seed
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import UsageError, brief, check_count, missing_extra
from supplymind_agents.learning.networks import Array
from supplymind_agents.learning.seats import seat_for
from supplymind_agents.learning.seats.flat import FlatSeat

EPISODES_AT_A_TIME = 50  # that are held in memory


class _Stage(ABC):
    """A seat's env, in which the arrays for a policy's actions are played."""

    spaces: dict[str, Any]
    env_id: str | None = None  # if Gymnasium can make it
    options: dict[str, Any]
    inexact = 0  # steps whose action no array says exactly

    @abstractmethod
    def reset(self, seed: int) -> tuple[Array, dict[str, Any], Any]:
        """The observation, the info and the game."""

    @abstractmethod
    def step(self, act: Any) -> tuple[Array, Array, float, bool, dict[str, Any]]:
        """The action, and then the observation, the reward, whether it is over, and the info."""


class _OnlySeat(_Stage):
    def __init__(self, task: Task, pool: str) -> None:
        self._seat = cast(FlatSeat, seat_for(task.scenario))
        self.env_id, self.options = self._seat.env_id, {}
        self._env: Any = gymnasium.make(self._seat.env_id, task=task, pool=pool).unwrapped
        self.spaces = {
            "observation_space": self._env.observation_space,
            "action_space": self._env.action_space,
        }

    def reset(self, seed: int) -> tuple[Array, dict[str, Any], Any]:
        return *self._env.reset(seed=seed), self._env.game

    def step(self, act: Any) -> tuple[Array, Array, float, bool, dict[str, Any]]:
        game = self._env.game
        action, is_exact = self._seat.encode(game, act(game.observe()))
        self.inexact += not is_exact
        observation, reward, done, _, info = self._env.step(action)
        return action, observation, reward, done, info


class _NetworkSeat(_Stage):
    def __init__(self, task: Task, pool: str, seat: str, partners: Partners | None) -> None:
        from supplymind.envs.parallel import parallel_env

        self._seat, self.options = seat, {"encoding": "entries"}
        self._env = env = parallel_env(
            task, open_agents=[seat], partners=partners, encoding="entries", reward="local", pool=pool
        )
        self.spaces = {
            "observation_space": env.observation_space(seat),
            "action_space": env.action_space(seat),
        }
        if not partners and seat == seat_in(task, None)[1]:
            self.env_id = "supplymind:SupplyMind-v0"

    def reset(self, seed: int) -> tuple[Array, dict[str, Any], Any]:
        self._observation = self._env.reset(seed)[0][self._seat]
        return self._observation, {}, self._env.game

    def step(self, act: Any) -> tuple[Array, Array, float, bool, dict[str, Any]]:
        from supplymind.envs.array_seat import ArraySeat

        game, seat = self._env.game, self._seat
        given = act(self._observation.copy() if takes_arrays(act) else game.observe_as(seat))
        action, is_exact = ArraySeat(game, seat).array_for(given)
        self.inexact += not is_exact
        observations, rewards, ended, _, _ = self._env.step({seat: action})
        self._observation = observations[seat]
        return action, self._observation, rewards[seat], ended[seat], {}


def collect(
    policy: PolicyLike,
    task: TaskLike,
    dataset_id: str,
    *,
    episodes: int = 100,
    seed: int = 0,
    pool: str = "train",
    seat: str | None = None,
    partners: Partners | None = None,
    progress: bool = True,
) -> Any:
    """Plays seeds from `seed` on, stores them where Minari keeps its data sets, and returns the data set."""
    loaded, episodes = load_task(task), check_count("episodes", episodes, 10**7)
    first, (seating, seat) = check_seed(seed), seat_in(loaded, seat, partners)
    check_seed(first + episodes - 1)
    if seating:
        check_role(policy, seat, seating, loaded.environment)
    player = Partner.of(policy, loaded.environment)
    stage = _NetworkSeat(loaded, check_pool(pool), seat, partners) if seating else _OnlySeat(loaded, pool)
    minari = _minari_with_room_for(dataset_id)
    label = marked(player.label, is_privileged(player.fresh()))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about no author and the like
        empty = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            env=_spec(stage, task, loaded, pool),
            algorithm_name=label,
            description=f"{label} on {loaded.name}, {pool} pool" + (f", as {seat}" if seat else ""),
            jpeg_encoding=False,
            **stage.spaces,
        )
    # Minari neither lists nor loads a hidden folder, so the data set waits in one until it is whole.
    folder = Path(empty.storage.data_path).parent
    hidden = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(hidden, ignore_errors=True)
    draft = minari.MinariDataset(folder.rename(hidden) / "data")
    buffer_of = minari.data_collector.EpisodeBuffer
    with ProgressBar("episodes" if progress else None, episodes) as bar:
        for start in range(first, first + episodes, EPISODES_AT_A_TIME):
            buffers = []
            for each in range(start, min(first + episodes, start + EPISODES_AT_A_TIME)):
                buffers.append(buffer_of(seed=each, **_episode(stage, player, each)))
                bar.advance()
            draft.update_dataset_from_buffer(buffers)
    facts = {"task": loaded.name, "scenario": loaded.scenario.fingerprint(), "pool": pool, "seat": seat}
    draft.storage.update_metadata(
        {"supplymind": facts | {"format_version": 1, "inexact_steps": stage.inexact}}
    )
    hidden.rename(folder)
    dataset = minari.load_dataset(dataset_id)
    if stage.inexact:
        warnings.warn(
            f"no array says exactly what {label} did in {stage.inexact:,} of {dataset.total_steps:,} steps,"
            " as with an illegal entry. The nearest array was played and stored instead.",
            stacklevel=2,
        )
    return dataset


def _minari_with_room_for(dataset_id: str) -> Any:
    try:
        import h5py  # noqa: F401
        import minari
        from minari.dataset.minari_dataset import parse_dataset_id
        from minari.storage import get_dataset_path
    except ModuleNotFoundError as error:
        raise missing_extra("offline", "A Minari data set") from error
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise UsageError(
            f"a data set's id looks like supplymind/adaptive-v0, not {brief(dataset_id)}"
        ) from None
    if (path := get_dataset_path(dataset_id)).exists():
        raise UsageError(
            f"{path} exists already: raise the version in the id, or run `minari delete {dataset_id}`"
        )
    return minari


def _spec(stage: _Stage, given: TaskLike, task: Task, pool: str) -> Any:
    """What `recover_environment()` makes. A scenario object cannot be named in it."""
    if stage.env_id is None or not isinstance(given, str | Path):
        return None
    name = given if given == task.name else str(Path(given).expanduser().resolve())
    return gymnasium.make(stage.env_id, task=name, pool=pool, **stage.options).spec


def _episode(stage: _Stage, player: Partner, seed: int) -> dict[str, Any]:
    observation, info, game = stage.reset(seed)
    act, steps, done = start_policy(player.fresh(), game), [], False
    while not done:
        steps.append(stage.step(act))
        done = steps[-1][3]
    actions, observations, rewards, ended, infos = zip(*steps, strict=True)
    return {
        "observations": np.array([observation, *observations]),
        "actions": np.array(actions),
        "rewards": np.array(rewards),
        "terminations": np.array(ended),
        "truncations": np.zeros(len(steps), bool),
        "infos": {name: np.array([each[name] for each in (info, *infos)]) for name in info},
    }

"""Any policy's play as a Minari data set."""

import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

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


class _Step(NamedTuple):
    """The first of an episode is its reset, which has no action."""

    observation: Array
    info: dict[str, Any]
    action: Array = None
    reward: float = 0.0
    is_exact: bool = True  # whether the action's array says just what the policy did


class _OnlySeat:
    def __init__(self, task: Task, pool: str) -> None:
        self._seat = cast(FlatSeat, seat_for(task.scenario))
        self._env: Any = gymnasium.make(self._seat.env_id, task=task, pool=pool).unwrapped
        self.observation_space, self.action_space = self._env.observation_space, self._env.action_space

    def spec(self, task: str, pool: str) -> Any:
        return gymnasium.make(self._seat.env_id, task=task, pool=pool).spec

    def play(self, player: Partner, seed: int) -> Iterator[_Step]:
        yield _Step(*self._env.reset(seed=seed))
        game = self._env.game
        act = start_policy(player.fresh(), game)
        while not game.done:
            action, is_exact = self._seat.encode(game, act(game.observe()))
            observation, reward, _, _, info = self._env.step(action)
            yield _Step(observation, info, action, reward, is_exact)


class _NetworkSeat:
    def __init__(self, task: Task, pool: str, seat: str, partners: Partners | None) -> None:
        from supplymind.envs.parallel import parallel_env

        self._seat, self._is_in_gymnasium = seat, not partners and seat == seat_in(task, None)[1]
        self._env = env = parallel_env(
            task, open_agents=[seat], partners=partners, encoding="entries", reward="local", pool=pool
        )
        self.observation_space, self.action_space = env.observation_space(seat), env.action_space(seat)

    def spec(self, task: str, pool: str) -> Any:
        if not self._is_in_gymnasium:
            return None
        return gymnasium.make("supplymind:SupplyMind-v0", task=task, pool=pool, encoding="entries").spec

    def play(self, player: Partner, seed: int) -> Iterator[_Step]:
        from supplymind.envs.array_seat import ArraySeat

        env, seat = self._env, self._seat
        observations = env.reset(seed)[0]
        yield _Step(observations[seat], {})
        act = start_policy(player.fresh(), env.game)
        while env.agents:
            given = act(observations[seat].copy() if takes_arrays(act) else env.game.observe_as(seat))
            action, is_exact = ArraySeat(env.game, seat).array_for(given)
            observations, rewards, *_ = env.step({seat: action})
            yield _Step(observations[seat], {}, action, rewards[seat], is_exact)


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
    label, name = marked(player.label, is_privileged(player.fresh())), _name_of(task, loaded)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about no author and the like
        empty = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            env=stage.spec(name, pool) if name else None,  # what `recover_environment()` makes
            algorithm_name=label,
            description=f"{label} on {loaded.name}, {pool} pool" + (f", as {seat}" if seat else ""),
            jpeg_encoding=False,
            observation_space=stage.observation_space,
            action_space=stage.action_space,
        )
    # Minari neither lists nor loads a hidden folder, so the data set waits in one until it is whole.
    folder = Path(empty.storage.data_path).parent
    hidden = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(hidden, ignore_errors=True)
    draft = minari.MinariDataset(folder.rename(hidden) / "data")
    inexact = 0
    with ProgressBar("episodes" if progress else None, episodes) as bar:
        for start in range(first, first + episodes, EPISODES_AT_A_TIME):
            buffers = []
            for each in range(start, min(first + episodes, start + EPISODES_AT_A_TIME)):
                steps = list(stage.play(player, each))
                inexact += sum(not step.is_exact for step in steps)
                buffers.append(minari.data_collector.EpisodeBuffer(seed=each, **_arrays_of(steps)))
                bar.advance()
            draft.update_dataset_from_buffer(buffers)
    facts = {"task": loaded.name, "scenario": loaded.scenario.fingerprint(), "pool": pool, "seat": seat}
    draft.storage.update_metadata({"supplymind": facts | {"format_version": 1, "inexact_steps": inexact}})
    hidden.rename(folder)
    dataset = minari.load_dataset(dataset_id)
    if inexact:
        warnings.warn(
            f"no array says exactly what {label} did in {inexact:,} of {dataset.total_steps:,} steps,"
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


def _name_of(given: TaskLike, task: Task) -> str | None:
    """By which it is found from any folder. A scenario object has none."""
    if not isinstance(given, str | Path):
        return None
    return task.name if given == task.name else str(Path(given).expanduser().resolve())


def _arrays_of(steps: list[_Step]) -> dict[str, Any]:
    reset, *played = steps
    return {
        "observations": np.array([step.observation for step in steps]),
        "actions": np.array([step.action for step in played]),
        "rewards": np.array([step.reward for step in played]),
        "terminations": np.array([step is played[-1] for step in played]),
        "truncations": np.zeros(len(played), bool),
        "infos": {name: np.array([step.info[name] for step in steps]) for name in reset.info},
    }

"""What native batch envs share: seeding and auto-reset."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from supplymind.harness.adapters.memory import bytes_of_spaces, check_room
from supplymind.harness.core import pools
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError, check_count, unknown

MOST_ENVS = 1_000_000

Seeds = NDArray[np.uint64]
Observations = NDArray[np.float32]
Rewards = NDArray[np.float64]
Infos = dict[str, Any]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Seen = tuple[Any, Infos]  # observations and infos


def refuse_plugins(task: Task) -> None:
    for place in task.scenario.plugins():
        raise UsageError(
            f"a native batch runs no Python, and {task.name} has some at {place}. Use parallel_env, or"
            ' gymnasium.make_vec with vectorization_mode="sync" or "async"'
        )


class BatchEnv(VectorEnv, ABC):
    """Env `i` plays the cases that a single env would, from the same seed."""

    # Gymnasium reads this from the class; an instance states its own mode.
    metadata: dict[str, Any] = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        task: Task,
        num_envs: int,
        pool: str,
        autoreset_mode: str | AutoresetMode,
        render_mode: None,
        spaces: tuple[Space, Space],
    ) -> None:
        """`spaces` are one env's observation and action space."""
        if render_mode is not None:
            raise UsageError('the batch env does not render: use vectorization_mode="sync" for that')
        refuse_plugins(task)
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise UsageError(unknown("autoreset mode", autoreset_mode, modes))
        self.task, self.pool = task, pools.check_pool(pool)
        self.num_envs = check_count("num_envs", num_envs, MOST_ENVS)
        check_room(self.num_envs, bytes_of_spaces(*spaces) + self._bytes_of_an_env())
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space, self.action_space = (batch_space(space, self.num_envs) for space in spaces)
        self.last_returns: Rewards | None = None  # of the episodes that ended last
        self._returns = np.zeros(self.num_envs)
        self._waiting = np.zeros(self.num_envs, bool)  # for a reset
        self._seeds: Seeds | None = None

    def _ends_together(self) -> bool:
        """Or else it needs `_restart`."""
        return True

    def _bytes_of_an_env(self) -> int:
        """At its largest, beside its spaces, observations and actions. Asked before a batch is allocated."""
        return 0

    @abstractmethod
    def _start(self, case_seeds: Seeds) -> tuple[Observations, Infos]: ...

    @abstractmethod
    def _checked(self, actions: Any) -> Any:
        """Raises `ActionError` if any env's action is malformed."""

    @abstractmethod
    def _play(self, actions: Any) -> tuple[Observations, Rewards, Infos]:
        """Leaves an env whose episode is over as it is."""

    @abstractmethod
    def _over(self) -> Mask: ...

    def _restart(self, which: Indices, case_seeds: Seeds, seen: Seen | None) -> Seen:
        """Starts some envs anew. `seen` is what all showed before, if that is known."""
        raise NotImplementedError

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """With one seed, env `i` gets `seed + i`."""
        mask = np.asarray((options or {}).get("reset_mask", True))
        if mask.all():
            mask = np.ones(self.num_envs, bool)
        else:
            if self._ends_together():
                raise UsageError("the envs of a batch end together, and are reset together")
            self._check_started()
            if mask.dtype != bool or mask.shape != (self.num_envs,):
                raise UsageError(f"reset_mask must be an array of {self.num_envs} booleans")
        observations, infos = self._renew(mask, seed, None)
        return observations, self._marked(infos)

    def step(self, actions: Any) -> tuple[Observations, Rewards, Mask, Mask, Infos]:
        self._check_started()
        actions, waiting, never = self._checked(actions), self._waiting, np.zeros(self.num_envs, bool)
        any_waits = np.count_nonzero(waiting) > 0
        if any_waits and self.autoreset_mode == AutoresetMode.DISABLED:
            raise UsageError(
                "episodes are over: call reset() before step(), with a reset_mask if only some are"
            )
        if any_waits and waiting.all():
            observations, infos = self.reset()
            return observations, np.zeros(self.num_envs), never.copy(), never, infos
        observations, rewards, infos = self._play(actions)
        if any_waits:
            rewards[waiting] = 0.0
            observations, infos = self._renew(waiting, None, (observations, infos))
        self._returns += rewards
        ended, final = self._over(), {}
        if np.count_nonzero(ended):
            earlier = np.nan if self.last_returns is None else self.last_returns
            self.last_returns, self._waiting = np.where(ended, self._returns, earlier), ended.copy()
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                final = {"final_obs": observations, "final_info": self._marked(infos, ended)}
                final = self._marked(final, ended)
                observations, infos = self._renew(ended, None, (observations, infos))
        return observations, rewards, ended, never, self._marked(infos) | final

    def _renew(self, mask: Mask, seed: Any, seen: Seen | None) -> Seen:
        seeds = self._next_seeds(seed)
        self._returns[mask], self._waiting = 0.0, self._waiting & ~mask
        if self._seeds is None or mask.all():
            self._seeds, case_seeds = seeds, self._case_seeds(seeds)
            return self._start(case_seeds)
        which, case_seeds = np.flatnonzero(mask), np.zeros(self.num_envs, np.uint64)
        self._seeds[which], case_seeds[which] = seeds[which], self._case_seeds(seeds[which])
        return self._restart(which, case_seeds, copy.deepcopy(seen))

    def _check_started(self) -> None:
        if self._seeds is None:
            raise UsageError("there is no episode yet: call reset() first")

    def _marked(self, infos: Infos, envs: Any = True) -> Infos:
        """Gymnasium's `_key` says for which envs `key` holds."""
        marks = np.full((len(infos), self.num_envs), envs, bool)
        return infos | {f"_{name}": mark for name, mark in zip(infos, marks, strict=True)}

    def _next_seeds(self, seed: int | Sequence[int | None] | None) -> Seeds:
        if seed is not None and (isinstance(seed, str) or not isinstance(seed, Sequence | np.ndarray)):
            return np.arange(self.num_envs, dtype=np.uint64) + pools.check_seed(seed)
        previous: Any = self._seeds
        if previous is None:
            following: Any = np.array([pools.check_seed(None) for _ in range(self.num_envs)], np.uint64)
        else:
            following = pools.following_seed(self.pool, previous)
        if seed is not None:
            if len(seed) != self.num_envs:
                raise UsageError(f"there are {len(seed)} seeds for {self.num_envs} envs")
            for index, given in enumerate(seed):
                if given is not None:
                    following[index] = pools.check_seed(given)
        return following

    def _case_seeds(self, seeds: Any) -> Any:
        if self.pool == "train" and not pools.host_key():  # the usual case, all at once
            return self.task.placed(pools.uncurated_seed(self.pool, seeds), self.pool, seeds)
        return np.array([self.task.case(seed, self.pool).seed for seed in seeds.tolist()], np.uint64)

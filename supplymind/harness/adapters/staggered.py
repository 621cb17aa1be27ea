"""Seeding and auto-reset for a batch whose episodes may end on different steps."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from supplymind.harness.adapters.batch import Infos, LockstepEnv, Seeds
from supplymind.harness.errors import UsageError

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Seen = tuple[Any, Infos]  # observations and infos


class StaggeredEnv(LockstepEnv):
    """With `episode_steps` of 0, each env ends when `_over` says so. `_play` leaves such an env as it is."""

    @abstractmethod
    def _over(self) -> Mask: ...

    @abstractmethod
    def _restart(self, which: Indices, case_seeds: Seeds, seen: Seen | None) -> Seen:
        """Starts those envs anew. `seen` is what all showed before, if that is known, and may be changed."""

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Infos]:
        mask = np.asarray((options or {}).get("reset_mask", True))
        if self._episode_steps or mask.all():
            return super().reset(seed=seed, options=options)
        self._check_started()
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise UsageError(f"reset_mask must be an array of {self.num_envs} booleans")
        observations, infos = self._renew(mask, seed, None)
        return observations, self._marked(infos)

    def step(self, actions: Any) -> Any:
        if self._episode_steps:
            return super().step(actions)
        self._check_started()
        actions, waiting = self._checked(actions), self._over()
        if self.autoreset_mode == AutoresetMode.DISABLED and waiting.any():
            raise UsageError('an episode is over: reset it before step(), with options={"reset_mask": ...}')
        observations, rewards, infos = self._play(actions)
        rewards[waiting] = 0.0
        self._returns += rewards
        ended, final = self._over() & ~waiting, {}
        if ended.any():
            earlier = np.full(self.num_envs, np.nan) if self.last_returns is None else self.last_returns
            self.last_returns = np.where(ended, self._returns, earlier)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                final = {"final_obs": copy.deepcopy(observations), "final_info": self._marked(infos, ended)}
                final, waiting = self._marked(final, ended), ended
        if waiting.any():
            observations, infos = self._renew(waiting, None, (observations, infos))
        return observations, rewards, ended, np.zeros(self.num_envs, bool), self._marked(infos) | final

    def _renew(self, mask: Mask, seed: Any, seen: Seen | None) -> Seen:
        which, seeds, case_seeds = np.flatnonzero(mask), self._seeds, np.zeros(self.num_envs, np.uint64)
        assert seeds is not None
        seeds[which], self._returns[which] = self._next_seeds(seed)[which], 0.0
        case_seeds[which] = self._case_seeds(seeds[which])
        self._prepare(which, case_seeds[which])
        return self._restart(which, case_seeds, seen)

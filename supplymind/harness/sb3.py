"""Stable-Baselines3's `VecEnv` over a Gymnasium batch env. Importing this module imports PyTorch."""

from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from supplymind.harness.errors import missing_extra

try:
    from stable_baselines3.common.vec_env import VecEnv
except ModuleNotFoundError as error:
    raise missing_extra("train", "The Stable-Baselines3 adapter") from error

__all__ = ["BatchVecEnv"]


class BatchVecEnv(VecEnv):
    """Takes the arguments of `gymnasium.make_vec`. Wrap it in `VecMonitor` to log returns."""

    def __init__(self, env_id: str, num_envs: int, **options: Any) -> None:
        # An id without a native batch is played by Gymnasium's own, which takes the mode elsewhere.
        same_step = {"autoreset_mode": AutoresetMode.SAME_STEP}
        module, _, name = env_id.rpartition(":")
        if module:
            import_module(module)
        is_native = gymnasium.spec(name).vector_entry_point is not None
        mode = same_step if is_native else {"vector_kwargs": same_step}
        self.batch: Any = gymnasium.make_vec(name, num_envs, **options, **mode)
        self._infos: dict[str, Any] = {}
        super().__init__(num_envs, self.batch.single_observation_space, self.batch.single_action_space)

    def reset(self) -> Any:
        observations, self._infos = self.batch.reset(seed=self._seeds)
        self.reset_infos = self._by_env(self._infos)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, self._infos = self.batch.step(self._actions)
        infos, ended = self._by_env(self._infos), terminated | truncated
        if ended.any():
            final_infos = self._by_env(self._infos["final_info"])
            for index in np.flatnonzero(ended):
                self.reset_infos[index] = infos[index]
                infos[index] = final_infos[index] | {
                    "terminal_observation": self._infos["final_obs"][index],
                    "TimeLimit.truncated": bool(truncated[index] and not terminated[index]),
                }
        return observations, rewards.astype(np.float32), ended, infos

    def _by_env(self, infos: dict[str, Any]) -> list[dict[str, Any]]:
        """Our envs give every key for every env, so Gymnasium's `_key` masks add nothing."""
        keys = [key for key in infos if not key.startswith("_") and key not in ("final_obs", "final_info")]
        columns = [infos[key].tolist() if infos[key].ndim == 1 else infos[key] for key in keys]
        rows = zip(*columns, strict=True) if keys else [()] * self.num_envs
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def close(self) -> None:
        self.batch.close()

    def has_attr(self, attr_name: str) -> bool:
        if attr_name == "action_masks":
            return isinstance(self.action_space, gymnasium.spaces.Discrete)
        return super().has_attr(attr_name)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """The envs of a batch share their attributes."""
        return [getattr(self.batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("a batch has no single envs to change")

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **options: Any) -> list[Any]:
        """Only the one that MaskablePPO calls."""
        if method_name != "action_masks" or not self.has_attr(method_name):
            raise NotImplementedError(f"a batch has no single envs on which to call {method_name}")
        return list(self._infos["action_mask"][list(self._get_indices(indices))].astype(bool))

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

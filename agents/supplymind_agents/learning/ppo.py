"""Stable-Baselines3's PPO around our networks. Importing this module imports PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from supplymind.harness.core.rng import MASK, mix
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import missing_extra
from supplymind_agents.learning.networks import Array, Layers, Network, Weights
from supplymind_agents.learning.seats.base import Seat

try:
    import torch
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3 import PPO
    from stable_baselines3.common.buffers import RolloutBuffer
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.policies import ActorCriticPolicy
except ModuleNotFoundError as error:
    raise missing_extra("train", "Training") from error

from supplymind.harness.sb3 import BatchVecEnv


class _TorchLayers(Layers):
    join = staticmethod(torch.cat)

    def linear(self, name: str, inputs: Array, width: int, gain: float = 1.0) -> Array:
        return torch.nn.functional.linear(
            inputs, self.weights[f"{name}_weight"], self.weights[f"{name}_bias"]
        )

    def relu(self, values: Array) -> Array:
        return torch.relu(values)


class _Body(torch.nn.Module):
    """In the place of SB3's `MlpExtractor`, but all the way to the action and the value."""

    def __init__(self, network: Network, weights: Weights) -> None:
        super().__init__()
        self.network = network
        self.weights = torch.nn.ParameterDict({name: torch.tensor(array) for name, array in weights.items()})

    def forward(self, observations: Array) -> tuple[Array, Array]:
        return self.network(_TorchLayers(dict(self.weights)), observations)

    def forward_actor(self, observations: Array) -> Array:
        return self(observations)[0]

    def forward_critic(self, observations: Array) -> Array:
        return self(observations)[1]


def _policy_class(base: Any, body: _Body) -> Any:
    class Policy(base):
        def _build(self, lr_schedule: Any) -> None:
            self.mlp_extractor, self.action_net, self.value_net = (
                body,
                torch.nn.Identity(),
                torch.nn.Identity(),
            )
            self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    return Policy


def _buffer_class(base: Any, twins: int) -> Any:
    class Buffer(base):
        def compute_returns_and_advantage(self, last_values: Array, dones: Array) -> None:
            """Twins meet the same orders, so what their advantages share is luck, and is taken out."""
            super().compute_returns_and_advantage(last_values, dones)
            if twins > 1:
                by_case = self.advantages.reshape(self.buffer_size, -1, twins)
                by_case -= by_case.mean(axis=2, keepdims=True)
                self.returns = self.values + self.advantages  # so the critic learns only how twins differ

    return Buffer


class _TrainingEnv(BatchVecEnv):
    """Seeds twins alike, shifts and scales rewards, and keeps the episodes' true totals."""

    def __init__(self, seat: Seat, task: Task, shift: float, scale: float) -> None:
        super().__init__(seat.env_id, seat.recipe.envs, task=task)
        self._twins, self._shift, self._scale = seat.recipe.twins, shift, scale
        self.totals: list[float] = []

    def seed(self, seed: int | None = None) -> Any:
        first = mix(seed or 0)
        self._seeds = [(first + index // self._twins) & MASK for index in range(self.num_envs)]
        return self._seeds

    def reset(self) -> Any:
        self._running, self.totals = np.zeros(self.num_envs), []
        return super().reset()

    def _by_env(self, infos: dict[str, Any]) -> list[dict[str, Any]]:
        """PPO reads none of them, and they cost a tenth of its time."""
        return [{} for _ in range(self.num_envs)]

    def step_wait(self) -> Any:
        observations, rewards, ended, infos = super().step_wait()
        self._running += rewards
        self.totals += self._running[ended].tolist()
        self._running[ended] = 0
        return observations, (rewards - self._shift) / self._scale, ended, infos


class Learner:
    """PPO, or MaskablePPO where actions have masks. `usual_rewards` are single steps' under some policy."""

    def __init__(
        self, seat: Seat, task: Task, weights: Weights, usual_rewards: list[float], threads: int
    ) -> None:
        torch.set_num_threads(threads)
        recipe = self._recipe = seat.recipe
        shift = float(np.mean(usual_rewards)) * (recipe.twins > 1)  # harmless only if lengths are equal
        self._env = _TrainingEnv(seat, task, shift, 3 * float(np.std(usual_rewards)) or 1.0)
        self._is_masked = isinstance(self._env.action_space, Discrete)
        self._body, self._progress = _Body(seat.network, weights), 0.0
        kind: Any = (PPO, ActorCriticPolicy, RolloutBuffer)
        if self._is_masked:
            kind = (MaskablePPO, MaskableActorCriticPolicy, MaskableRolloutBuffer)
        algorithm, policy, buffer = kind
        self._model = algorithm(
            _policy_class(policy, self._body),
            self._env,
            learning_rate=lambda _: recipe.learning_rate * (1 - self._progress),
            n_steps=recipe.rollout,
            batch_size=recipe.batch,
            n_epochs=recipe.epochs,
            gamma=recipe.gamma,
            gae_lambda=recipe.gae_lambda,
            clip_range=recipe.clip,
            vf_coef=recipe.value_weight,
            ent_coef=recipe.entropy,
            rollout_buffer_class=_buffer_class(buffer, recipe.twins),
            device="cpu",
        )
        self._model.set_logger(Logger(None, []))

    def learn(
        self, updates: range, all_updates: int, seed: int, after_update: Callable[[], None]
    ) -> float | None:
        """Returns the episodes' mean reward. It starts new ones, so that a run can go on from here."""
        self._model.set_random_seed(mix(mix(seed) ^ updates.start) >> 32)
        for update in updates:
            self._progress = update / all_updates
            if not self._is_masked:
                first, last = map(math.log, self._recipe.noise)
                self._model.policy.log_std = torch.tensor(first + (last - first) * self._progress)
            self._model.learn(1, log_interval=None, reset_num_timesteps=update == updates.start)
            after_update()
        return float(np.mean(self._env.totals)) if self._env.totals else None

    @property
    def weights(self) -> Weights:
        return {name: weight.detach().numpy().copy() for name, weight in self._body.weights.items()}

    @property
    def moments(self) -> Weights:
        """The optimiser's state."""
        state = self._model.policy.optimizer.state
        return {
            f"{name}.{key}": value.numpy().copy()
            for name, weight in self._body.weights.items()
            for key, value in state[weight].items()
        }

    def restore(self, moments: Weights) -> None:
        for label, value in moments.items():
            name, key = label.split(".")
            self._model.policy.optimizer.state[self._body.weights[name]][key] = torch.tensor(value)

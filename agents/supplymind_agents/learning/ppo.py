"""Imitation (DAgger) and PPO, for any of our networks and heads. Importing this module imports PyTorch.

Stable-Baselines3 has no PPO that takes both a memory and masks, nor actions that are a series of picks.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from supplymind.harness.errors import missing_extra
from supplymind_agents.learning.heads import Seen
from supplymind_agents.learning.hyperparameters import Hyperparameters
from supplymind_agents.learning.networks import Array, Layers, Weights
from supplymind_agents.learning.seats.base import VectorEnv

try:
    import torch
except ModuleNotFoundError as error:
    raise missing_extra("train", "Training") from error

from supplymind_agents.learning.optimisers import Optimiser

TEACHER_LEADS = 0.1  # the share of imitation in which the teacher's moves are played, not the learner's
WARM_UP = 0.02  # the share of a stage over which the learning rate rises
OUTLIER = 2.0  # no step pulls harder than this many times the median one, however odd the teacher's move
HINT_WEIGHT = 5.0


class _TorchLayers(Layers):
    join, tanh, array = staticmethod(torch.cat), staticmethod(torch.tanh), staticmethod(torch.as_tensor)
    detached = staticmethod(torch.detach)

    def linear(self, name: str, inputs: Array, width: int, gain: float = 1.0) -> Array:
        weight, bias = self.weights[f"{name}_weight"], self.weights[f"{name}_bias"]
        return torch.nn.functional.linear(inputs.contiguous(), weight, bias)

    def relu(self, values: Array) -> Array:
        return torch.relu(values)

    def sigmoid(self, values: Array) -> Array:
        return torch.sigmoid(values)


class _Rollout(NamedTuple):
    """Arrays of steps × rows, but for the memory, which is the rows' before the first step."""

    seen: Seen
    actions: Array  # in imitation, the teacher's
    log_probs: Array
    advantages: Array
    returns: Array
    live: Array  # and not idle
    kept: Array
    memory: Array

    def step_by_step(self) -> "_Rollout":
        """Each step becomes a row of its own, so that a batch may hold any steps."""

        def flat(array: Array) -> Array:
            return None if array is None else array.reshape(1, -1, *array.shape[2:])

        return _Rollout._make([Seen(*map(flat, self.seen)), *map(flat, self[1:])])


class Learner:
    def __init__(self, weights: Weights, moments: Weights, threads: int) -> None:
        torch.set_num_threads(threads)
        self._weights = {name: torch.tensor(array, requires_grad=True) for name, array in weights.items()}
        self.optimiser = Optimiser(self._weights)
        self.optimiser.restore(moments)

    @property
    def weights(self) -> Weights:
        return {name: weight.detach().numpy().copy() for name, weight in self._weights.items()}

    def restart(self, seed: int) -> None:
        """With new episodes, so that a stopped run can go on from here as if it had never stopped."""
        self._rng = np.random.default_rng(seed)
        self._memories: dict[VectorEnv, Any] = {}
        self._latest: dict[VectorEnv, _Rollout] = {}

    def update(self, env: VectorEnv, progress: float) -> dict[str, float]:
        """Plays and learns: from the env's teacher if it has one. Returns figures for the log.

        `progress` runs from 0 to 1 in each of the two stages.
        """
        params, imitates = env.setup.params, env.setup.teacher is not None
        env.head.noise = params.noise / 3**progress
        if env not in self._memories:
            env.reset(int(self._rng.integers(2**63)))
        with torch.no_grad():
            rollout = self._play(env, imitates, imitates and progress < TEACHER_LEADS)
        if imitates:
            env.head.noise = type(env.head).noise
        if self._memories[env][0] is None:  # only a memory needs its steps in order
            rollout = rollout.step_by_step()
        schedule = min(1 - progress, 0.1 + progress / WARM_UP)
        rate = schedule * (params.imitation_rate if imitates else params.learning_rate)
        # Imitation learns from every task's latest play, so that no task is unlearned in another's turn.
        self._latest = (self._latest if imitates else {}) | {env: rollout}
        epochs = params.imitation_epochs if imitates else params.epochs
        latest = list(self._latest.items())
        sources = itertools.cycle(
            [self._batches(*latest[each]) for each in self._rng.permutation(len(latest))]
        )
        figures = defaultdict(list)
        for _ in range(epochs * _batch_count(params, rollout)):
            for name, value in self._learn(*next(next(sources)), imitates).items():
                figures[name].append(value)
            self.optimiser.step(rate, schedule * params.imitation_rate, muon=imitates)
        return {name: fmean(values) for name, values in figures.items()} | {"learning_rate": rate}

    def _batches(self, env: VectorEnv, rollout: _Rollout) -> Iterator[tuple[VectorEnv, _Rollout, Array]]:
        while True:
            rows = self._rng.permutation(rollout.kept.shape[1])
            for chosen in np.array_split(rows, _batch_count(env.setup.params, rollout)):
                yield env, rollout, chosen

    def _play(self, env: VectorEnv, imitates: bool, follows: bool) -> _Rollout:
        params = env.setup.params
        memory, kept = self._memories.get(env, (None, np.zeros(env.rows, np.float32)))
        layers, steps = _TorchLayers(self._weights, memory), []

        def think() -> tuple[Array, Array]:
            nonlocal layers
            layers = _TorchLayers(self._weights, layers.memory, torch.as_tensor(kept[None]))
            outputs, values = env.network(layers, env.seen.observations)
            return outputs.numpy(), values.numpy()

        for _ in range(env.rollout):
            seen, moments, (outputs, values) = env.seen, env.moments(), think()
            actions, log_probs = env.head.draw(outputs, seen, self._rng)
            taught = env.advice() if imitates else actions
            rewards, ended = env.step(taught if follows else actions)
            steps.append((*seen, taught, log_probs, values, rewards, moments, kept))
            kept = 1 - ended.astype(np.float32)
        self._memories[env] = layers.memory, kept
        columns: list[Array] = [
            None if each[0] is None else np.stack(each) for each in zip(*steps, strict=True)
        ]
        *seen_parts, actions, log_probs, values, rewards, moments, kepts = columns
        advantages = _advantages(params, rewards, values, kepts[..., None], think()[1], kept[:, None])
        if params.twins > 1:  # they meet the same orders, so what their advantages share is luck
            advantages -= _shared(advantages, moments)
        returns, live = values + advantages, moments >= 0
        return _Rollout(
            Seen(*seen_parts), actions, log_probs, advantages.sum(axis=2), returns, live, kepts, memory
        )

    def _learn(self, env: VectorEnv, rollout: _Rollout, rows: Array, imitates: bool) -> dict[str, float]:
        """Leaves the gradients of a batch of the rollout's rows on the weights."""

        def taken(array: Array) -> Array:
            return None if array is None else array.take(rows, axis=1).reshape(-1, *array.shape[2:])

        params, seen = env.setup.params, Seen(*map(taken, rollout.seen))
        memory = None if rollout.memory is None else rollout.memory[rows]
        layers = _TorchLayers(self._weights, memory, torch.as_tensor(rollout.kept[:, rows]))
        outputs, values = env.network(layers, seen.observations)
        plain = outputs.detach().numpy()
        log_probs, gradients = env.head.score(plain, seen, taken(rollout.actions))
        if imitates:
            sizes = np.linalg.norm(gradients.reshape(len(plain), -1), axis=1)
            pulls = np.minimum(1, (OUTLIER * np.median(sizes) + 1) / (sizes + 1e-9))
            figures = {"imitation_loss": -log_probs.mean()}
        else:
            pulls, figures = _clipped(params, log_probs, taken(rollout.log_probs), taken(rollout.advantages))
        bonus = 0.0
        if params.entropy and not imitates:
            bonus = params.entropy * env.head.entropy_gradients(plain, seen, log_probs, gradients)
        gradients *= pulls.astype(np.float32).reshape(-1, *[1] * (plain.ndim - 1))
        gradients += bonus
        gradients /= -len(plain)
        if seen.hints is not None:
            errors = plain[..., -seen.hints.shape[-1] :] - seen.hints
            gradients[..., -seen.hints.shape[-1] :] = errors * (2 * HINT_WEIGHT / errors.size)
            figures["hint_loss"] = np.square(errors).mean()
        gradients[~(live := taken(rollout.live))] = 0
        errors = (values.detach().numpy() - taken(rollout.returns)) * live[:, None]
        slopes = (2 * params.value_weight / len(errors) * errors).astype(np.float32)
        taught = 2 if params.value_weight else 1
        torch.autograd.backward(
            [outputs, values][:taught], list(map(torch.as_tensor, (gradients, slopes)))[:taught]
        )
        return {name: float(value) for name, value in figures.items()} | {
            "value_loss": float(np.square(errors).sum(axis=1).mean())
        }


def _batch_count(params: Hyperparameters, rollout: _Rollout) -> int:
    return min(rollout.kept.shape[1], max(1, round(rollout.kept.size / params.batch)))


def _advantages(
    params: Hyperparameters, rewards: Array, values: Array, kepts: Array, value: Array, kept: Array
) -> Array:
    """Generalised advantage estimates. `value` and `kept` are those of the step after the last."""
    advantages, advantage = np.zeros_like(values), 0.0
    for step in reversed(range(len(values))):
        surprise = rewards[step] + params.gamma * kept * value - values[step]
        advantage = advantages[step] = surprise + params.gamma * params.gae_lambda * kept * advantage
        value, kept = values[step], kepts[step]
    return advantages


def _shared(advantages: Array, moments: Array) -> Array:
    """For each step of each row, the mean over the rows that are at the same moment."""
    _, groups, sizes = np.unique(moments.ravel(), return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), advantages.shape[2]))
    np.add.at(sums, groups, advantages.reshape(len(groups), -1))
    return (sums / sizes[:, None])[groups].reshape(advantages.shape)


def _clipped(
    params: Hyperparameters, log_probs: Array, before: Array, advantages: Array
) -> tuple[Array, dict[str, Any]]:
    """The derivative of PPO's objective by each log-probability."""
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    changes = np.clip(log_probs - before, -20, 1.5)
    ratios = np.exp(changes)
    is_clipped = np.sign(advantages) * (ratios - 1) > params.clip
    pulls = ratios * advantages * ~is_clipped
    figures = {"approx_kl": (ratios - 1 - changes).mean(), "clip_fraction": is_clipped.mean()}
    return pulls, figures | {"log_prob": before.mean()}

"""From a network's outputs to actions, and from actions back to their log-probabilities."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import log_softmax

from supplymind_agents.learning.networks import Array


class Seen(NamedTuple):
    """A batch of observations."""

    observations: Array
    masks: Array = None  # of the legal actions, where those are discrete
    hints: Array = None  # in training: hidden facts that the network's last outputs should guess


class Head(ABC):
    # A `Box` action's standard deviation, or the temperature of the broker's picks. The class's is the one
    # at which a teacher's moves are scored.
    noise = 1.0

    @abstractmethod
    def likeliest(self, outputs: Array, seen: Seen) -> Array: ...

    @abstractmethod
    def draw(self, outputs: Array, seen: Seen, rng: Generator) -> tuple[Array, Array]:
        """Actions, and their log-probabilities."""

    @abstractmethod
    def score(self, outputs: Array, seen: Seen, actions: Array) -> tuple[Array, Array]:
        """The actions' log-probabilities up to a constant, and the gradients of those by the outputs."""

    def entropy_gradients(self, outputs: Array, seen: Seen, log_probs: Array, gradients: Array) -> Array:
        """By the outputs. Where there is no closed form, they are estimated from what `score` gave."""
        return (gradients.T * (log_probs.mean() - log_probs)).T


class Gaussian(Head):
    noise = 0.1

    def likeliest(self, outputs: Array, seen: Seen) -> Array:
        return np.clip(outputs, -1, 1)

    def draw(self, outputs: Array, seen: Seen, rng: Generator) -> tuple[Array, Array]:
        actions = outputs + np.float32(self.noise) * rng.standard_normal(outputs.shape, np.float32)
        return actions, self.score(outputs, seen, actions)[0]

    def score(self, outputs: Array, seen: Seen, actions: Array) -> tuple[Array, Array]:
        errors = (actions - outputs) / self.noise
        return -0.5 * (errors**2).sum(axis=1), errors / self.noise

    def entropy_gradients(self, outputs: Array, seen: Seen, log_probs: Array, gradients: Array) -> Array:
        return np.zeros_like(outputs)  # the noise follows a schedule


class Masked(Head):
    def likeliest(self, outputs: Array, seen: Seen) -> Array:
        return np.where(seen.masks, outputs, -np.inf).argmax(axis=1)

    def draw(self, outputs: Array, seen: Seen, rng: Generator) -> tuple[Array, Array]:
        actions = self.likeliest(outputs + rng.gumbel(size=outputs.shape), seen)
        return actions, self.score(outputs, seen, actions)[0]

    def score(self, outputs: Array, seen: Seen, actions: Array) -> tuple[Array, Array]:
        log_probs, rows = _legal_log_probs(outputs, seen), np.arange(len(actions))
        gradients = -np.exp(log_probs)
        gradients[rows, actions] += 1
        return log_probs[rows, actions], gradients

    def entropy_gradients(self, outputs: Array, seen: Seen, log_probs: Array, gradients: Array) -> Array:
        logs = _legal_log_probs(outputs, seen)
        chances = np.exp(logs)
        return chances * ((chances * logs).sum(axis=1, keepdims=True) - logs)


def _legal_log_probs(outputs: Array, seen: Seen) -> Array:
    return log_softmax(np.where(seen.masks, outputs, -1e9), axis=1)

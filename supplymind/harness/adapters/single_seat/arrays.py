"""What an environment supplies to be played through arrays, and the checks on array actions."""

import math
import operator
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from supplymind.harness.core.models import Action
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import ActionError, UsageError, brief

Observation = NDArray[np.float32]


class ArrayView(ABC):
    """Turns a scenario's games into arrays and back. One env owns it, so it may keep track of one game."""

    observation_space: Box
    action_space: Box | Discrete

    @abstractmethod
    def __init__(self, scenario: Any) -> None: ...

    @abstractmethod
    def observe(self, game: Any) -> Observation:
        """A new array on each call."""

    @abstractmethod
    def mask(self, game: Any) -> NDArray[np.int8]:
        """The legal actions of a `Discrete` space, as a new array on each call."""

    @abstractmethod
    def decode(self, game: Any, action: Any) -> Action:
        """From an index, or from a list of numbers between -1 and 1."""

    def play(self, game: Any, action: Any) -> float:
        """Returns the reward. A view may override this to save building the typed action."""
        return game.step(self.decode(game, action))[0]


def no_mask(task: Task) -> UsageError:
    return UsageError(f"{task.name} has a Box action space, all of which is legal, so it has no mask")


def checked_index(action: Any, choices: int) -> int:
    if isinstance(action, np.ndarray) and action.size == 1:
        action = action.item()
    try:
        if 0 <= (index := operator.index(action)) < choices and not isinstance(action, bool):
            return index
    except TypeError:
        pass
    raise ActionError(f"malformed action: expected an integer from 0 to {choices - 1}, not {brief(action)}")


def checked_vector(action: Any, shape: tuple[int, ...] | None) -> list[float]:
    """Clipped to the `Box`."""
    try:
        values = np.asarray(action)
    except ValueError:  # ragged
        values = np.empty(0)
    numbers = values.tolist()
    if values.shape != shape or values.dtype.kind not in "fiu" or not all(map(math.isfinite, numbers)):
        raise ActionError(f"malformed action: expected finite numbers of shape {shape}, not {brief(action)}")
    return [-1.0 if value < -1.0 else 1.0 if value > 1.0 else value for value in numbers]

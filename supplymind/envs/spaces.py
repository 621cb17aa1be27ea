"""The sizes of the array views, and the check of an array action."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from supplymind.game.network import Network
from supplymind.game.rules.state import Board, board_of
from supplymind.game.views.arrays import actions, observations
from supplymind.game.views.arrays.common import BOUND
from supplymind.harness.errors import ActionError, brief

Floats = NDArray[np.float32]


class Sizes(NamedTuple):
    orchestrator: int
    depot: int
    warehouse: int

    def by_agent(self, network: Network) -> list[int]:
        return [self.orchestrator, self.depot, *[self.warehouse] * len(network.warehouses)]

    def new_arrays(self, network: Network, envs: int) -> tuple[Floats, ...]:
        """For each role, envs × its agents × numbers."""
        shapes = (1, self.orchestrator), (1, self.depot), (len(network.warehouses), self.warehouse)
        return tuple([np.empty((envs, *shape), np.float32) for shape in shapes])


class Layout(NamedTuple):
    observations: Sizes
    actions: Sizes
    state: int
    usual_actions: Sizes  # without the levers of the talks, which may be left out


def layout_of(network: Network) -> Layout:
    def measure() -> Layout:
        world, nothing = network.new_world(), np.zeros(0, np.float32)
        world.sites["coalition"] = -1
        seen = Sizes(
            int(observations.orchestrator_features(world, nothing, 0)),
            int(observations.depot_features(world, nothing, 0)),
            int(observations.warehouse_features(world, 0, nothing, 0, nothing)),
        )
        state = int(observations.state_features(world, nothing, 0))
        return Layout(seen, _action_sizes(world), state, _action_sizes(board_of(world)))

    return network.remembered("array layout", measure)


def _action_sizes(board: Board) -> Sizes:
    sizes = actions.proposal_size, actions.depot_action_size, actions.warehouse_action_size
    return Sizes(*(int(size(board)) for size in sizes))


def by_agent(by_role: tuple[Floats, ...]) -> list[Floats]:
    """The rows of one env's arrays."""
    orchestrator, depot, warehouses = by_role
    return [orchestrator[0, 0], depot[0, 0], *warehouses[0]]


def observation_box(*shape: int) -> Any:
    return Box(-BOUND, BOUND, shape, np.float32)


def action_box(*shape: int) -> Box:
    return Box(-1.0, 1.0, shape, np.float32)


def new_scratch(network: Network) -> NDArray[np.int64]:
    return np.zeros(2 * len(network.warehouses) * len(network.goods), np.int64)


def check_array(action: Any, shape: tuple[int, ...], whose: str = "the action", usual: int = -1) -> Floats:
    """Finite numbers beyond [-1, 1] are fine, as Gaussian policies produce them; they count as -1 or 1.

    An action that has only the `usual` levers gets zeros for the rest.
    """
    try:
        array = np.asarray(action)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ActionError(f"malformed action: {whose} is not an array of numbers ({error})") from None
    if array.dtype.kind not in "fiu":
        raise ActionError(f"malformed action: {whose} must be an array of numbers, not {brief(action)}")
    if array.shape != shape and array.shape == (*shape[:-1], usual):
        array = np.concatenate([array, np.zeros((*shape[:-1], shape[-1] - usual), array.dtype)], axis=-1)
    if array.shape != shape:
        raise ActionError(f"malformed action: {whose} must have shape {shape}, not {array.shape}")
    if 0 in np.isfinite(array).tobytes():  # in a fifth of the time of `all()`
        place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ActionError(f"malformed action: {whose} holds {array[place]} at index {list(place)}")
    if array.dtype != np.float32:
        return np.clip(array.astype(np.float64), -1, 1).astype(np.float32, order="C")
    # Another layout would make Numba compile again.
    return array if array.flags.c_contiguous and array.flags.writeable else array.copy()

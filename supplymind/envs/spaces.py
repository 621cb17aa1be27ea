"""The sizes of the array views, and the check of an array action."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from supplymind.game.network import Network
from supplymind.game.views import array_partners, array_proposal, array_seats, arrays
from supplymind.harness.errors import ActionError, brief

Floats = NDArray[np.float32]


class Sizes(NamedTuple):
    orchestrator: int
    depot: int
    warehouse: int

    def by_agent(self, network: Network) -> list[int]:
        return [self.orchestrator, self.depot, *[self.warehouse] * len(network.warehouses)]

    def shapes(self, network: Network) -> list[tuple[int, int]]:
        """For each role, its agents × numbers."""
        return [(1, self.orchestrator), (1, self.depot), (len(network.warehouses), self.warehouse)]

    def new_arrays(self, network: Network, envs: int) -> tuple[Floats, ...]:
        return tuple([np.empty((envs, *shape), np.float32) for shape in self.shapes(network)])


class Layout(NamedTuple):
    observations: Sizes
    actions: Sizes
    state: int
    usual_actions: Sizes  # without the levers of the talks, which may be left out


def layout_of(network: Network) -> Layout:
    def measure() -> Layout:
        world, nothing = network.new_world(), np.zeros(0, np.float32)
        world.sites["coalition"] = -1
        observations = Sizes(
            int(array_seats.orchestrator_features(world, nothing, 0)),
            int(array_seats.depot_features(world, nothing, 0)),
            int(array_seats.warehouse_features(world, 0, nothing, 0, nothing)),
        )
        actions = Sizes(
            int(array_seats.proposal_size(world)),
            int(array_seats.depot_action_size(world)),
            int(array_seats.warehouse_action_size(world)),
        )
        usual = Sizes(
            int(array_proposal.proposal_size(world)),
            int(array_partners.depot_action_size(world)),
            int(array_partners.warehouse_action_size(world)),
        )
        return Layout(observations, actions, int(array_seats.state_features(world, nothing, 0)), usual)

    return network.remembered("array layout", measure)


def by_agent(by_role: tuple[Floats, ...]) -> list[Floats]:
    """The rows of one env's arrays."""
    orchestrator, depot, warehouses = by_role
    return [orchestrator[0, 0], depot[0, 0], *warehouses[0]]


def observation_box(*shape: int) -> Any:
    return Box(-arrays.BOUND, arrays.BOUND, shape, np.float32)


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

"""Gymnasium and PettingZoo envs for any game that has one seat."""

import gymnasium
import pettingzoo

from supplymind.harness.adapters.single_seat.arrays import ArrayView
from supplymind.harness.adapters.single_seat.env import SingleSeatEnv
from supplymind.harness.adapters.single_seat.parallel import SingleSeatParallelEnv

__all__ = ["ArrayView", "SingleSeatEnv", "SingleSeatParallelEnv", "register"]


def register(env_id: str, parallel_class: type[SingleSeatParallelEnv], batch: str | None = None) -> None:
    """`batch` is the entry point of a native batch env, if there is one."""
    seat_class = parallel_class.seat_class
    # The env checks its own input and order. Gymnasium's wrappers for that would share the game with a copy.
    gymnasium.register(
        env_id,
        f"{seat_class.__module__}:{seat_class.__name__}",
        vector_entry_point=batch,
        order_enforce=False,
        disable_env_checker=True,
    )
    pettingzoo.register("parallel", env_id, parallel_class)
    pettingzoo.register("aec", env_id, parallel_class.as_aec)

"""PettingZoo's turn-based form of a parallel env, passing on what ours offer beyond its interface."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from supplymind.harness.core.copies import CopiedWhole


class InOrder(CopiedWhole, OrderEnforcingWrapper):
    """The outermost wrapper of every turn-based env."""

    def __str__(self) -> str:
        return str(self.env)


class TakingTurns(parallel_to_aec_wrapper):
    passed_on: tuple[str, ...] = (
        "game",
        "grade",
        "last_result",
        "action_masks",
        "task",
        "max_cycles",
        "trace",
    )

    def __getattr__(self, name: str) -> Any:
        if name not in self.passed_on:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self.env, name)

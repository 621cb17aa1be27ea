"""Any seats, as a PettingZoo AEC env."""

import copy
from typing import Any

from pettingzoo import AECEnv

from supplymind.envs.parallel import parallel_env
from supplymind.harness.adapters.aec import InOrder, TakingTurns
from supplymind.harness.errors import UsageError


class _CheckedTurns(TakingTurns):
    """Refuses a malformed action on its own agent's turn; the wrapper would wait for the last one's."""

    passed_on = (*TakingTurns.passed_on, "typed_observation", "scripted_action")

    def step(self, action: Any) -> None:
        if not self.agents:
            raise UsageError("the episode is over: call reset() before step()")
        if not (self.terminations[self.agent_selection] or self.truncations[self.agent_selection]):
            self.env.check_action(self.agent_selection, action)
        super().step(copy.deepcopy(action))  # it waits for the others', and the caller may reuse its array


def env(*args: Any, **kwargs: Any) -> AECEnv:
    """`parallel_env` with the agents taking turns. Those of one phase still do not see each other's moves."""
    return InOrder(_CheckedTurns(parallel_env(*args, **kwargs)))

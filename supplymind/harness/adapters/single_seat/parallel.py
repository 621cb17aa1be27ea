"""The PettingZoo envs: the Gymnasium env, with its seat as the one agent."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
import pettingzoo
from numpy.typing import NDArray

from supplymind.harness.adapters import seats
from supplymind.harness.adapters.aec import InOrder, TakingTurns
from supplymind.harness.adapters.single_seat.arrays import Observation
from supplymind.harness.adapters.single_seat.env import SingleSeatEnv
from supplymind.harness.core.copies import CopiedWhole
from supplymind.harness.core.environment import Game
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.episode import Trace
from supplymind.harness.errors import ActionError, brief, unknown
from supplymind.harness.traces.places import TracePlace


class SingleSeatParallelEnv(CopiedWhole, pettingzoo.ParallelEnv):
    """A subclass names its Gymnasium env and its agent."""

    seat_class: ClassVar[type[SingleSeatEnv]]
    agent: ClassVar[str]

    def __init__(
        self,
        task: TaskLike | None = None,
        *,
        pool: str = "train",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        trace: TracePlace = None,
    ) -> None:
        self._seat = self.seat_class(task, pool=pool, render_mode=render_mode, trace=trace)
        self.metadata = {
            **self._seat.metadata,
            "name": f"{self._seat.environment}_v0",
            "is_parallelizable": True,
        }
        self.task, self.render_mode = self._seat.task, render_mode
        self.max_cycles = seats.check_max_cycles(max_cycles)
        self.possible_agents = [self.agent]
        self.agents: list[str] = []
        self.observation_spaces = {self.agent: self._seat.observation_space}
        self.action_spaces = {self.agent: self._seat.action_space}
        self.state_space = self._seat.observation_space
        self._cycles = 0

    @classmethod
    def as_aec(cls, *arguments: Any, **options: Any) -> pettingzoo.AECEnv:
        """The turn-based form, with the same arguments."""
        return InOrder(TakingTurns(cls(*arguments, **options)))

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[dict, dict]:
        observation, info = self._seat.reset(seed=seed)
        self.agents, self._cycles = [self.agent], 0
        return {self.agent: observation}, {self.agent: info}

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if self._seat.driver and not self.agents:  # before a reset, there is no driver and that raises
            return {}, {}, {}, {}, {}
        agent = self.agent
        if not isinstance(actions, dict) or not actions:
            raise ActionError(f"malformed action: expected {{{agent!r}: action}}, not {brief(actions)}")
        for name in actions:
            if name != agent:
                raise ActionError(unknown("agent", name, [agent]))
        observation, reward, terminated, _, info = self._seat.step(actions[agent])
        self._cycles += 1
        truncated = not terminated and self.max_cycles is not None and bool(self._cycles >= self.max_cycles)
        if terminated or truncated:
            self.agents = []
            self._seat._finish()
        return {agent: observation}, {agent: reward}, {agent: terminated}, {agent: truncated}, {agent: info}

    def state(self) -> Observation:
        """With one seat there is nothing to pool, so this is its observation."""
        return self._seat._view.observe(self.game)

    def render(self, *_: Any) -> Any:  # RLlib passes a mode
        return self._seat.render()

    def action_masks(self) -> NDArray[np.bool_]:
        return self._seat.action_masks()

    @property
    def game(self) -> Game:
        return self._seat.game

    @property
    def last_result(self) -> dict[str, float] | None:
        return self._seat.last_result

    def grade(self) -> Grade:
        return self._seat.grade()

    @property
    def trace(self) -> Trace:
        return self._seat.trace

    def close(self) -> None:
        self._seat.close()

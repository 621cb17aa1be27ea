"""The planner's three forms as policies: from a typed observation to a typed proposal."""

import math
from typing import TYPE_CHECKING

import numpy as np

from supplymind.game.case import Game
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.observed_board import RebuiltBoard
from supplymind.game.views.typed import Observation, Proposal
from supplymind.harness.core.environment import PrivilegedPolicy
from supplymind.harness.errors import UsageError, unknown
from supplymind_agents.planning.memory import TYPES, Memory, new_memory
from supplymind_agents.planning.settings import HABITS, tuned_settings
from supplymind_agents.planning.turn import take_turn, tell

if TYPE_CHECKING:
    import pandas as pd


class _Planning:
    """One episode's play. Its numbers are those tuned for the task."""

    def __init__(self, variant: str) -> None:
        if variant not in HABITS:
            raise UsageError(unknown("variant", variant, HABITS))
        self._variant = variant
        self._seen: RebuiltBoard | None = None
        self._round = -1

    def __call__(self, observation: Observation) -> Proposal:
        if self._seen is None or observation.round <= self._round:  # a new episode
            self._seen = RebuiltBoard(observation)
            self._start(observation.task_id, self._seen)
        self._seen.show(observation)
        self._round = observation.round
        self._take_turn(self._seen)
        return read_proposal(self._seen, self._seen.board)

    def _start(self, task: str, seen: RebuiltBoard) -> None:
        settings = tuned_settings(task, self._variant)
        self._memory: Memory = new_memory(seen.board, settings, HABITS[self._variant])

    def _take_turn(self, seen: RebuiltBoard) -> None:
        take_turn(seen.board, self._memory)


class Planner(_Planning):
    """Pools its beliefs, and so treats all sites alike."""

    def __init__(self) -> None:
        super().__init__("planner")


class Adaptive(_Planning):
    """Keeps a belief about each site, from public signals alone. `variant` names one of the audit's."""

    def __init__(self, *, variant: str = "adaptive") -> None:
        super().__init__(variant)
        self._history: list[tuple[object, ...]] = []

    def _start(self, task: str, seen: RebuiltBoard) -> None:
        super()._start(task, seen)
        self._history = []

    def _take_turn(self, seen: RebuiltBoard) -> None:
        super()._take_turn(seen)
        portraits = self._memory.portraits[["level", "level_doubt", "inflation"]].tolist()
        chances = self._memory.hypotheses["chance"]
        chances = (chances / np.sum(chances, axis=1, keepdims=True)).tolist()
        for name, (level, doubt, inflation), types in zip(seen.warehouses, portraits, chances, strict=True):
            prices = (math.exp(level + z * doubt) for z in (0, -1.96, 1.96))
            self._history.append((self._round, name, *prices, inflation, *types))

    def beliefs(self) -> "pd.DataFrame":
        """A row for each round and warehouse so far.

        `price` is what it takes for a spare unit, as a multiple of the book price, with a 95% interval;
        `inflation` is what it adds to its reports; a column for each preset type gives that type's chance.
        """
        import pandas as pd

        columns = ["round", "warehouse", "price", "price_low", "price_high", "inflation", *TYPES]
        return pd.DataFrame(self._history, columns=columns)


class Informed(_Planning, PrivilegedPolicy):
    """Is told each site's traits, price and goodwill, but not its orders or the future."""

    def __init__(self, game: Game) -> None:
        PrivilegedPolicy.__init__(self, game)
        _Planning.__init__(self, "informed")

    def _take_turn(self, seen: RebuiltBoard) -> None:
        tell(self.game.world, self._memory)
        super()._take_turn(seen)

"""The planner's forms as policies: from a typed observation to a typed proposal."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from supplymind.game.case import Game
from supplymind.game.rules.state import Board
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.observed_board import RebuiltBoard
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.environment import PrivilegedPolicy
from supplymind.harness.errors import UsageError, unknown
from supplymind_agents.planning import journal
from supplymind_agents.planning.bargaining.policy import Bargainer
from supplymind_agents.planning.bargaining.tactics import VARIANTS
from supplymind_agents.planning.memory import Memory, new_memory
from supplymind_agents.planning.turn import take_turn, tell
from supplymind_agents.planning.variants import HABITS, habits_for, kindred_task, tuned_settings

if TYPE_CHECKING:
    import pandas as pd

ONE_TURN_FORMS = ("planner", "memoryless")  # they use none of the talks


class _Planning:
    """One episode's play. Its numbers are those tuned for the task that is most like the game."""

    def __init__(self, variant: str) -> None:
        if variant not in HABITS | VARIANTS:
            raise UsageError(unknown("variant", variant, HABITS | VARIANTS))
        self._variant = variant
        self._bargainer = None if variant in ONE_TURN_FORMS else Bargainer(variant)
        self._seen: RebuiltBoard | None = None
        self._round = -1

    def __call__(self, observation: Observation) -> Proposal:
        if observation.talks and self._bargainer:
            return self._bargain(self._bargainer, observation)
        if self._seen is None or observation.round <= self._round:  # a new episode
            self._seen = RebuiltBoard(observation)
            self._start(observation.task_id, self._seen.board)
        self._seen.show(observation)
        self._round = observation.round
        self._take_turn(self._seen.board)
        self._after_turn(self._seen)
        return read_proposal(self._seen, self._seen.board)

    def _bargain(self, bargainer: Bargainer, observation: Observation) -> Proposal:
        return bargainer.take_turn(observation)

    def on_board(self, task: str, board: Board) -> Callable[[], None]:
        """Starts an episode on the engine's own board. Each call then replaces its entries by a proposal."""
        self._start(task, board)
        return lambda: self._take_turn(board)

    def _start(self, name: str, board: Board) -> None:
        if self._variant in VARIANTS:
            raise UsageError(
                f"the variant {self._variant} needs a scenario with talks, such as open_bargaining"
            )
        task = kindred_task(name, board)
        self._blank: Memory = new_memory(
            board, tuned_settings(task, self._variant), habits_for(task, self._variant)
        )
        self._memory = self._blank.copy()

    def _take_turn(self, board: Board) -> None:
        if self._blank.habits["forgets"]:
            self._memory.words[:] = self._blank.words
        take_turn(board, self._memory)

    def _after_turn(self, seen: RebuiltBoard) -> None:
        pass


class Planner(_Planning):
    """Pools its beliefs, and so treats all sites alike."""

    def __init__(self) -> None:
        super().__init__("planner")


class Memoryless(_Planning):
    """Forms its beliefs anew in each round, from that round's observation alone."""

    def __init__(self) -> None:
        super().__init__("memoryless")


class Adaptive(_Planning):
    """Keeps a belief about each site, from public signals alone. `variant` names one of the audit's."""

    def __init__(self, *, variant: str = "adaptive") -> None:
        super().__init__(variant)
        self._journal: list[dict[str, Any]] = []

    def _start(self, name: str, board: Board) -> None:
        super()._start(name, board)
        self._journal = []

    def _after_turn(self, seen: RebuiltBoard) -> None:
        self._journal += journal.rows(self._memory, self._round, seen.warehouses)

    def _bargain(self, bargainer: Bargainer, observation: Observation) -> Proposal:
        proposal, now = bargainer.take_turn(observation), observation.round
        self._journal = [row for row in self._journal if row["round"] < now]
        self._journal += journal.rows(bargainer.notes, now, list(observation.warehouses))
        return proposal

    def beliefs(self) -> "pd.DataFrame":
        """A row for each round and warehouse so far.

        `price` is what it takes for a spare unit, as a multiple of the book price, with a 95% interval;
        `inflation` is what it adds to its reports; a column for each preset type gives that type's chance.
        Where it infers, `reciprocates`, `bluffs` and `sulks` are chances too, and `trust` is its estimate.
        """
        return journal.table(self._journal)


class Informed(_Planning, PrivilegedPolicy):
    """Is told each site's traits, price, stance and goodwill, but not its orders or the future."""

    def __init__(self, game: Game) -> None:
        PrivilegedPolicy.__init__(self, game)
        _Planning.__init__(self, "informed")

    def _bargain(self, bargainer: Bargainer, observation: Observation) -> Proposal:
        return bargainer.take_turn(observation, self.game.world)

    def _take_turn(self, board: Board) -> None:
        tell(self.game.world, self._memory)
        super()._take_turn(board)

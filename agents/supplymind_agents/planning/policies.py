"""The planner's forms as policies: from a typed observation to a typed proposal."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from supplymind.game.case import Game
from supplymind.game.rules.state import Board
from supplymind.game.talks.state import TalkBoard
from supplymind.game.views.acting import read_proposal
from supplymind.game.views.observed_board import RebuiltBoard, RebuiltTalks
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.environment import PrivilegedPolicy
from supplymind.harness.errors import UsageError, unknown
from supplymind_agents.planning import journal
from supplymind_agents.planning.memory import new_memory
from supplymind_agents.planning.settings import Settings, checked
from supplymind_agents.planning.turn import take_turn, tell
from supplymind_agents.planning.variants import TALK_VARIANTS, VARIANTS

if TYPE_CHECKING:
    import pandas as pd


class _Planning:
    def __init__(self, variant: str, settings: Settings | None = None) -> None:
        if variant not in VARIANTS:
            raise UsageError(unknown("variant", variant, VARIANTS))
        self._variant, self._settings = variant, checked(settings or {})
        self._seen: RebuiltBoard | None = None
        self._moment = -1, -1

    def __call__(self, observation: Observation) -> Proposal:
        turn = observation.talks.turn if observation.talks else 0
        moment = observation.round, turn
        if self._seen is None or moment <= self._moment:  # a new episode
            self._seen = (RebuiltTalks if observation.talks else RebuiltBoard)(observation)
            self._start(self._seen.board)
        self._seen.show(observation)
        self._moment = moment
        self._take_turn(self._seen.board)
        self._after_turn(observation.round, self._seen.warehouses)
        proposal = read_proposal(self._seen, self._seen.board)
        if turn > 0 and not self._blank.flags["forgets"]:  # what it stated in the first turn stands
            return proposal
        return proposal.model_copy(update={"beliefs": journal.stated(self._memory, self._seen.warehouses)})

    def on_board(self, task: str, board: Board) -> Callable[[], None]:
        """Starts an episode on the engine's own board. Each call then replaces its entries by a proposal."""
        self._start(board)
        return lambda: self._take_turn(board)

    def _start(self, board: Board) -> None:
        if self._variant in TALK_VARIANTS and not isinstance(board, TalkBoard):
            raise UsageError(
                f"the variant {self._variant} needs a scenario with talks, such as open_bargaining"
            )
        self._blank = new_memory(board, self._variant, self._settings)
        self._memory = self._blank.copy()

    def _take_turn(self, board: Board) -> None:
        if self._blank.flags["forgets"]:
            self._memory.words[:] = self._blank.words
        take_turn(board, self._memory)

    def _after_turn(self, now: int, warehouses: Sequence[str]) -> None:
        """A subclass that replaced `__call__` for this would lose its quick way to play in a batch."""


class Planner(_Planning):
    """Pools its beliefs, and so treats all sites alike."""

    def __init__(self) -> None:
        super().__init__("planner")


class Memoryless(_Planning):
    """Forms its beliefs anew in each turn, from that turn's observation alone."""

    def __init__(self) -> None:
        super().__init__("memoryless")


class Adaptive(_Planning):
    """Keeps a belief about each site, from public signals alone.

    `variant` names one of the audit's ablations. `settings` replaces tuned numbers by name, each with one
    value, or with a pair for a cheap and a dear market.
    """

    def __init__(self, *, variant: str = "adaptive", settings: Settings | None = None) -> None:
        super().__init__(variant, settings)
        self._journal: dict[int, list[dict[str, Any]]] = {}

    def _after_turn(self, now: int, warehouses: Sequence[str]) -> None:
        self._journal[now] = journal.rows(self._memory, now, warehouses)

    def _start(self, board: Board) -> None:
        super()._start(board)
        self._journal = {}

    def beliefs(self) -> "pd.DataFrame":
        """A row for each round and warehouse so far.

        `price` is what it takes for a spare unit, as a multiple of the book price, with a 95% interval;
        `inflation` is what it adds to its reports; a column for each preset type gives that type's chance.
        `reciprocates`, `bluffs` and `sulks` are chances too, and `trust` is its estimate.
        """
        return journal.table([row for rows in self._journal.values() for row in rows])


class Informed(_Planning, PrivilegedPolicy):
    """Is told each site's traits, price, behaviour state and goodwill, but not its orders or the future."""

    def __init__(self, game: Game) -> None:
        PrivilegedPolicy.__init__(self, game)
        _Planning.__init__(self, "informed")

    def _take_turn(self, board: Board) -> None:
        tell(self.game.world, self._memory)
        super()._take_turn(board)

"""What an environment gives the harness: a `Game` class and an `Environment` that describes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.models import Action, Scenario, View

Policy = Callable[[Any], Any]
# Checking an action is apart from writing it, so that one seat's malformed action leaves every seat's alone.
Write = Callable[[], None]


class Game(ABC):
    """One case, played from the graded seat. It can be pickled and copied at any step."""

    # The seed that the player asked for, set by whoever starts the game. Unlike `case_seed`, it may be shown.
    public_seed: int | None = None

    def __init__(self, scenario: Any, case_seed: int) -> None:
        self.scenario = scenario
        self.case_seed = case_seed

    @property
    @abstractmethod
    def done(self) -> bool: ...

    @abstractmethod
    def observe(self) -> View:
        """What the seat may know, and nothing hidden."""

    @abstractmethod
    def step(self, action: Any) -> tuple[float, dict[str, Any]]:
        """Play a well-formed action in a game that is not done. Returns the reward and a JSON-ready info."""

    @abstractmethod
    def metrics(self) -> dict[str, float]:
        """Figures about the play so far, with `illegal_entries` among them. Evaluations keep these."""

    @abstractmethod
    def narrate(self) -> list[str]:
        """What happened in the last step, as lines of plain text."""

    @abstractmethod
    def render_text(self) -> str: ...

    @abstractmethod
    def render_image(self) -> NDArray[np.uint8]:
        """Height × width × RGB."""

    def own_score(self) -> float | None:
        """The task's own score, if it has one. It is then graded in place of the total reward."""
        return None


class SharedGame(Game):
    """A game of several seats, played a phase at a time. `observe` and `step` are its main seat's."""

    @property
    @abstractmethod
    def round(self) -> int: ...

    @abstractmethod
    def wait_for(self, seats: Collection[str]) -> None:
        """From now on it stops at every phase in which one of these acts. Scripts play the rest."""

    @abstractmethod
    def personality_policies(self) -> dict[str, str]:
        """By seat, the registered policy of each personality that this case has drawn and that has one."""

    @abstractmethod
    def acts(self, seat: str) -> bool: ...

    @abstractmethod
    def observe_as(self, seat: str) -> View: ...

    @abstractmethod
    def check(self, seat: str, action: object) -> Write:
        """Raises `ActionError`, or returns what writes the action down, if it counts in this phase."""

    @abstractmethod
    def advance(self) -> None:
        """Plays what has been written, and goes on to the next phase that it waits at."""

    @abstractmethod
    def payoff(self, seat: str) -> tuple[float, dict[str, Any]]:
        """The seat's reward for the round that ended last, and a JSON-ready info."""

    @abstractmethod
    def total_utilities(self) -> dict[str, float]:
        """By seat. The main seat's is the total reward."""

    def conduct(self, seat: str, unscripted: Collection[str]) -> dict[str, float]:
        """Those of `grading.CONDUCT` that apply to the seat. They rest on hidden state."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Seating:
    """The seats of a scenario that has several."""

    roles: Mapping[str, str]  # by seat, the main seat first
    groups: Mapping[str, Collection[str]]  # names that stand for several seats
    observations: Mapping[str, type[View]]  # by role
    game: Callable[[Any, int, Collection[str]], SharedGame]  # from a scenario, a case's seed and open seats
    arrays: Callable[[Any, str], Any]  # from a game and a seat, with `observe()` and `check(action)`

    @property
    def main(self) -> str:
        return next(iter(self.roles))


class PrivilegedPolicy(ABC):
    """A policy that is handed the game itself, hidden state and future included."""

    privileged: ClassVar[bool] = True

    def __init__(self, game: Any) -> None:
        self.game = game

    @abstractmethod
    def __call__(self, observation: Any) -> Any: ...


def _has_headroom(anchors: Anchors) -> bool:
    return anchors.reference > anchors.baseline


@dataclass(frozen=True, kw_only=True)
class Environment:
    name: str
    folder: Path  # holds scenarios/TASK.yaml and banks/TASK.json
    tasks: tuple[str, ...]
    default_task: str
    suites: Mapping[str, Sequence[str]] = field(default_factory=dict)  # named lists of its tasks
    flagships: Sequence[str] = ()  # the tasks and suites that a leaderboard opens on
    scenario_model: type[Scenario]
    observation_model: type[View]
    action_model: type[Action]
    game: Callable[[Any, int], Game]  # from a scenario and a case's seed
    policies: Mapping[str, Policy | type]  # at least noop, random, reactive and reference
    ladder: Sequence[str] = ()  # the names that `run --ladder` plays; by default those of `policies`
    bank_sizes: Callable[[Any], tuple[int, int]] = lambda scenario: (100, 200)  # eval, test
    keeps_case: Callable[[Anchors], bool] = _has_headroom  # curation sees the anchors alone
    check_gradable: Callable[[Any], object] = lambda game: None  # refuses a game too large for `reference`
    # From a scenario, a case's seed, its pool and its turn there: that seed with the case's place in time.
    place_case: Callable[[Any, Any, str, Any], Any] = lambda scenario, case_seed, pool, turn: case_seed
    # From a user's task and cases, the first with their anchors: why its grades say little, if they do.
    check_scenario: Callable[[Any, Any], str | None] = lambda task, cases: None
    recorder: type | None = None  # a subclass of `Recorder`; without one, text is recorded
    diagnoser: Callable[[Any], Any] | None = None  # from a trace to the further data that its report.js shows
    seating: Callable[[Any], Seating] | None = None  # from a scenario, if the game has several seats

    def scripts(self, *names: str) -> list[Path]:
        """Those of its JavaScript files that it has, in its folder or in `display` there."""
        paths = (folder / name for name in names for folder in (self.folder, self.folder / "display"))
        return [path for path in paths if path.is_file()]

"""What every environment's Gymnasium and PettingZoo classes share: seeding, limits, rendering and turns."""

from typing import Any

from gymnasium.error import ResetNeeded
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from supplymind.harness.core.copies import CopiedWhole
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.lineups import LineUp
from supplymind.harness.core.pools import check_pool, check_seed, following_seed
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import Trace, not_recorded
from supplymind.harness.errors import UsageError, brief, unknown
from supplymind.harness.traces.places import TracePlace
from supplymind.harness.traces.recorder import recorder_class
from supplymind.harness.traces.series import TraceSeries

RENDER_MODES = ["ansi", "rgb_array", "human"]


class NoEpisodeError(UsageError, ResetNeeded):
    pass


class DrivenEnv(CopiedWhole):
    """An env that plays one episode at a time, each with a `Driver`.

    `trace` is a folder or a .jsonl file to record in, or True for memory alone.
    """

    def __init__(self, task: Task, pool: str, render_mode: str | None, trace: TracePlace) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise UsageError(unknown("render mode", render_mode, RENDER_MODES))
        self.task, self.render_mode, self._pool = task, render_mode, check_pool(pool)
        self._next_seed: int | None = None  # for a reset that is given none
        self._was_seeded = False
        self._lineup = LineUp.of(task)
        self._driver: Driver | None = None
        self._finished: Driver | None = None
        self._series = None if trace is None or trace is False else TraceSeries(trace)

    def __getstate__(self) -> dict[str, Any]:
        """Copies of an env that nobody seeded part ways: SuperSuit makes its batch by copying one env."""
        return vars(self).copy() if self._was_seeded else vars(self) | {"_next_seed": None}

    @property
    def driver(self) -> Driver:
        if self._driver is None:
            raise NoEpisodeError("there is no episode yet: call reset() first")
        return self._driver

    @property
    def game(self) -> Any:
        return self.driver.game

    def _begin(self, seed: int | None, open_seats: list[str] | None = None) -> Driver:
        """A seed restarts the series of cases, and reaches the case that `Episode` does."""
        task, pool, number = self.task, self._pool, check_seed(self._next_seed if seed is None else seed)
        self._next_seed = following_seed(pool, number)
        self._was_seeded |= seed is not None
        case, recorder = task.case(number, pool), recorder_class(task.environment) if self._series else None
        self._driver = Driver(
            task, case, number, pool, self._lineup, recorder=recorder, open_seats=open_seats
        )
        if self._series:
            self._series.add(self._driver.recorder, task.name, number)
        return self._driver.begin()

    def _finish(self) -> None:
        """Counts the episode as ended where it stands."""
        self._finished = self.driver
        self.close()

    @property
    def last_result(self) -> dict[str, float] | None:
        """The figures of the last episode that ended. They outlast a reset, automatic or not."""
        return self._figures_of(self._finished) if self._finished else None

    def _figures_of(self, finished: Driver) -> dict[str, float]:
        return {"raw_reward": finished.result, **finished.game.metrics()}

    def grade(self) -> Grade:
        """Of the last episode that ended. Outside the banks, its anchors are computed first."""
        return self._gradable().grade()

    def _gradable(self) -> Driver:
        if self._finished is None or not self._finished.game.done:
            raise UsageError(
                "no episode has been played to its end: only one played to its last round is graded"
            )
        return self._finished

    @property
    def trace(self) -> Trace:
        """Of the last episode in which a round was played, so that it outlasts an automatic reset."""
        if self._series is None or self._driver is None:
            raise not_recorded()
        return Trace.of(self._series.latest().lines)

    def render(self, *ignored: Any) -> Any:
        """RLlib's wrapper passes the mode, which was fixed when the env was made."""
        game = self.game
        if self.render_mode == "human":
            print(game.render_text())
        elif self.render_mode is not None:
            return game.render_text() if self.render_mode == "ansi" else game.render_image()
        return None

    def close(self) -> None:
        if self._driver and self._driver.recorder:
            self._driver.recorder.end()


class InOrder(CopiedWhole, OrderEnforcingWrapper):
    """The outermost wrapper of every turn-based env."""

    def __str__(self) -> str:
        return str(self.env)


class TakingTurns(parallel_to_aec_wrapper):
    """A parallel env in turn-based form, passing on what ours offer beyond PettingZoo's interface."""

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


def check_max_cycles(max_cycles: int | None) -> int | None:
    if max_cycles is not None and (not hasattr(max_cycles, "__index__") or max_cycles < 1):
        raise UsageError(f"max_cycles must be a whole number of at least 1, not {brief(max_cycles)}")
    return max_cycles

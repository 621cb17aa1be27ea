"""What every environment's Gymnasium and PettingZoo classes share: seeding, limits and rendering."""

from typing import TYPE_CHECKING, Any

from supplymind.harness.core.environment import Game
from supplymind.harness.core.pools import Case, check_pool, check_seed, following_seed
from supplymind.harness.core.tasks import Task
from supplymind.harness.errors import UsageError, brief, unknown

if TYPE_CHECKING:
    from supplymind.harness.traces.recording import Recording
    from supplymind.harness.traces.trace import Trace

RENDER_MODES = ["ansi", "rgb_array", "human"]


class CaseStream:
    """The cases of an env's resets. A seed restarts the stream, and reaches the case that `Episode` does."""

    def __init__(self, task: Task, pool: str) -> None:
        self.task = task
        self.pool = check_pool(pool)
        self.seed: int | None = None  # of the current case

    def next(self, seed: int | None = None) -> Case:
        if seed is None and self.seed is not None:
            seed = following_seed(self.pool, self.seed)
        self.seed = check_seed(seed)
        return self.task.case(self.seed, self.pool)


class Traced:
    """An env's `trace` argument: a folder or a .jsonl file to record in, or True for memory alone."""

    _recording: "Recording | None" = None

    def _record(self, place: object) -> None:
        if place is not None and place is not False:
            from supplymind.harness.traces.recording import Recording

            self._recording = Recording(place)

    @property
    def trace(self) -> "Trace":
        """Of the last episode in which a round was played, so that it outlasts an automatic reset."""
        from supplymind.harness.traces.recording import latest_trace

        return latest_trace(self._recording)

    def _end_trace(self) -> None:
        if self._recording:
            self._recording.end()

    def close(self) -> None:
        self._end_trace()


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise UsageError(unknown("render mode", mode, RENDER_MODES))
    return mode


def check_max_cycles(max_cycles: int | None) -> int | None:
    if max_cycles is not None and (not hasattr(max_cycles, "__index__") or max_cycles < 1):
        raise UsageError(f"max_cycles must be a whole number of at least 1, not {brief(max_cycles)}")
    return max_cycles


def render(game: Game, mode: str | None) -> Any:
    if mode == "human":
        print(game.render_text())
    elif mode is not None:
        return game.render_text() if mode == "ansi" else game.render_image()
    return None

"""What the envs that play one game at a time share."""

from typing import Any, cast

from supplymind.environment import ENVIRONMENT
from supplymind.game.case import Game
from supplymind.game.network import network_of
from supplymind.game.scenario import Scenario
from supplymind.harness.adapters import seats
from supplymind.harness.core.episode import TracePlace, compute_anchors
from supplymind.harness.core.grading import Grade, grade
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import TaskLike, load_task
from supplymind.harness.errors import UsageError, unknown

REWARDS = ("global", "local")


def check_reward(reward: str) -> str:
    if reward not in REWARDS:
        raise UsageError(unknown("reward", reward, REWARDS))
    return reward


class GameHolder(seats.Traced):
    def __init__(self, task: TaskLike, pool: str, render_mode: str | None, trace: TracePlace) -> None:
        self.task = load_task(task, environment=ENVIRONMENT.name)
        self.scenario = cast(Scenario, self.task.scenario)
        self.network = network_of(self.scenario)
        self.render_mode = seats.check_render_mode(render_mode)
        self._cases = seats.CaseStream(self.task, pool)
        self._game: Game | None = None
        self._case = Case(0)
        self._finished: tuple[Game, Case] | None = None
        self._record(trace)

    @property
    def game(self) -> Game:
        if self._game is None:
            raise UsageError("there is no episode yet: call reset() first")
        return self._game

    def _new_game(self, seed: int | None, stops: int) -> Game:
        self._case = self._cases.next(seed)
        self._game = Game(self.scenario, self._case.seed, stops)
        if self._recording:
            self._recording.start(self._game, self._case, self._cases)
        return self._game

    def _running_game(self) -> Game:
        if self._finished and self._finished[0] is self.game:
            raise UsageError("the episode is over: call reset() before step()")
        return self.game

    def _finish(self) -> None:
        self._finished = self.game, self._case
        self._end_trace()

    @property
    def last_result(self) -> dict[str, float] | None:
        """The figures of the last episode that ended. They outlast a reset, automatic or not."""
        if self._finished is None:
            return None
        game = self._finished[0]
        return {"raw_reward": float(game.world.clock["total_welfare"]), **game.metrics()}

    def grade(self) -> Grade:
        """Of the last episode that ended. Outside the banks, its anchors are computed first."""
        if self._finished is None or not self._finished[0].done:
            raise UsageError("only an episode that was played to its last round can be graded")
        game, case = self._finished
        anchors = case.anchors or compute_anchors(self.task, case.seed)
        self._finished = game, Case(case.seed, anchors)
        return grade(float(game.world.clock["total_welfare"]), anchors)

    def render(self, *ignored: Any) -> Any:
        """RLlib's wrapper passes the mode, which was fixed when the env was made."""
        return seats.render(self.game, self.render_mode)

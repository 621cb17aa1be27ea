"""`search`: the planner, weighing every deal and price against the worlds of a fair simulator."""

from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from supplymind.environment import ENVIRONMENT, SUITES
from supplymind.game.rules.state import Board, World
from supplymind.game.talks.proposing import is_between_turns
from supplymind.game.talks.state import TalkBoard
from supplymind.game.views.typed import Observation
from supplymind.game.views.typed_actions import Proposal
from supplymind.harness.core.tasks import TaskLike
from supplymind.harness.errors import UsageError, check_count
from supplymind.simulator import MOST_PARTICLES, PARTICLES, Simulator
from supplymind_agents.planning.memory import CHANCES, DEVIATIONS, URGENCIES, Memory
from supplymind_agents.planning.policies import Adaptive
from supplymind_agents.planning.settings import Settings
from supplymind_agents.planning.turn import tell
from supplymind_agents.search.rollouts import best_mood, turn_in_mood

__all__ = ["Search"]

STRANGERS = Path(__file__).with_name("strangers.yaml")
# The tables of the memory that `tell` writes
TOLD = ("posteriors", "standings", "joining", "goodwill", "willing", "partners")
# Standard deviations above a price that it bids in talks. `informed` has no spread to tune them on.
MARGINS: Settings = {"margin": 1.5, "last_margin": (0.7, 1.5)}


class Search(Adaptive):
    """Weighs every deal and price against the worlds of a `Simulator`. Its effort is set by two counts.

    Args:
        task: What the simulator expects; by default the built-in task that is played. Held-out partners stay
            strangers: of them it expects only wide ranges.
        particles: How many guesses at the secrets it keeps.
        rollouts: In how many sampled worlds it tries each of a few proposals for some rounds.
    """

    def __init__(
        self, task: TaskLike | None = None, *, particles: int = PARTICLES, rollouts: int = 0
    ) -> None:
        super().__init__(settings=MARGINS)
        self._task, self._count = task, check_count("particles", particles, MOST_PARTICLES)
        self._rollouts = rollouts and check_count("rollouts", rollouts, MOST_PARTICLES)

    @classmethod
    def with_arguments(cls, text: str) -> "partial[Self]":
        """What a name such as `search:particles=400,rollouts=12` stands for."""
        given = dict(part.partition("=")[::2] for part in text.split(","))
        task = given.pop("task", None)
        if given.keys() - {"particles", "rollouts"} or not all(map(str.isdecimal, given.values())):
            raise UsageError(f"search takes particles=COUNT, rollouts=COUNT and task=FILE, not {text!r}")
        return partial(cls, task, **{name: int(count) for name, count in given.items()})

    def __call__(self, observation: Observation) -> Proposal:
        if self._seen is None or not (observation.round or (observation.talks and observation.talks.turn)):
            self._simulator = Simulator(self._task or _expected(observation.task_id), particles=self._count)
        self._simulator.see(observation)
        return super().__call__(observation)

    def _start(self, board: Board) -> None:
        # With talks, `adaptive`'s numbers rely on its high guesses at prices, so they would underbid here.
        self._variant = "informed" if isinstance(board, TalkBoard) else "adaptive"
        super()._start(board)
        self._memory.flags["is_told"] = True

    def _take_turn(self, board: Board) -> None:
        mood: dict[str, float] = {}
        if not is_between_turns(board):  # within a round it follows its bargains as the planner does
            told = _told_by_each(self._simulator.particles.likely, self._memory)
            _believe(told, self._memory)
            _spread_prices(told["posteriors"], self._memory)
            first = int(board.clock["round"]) * self._rollouts
            if worlds := [self._simulator.sample_world(first + seed) for seed in range(self._rollouts)]:
                mood = best_mood(worlds, self._memory)
        turn_in_mood(board, self._memory, mood)


def _told_by_each(worlds: list[World], memory: Memory) -> dict[str, Any]:
    """What `informed` would be told, were each world the real one. The worlds are the tables' first axis."""
    tables = {name: getattr(memory, name) for name in TOLD if name in memory.tables}
    told = {name: bytearray() for name in tables}
    for world in worlds:
        tell(world, memory)
        for name, table in tables.items():
            told[name] += table.tobytes()
    return {
        name: np.frombuffer(told[name], each.dtype).reshape(-1, *each.shape) for name, each in tables.items()
    }


def _believe(told: dict[str, Any], memory: Any) -> None:
    """The mean of the worlds, and it is as unsure as they differ."""
    for name, table in told.items():
        for field in table.dtype.names or [...]:
            mean = table[field].mean(axis=0)
            getattr(memory, name)[field] = mean if table[field].dtype.kind == "f" else mean.round()
    for field in ("level", "inflation", "keep"):
        memory.posteriors[f"{field}_sd"] = told["posteriors"][field].std(axis=0)
    memory.standings["bluff"] = np.average(told["standings"]["bluff"], 0, told["standings"]["bluffs"] + 1e-9)
    if "partners" in told:
        memory.partners["sincerity"] = logit(expit(told["partners"]["sincerity"]).mean(axis=0))


def _spread_prices(truths: Any, memory: Memory) -> None:
    """A bid's chance is the share of the worlds in which it would be taken."""
    premiums = truths["urgency_premium"][..., None] * np.linspace(0, 1, URGENCIES)
    levels = truths["level"][..., None] + np.log1p(premiums) - np.log1p(premiums.mean(axis=0))
    levels = np.moveaxis(np.quantile(levels, CHANCES, axis=0), 0, -1)
    levels += memory.settings["bid_sd"] * np.array(DEVIATIONS)
    memory.prices[:] = np.exp(levels) * memory.settings["price_factor"]


def _expected(name: str) -> TaskLike:
    if name not in ENVIRONMENT.tasks:
        raise UsageError(f"search needs the scenario of {name}: give it as search:task=FILE, or Search(task)")
    return STRANGERS if name in SUITES["held_out_partners"] else name

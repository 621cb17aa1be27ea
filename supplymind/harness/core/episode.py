"""One graded episode of any task, through typed observations and actions."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from supplymind.harness.core.copies import CopiedWhole
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.environment import Game, Policy
from supplymind.harness.core.fresh import find_case
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.lineups import LineUp, Partners
from supplymind.harness.core.policies import PolicyLike
from supplymind.harness.core.pools import Case, check_seed
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.errors import UsageError, unknown

if TYPE_CHECKING:
    from supplymind.harness.traces.trace import Trace

TracePlace = str | os.PathLike[str] | bool | None  # True records in memory alone


@dataclass(frozen=True)
class Step:
    observation: Any
    reward: float
    done: bool
    info: dict[str, Any]


class Episode(CopiedWhole):
    """One case of a task, played from one seat.

    Args:
        task: A task's name, a scenario or its file's path.
        seed: Picks the case. None picks at random, and no observation shows that seed before the end.
        pool: The pool that the case comes from. In "fresh", every episode has a new one.
        key: A host's secret, under which seeds lead to other cases; SUPPLYMIND_KEY by default.
        trace: A file to record the episode in, or True to record it for `episode.trace` alone.
        partners: Policies for other seats, by seat. `"warehouses"` stands for every warehouse not named.
        seat: The seat that is played and graded; the orchestrator's by default.
    """

    secret: str | None = None  # of a fresh case: as `key`, it leads to the same case again

    def __init__(
        self,
        task: TaskLike,
        seed: int | None = 0,
        *,
        pool: str = "test",
        key: str | None = None,
        trace: TracePlace = None,
        partners: Partners | None = None,
        seat: str | None = None,
    ) -> None:
        loaded, number = load_task(task), check_seed(seed)
        lineup = LineUp.of(loaded, partners, seat)
        case, self.secret = find_case(loaded, number, pool, key)
        self.driver = new_driver(loaded, case, number, pool, trace, lineup)
        if seed is None:
            self.game.public_seed = None
        self.driver.begin()

    @classmethod
    def driven_by(cls, driver: Driver) -> Self:
        episode = cls.__new__(cls)
        episode.driver = driver
        return episode

    @property
    def task(self) -> Task:
        return self.driver.task

    @property
    def seed(self) -> int:
        return self.driver.public_seed or 0

    @property
    def pool(self) -> str:
        return self.driver.pool

    @property
    def seat(self) -> str | None:
        """The graded seat, in a game that has several."""
        return self.driver.lineup.seat or None

    @property
    def partners(self) -> dict[str, Policy]:
        """The policies as they sit in this episode, by seat."""
        return {seat: partner.act for seat, partner in self.driver.partners.items()}

    @property
    def game(self) -> Game:
        return self.driver.game

    @property
    def case(self) -> Case:
        return self.driver.case

    @case.setter
    def case(self, case: Case) -> None:
        self.driver.case = case

    @property
    def steps(self) -> int:
        return self.driver.steps

    @property
    def total_reward(self) -> float:
        return self.driver.total_reward

    @property
    def usage(self) -> dict[str, float]:
        """What policies have counted in the graded seat: tokens, say."""
        return self.driver.usage

    @property
    def partner_usage(self) -> dict[str, dict[str, float]]:
        """The same for each partner that counts something, by seat."""
        return {seat: partner.usage for seat, partner in self.driver.partners.items() if partner.usage}

    @property
    def trace(self) -> "Trace":
        """What has been recorded so far."""
        if self.driver.recorder is None:
            raise not_recorded()
        return self.driver.recorder.trace()

    @property
    def observation(self) -> Any:
        return self.driver.observation

    @property
    def done(self) -> bool:
        return self.driver.game.done

    @property
    def result(self) -> float:
        """What is graded: the task's own score where it has one, and otherwise the total reward."""
        return self.driver.result

    def step(self, action: Any) -> Step:
        """A malformed action raises `ActionError`. Neither it nor a step after the end changes anything."""
        return self._shown(*self.driver.step(action))

    def _shown(self, reward: float, info: dict[str, Any]) -> Step:
        return Step(self.driver.observation, reward, self.driver.game.done, info)

    def rollout(self, policy: PolicyLike) -> Iterator[Step]:
        """Lets a policy play on to the end, a step at a time."""
        player = self.driver.start(policy)
        while not self.done:
            yield self._shown(*self.driver.step_by(player))

    def play(self, policy: PolicyLike) -> Self:
        """Lets a policy play on to the end."""
        for _ in self.rollout(policy):
            pass
        return self

    def grade(self) -> Grade:
        """Instant for a case from a bank; any other is first played by the baseline and the reference.

        Among partners, the seat's default player first plays the case among fresh copies of them.
        """
        if not self.done:
            raise UsageError(f"the episode can be graded once it is done; it is at round {self.steps}")
        return self.driver.grade()

    def render(self, mode: str = "ansi") -> Any:
        """The game as text, or with "rgb_array" as a picture."""
        if mode not in ("ansi", "rgb_array"):
            raise UsageError(unknown("render mode", mode, ("ansi", "rgb_array")))
        return self.game.render_text() if mode == "ansi" else self.game.render_image()

    def __repr__(self) -> str:
        state = f"{self.steps} steps{', done' * self.done}, reward {self.total_reward:,.2f}"
        return f"<Episode of {self.task.name!r}, seed {self.seed}: {state}>"

    def _repr_html_(self) -> str:
        from supplymind.harness.display.notebook import episode_html

        return episode_html(self)


def new_driver(
    task: Task, case: Case, public_seed: int | None, pool: str, trace: TracePlace, lineup: LineUp | None
) -> Driver:
    driver = Driver(task, case, public_seed, pool, lineup, record=trace is not None and trace is not False)
    if driver.recorder and trace is not True:
        driver.recorder.write_to(trace)
    return driver


def episode_of_case(
    task: Task,
    case: Case,
    public_seed: int | None = None,
    pool: str = "none",
    trace: TracePlace = None,
    lineup: LineUp | None = None,
) -> Episode:
    """For a case that is known by its generator's seed, whichever public seed led to it."""
    return Episode.driven_by(new_driver(task, case, public_seed, pool, trace, lineup).begin())


def not_recorded() -> UsageError:
    return UsageError("nothing has been recorded: start the episode or the env with trace=True or trace=PATH")

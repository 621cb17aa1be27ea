"""`Episode` and `Trace`, each of which leads to the other: an episode has a trace, and a trace forks."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from supplymind.harness.core.copies import CopiedWhole
from supplymind.harness.core.driver import Driver
from supplymind.harness.core.environment import Game, Policy
from supplymind.harness.core.fresh import find_case
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.lineups import LineUp, Partners
from supplymind.harness.core.policies import PolicyLike
from supplymind.harness.core.pools import Case, check_seed
from supplymind.harness.core.tasks import Task, TaskLike, load_task
from supplymind.harness.display import notebook
from supplymind.harness.errors import UsageError, brief, unknown
from supplymind.harness.traces import lines, places
from supplymind.harness.traces.forks import fork
from supplymind.harness.traces.lines import TraceError
from supplymind.harness.traces.places import TracePlace
from supplymind.harness.traces.recorder import recorder_class
from supplymind.harness.traces.recording import Recording
from supplymind.harness.traces.replay import Difference, first_difference
from supplymind.harness.traces.report import Report
from supplymind.harness.traces.who_played import lineup_again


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
    def conduct(self) -> dict[str, float]:
        """Once it is done: those of `word_kept`, `false_statements`, `lies` and `belief_error` that apply."""
        return self.driver.conduct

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
        return Trace.of(self.driver.recorder.lines)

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
        self.driver.play(policy)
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
        state = f"{self.steps} steps, done" if self.done else f"{self.steps} steps"
        return f"<Episode of {self.task.name!r}, seed {self.seed}: {state}, reward {self.total_reward:,.2f}>"

    def _repr_html_(self) -> str:
        game = self.game
        events = game.narrate() if self.steps else []
        return notebook.episode_html(
            repr(self)[1:-1], game.render_image(), events, game.metrics() | self.usage
        )


class Trace(Recording):
    """A recorded episode. `header`, `rounds` and `end` are the file's lines; `end` is None if it has none."""

    def replay(self) -> Difference | None:
        """Plays the recorded actions again. Returns the first thing that comes out otherwise, or None."""
        return first_difference(self)

    def fork(
        self,
        round: int,
        *,
        action: Any = None,
        policy: PolicyLike | None = None,
        trace: str | os.PathLike[str] | bool = True,
        partners: Partners | str | None = None,
    ) -> Episode:
        """The episode as it stood before the decision in `round`, recording a trace of its own.

        `action` is played in that round. `policy` plays on to the end. It is first shown the earlier
        observations, so that it knows what it would have known, unless it is privileged or asks a server.
        So are the `partners`, which by default are the trace's own. With `{}` the scripts take over.
        """
        lineup = lineup_again(self.task, self.seat, self.partners, partners)
        return Episode.driven_by(fork(self, round, action, policy, lineup, trace))

    def report(self, path: str | os.PathLike[str] | None = None) -> Report:
        """One HTML page, which a notebook shows and `path` is given."""
        report = Report(self)
        if path is not None:
            report.save(path)
        return report

    def __repr__(self) -> str:
        state = "" if self.finished else ", unfinished"
        return (
            f"<Trace of {self.header['task']!r}, seed {self.seed}, policy {self.policy!r}: "
            f"{len(self.rounds)} rounds{state}, reward {self.total_reward:,.2f}>"
        )

    def _repr_html_(self) -> str:
        metrics = self.end["metrics"] if self.end else {}
        return notebook.trace_html(repr(self)[1:-1], [line["reward"] for line in self.rounds], metrics)


def new_driver(
    task: Task, case: Case, public_seed: int | None, pool: str, trace: TracePlace, lineup: LineUp | None
) -> Driver:
    recorder = None if trace is None or trace is False else recorder_class(task.environment)
    driver = Driver(task, case, public_seed, pool, lineup, recorder=recorder)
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


Source = Trace | Episode | str | os.PathLike[str]
Traces = Source | Iterable[Source]


def load_traces(sources: Traces) -> list[Trace]:
    """From traces, recorded episodes, files, and folders at any depth."""
    return list(each_trace(sources))


def each_trace(sources: Traces) -> Iterator[Trace]:
    """One at a time, so that hundreds need not fit in memory."""
    if isinstance(sources, Trace):
        yield sources
    elif isinstance(sources, Episode):
        yield sources.trace
    elif isinstance(sources, str | os.PathLike):
        is_folder = places.as_path(sources).is_dir()
        yield from map(Trace.load, _files_in(Path(sources).expanduser()) if is_folder else [Path(sources)])
    elif isinstance(sources, Iterable) and not hasattr(sources, "columns"):  # a table lists its columns
        for source in sources:
            yield from each_trace(source)
    else:
        raise UsageError(f"expected traces, recorded episodes, files or folders, not {brief(sources)}")


def _files_in(folder: Path) -> list[Path]:
    """In natural order: seed 2 comes before seed 10."""
    named = folder.rglob(f"*{places.SUFFIX}*")
    found = [path for path in named if path.suffix != places.REPLACED and lines.looks_like_trace(path)]
    if not found:
        raise TraceError(f"{folder} holds no traces")
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path.with_suffix(""))))

"""One episode of one policy: the unit of work, wherever it runs."""

import math
import pickle
import threading
import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

import cloudpickle
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from supplymind.harness.core import policies, workload
from supplymind.harness.core.driver import Driver, Seated
from supplymind.harness.core.environment import Environment, Policy
from supplymind.harness.core.grading import CONDUCT
from supplymind.harness.core.lineups import LineUp
from supplymind.harness.core.models import parse_action
from supplymind.harness.core.pools import Case
from supplymind.harness.core.seeding import seeded_globals
from supplymind.harness.core.snapshots import copier, freeze
from supplymind.harness.core.tasks import Task
from supplymind.harness.core.transcripts import Exchange, Transcript, is_model
from supplymind.harness.episode import Episode, episode_of_case
from supplymind.harness.errors import FatalPolicyError, PartnerError, UsageError

LONGEST_TRACEBACK = 20_000
IDLE = "noop"
ANCHOR_PREFIX = "anchor:"  # marks the episodes that are played only to grade the others

JobKey = tuple[str, str, int]  # task (with its line-up, in cross-play), policy, public seed

_warm: set[tuple[str, str]] = set()


@dataclass(frozen=True)
class Player:
    """A policy, made ready to be played many times and in other processes."""

    label: str
    fresh: Callable[[], Policy | type] = field(repr=False)  # the policy as it was before any episode
    privileged: bool = False
    concurrent: bool = False  # its episodes can run in threads, side by side
    obstacle: str | None = None  # why it cannot be pickled, which keeps it in this process

    @classmethod
    def of(cls, label: str, policy: policies.PolicyLike, environment: Environment) -> Self:
        found = policies.find_policy(policy, environment)
        privileged, concurrent = policies.is_privileged(found), policies.waits_on_network(found)
        if named := policies.file_of(policy, environment):
            return cls(label, partial(named[0].fresh, named[1]), privileged, concurrent)
        try:
            fresh = partial(pickle.loads, freeze(found))
            fresh()
        except Exception as error:
            obstacle = f"{type(error).__name__}: {error}"
            return cls(label, copier(found)[0], privileged, concurrent and policies.is_class(found), obstacle)
        return cls(label, fresh, privileged, concurrent)

    def among(self, partners: Collection[Self]) -> Self:
        """An episode goes only where all its players can, and waits on a network if any of them does."""
        everyone = [self, *partners]
        stuck = [each for each in partners if each.obstacle]
        obstacle = self.obstacle or next((f"its partner {p.label}: {p.obstacle}" for p in stuck), None)
        can_share = all(each.concurrent or not each.obstacle for each in everyone)
        return replace(self, obstacle=obstacle, concurrent=can_share and any(p.concurrent for p in everyone))


@dataclass(frozen=True)
class Job:
    key: JobKey
    player: Player
    task: Task = field(repr=False)
    case: Case = field(repr=False)  # a secret under a host's key
    pool: str = "none"
    lineup: LineUp | None = field(default=None, repr=False)
    timeout: float | None = None  # seconds
    trace: Path | bool = False  # its file, or True to have it sent back in the outcome
    keeps_play: bool = False  # whether the outcome is to hold the actions, and what a model was sent
    repeats: float = 1  # about how many jobs of this player one process will get

    @property
    def is_anchor(self) -> bool:
        return self.player.label.startswith(ANCHOR_PREFIX)

    def episode(self, trace: Path | bool = False) -> Episode:
        return episode_of_case(self.task, self.case, self.key[2], self.pool, trace, self.lineup)


class Outcome(BaseModel):
    """How an episode went, before it is graded. With an `error`, the figures are those that it counts at."""

    model_config = ConfigDict(extra="forbid")

    result: float | None = None
    own_score: float | None = None
    steps: int = 0
    metrics: dict[str, float] = {}
    usage: dict[str, float] = {}
    error: str | None = None
    failed_seat: str | None = None  # if the error is a partner's
    welfare: float | None = None  # if that is not the result
    outage: bool = False  # whether the error is a server's, and not the policy's own
    actions: list[Any] = []  # each as JSON; an array as its type and its values
    exchanges: list[Exchange] = []
    trace: str | None = Field(None, exclude=True)

    def take_figures(self, episode: Episode) -> Self:
        if not math.isfinite(episode.result):
            raise ValueError(f"the episode's result is {episode.result}")
        own_score = episode.game.own_score()
        self.metrics, self.welfare = _figures(episode.game.metrics()), episode.driver.standing().welfare
        if episode.task.environment.seating:  # a failed episode's conduct would be its stand-in's
            self.metrics |= dict.fromkeys(CONDUCT, math.nan) | ({} if self.error else episode.conduct)
        self.result, self.own_score = float(episode.result), None if own_score is None else float(own_score)
        return self


class Watched(Seated):
    """Keeps its last action."""

    def __init__(self, started: Seated, driver: Driver) -> None:
        super().__init__(started.label, started.act, started.usage)
        self._model = driver.task.environment.action_model if driver.lineup.in_main_seat else None

    def decide(self, observation: Any) -> Any:
        action = super().decide(observation)
        if self._model and not (self.takes_arrays and isinstance(action, np.ndarray)):
            action = parse_action(self._model, action)
        self.last_action = action
        return action

    def pickled_action(self) -> bytes:
        """A model's fields take a quarter of the time of the model itself."""
        action = self.last_action
        is_parsed = self._model and isinstance(action, self._model)
        return cloudpickle.dumps(action.model_dump(exclude_unset=True) if is_parsed else action)


def play(job: Job, note: Callable[[bytes], object], stop: threading.Event | None = None) -> Outcome:
    """Whatever goes wrong is the outcome's `error`, unless it would go wrong in every episode.

    `note` gets each action, pickled, once it has been played, so that a failure can be priced.
    """
    try:
        policy = job.player.fresh()
    except Exception as error:
        message = f"cannot load {job.player.label} in a worker: {type(error).__name__}: {error}"
        raise FatalPolicyError(message) from None
    outcome = Outcome()
    with _seeded(job), workload.repeated(job.repeats):
        try:
            _play(job, policy, outcome, note, stop)
        except FatalPolicyError:
            raise
        except (Exception, SystemExit) as error:
            outcome.result, outcome.error = None, _shortened(_traceback_of(error))
            outcome.failed_seat = error.seat if isinstance(error, PartnerError) else None
            outcome.outage = any(getattr(each, "is_outage", False) for each in (error, error.__cause__))
    return outcome


def _play(
    job: Job, policy: Any, outcome: Outcome, note: Callable[[bytes], object], stop: threading.Event | None
) -> None:
    episode = job.episode(job.trace)
    try:
        started = episode.driver.start(policy, job.player.label)
    except UsageError as error:
        raise FatalPolicyError(str(error)) from None
    player = Watched(started, episode.driver)
    transcript = Transcript() if job.keeps_play and is_model(started.act) else None
    try:
        while not episode.done:
            if stop and stop.is_set():
                raise FatalPolicyError("the evaluation was stopped")
            episode.driver.step_by(player)
            note(player.pickled_action())
            if job.keeps_play and job.lineup is None:
                outcome.actions.append(_as_json(player.last_action))
            if transcript and (exchange := cast(Any, started.act).exchange()):
                outcome.exchanges.append(transcript.shortened({"step": episode.steps - 1, **exchange}))
    finally:
        outcome.steps, outcome.usage = episode.steps, _figures(episode.driver.usage_of_all())
        if job.trace is True and episode.driver.recorder:
            outcome.trace = episode.driver.recorder.text
    outcome.take_figures(episode)


def _as_json(action: Any) -> Any:
    if isinstance(action, np.ndarray):
        return [action.dtype.name, action.tolist()]
    return action.model_dump(mode="json", exclude_defaults=True)


def outcome_of(job: Job, episode: Episode, actions: Sequence[Any], usage: Mapping[str, float]) -> Outcome:
    """Of the job's episode, which these actions have played to its end somewhere else."""
    outcome = Outcome(steps=episode.steps, usage=_figures({**episode.driver.usage_of_all(), **usage}))
    if job.lineup is None:
        model = job.task.environment.action_model
        outcome.actions = [_as_json(parse_action(model, action)) for action in actions]
    return outcome.take_figures(episode)


def replayed(episode: Episode, actions: Sequence[Any]) -> Outcome:
    """From a new episode and an outcome's `actions`."""
    for stored in actions:
        _play_again(episode, np.array(stored[1], stored[0]) if isinstance(stored, list) else stored)
    if not episode.done or episode.steps != len(actions):
        raise UsageError(f"its {len(actions)} actions are not a whole episode")
    return Outcome(steps=episode.steps).take_figures(episode)


def _play_again(episode: Episode, action: Any) -> None:
    player = Seated(IDLE, lambda _: action)
    player.takes_arrays = isinstance(action, np.ndarray)
    episode.driver.step_by(player)


def priced(job: Job, failure: Outcome, actions: Sequence[bytes]) -> Outcome:
    """A failed episode counts as the worse of two that `noop` plays: from the start, and from the failure.

    So a policy would always do at least as well by doing nothing from there on as by failing.
    """
    idle = IDLE if job.lineup is None or job.lineup.in_main_seat else policies.SCRIPT
    endings = []
    for opening in [[], actions] if actions else [[]]:
        with suppress(Exception), _seeded(job):  # the game or a partner may be what failed
            episode = job.episode()
            for action in opening:
                _play_again(episode, pickle.loads(action))
            endings.append(failure.model_copy().take_figures(episode.play(idle)))
    return min(endings, key=lambda ending: ending.result or 0.0, default=failure)


def warm_up(job: Job) -> None:
    """Loads the policy and the compiled rules, which must not count against an episode's time."""
    if job.key[:2] not in _warm:
        _warm.add(job.key[:2])
        with suppress(Exception), workload.repeated(math.inf):  # the episode will meet any error again
            policy = job.player.fresh()
            is_compiled = hasattr(policy, "on_board") or hasattr(policy, "on_boards")
            next(episode_of_case(job.task, job.case).rollout(policy if is_compiled else IDLE))


def _figures(figures: Mapping[str, float]) -> dict[str, float]:
    return {str(name): float(value) for name, value in figures.items()}


def _traceback_of(error: BaseException) -> str:
    """From the first frame outside the harness, which is where the reader's own code starts."""
    if isinstance(error, PartnerError) and error.__cause__:
        return f"{_traceback_of(error.__cause__)}PartnerError: {error}\n"
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("supplymind.harness."):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def _shortened(text: str) -> str:
    half = LONGEST_TRACEBACK // 2
    text = text if len(text) <= LONGEST_TRACEBACK else f"{text[:half]} [...] {text[-half:]}"
    return text.encode(errors="backslashreplace").decode()


def _seeded(job: Job) -> AbstractContextManager[None]:
    """By the public seed, which tells nothing of a keyed case. Threads share the generators, so not there."""
    return nullcontext() if job.player.concurrent else seeded_globals(job.key[2])

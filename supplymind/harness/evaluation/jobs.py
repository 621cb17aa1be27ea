"""One episode of one policy: the unit of work, wherever it runs."""

import math
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import cloudpickle
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from supplymind.harness.core.driver import Driver, Seated
from supplymind.harness.core.grading import Anchors
from supplymind.harness.core.lineups import LineUp
from supplymind.harness.core.models import Scenario, parse_action
from supplymind.harness.core.policies import SCRIPT
from supplymind.harness.core.pools import Case
from supplymind.harness.core.rng import mix
from supplymind.harness.core.tasks import Task
from supplymind.harness.core.transcripts import Exchange, Transcript, is_model
from supplymind.harness.episode import Episode, episode_of_case
from supplymind.harness.errors import FatalPolicyError, PartnerError, UsageError
from supplymind.harness.evaluation.players import Player

LONGEST_TRACEBACK = 20_000
IDLE = "noop"

JobKey = tuple[str, str, int]  # task (with its line-up, in cross-play), policy, public seed

_warm: set[tuple[str, str]] = set()


@dataclass(frozen=True)
class Job:
    task: str
    player: Player
    seed: int
    scenario: Scenario = field(repr=False)
    case_seed: int = field(repr=False)  # a secret under a host's key
    # For a trace: its file, or True to have it sent back in the outcome, and what its header says.
    trace: Path | bool = False
    pool: str = "none"
    anchors: Anchors | None = None
    timeout: float | None = None  # seconds
    lineup: LineUp | None = field(default=None, repr=False)
    keeps_play: bool = False  # whether the outcome is to hold the actions, and what a model was sent

    def episode(self, trace: Path | bool = False) -> Episode:
        case = Case(self.case_seed, self.anchors)
        return episode_of_case(Task(self.scenario), case, self.seed, self.pool, trace, self.lineup)

    @property
    def idle(self) -> str:
        """The policy that does nothing of its own in the graded seat."""
        return IDLE if self.lineup is None or self.lineup.in_main_seat else SCRIPT

    @property
    def key(self) -> JobKey:
        return self.task, self.player.label, self.seed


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


def play(job: Job, note: Callable[[str], object], stop: threading.Event | None = None) -> Outcome:
    """Whatever goes wrong is the outcome's `error`, unless it would go wrong in every episode.

    `note` gets each action once it has been played, so that a failure can be priced.
    """
    try:
        policy = job.player.fresh()
    except Exception as error:
        message = f"cannot load {job.player.label} in a worker: {type(error).__name__}: {error}"
        raise FatalPolicyError(message) from None
    outcome = Outcome()
    with _seeded(job):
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
    job: Job, policy: Any, outcome: Outcome, note: Callable[[str], object], stop: threading.Event | None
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
            note(cloudpickle.dumps(player.last_action).hex())
            if job.keeps_play and job.lineup is None:
                outcome.actions.append(_as_json(player.last_action))
            if transcript and (exchange := cast(Any, started.act).exchange()):
                outcome.exchanges.append(transcript.shortened({"step": episode.steps - 1, **exchange}))
    finally:
        outcome.steps, outcome.usage = episode.steps, _figures(episode.driver.usage_of_all())
        if job.trace is True and episode.driver.recorder:
            outcome.trace = episode.driver.recorder.text
    _take_figures(episode, outcome)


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


def _as_json(action: Any) -> Any:
    if isinstance(action, np.ndarray):
        return [action.dtype.name, action.tolist()]
    return action.model_dump(mode="json", exclude_defaults=True)


def replayed(task: Task, case: Case, seed: int, play: Sequence[Any] | str) -> Outcome:
    """Of an outcome's `actions`, or of a policy by its name."""
    episode = episode_of_case(task, case, seed)
    if isinstance(play, str):
        episode.play(play)
    else:
        for stored in play:
            _play_again(episode, np.array(stored[1], stored[0]) if isinstance(stored, list) else stored)
        if not episode.done or episode.steps != len(play):
            raise UsageError(f"its {len(play)} actions are not a whole episode")
    _take_figures(episode, outcome := Outcome(steps=episode.steps))
    return outcome


def _play_again(episode: Episode, action: Any) -> None:
    player = Seated(IDLE, lambda _: action)
    player.takes_arrays = isinstance(action, np.ndarray)
    episode.driver.step_by(player)


def priced(job: Job, failure: Outcome, actions: Sequence[str]) -> Outcome:
    """A failed episode counts as the worse of two that `noop` plays: from the start, and from the failure.

    So a policy would always do at least as well by doing nothing from there on as by failing.
    """
    endings = []
    for opening in [[], actions] if actions else [[]]:
        with suppress(Exception), _seeded(job):  # the game or a partner may be what failed
            episode = job.episode()
            for noted in opening:
                _play_again(episode, cloudpickle.loads(bytes.fromhex(noted)))
            _take_figures(episode.play(job.idle), ending := failure.model_copy())
            endings.append(ending)
    return min(endings, key=lambda ending: ending.result or 0.0, default=failure)


def warm_up(job: Job) -> None:
    """Loads the policy and the compiled rules, which must not count against an episode's time."""
    if job.key[:2] not in _warm:
        _warm.add(job.key[:2])
        with suppress(Exception):  # the episode will meet it again
            job.player.fresh()
            next(episode_of_case(Task(job.scenario), Case(job.case_seed)).rollout(IDLE))


def _take_figures(episode: Episode, outcome: Outcome) -> None:
    if not math.isfinite(episode.result):
        raise ValueError(f"the episode's result is {episode.result}")
    own_score = episode.game.own_score()
    outcome.metrics, outcome.welfare = _figures(episode.game.metrics()), episode.driver.standing().welfare
    outcome.result, outcome.own_score = float(episode.result), None if own_score is None else float(own_score)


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
    """Threads share the global generators, so seeding them there would achieve nothing."""
    return nullcontext() if job.player.concurrent else _seeded_globals(job.seed)


@contextmanager
def _seeded_globals(seed: int) -> Iterator[None]:
    """From the public seed, which tells a policy nothing about a keyed case. Restores them afterwards."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(mix(seed))
        np.random.seed(mix(seed) >> 32)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(mix(seed))
        yield

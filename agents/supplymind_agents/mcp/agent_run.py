"""An evaluation whose episodes an outside agent plays, a step at a time."""

import json
import pickle
import secrets
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from supplymind.harness.core.models import Action
from supplymind.harness.errors import PartnerError, UsageError
from supplymind.harness.evaluation.dispatch import play_apart
from supplymind.harness.evaluation.jobs import Job, Outcome, outcome_of, priced
from supplymind.harness.evaluation.results import Results
from supplymind.harness.evaluation.run import Run
from supplymind.harness.workers import Processes, Threads
from supplymind_agents.llm.briefings import briefing_for


class AgentEpisode:
    """A job's episode, with the actions so far. It plays the steps that leave nothing to decide."""

    def __init__(self, job: Job) -> None:
        self.job, self.actions = job, list[Any]()
        self.episode = job.episode(job.trace)
        self.episode.driver.public_seed = self.episode.game.public_seed = None  # some observations show it
        self.briefing = briefing_for(self.episode.observation)
        self._play_forced_steps()

    def play(self, action: Action) -> None:
        self._step(action)
        self._play_forced_steps()

    def play_out(self) -> None:
        while not self.episode.done:
            self._step(self.briefing.idle())

    def _play_forced_steps(self) -> None:
        while not self.episode.done and (forced := self.briefing.forced_action()) is not None:
            self._step(forced)

    def _step(self, action: Any) -> None:
        self.episode.step(action)
        self.actions.append(action)
        self.briefing = briefing_for(self.episode.observation, before=self.briefing)


class AgentRun:
    """Hands each case out once. Every step is stored at once, so after a kill an episode is where it was.

    Its methods are called under `lock`, except for `results`.
    """

    def __init__(self, run: Run, threads: Threads, processes: Processes) -> None:
        self.lock = threading.RLock()
        self._run, self._threads, self._processes = run, threads, processes
        left = run.jobs_left(remote=True)  # so a trace, with its secrets, is written once its episode is over
        self.waiting = [job for job in left if not job.is_anchor]
        self._anchors = [job for job in left if job.is_anchor]
        self._grading: list[Future[None]] = []
        self.open: dict[str, AgentEpisode] = {}  # by handle
        self.ended: dict[str, AgentEpisode | None] = {}  # None if it failed, or ended before a restart
        self.handles: dict[tuple[str, int], str] = {}  # by task and seed, in the order of their starts
        self._restore()

    def start(self) -> str:
        job, handle = self.waiting[0], f"episode-{secrets.token_hex(4)}"
        self._run.log_step({"episode": handle, "task": job.key[0], "seed": job.key[2]})
        self._begin(handle, job)
        return handle

    def act(self, handle: str, action: Action) -> None:
        self._play(handle, action)
        self._run.log_step({"episode": handle, "action": action.model_dump(mode="json")})

    def abandon(self) -> None:
        """Every open episode is played out by doing nothing, and counts."""
        for handle, playing in list(self.open.items()):
            with self._failing_on_a_partner(handle, playing.job):
                playing.play_out()
                self._end(handle, abandoned=True)

    def results(self) -> Results:
        """Waits for the anchors of every case that has been started. A run that is whole is then sealed."""
        for future in list(self._grading):
            future.result()
        with self.lock:
            return self._run.finish()

    def _begin(self, handle: str, job: Job) -> None:
        self.waiting.remove(job)
        self.handles[job.key[0], job.key[2]] = handle
        with self._failing_on_a_partner(handle, job):
            self.open[handle] = AgentEpisode(job)
            self._end_if_done(handle)
        self._grade_meanwhile(job.key[0], job.key[2])

    def _play(self, handle: str, action: Action) -> None:
        with self._failing_on_a_partner(handle, self.open[handle].job):
            self.open[handle].play(action)
            self._end_if_done(handle)

    def _end_if_done(self, handle: str) -> None:
        if self.open[handle].episode.done:
            self._end(handle, abandoned=False)

    def _end(self, handle: str, abandoned: bool) -> None:
        playing = self.ended[handle] = self.open.pop(handle)
        outcome = outcome_of(playing.job, playing.episode, playing.actions, {"abandoned": abandoned})
        if recorder := playing.episode.driver.recorder:
            outcome.trace = recorder.text
        self._run.record(playing.job, outcome)

    @contextmanager
    def _failing_on_a_partner(self, handle: str, job: Job) -> Iterator[None]:
        try:
            yield
        except PartnerError as error:
            playing, self.ended[handle] = self.open.pop(handle, None), None
            failure = Outcome(error="".join(traceback.format_exception(error)), failed_seat=error.seat)
            actions = playing.actions if playing else []
            self._run.record(job, priced(job, failure, list(map(pickle.dumps, actions))))

    def _grade_meanwhile(self, task: str, seed: int) -> None:
        """The reference can take a minute with its compiling, so it plays while the agent does."""

        def play(job: Job) -> None:
            outcome = play_apart(self._processes, job)
            with self.lock:
                self._run.record(job, outcome)

        anchors = [job for job in self._anchors if (job.key[0], job.key[2]) == (task, seed)]
        self._grading += [self._threads.submit(play, job) for job in anchors]

    def _restore(self) -> None:
        unplayed = {(job.key[0], job.key[2]): job for job in self.waiting}
        for line in self._run.logged_steps:
            try:
                step = json.loads(line)
                handle = step["episode"]
                if "action" not in step:
                    self._restore_start(handle, step["task"], step["seed"], unplayed)
                elif handle in self.open:
                    self._play(handle, self.open[handle].briefing.parse(step["action"]))
            except (ValueError, LookupError, TypeError) as error:
                raise UsageError(f"the steps stored in {self._run.plan.out} are damaged: {error}") from None

    def _restore_start(self, handle: str, task: str, seed: int, unplayed: dict[tuple[str, int], Job]) -> None:
        if (task, seed) in unplayed:
            self._begin(handle, unplayed[task, seed])
        else:
            self.handles[task, seed], self.ended[handle] = handle, None
            self._grade_meanwhile(task, seed)

"""Grades without holding up the server. A case outside the banks needs the reference to play it first."""

import asyncio
import os
from collections import OrderedDict, defaultdict
from contextlib import ExitStack
from functools import partial

from supplymind.harness.core.driver import compute_anchors
from supplymind.harness.core.grading import Anchors, Grade
from supplymind.harness.core.pools import Case
from supplymind.harness.core.tasks import Task
from supplymind.harness.episode import Episode
from supplymind.harness.serving.messages import RequestError
from supplymind.harness.workers import Processes, WorkerCrashError

REMEMBERED_CASES = 1024
NICENESS = 5


class FreshGrade(Grade):
    secret: str


class Grader:
    """Each task has its own queue, so that a large task's grades never stand before a small one's."""

    def __init__(self, workers_per_task: int) -> None:
        self._queues: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(workers_per_task))
        self._idle: list[Processes] = []
        self._started = ExitStack()
        # A trainer plays one case many times at once.
        self._recent: OrderedDict[tuple[str, int], asyncio.Task[Anchors]] = OrderedDict()

    async def grade(self, episode: Episode) -> Grade:
        await self.anchor(episode)
        graded = episode.grade()
        return FreshGrade(**dict(graded), secret=episode.secret) if episode.secret else graded

    async def anchor(self, episode: Episode) -> None:
        """Gives a finished episode its case's anchors."""
        if not episode.done:
            raise RequestError(409, f"the episode is graded once it is done; it is at round {episode.steps}")
        if episode.case.anchors is None:
            episode.case = Case(episode.case.seed, await self._anchors(episode.task, episode.case.seed))

    async def first_kept(self, task: Task, candidates: list[int]) -> Case:
        """As `fresh_case` finds it."""
        for case_seed in candidates[:-1]:
            if task.environment.keeps_case(anchors := await self._anchors(task, case_seed)):
                return Case(case_seed, anchors)
        return Case(candidates[-1])

    def close(self) -> None:
        self._started.close()

    async def _anchors(self, task: Task, case_seed: int) -> Anchors:
        key = task.name, case_seed
        if key not in self._recent:
            self._recent[key] = asyncio.create_task(self._compute(task, case_seed))
            if len(self._recent) > REMEMBERED_CASES:
                self._recent.popitem(last=False)
        try:
            return await asyncio.shield(self._recent[key])
        except WorkerCrashError as error:
            self._recent.pop(key, None)
            raise RequestError(503, f"{error} while playing the case's anchors. Ask again") from None

    async def _compute(self, task: Task, case_seed: int) -> Anchors:
        async with self._queues[task.name]:
            worker = self._idle.pop() if self._idle else self._started.enter_context(Processes(1))
            try:
                job = partial(_compute_politely, Task(task.scenario))
                return await asyncio.wrap_future(worker.submit(job, case_seed))
            finally:
                self._idle.append(worker)


def _compute_politely(task: Task, case_seed: int) -> Anchors:
    """At a lower priority than the server, which thus keeps its core."""
    if hasattr(os, "nice"):
        os.nice(max(0, os.getpriority(os.PRIO_PROCESS, os.getppid()) + NICENESS - os.nice(0)))
    return compute_anchors(task, case_seed)

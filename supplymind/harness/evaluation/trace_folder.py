"""Where an evaluation's traces go."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from supplymind.harness.evaluation.jobs import Job, JobKey, Outcome
from supplymind.harness.evaluation.plan import ANCHOR_PREFIX, TaskPlan
from supplymind.harness.traces import places


class TraceFolder:
    def __init__(self, place: object, plans: list[TaskPlan], pool: str) -> None:
        self._folder = places.make_folder(places.as_path(place))
        self._cases = {str(plan.ground): plan.cases for plan in plans}
        self._folders = {str(plan.ground): [name for name in plan.ground if name] for plan in plans}
        self._pool = pool

    def assign(self, job: Job, on_cluster: bool) -> Job:
        """A cluster's workers may share no disk with this process, so they send their traces back."""
        if job.player.label.startswith(ANCHOR_PREFIX):
            return job
        anchors = self._cases[job.task][job.seed].anchors
        return replace(job, trace=on_cluster or self._path(job.key), pool=self._pool, anchors=anchors)

    def collect(self, job: Job, outcome: Outcome) -> None:
        if outcome.trace:
            places.write_trace(self._path(job.key), outcome.trace)
            outcome.trace = None

    def count_missing(self, keys: Iterable[JobKey]) -> int:
        return sum(not key[1].startswith(ANCHOR_PREFIX) and not self._path(key).exists() for key in keys)

    def _path(self, key: JobKey) -> Path:
        task, policy, seed = key
        folders = map(places.file_name, [*self._folders[task], policy])
        return self._folder.joinpath(*folders, f"seed{seed}{places.SUFFIX}")

"""Where an evaluation's traces go. A folder holds the traces of one run."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from supplymind.harness.core.fingerprint import fingerprint
from supplymind.harness.errors import UsageError
from supplymind.harness.evaluation.jobs import Job, JobKey, Outcome
from supplymind.harness.evaluation.plan import ANCHOR_PREFIX, TaskPlan
from supplymind.harness.io.atomic import replace_file
from supplymind.harness.traces import places
from supplymind.harness.traces.lines import looks_like_trace

OWNER = ".supplymind-run"  # a digest of the settings of the run whose traces are in the folder
EARLIER = ".earlier"


class TraceFolder:
    """When a run is repeated, its earlier traces give way as soon as one episode has been played through."""

    def __init__(self, place: object, plans: list[TaskPlan], settings: dict[str, Any]) -> None:
        self._folder = places.make_folder(places.as_path(place))
        self._cases = {str(plan.ground): plan.cases for plan in plans}
        self._folders = {str(plan.ground): [name for name in plan.ground if name] for plan in plans}
        self._pool, self._digest = settings["pool"], fingerprint(settings)
        self._earlier: list[Path] = []
        owner = self._folder / OWNER
        is_ours = owner.is_file() and owner.read_bytes() == self._digest.encode()
        if not is_ours and any(map(looks_like_trace, self._folder.rglob(f"*{places.SUFFIX}*"))):
            raise UsageError(
                f"{self._folder} holds the traces of another run, or of this one before an edit. "
                "Delete them, or give another folder"
            )

    def __enter__(self) -> Self:
        try:
            replace_file(self._folder / OWNER, self._digest)
        except OSError as error:
            raise places.unwritable(self._folder, error) from None
        return self

    def __exit__(self, *_: object) -> None:
        for path in self._earlier:
            path.replace(path.with_suffix(places.SUFFIX))

    def assign(self, job: Job, on_cluster: bool) -> Job:
        """A cluster's workers may share no disk with this process, so they send their traces back."""
        if job.player.label.startswith(ANCHOR_PREFIX):
            return job
        path = self._path(job.key)
        places.check_place(path)
        earlier = path.with_suffix(EARLIER)
        if path.exists() and not earlier.exists():
            path.rename(earlier)
        if looks_like_trace(earlier):
            self._earlier.append(earlier)
        anchors = self._cases[job.task][job.seed].anchors
        return replace(job, trace=on_cluster or path, pool=self._pool, anchors=anchors)

    def collect(self, job: Job, outcome: Outcome) -> None:
        if outcome.trace:
            places.write_trace(self._path(job.key), outcome.trace)
            outcome.trace = None
        while job.trace and not outcome.error and self._earlier:
            self._earlier.pop().unlink()

    def count_missing(self, keys: Iterable[JobKey]) -> int:
        return sum(not key[1].startswith(ANCHOR_PREFIX) and not self._path(key).exists() for key in keys)

    def _path(self, key: JobKey) -> Path:
        task, policy, seed = key
        folders = map(places.file_name, [*self._folders[task], policy])
        return self._folder.joinpath(*folders, f"seed{seed}{places.SUFFIX}")

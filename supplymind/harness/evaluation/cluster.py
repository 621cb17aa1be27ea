"""Plays jobs on a Dask cluster.

Each thread of a Dask worker hands its episodes to a process of its own, as a local run does. So results are
the same, threads do not share generators or the interpreter lock, and a crashing policy takes no worker down.
"""

import multiprocessing
import re
import threading
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any

from supplymind.harness.core import registry
from supplymind.harness.display.progress import say
from supplymind.harness.errors import FatalPolicyError, UsageError, brief, missing_extra
from supplymind.harness.evaluation.dispatch import Record, play_all, play_apart
from supplymind.harness.evaluation.jobs import Job, Outcome
from supplymind.harness.workers import Processes

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 600
MOST_SUBMITTED = 2000
ADDRESS = re.compile(r"(\w+://)?[^\s/]+:\d+(/\S*)?")

_processes: dict[tuple[str, int], Processes] = {}  # on a Dask worker, by run and thread


def play_on_cluster(jobs: list[Job], record: Record, scheduler: Any, concurrency: int) -> None:
    """`scheduler` is an address, or a `distributed.Client`, which is left open."""
    try:
        import distributed
    except ImportError:
        raise missing_extra("cluster", "a scheduler") from None
    for job in jobs:
        if job.player.obstacle:
            raise UsageError(f"{job.player.label} cannot be sent to a cluster: {job.player.obstacle}")

    with ExitStack() as cleanup:
        is_client = isinstance(scheduler, distributed.Client)
        client = scheduler if is_client else cleanup.enter_context(_connect(scheduler))
        run = _Run(client)
        cleanup.callback(run.close)
        try:
            for concurrent, at_once in ((True, concurrency), (False, MOST_SUBMITTED)):
                chosen = [job for job in jobs if job.player.concurrent == concurrent]
                play_all(chosen, run.submit, record, at_once, run.check_workers)
        except (
            CancelledError,
            OSError,
            distributed.KilledWorker,
            distributed.client.ClosedClientError,
        ) as error:
            raise UsageError(f"the cluster failed: {type(error).__name__}: {error}") from None


def _connect(address: Any) -> Any:
    from distributed import Client

    # Given nothing, Dask would start a cluster of its own; given no port, it ends in a traceback.
    if not isinstance(address, str) or not ADDRESS.fullmatch(address):
        raise UsageError(f"a scheduler is an address, such as tcp://127.0.0.1:8786, not {brief(address)}")
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None


class _Run:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._name = uuid.uuid4().hex
        self._release = registry.release()
        self._futures: list[Any] = []
        self._deserted_since: float | None = None

    def submit(self, job: Job) -> Any:
        future = self._client.submit(_play_episode, job, self._name, self._release, pure=False)
        self._futures.append(future)
        return future

    def check_workers(self) -> None:
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        if self._client.nthreads():
            self._deserted_since = None
        elif self._deserted_since is None:
            self._deserted_since = time.monotonic()
            say(f"The cluster has no workers; waiting {SECONDS_WITHOUT_WORKERS} s for one.")
        elif time.monotonic() - self._deserted_since > SECONDS_WITHOUT_WORKERS:
            raise UsageError(f"the cluster has had no workers for {SECONDS_WITHOUT_WORKERS} s")

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(self._futures)
                self._client.run(_end_processes, self._name, on_error="ignore")


def _play_episode(job: Job, run: str, release: str) -> Outcome:
    if (here := registry.release()) != release:
        raise FatalPolicyError(f"a worker has supplymind {here}, but this machine has {release}")
    multiprocessing.current_process().daemon = False  # Dask's workers are daemons, which may have no children
    return play_apart(_processes.setdefault((run, threading.get_ident()), Processes(1)), job)


def _end_processes(run: str) -> None:
    for owner in list(_processes):
        if owner[0] == run:
            _processes.pop(owner).__exit__()

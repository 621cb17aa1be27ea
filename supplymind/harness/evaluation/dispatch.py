"""Gets jobs played: in threads, in this process, in worker processes or on a cluster."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from supplymind.harness.evaluation.jobs import Job, Outcome, play
from supplymind.harness.workers import Processes, Threads, WorkerCrashError

SECONDS_BETWEEN_CHECKS = 1.0

Record = Callable[[Job, Outcome], None]


def play_locally(jobs: list[Job], record: Record, workers: int, concurrency: int, isolate: bool) -> None:
    """Policies that wait on a network go first, so that a wrong key shows before any other work is done."""
    stop = threading.Event()
    try:
        with Threads(concurrency) as threads:
            waiting = [job for job in jobs if job.player.concurrent]
            play_all(waiting, partial(threads.submit, partial(play, stop=stop)), record, concurrency)
    finally:
        stop.set()

    computing = [job for job in jobs if not job.player.concurrent]
    for job in computing:
        if job.player.obstacle or not isolate:
            record(job, play(job))
    if isolate:
        with Processes(workers) as processes:
            portable = [job for job in computing if not job.player.obstacle]
            play_all(portable, partial(processes.submit, play), record, 2 * workers)


def play_all(
    jobs: list[Job],
    submit: Callable[[Job], Any],
    record: Record,
    at_once: int,
    while_waiting: Callable[[], None] = lambda: None,
) -> None:
    """Keeps `at_once` futures under way, and records each outcome as soon as it is there."""
    waiting: Iterator[Job] = iter(jobs)
    under_way: dict[Any, Job] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    while True:
        for job in islice(waiting, at_once - len(under_way)):
            future = submit(job)
            under_way[future] = job
            future.add_done_callback(finished.put)
        if not under_way:
            return
        try:
            future = finished.get(timeout=SECONDS_BETWEEN_CHECKS)
        except Empty:
            while_waiting()
            continue
        try:
            outcome = future.result()
        except WorkerCrashError as crash:
            outcome = Outcome(error=f"WorkerCrashError: {crash}")
        record(under_way.pop(future), outcome)

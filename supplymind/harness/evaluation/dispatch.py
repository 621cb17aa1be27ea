"""Gets jobs played on this machine: in threads, in this process or in worker processes."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from supplymind.harness.display.progress import say
from supplymind.harness.evaluation.jobs import Job, Outcome, play, priced, warm_up
from supplymind.harness.workers import Processes, Threads, WorkerCrashError

DEFAULT_CONCURRENCY = 8
SECONDS_BETWEEN_CHECKS = 1.0
PATIENCE = 20.0  # seconds; it doubles with each notice, so that a slow policy does not fill the log
TIMEOUT_ADVICE = " To limit an episode: --timeout SECONDS, or timeout=."

Record = Callable[[Job, Outcome], None]


def play_locally(jobs: list[Job], record: Record, workers: int, concurrency: int, isolate: bool) -> None:
    """Policies that wait on a network go first, so that a wrong key shows before any other work is done."""
    waiting = [job for job in jobs if job.player.concurrent]
    counts, sharing = Counter(job.player.label for job in jobs), workers if isolate else 1
    computing = [
        replace(job, repeats=counts[job.player.label] / sharing) for job in jobs if not job.player.concurrent
    ]
    stops = {job.key: threading.Event() for job in waiting}
    try:
        with Threads(concurrency) as threads:
            submit = partial(threads.submit, lambda job: play_here(job, stops[job.key]))
            play_all(waiting, submit, record, concurrency)
    finally:
        for stop in stops.values():
            stop.set()

    with _watching() as under_way:
        for job in computing:
            if job.player.obstacle or not isolate:
                under_way[job.key] = job
                record(job, play_here(job, threading.Event()))
                del under_way[job.key]
    if isolate:
        with Threads(workers) as threads, Processes() as processes:
            portable = [job for job in computing if not job.player.obstacle]
            play_all(portable, partial(threads.submit, partial(play_apart, processes)), record, 2 * workers)


def play_here(job: Job, stop: threading.Event) -> Outcome:
    """A thread cannot be ended, so one whose time is up is left behind, and stops at its next step."""
    actions: list[bytes] = []
    if job.timeout is None:
        outcome = play(job, actions.append, stop)
    else:
        warm_up(job)
        with Threads(1) as thread:
            future = thread.submit(partial(play, note=actions.append, stop=stop), job)
            in_time = wait([future], job.timeout).done
        outcome = future.result() if in_time else _lost(job, TimeoutError(), len(actions))
        stop.set()
    return priced(job, outcome, list(actions)) if outcome.error else outcome


def play_apart(processes: Processes, job: Job) -> Outcome:
    """The actions go to a file, where they outlive a process that crashes or is ended."""
    with TemporaryDirectory(prefix="supplymind-", ignore_cleanup_errors=True) as folder:
        log = Path(folder, "actions")
        log.touch()
        outcome: Outcome | Exception
        try:
            if job.timeout is not None:
                processes.call(warm_up, job)
            outcome = processes.call(partial(_play_logged, log), job, job.timeout)
            if not outcome.error:
                return outcome
        except (WorkerCrashError, TimeoutError) as fault:
            outcome = fault
        actions = [bytes.fromhex(line) for line in log.read_text().split("\n")[:-1]]
    failure = outcome if isinstance(outcome, Outcome) else _lost(job, outcome, len(actions))
    with suppress(WorkerCrashError):  # the environment itself may be what crashed
        return processes.call(partial(priced, failure=failure, actions=actions), job)
    return failure


def _play_logged(log: Path, job: Job) -> Outcome:
    with log.open("w", buffering=1) as file:
        return play(job, lambda action: file.write(action.hex() + "\n"))


def _lost(job: Job, fault: Exception, steps: int) -> Outcome:
    cause = f"the episode took over {job.timeout:g} s" if isinstance(fault, TimeoutError) else fault
    return Outcome(steps=steps, error=f"{type(fault).__name__}: {cause}, in round {steps}")


def play_all(
    jobs: list[Job],
    submit: Callable[[Job], Any],
    record: Record,
    at_once: int,
    while_waiting: Callable[[], None] = lambda: None,
) -> None:
    """Keeps `at_once` futures under way, and records each outcome as soon as it is there."""
    waiting: Iterator[Job] = iter(jobs)
    finished: SimpleQueue[Any] = SimpleQueue()
    with _watching() as under_way:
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
            record(under_way.pop(future), future.result())


@contextmanager
def _watching() -> Iterator[dict[Any, Job]]:
    """Gives a place for the jobs under way, and names the oldest when they have not changed for a while."""
    under_way: dict[Any, Job] = {}
    over = threading.Event()

    def watch() -> None:
        patience, last_seen, since = PATIENCE, list[Any](), time.monotonic()
        while not over.wait(PATIENCE / 20):
            jobs, waited = list(under_way.values()), time.monotonic() - since
            if (keys := [job.key for job in jobs]) != last_seen:
                last_seen, since = keys, time.monotonic()
            elif jobs and waited >= patience:
                task, policy, seed = keys[0]
                advice = "" if jobs[0].timeout or jobs[0].is_anchor else TIMEOUT_ADVICE
                awaited = f"{policy} on {task}, seed {seed}"
                say(f"No episode has ended for {waited:.0f} s. Waiting for {awaited}.{advice}")
                patience *= 2

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield under_way
    finally:
        over.set()

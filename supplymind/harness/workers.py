"""Runs a function over many items on all cores.

A worker is a fresh interpreter, so a notebook's functions work and a script needs no `__main__` guard.
Each has a loky pool of its own, which pins a crash or a time-out on the one item that caused it.
"""

import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 1024

# The cores are taken by the workers already.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class WorkerCrashError(RuntimeError):
    """The process died while it worked on this item. Other items are not affected."""


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """`[function(item) for item in items]` on all cores, or in this process if `workers` is 1.

    `progress` is the label of a bar on standard error. `Processes` keeps workers warm over several maps.
    """
    items = list(items)
    results = []
    with start_workers(workers) as pool, ProgressBar(progress, len(items)) as bar:
        for result in pool.map(function, items):
            results.append(result)
            bar.advance()
    return results


def start_workers(workers: int | None) -> "Processes | InProcess":
    return InProcess() if count_workers(workers) == 1 else Processes(workers)


def count_workers(workers: int | None) -> int:
    if workers is not None:
        return check_count("workers", workers, MOST_WORKERS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class InProcess:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return map(function, items)


class Threads:
    """Unlike `ThreadPoolExecutor`, never waits for work in hand on the way out, so Ctrl-C acts at once."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[Any], Any], Any] | None] = SimpleQueue()
        self._threads = 0
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for _thread in range(self._threads):
            self._jobs.put(None)

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        future: Future[Result] = Future()
        self._jobs.put((future, function, item))
        if self._threads < self.count:
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()
        return future

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results come in the order of the items, and an item's exception is raised in its turn."""
        futures = [self.submit(function, item) for item in items]
        return (future.result() for future in futures)

    def _work(self) -> None:
        while (job := self._jobs.get()) and not self._closed:
            future, function, item = job
            try:
                future.set_result(self._call(function, item))
            except BaseException as error:
                future.set_exception(error)

    def _call(self, function: Callable[[Item], Result], item: Item) -> Result:
        return function(item)


class Processes(Threads):
    """Each thread feeds one process. What a worker prints goes to standard error."""

    def __init__(self, workers: int | None = None) -> None:
        super().__init__(count_workers(workers))
        self._pools: dict[int, Any] = {}
        self._lock = threading.Lock()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            super().__exit__()
            pools, self._pools = self._pools, {}
        for pool in pools.values():
            pool.shutdown(kill_workers=True)

    def call(self, function: Callable[[Item], Result], item: Item, timeout: float | None = None) -> Result:
        """In the calling thread's own process, which is ended and replaced if the time runs out."""
        try:
            future = self._submit(function, item)
            if wait([future], timeout).done:
                return future.result()
            fault: Exception = TimeoutError()
        except BrokenExecutor as error:
            fault = WorkerCrashError(f"the worker process {_cause_of_death(str(error))}")
        if pool := self._pools.pop(threading.get_ident(), None):
            pool.shutdown(kill_workers=True)
        raise fault

    _call = call

    def _submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise RuntimeError("the workers have been shut down")
            if (thread := threading.get_ident()) in self._pools:
                with suppress(BrokenExecutor):  # it died while idle, which is no fault of this item
                    return self._pools[thread].submit(function, item)
            variables = {name: "1" for name in _THREAD_COUNTS if name not in os.environ}
            self._pools[thread] = ProcessPoolExecutor(
                1, initializer=_set_up_worker, initargs=(os.getpid(),), env=variables
            )
            return self._pools[thread].submit(function, item)


def _cause_of_death(report: str) -> str:
    found = re.search(r"\{\w+\((-?\d+)\)\}", report)
    if not found:
        return f"failed: {report}"
    return f"was killed by signal {found[1][1:]}" if int(found[1]) < 0 else f"exited with code {found[1]}"


def _set_up_worker(parent: int) -> None:
    import psutil

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    threading.Thread(target=end_with_parent, daemon=True).start()

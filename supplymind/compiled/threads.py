"""Shares compiled work, which holds no GIL, between threads."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

MOST_THREADS = 1024
SMALLEST_PART = 8


class _Helpers:
    """Threads that wait for the next step, as starting one costs a tenth of a step.

    They end before a fork: a child would inherit the pool without its threads, and hang.
    """

    def __init__(self) -> None:
        self._lock, self._pool = threading.Lock(), ThreadPoolExecutor(MOST_THREADS, "supplymind")
        if hasattr(os, "register_at_fork"):
            go_on = self._lock.release
            os.register_at_fork(before=self._stop, after_in_parent=go_on, after_in_child=go_on)

    def start(self, work: Callable[[], None]) -> Future[None]:
        with self._lock:
            return self._pool.submit(work)

    def _stop(self) -> None:
        self._lock.acquire()
        self._pool.shutdown()
        self._pool = ThreadPoolExecutor(MOST_THREADS, "supplymind")  # which has no thread until it is used


_helpers = _Helpers()


def in_parts(work: Callable[[int, int], None], count: int, threads: int) -> None:
    """Calls `work(first, end)` on parts of `range(count)`. A thread that is free takes the next part."""
    threads = min(threads, count)
    if threads == 1:
        work(0, count)
        return
    parts = iter(list(_shrinking_parts(count, threads)))  # unlike a generator, threads can share this

    def take_parts() -> None:
        for first, end in parts:
            work(first, end)

    started = [_helpers.start(take_parts) for _ in range(threads - 1)]
    try:
        take_parts()
    finally:
        wait(started)
    for future in started:
        future.result()


def _shrinking_parts(count: int, threads: int) -> Iterator[tuple[int, int]]:
    """So that the threads finish together, even if one starts late or runs slower."""
    first, smallest = 0, min(SMALLEST_PART, count // threads)
    while first < count:
        end = min(count, first + max(smallest, (count - first) // (2 * threads)))
        yield first, end
        first = end

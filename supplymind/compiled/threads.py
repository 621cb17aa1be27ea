"""Shares compiled work, which holds no GIL, between threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

MOST_THREADS = 1024
SMALLEST_PART = 8


def in_parts(work: Callable[[int, int], None], count: int, threads: int) -> None:
    """Calls `work(first, end)` on parts of `range(count)`. A thread that is free takes the next part.

    No thread outlives the call. A pool that did would hang a forked child, which inherits none of them.
    """
    threads = min(threads, count)
    if threads == 1:
        work(0, count)
        return
    parts = iter(list(_shrinking_parts(count, threads)))  # unlike a generator, threads can share this

    def take_parts() -> None:
        for first, end in parts:
            work(first, end)

    with ThreadPoolExecutor(threads - 1) as pool:
        started = [pool.submit(take_parts) for _ in range(threads - 1)]
        take_parts()
    for future in started:
        future.result()


def _shrinking_parts(count: int, threads: int) -> Iterator[tuple[int, int]]:
    """So that the threads finish together, even if one starts late or runs slower."""
    first, smallest = 0, min(SMALLEST_PART, count // threads)
    while first < count:
        end = min(count, first + max(smallest, (count - first) // (2 * threads)))
        yield first, end
        first = end

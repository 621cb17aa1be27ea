"""Shares compiled work, which holds no GIL, between threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

MOST_THREADS = 1024


def in_parts(work: Callable[[int, int], None], count: int, threads: int) -> None:
    """Calls `work(first, end)` on equal parts of `range(count)`, a part a thread.

    No thread outlives the call. A pool that did would hang a forked child, which inherits none of them.
    """
    parts = min(threads, count)
    own, *others = pairwise(count * part // parts for part in range(parts + 1))
    if not others:
        work(*own)
        return
    with ThreadPoolExecutor(len(others)) as pool:
        started = [pool.submit(work, *other) for other in others]
        work(*own)
    for future in started:
        future.result()

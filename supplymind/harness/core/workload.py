"""Tells an engine that compiles only when it pays how often the work in hand will be repeated."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# How often the work is repeated, and the engine's tally of this one repeat
current: ContextVar[tuple[float, Counter[object]] | None] = ContextVar("workload", default=None)


@contextmanager
def repeated(times: float) -> Iterator[None]:
    """This process will do about that many times the work of the block. Infinity compiles at once."""
    token = current.set((times, Counter()))
    try:
        yield
    finally:
        current.reset(token)

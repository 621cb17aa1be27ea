"""Runs an entry as Python until its machine code is on disk, or the work is long enough to repay compiling.

Work is counted in the loops that rules start, so a slow machine switches at the same point as a fast one.
"""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import repeat
from operator import length_hint
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from supplymind.compiled.blocks import Block
from supplymind.compiled.translating import loops, translated
from supplymind.compiled.views import view_of
from supplymind.harness.core import workload
from supplymind.harness.errors import UsageError

MODE_VARIABLE = "SUPPLYMIND_COMPILE"
MODES = ("auto", "always", "never")

TICK = 35_000  # loops, or about a quarter of a second. Compiling the engine takes as long as 60 ticks.
MOST_TICKS = 20  # in this process, for all entries together. Then those that had a part in them compile.
MOST_TICKS_EVER = 60  # in all processes, for one entry
FORGIVEN = 7_000  # loops for each second between calls, so rules that mostly wait for an agent never compile
LOOPS_IN_A_CALL = 20  # what the call itself costs
MOST_LOOPS = 150_000  # in one call
MOST_BYTES = 2**22  # of a call's arguments. More is a large batch or a huge network.

_ticks: Counter["Switch"] = Counter()
# Undoing a call must not undo another thread's. A fork waits, or its child would find the lock held for ever.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def mode() -> str:
    chosen = "never" if numba.config.DISABLE_JIT else os.environ.get(MODE_VARIABLE) or "auto"
    if chosen not in MODES:
        raise UsageError(f"{MODE_VARIABLE} is {chosen!r}, but must be one of {', '.join(MODES)}")
    return chosen


class Switch:
    """Stands in for one signature of an entry until that has machine code."""

    def __init__(self, entry: Any, signature: Any) -> None:
        self._entry, self._signature = entry, signature
        self._is_due = entry._cache.holds(signature)
        self._loops, self._last_call = 0.0, time.monotonic()

    def __call__(self, *arguments: Any) -> Any:
        with _lock:
            if (chosen := mode()) == "never":
                return as_python(self._entry.py_func, arguments)
            repeats, done = workload.current.get() or (1, Counter())
            will_be_due = (
                1 + done[self]
            ) * repeats > MOST_TICKS * TICK  # so Python would only put the wait off
            if chosen == "auto" and not (self._is_due or will_be_due):
                arrays = list(writable_arrays(arguments))
                if sum(array.nbytes for array in arrays) <= MOST_BYTES:
                    # Too long a call ends here, as does what only Python refuses, such as log(0).
                    with suppress(Exception), _undone_on_error(arrays):
                        return self._count_and_run(arguments, done)
            self._is_due = True
            machine_code = self._entry.compile(self._signature)
        return machine_code(*arguments)

    def _count_and_run(self, arguments: tuple[Any, ...], done: Counter[object]) -> Any:
        waited, allowance = time.monotonic() - self._last_call, repeat(None, MOST_LOOPS)
        loops.count = allowance.__next__
        try:
            result = as_python(self._entry.py_func, arguments)
        finally:
            loops.count = int
        started = MOST_LOOPS - length_hint(allowance) + LOOPS_IN_A_CALL
        done[self] += started
        ticks, self._loops = divmod(max(0.0, self._loops - FORGIVEN * waited) + started, TICK)
        if ticks:
            self._add_ticks(int(ticks))
        self._last_call = time.monotonic()
        return result

    def _add_ticks(self, ticks: int) -> None:
        cache = self._entry._cache
        self._is_due = cache.add_ticks(self._signature, ticks) > MOST_TICKS_EVER or cache.holds(
            self._signature
        )
        _ticks[self] += ticks
        if _ticks.total() > MOST_TICKS:
            for switch, share in _ticks.items():
                switch._is_due |= share > MOST_TICKS / 10
            _ticks.clear()


def as_python(function: Any, arguments: tuple[Any, ...]) -> Any:
    with np.errstate(all="ignore"):  # compiled code does not warn either
        return translated(function)(*view_of(arguments))


def writable_arrays(value: Any) -> Iterator[NDArray[Any]]:
    if isinstance(value, tuple):
        for part in value:
            yield from writable_arrays(part)
    elif isinstance(value, Block):
        yield from writable_arrays(value.words)
    elif isinstance(value, np.ndarray | np.void) and (array := np.asarray(value)).flags.writeable:
        yield array


@contextmanager
def _undone_on_error(arrays: list[NDArray[Any]]) -> Iterator[None]:
    """Also on Ctrl-C, which never lands in the middle of machine code."""
    copies = [array.copy() for array in arrays]
    try:
        yield
    except BaseException:
        for array, copy in zip(arrays, copies, strict=True):
            array[...] = copy
        raise

"""Runs a function over many items on all cores.

A worker is a fresh interpreter with its own pipe. Unlike in `multiprocessing`, a notebook's functions
work, a script needs no `__main__` guard, and a crash is pinned on the one item that caused it.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, Self, TypeVar

import cloudpickle

from supplymind.harness.display.progress import ProgressBar
from supplymind.harness.errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 1024

# Ctrl-C is the parent's to handle. The arguments are its import path.
_BOOTSTRAP = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import _serve; _serve()"
)
# The cores are taken by the workers already.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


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
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            super().__exit__()
            processes, self._processes = self._processes, {}
        for process in processes.values():
            _end(process)

    def _call(self, function: Callable[[Item], Result], item: Item) -> Result:
        request = cloudpickle.dumps((function, item))
        process: Any = self._own_process()
        try:
            _send(process.stdin, request)
            succeeded, value = pickle.loads(_receive(process.stdout))
        except (EOFError, BrokenPipeError):
            code = process.wait()
            cause = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            raise WorkerCrashError(f"the worker process {cause}") from None
        if not succeeded:
            raise value
        return value

    def _own_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise RuntimeError("the workers have been shut down")
            process = self._processes.get(threading.get_ident())
            if process and process.poll() is None:
                return process
            if process:
                _end(process)
            process = self._processes[threading.get_ident()] = subprocess.Popen(
                [sys.executable, "-u", "-c", _BOOTSTRAP, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=_ONE_THREAD | dict(os.environ),
            )
            return process


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    header = pipe.read(8)
    message = pipe.read(int.from_bytes(header))
    if len(header) < 8 or len(message) < int.from_bytes(header):
        raise EOFError
    return message


def _serve() -> None:
    """A worker's main loop."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a child that held the pipe open would hide this worker's death
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, replies.fileno()))
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError):
            while True:
                inbox.put(_receive(requests))
        os._exit(0)  # the parent is gone, so stop even in mid-item

    threading.Thread(target=listen, daemon=True).start()
    while True:
        _send(replies, _answer(inbox.get()))


def _answer(request: bytes) -> bytes:
    try:
        function, item = pickle.loads(request)
        return cloudpickle.dumps((True, function(item)))
    except BaseException as error:
        origin = traceback.format_exc()
        try:
            portable = pickle.loads(cloudpickle.dumps(error))
        except Exception:
            portable = RuntimeError(f"{type(error).__name__}: {error}")
        portable.add_note(f"In the worker:\n{origin}")
        return cloudpickle.dumps((False, portable))

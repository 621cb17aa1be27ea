"""The traces of an env, an episode after another. Several envs, in any processes, can share a place."""

import itertools
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from supplymind.harness.errors import UsageError
from supplymind.harness.traces import places
from supplymind.harness.traces.recorder import Recorder


class TraceSeries:
    """`place` is a folder, a .jsonl file, or True to record in memory alone."""

    def __init__(self, place: object) -> None:
        self._current: Any = None
        self._earlier: Recorder | None = None
        self._place = path = None if place is True else places.as_path(place)
        if path is None:
            return
        places.check_place(path)
        self._is_folder = path.suffix.lower() != places.SUFFIX or path.is_dir()
        self._last, self._stale = (path, 0), _stamp(path)
        places.make_folder(path if self._is_folder else path.parent)
        if not self._is_folder and (second := path.with_stem(f"{path.stem}-2")).exists():
            raise UsageError(
                f"{path} and {second.name} hold an earlier run's episodes, which a new run would mix"
                " with its own. Delete them, or give another name"
            )

    def add(self, recorder: Recorder, task: str, seed: int | None) -> None:
        if self._current and self._current.rounds:
            self._current.end()
            self._earlier = self._current
        self._current = recorder
        if self._place:
            name = f"{places.file_name(task)}-seed{seed}{places.SUFFIX}"
            first = self._place / name if self._is_folder else self._place
            recorder.write_once_played(partial(self._claim, first))

    def latest(self) -> Recorder:
        return self._current if self._current.rounds else self._earlier or self._current

    def _claim(self, first: Path) -> Path:
        """A name that is taken gets -2, -3 and so on, but a named file from an earlier run is replaced."""
        stale, self._stale = self._stale, None
        if stale and stale == _stamp(first):
            return first
        numbers = itertools.count(self._last[1] + 1 if self._last[0] == first else 1)
        while True:
            number = next(numbers)
            path = first if number == 1 else first.with_stem(f"{first.stem}-{number}")
            with places.writing(path), suppress(FileExistsError):
                path.touch(exist_ok=False)
                self._last = first, number
                return path


def _stamp(path: Path) -> tuple[int, int] | None:
    status = path.stat() if path.is_file() else None
    return (status.st_mtime_ns, status.st_size) if status else None

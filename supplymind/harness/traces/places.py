"""Where traces are written. Nothing but a trace is ever overwritten."""

import hashlib
import itertools
import os
import re
import shutil
from pathlib import Path, PurePath

from supplymind.harness.errors import UsageError, brief
from supplymind.harness.io.atomic import check_replaceable
from supplymind.harness.traces.lines import looks_like_trace

SUFFIX = ".jsonl"
REPLACED = ".replaced"  # ends the name of a trace whose successor is still being played

TracePlace = str | os.PathLike[str] | bool | None  # True records in memory alone


def as_path(place: object, what: str = "trace") -> Path:
    if not isinstance(place, str | os.PathLike) or place == "" or "\0" in str(place):
        raise UsageError(f"{what} must be a path, not {brief(place)}")
    return Path(place).expanduser().absolute()


def unwritable(path: Path, error: OSError) -> UsageError:
    reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
    return UsageError(f"cannot write {path}: {reason}")


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from None
    return folder


def check_place(path: Path) -> None:
    if path.suffix.lower() == ".gz":
        raise UsageError(
            f"{path}: a trace is written as plain text. Leave out .gz, and compress it afterwards"
        )
    check_replaceable(path, "a trace", looks_like_trace)


def write_trace(path: Path, text: str) -> None:
    check_place(path)
    make_folder(path.parent)
    try:
        path.write_bytes(text.encode())
    except OSError as error:
        raise unwritable(path, error) from None


def set_aside(path: Path) -> None:
    """Keeps an earlier trace until the episode that takes its place has been played to its end."""
    if path.is_file() and looks_like_trace(path) and not _aside(path).exists():
        try:
            shutil.copyfile(path, _aside(path))
        except OSError as error:
            raise unwritable(_aside(path), error) from None


def drop_set_aside(path: Path) -> None:
    if looks_like_trace(_aside(path)):
        _aside(path).unlink(missing_ok=True)


def _aside(path: Path) -> Path:
    return path.with_name(path.name + REPLACED)


def file_name(label: str) -> str:
    """Safe on any file system, and different for different labels, also where case is ignored."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", PurePath(label).name.lower())[:60]
    digest = hashlib.sha256(label.encode(errors="backslashreplace")).hexdigest()[:6]
    return plain if plain == label else f"{plain}-{digest}"


class Series:
    """The files of an env's episodes. Several envs, in any processes, can share one."""

    def __init__(self, place: object) -> None:
        self._place = as_path(place)
        check_place(self._place)
        self._is_folder = self._place.suffix.lower() != SUFFIX or self._place.is_dir()
        self._last = (self._place, 0)
        make_folder(self._place if self._is_folder else self._place.parent)
        self._stale = None if self._is_folder else self._stamp()
        second = self._place.with_stem(f"{self._place.stem}-2")
        if not self._is_folder and second.exists():
            raise UsageError(
                f"{self._place} and {second.name} hold an earlier run's episodes, which a new run would mix"
                " with its own. Delete them, or give another name"
            )

    def _stamp(self) -> tuple[int, int] | None:
        status = self._place.stat() if self._place.is_file() else None
        return (status.st_mtime_ns, status.st_size) if status else None

    def claim(self, task: str, seed: int | None) -> Path:
        """A name that is taken gets -2, -3 and so on, but a named file from an earlier run is replaced."""
        stale, self._stale = self._stale, None
        if stale and stale == self._stamp():
            return self._place
        first = self._place / f"{file_name(task)}-seed{seed}{SUFFIX}" if self._is_folder else self._place
        numbers = itertools.count(self._last[1] + 1 if self._last[0] == first else 1)
        while True:
            number = next(numbers)
            path = first if number == 1 else first.with_stem(f"{first.stem}-{number}")
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                continue
            except OSError as error:
                raise unwritable(path, error) from None
            self._last = first, number
            return path

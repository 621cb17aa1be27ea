"""Where traces are written. Nothing but a trace is ever overwritten."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Says in plain words why it fails, if it does."""
    try:
        yield
    except OSError as error:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"cannot write {path}: {reason}") from None


def make_folder(folder: Path) -> Path:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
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
    with writing(path):
        path.write_bytes(text.encode())


def set_aside(path: Path) -> None:
    """Keeps an earlier trace until the episode that takes its place has been played to its end."""
    if path.is_file() and looks_like_trace(path) and not _aside(path).exists():
        with writing(_aside(path)):
            shutil.copyfile(path, _aside(path))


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

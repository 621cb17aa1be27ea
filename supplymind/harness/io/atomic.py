"""Writes a file so that no reader finds half of it, and nothing of another kind is lost to it."""

import uuid
from collections.abc import Callable
from pathlib import Path

from supplymind.harness.errors import UsageError


def replace_file(path: Path, content: str | bytes) -> None:
    """An interruption leaves the old file whole."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_replaceable(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """`kind` is what is about to be written there, as in "a trace"."""
    if path.is_file() and path.stat().st_size and not is_of_kind(path):
        raise UsageError(f"{path} is not {kind}, so it is not overwritten: give another path")

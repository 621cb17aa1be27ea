"""Writes a file so that no reader finds half of it, and an interruption leaves the old one whole."""

from pathlib import Path


def replace_file(path: Path, content: str | bytes) -> None:
    draft = path.with_name(f"{path.name}.tmp")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)

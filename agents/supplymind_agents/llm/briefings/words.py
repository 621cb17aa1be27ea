"""Small helpers for compact text in which users' and models' words stay text."""

import json
import re
from collections.abc import Iterable
from typing import Any

from supplymind.harness.display.console import one_line

_PLAIN_NAME = re.compile(r"[\w.:\-]+")


def as_json(value: Any) -> str:
    """On one line, so that a note cannot pass for another part of the prompt."""
    return one_line(json.dumps(value, ensure_ascii=False))


def name(text: str | None) -> str:
    return text if text and _PLAIN_NAME.fullmatch(text) else as_json(text)


def number(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def listed(title: str, items: Iterable[str], separator: str = "; ") -> str:
    """Empty if there are no items."""
    text = separator.join(items)
    return text and f"{title}:{separator if separator.isspace() else ' '}{text}"


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))

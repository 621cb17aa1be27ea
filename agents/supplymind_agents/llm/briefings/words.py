"""Small helpers for compact text in which users' and models' words stay text."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

_PLAIN_NAME = re.compile(r"[\w.:\-]+")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_STRING_OR_NAME = re.compile(rf"{_STRING.pattern}|[\w.:\-]*\w")
_OPENS_A_SPECIAL_TOKEN = "<["  # as in <|im_end|> and [INST]


def as_json(value: Any) -> str:
    """On one line and without a chat's special tokens, so that no text can pass for another part of it."""
    return _STRING.sub(lambda found: "".join(map(_escaped, found[0])), json.dumps(value, ensure_ascii=False))


@lru_cache(maxsize=4096)
def _escaped(character: str) -> str:
    if character in _OPENS_A_SPECIAL_TOKEN:
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]


def size(text: str) -> int:
    """In bytes, once it is quoted."""
    return len(as_json(text).encode()) - 2


def cut(text: str, most: int) -> str:
    """Its longest beginning of at most that `size`."""
    return text[: bisect_right(range(1, len(text) + 1), most, key=lambda length: size(text[:length]))]


def name(text: str | None) -> str:
    return text if text and _PLAIN_NAME.fullmatch(text) else as_json(text)


def renamed_in(text: str, names: Mapping[str, str]) -> str:
    """Text in which names were written by `name`. What others said stands in quotes, and stays as it is."""
    written = {name(old): new for old, new in names.items()}
    return _STRING_OR_NAME.sub(lambda found: written.get(found[0], found[0]), text)


def number(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def listed(title: str, items: Iterable[str], separator: str = "; ") -> str:
    """Empty if there are no items."""
    text = separator.join(items)
    return text and f"{title}:{separator if separator.isspace() else ' '}{text}"


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))

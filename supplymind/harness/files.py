"""Reads YAML and JSON as people save them, within limits."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

import yaml

from supplymind.harness.errors import ScenarioError

MOST_BYTES = 16 * 2**20
DEEPEST_NESTING = 32
MOST_VALUES = 2_000_000  # counted with aliases expanded

_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(f"line {key.start_mark.line + 1}: {key.value!r} is given twice")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 1e3 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ValueError(f"the file is larger than the limit of {MOST_BYTES // 2**20} MB")
        content = _parse(decode(data), is_json=path.suffix.lower() == ".json")
    except OSError as error:
        raise ScenarioError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ScenarioError(f"{path}: {line}{error.problem}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise ScenarioError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise ScenarioError(f"{path}: expected named fields, such as 'environment: ...'")
    return content


def _parse(text: str, is_json: bool) -> Any:
    if not is_json:
        _check_size(text)
        return yaml.load(text, _Loader)
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"{key!r} is given twice")
        result[key] = value
    return result


def _check_size(text: str) -> None:
    """Measures the document from the parser's events, before anything is built."""
    values = 0
    anchored_sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before = opened.pop()
            anchored_sizes[anchor] = values - values_before
        values += anchored_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > DEEPEST_NESTING:
            raise ValueError(f"nested deeper than the limit of {DEEPEST_NESTING} levels")
        if values > MOST_VALUES:
            raise ValueError(f"more than the limit of {MOST_VALUES:,} values, with aliases expanded")

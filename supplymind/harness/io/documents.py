"""Reads YAML and JSON as people save them, within limits."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from supplymind.harness.errors import ScenarioError, brief
from supplymind.harness.io.text import decode

MOST_BYTES = 16 * 2**20
DEEPEST_NESTING = 32
MOST_VALUES = 1_000_000  # counted with aliases expanded

_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"
# YAML 1.1 reads 1e3 as text, and 010, 1:30, NO and 2024-01-05 as 8, 90, False and a date.
PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
    "merge": "<<",
}
_FENCED = re.compile(r"(\s*+)```\w* *(\n.*\n) *```\s*", re.DOTALL)
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_JSON_TOKEN = re.compile(
    rf"(?P<extra>{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}]))"
    r'|"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]|[^\s,:"\[\]{}/]+',
    re.DOTALL,
)


class _Loader(_BaseLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + kind, re.compile(f"(?:{pattern})$")) for kind, pattern in PLAIN_SCALARS.items()]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        if isinstance(node, yaml.MappingNode):
            self.flatten_mapping(node)
            for key, _ in node.value:
                key.tag = _TAG + "str"  # a name stays as it is written, even 1001
        return super().construct_mapping(node, deep)


def read_bytes(path: Path, most: int) -> bytes:
    """Raises ValueError, whose message does not name the file."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size <= most and len(data := file.read(most + 1)) <= most:
                return data
    except OSError as error:
        raise ValueError(error.strerror) from None
    raise ValueError(f"the file is larger than the limit of {most // 2**20} MB")


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        text = _read_text(path)
        content = _parse_json(text) if _is_json(path) else parse_yaml(text)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        problem = ", ".join(filter(None, (error.context, error.problem)))
        hint = ". Indent with spaces, not tabs" if re.search(r"^ *\t", text, re.MULTILINE) else ""
        raise ScenarioError(f"{path}: {line}{problem}{hint}") from None
    except json.JSONDecodeError as error:
        raise ScenarioError(f"{path}: line {error.lineno}: {error.msg}") from None
    except (ValueError, yaml.YAMLError) as error:
        raise ScenarioError(f"{path}: {error}") from None
    if not isinstance(content, dict):
        raise ScenarioError(f"{path}: expected named fields, such as 'environment: ...'")
    return content


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _read_text(path: Path) -> str:
    """Without what a copy from a web page or a chat brings along. Every line keeps its number."""
    text = unicodedata.normalize("NFC", decode(read_bytes(path, MOST_BYTES)))
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    if not text.strip():
        raise ValueError("the file is empty")
    return _strict_json(text) if _is_json(path) else text


def line_of(path: Path, place: str) -> int | None:
    """Where a file that has been read comes nearest to the start of `place`: `roads[2].km: ...`."""
    line = None
    with suppress(ValueError, yaml.YAMLError):
        node = yaml.compose(_read_text(path), _Loader)
        while steps := [step for step in _steps(node) if _leads(step[0], place)]:
            name, start, node = max(steps, key=lambda step: len(step[0]))
            line, place = start.start_mark.line + 1, place.removeprefix(name).removeprefix(".")
    return line


def _steps(node: Any) -> list[tuple[str, Any, Any]]:
    if isinstance(node, yaml.MappingNode):
        return [(key.value, key, value) for key, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [(f"[{index}]", item, item) for index, item in enumerate(node.value)]
    return []


def _leads(name: str, place: str) -> bool:
    return bool(name) and place.startswith(tuple(name + after for after in ".[: "))


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"{key!r} is given twice")
        result[key] = value
    return result


def _strict_json(text: str) -> str:
    """Blanks out comments and trailing commas, and checks the limits before anything is built."""
    depth = values = 0

    def kept(token: re.Match[str]) -> str:
        nonlocal depth, values
        closes = token[0] in "]}"
        depth += (token[0] in "[{") - closes
        values += not closes
        _check_limits(depth, values)
        return " " + "\n" * token[0].count("\n") if token["extra"] else token[0]

    return _JSON_TOKEN.sub(kept, text)


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except ValueError:
        with suppress(yaml.YAMLError):
            _check_yaml(text)  # which knows the line of a repeat
        raise


def parse_yaml(text: str) -> Any:
    _check_yaml(text)
    return yaml.load(text, _Loader)


def _check_limits(depth: int, values: int) -> None:
    if depth > DEEPEST_NESTING:
        raise ValueError(f"nested deeper than the limit of {DEEPEST_NESTING} levels")
    if values > MOST_VALUES:
        raise ValueError(f"more than the limit of {MOST_VALUES:,} values, with aliases expanded")


def _check_yaml(text: str) -> None:
    """Goes through the parser's events, before anything is built."""
    events, total = yaml.parse(text, _Loader), 0
    anchored: dict[str, tuple[int, int]] = {}  # values and levels

    def survey(start: Any, depth: int) -> int:
        """Counts the values of the node that begins with this event, and returns how deep it goes."""
        nonlocal total
        before, is_collection = total, isinstance(start, yaml.CollectionStartEvent)
        values, levels = 1, int(is_collection)
        if isinstance(start, yaml.AliasEvent):
            if start.anchor not in anchored:
                raise _at(start, f"*{start.anchor} must come after all that &{start.anchor} stands for")
            values, levels = anchored[str(start.anchor)]
        total += values
        _check_limits(depth + levels, total)
        if is_collection:
            levels += max((survey(child, depth + 1) for child in _children(start, events)), default=0)
        if start.anchor:
            anchored[start.anchor] = total - before, levels
        return levels

    for event in events:
        if isinstance(event, yaml.NodeEvent):
            survey(event, depth=0)


def _children(start: Any, events: Iterator[Any]) -> Iterator[Any]:
    """The first event of each node in a collection. The caller takes the node's other events."""
    keys = set()
    for index, event in enumerate(events):
        if isinstance(event, yaml.CollectionEndEvent):
            return
        if isinstance(start, yaml.MappingStartEvent) and index % 2 == 0:
            if not isinstance(event, yaml.ScalarEvent):
                raise _at(event, "a field's name must be plain text")
            if event.value in keys:
                raise ValueError(f"{_line(event)}: {brief(event.value)} is given twice. Keep one")
            keys.add(event.value)
        yield event


def _line(event: Any) -> str:
    return f"line {event.start_mark.line + 1}"


def _at(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)

"""What helps to write a scenario file: a scenario as text to start from, and the JSON Schema."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml
from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from supplymind.harness.core.environment import Environment
from supplymind.harness.core.models import Scenario
from supplymind.harness.display.console import CONTROL_CHARACTERS
from supplymind.harness.io.documents import PLAIN_SCALARS

WIDTH = 110
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class _Dumper(yaml.SafeDumper):
    """Quotes the text that either YAML 1.1 or our loader would take for something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    """In double quotes a control character can stand as an escape."""
    style = '"' if CONTROL_CHARACTERS.search(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(f"{PLAIN_SCALARS['float']}$"), None)


def as_json(scenario: Scenario) -> str:
    return json.dumps(scenario.model_dump(mode="json"), indent=2) + "\n"


def as_yaml(scenario: Scenario) -> str:
    """Every value, defaults included, with the fields' descriptions as comments where they first occur."""
    lines = _lines(scenario, scenario.model_dump(mode="json"), "", set())
    return "".join(f"{line}\n" for line in lines)


def _lines(part: Any, data: dict[str, Any], indent: str, explained: set[tuple[type, str]]) -> Iterator[str]:
    for name, value in data.items():
        is_field = isinstance(part, BaseModel)
        inner = getattr(part, name) if is_field else part[name]
        note = type(part).model_fields[name].description if is_field else None
        if note and (type(part), name) not in explained:
            explained.add((type(part), name))
            yield f"{indent}# {note}"
        if isinstance(inner, BaseModel | dict) and value:
            yield indent + _dump({name: {}}, indent).removesuffix(" {}")
            yield from _lines(inner, value, indent + "  ", explained)
        else:
            yield textwrap.indent(_dump({name: value}, indent), indent)


def _dump(entry: dict[str, Any], indent: str) -> str:
    nested = any(isinstance(value, dict | list) for value in entry.values())
    style = None if nested else False  # the innermost collections on one line, but never the entry itself
    width = WIDTH - len(indent)
    text = yaml.dump(
        entry, None, _Dumper, default_flow_style=style, sort_keys=False, width=width, allow_unicode=True
    )
    return "\n".join(CONTROL_CHARACTERS.sub(_escape, line) for line in text.rstrip("\n").split("\n"))


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def file_schema(environment: Environment) -> dict[str, Any]:
    """It describes a file, which needs fewer fields than a scenario if it inherits the others."""
    model = environment.scenario_model
    extends = Field(None, description="A built-in task.", json_schema_extra={"enum": list(environment.tasks)})
    more: dict[str, Any] = {"extends": (str, extends)}
    more |= {name: (source | str, None) for name, source in model.sources.items()}
    file_model = create_model(f"{environment.name} scenario", __base__=model, **more)
    schema: dict[str, Any] = file_model.model_json_schema()
    _name_bounds(schema)

    listed = set(re.findall(r'"items": \{"\$ref": "#/\$defs/(\w+)"', json.dumps(schema)))
    for name, part in schema.get("$defs", {}).items():
        if name not in listed and name not in (source.__name__ for source in model.sources.values()):
            part.pop("required", None)  # a list is replaced whole, but a mapping is merged
    for field in schema["properties"].values():
        _allow_dropping(field)
    for name in more:
        del schema["properties"][name]["default"]
    schema["properties"]["$schema"] = {"type": "string"}
    whole = {"required": sorted({"environment", *schema.pop("required", [])})}
    in_part = [{"required": ["extends"]}, *({"required": ["environment", name]} for name in model.sources)]
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "anyOf": [whole, *in_part]}


def _name_bounds(part: Any) -> None:
    """pydantic leaves its own words for the bounds of a number that has a validator."""
    if isinstance(part, dict):
        for word in _BOUNDS.keys() & part.keys():
            part[_BOUNDS[word]] = part.pop(word)
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _name_bounds(inner)


def _allow_dropping(field: dict[str, Any]) -> None:
    for form in field.get("anyOf", [field]):
        holders = [(form.get("patternProperties"), pattern) for pattern in form.get("patternProperties", ())]
        for holder, key in [*holders, (form, "additionalProperties")]:
            if isinstance(holder.get(key), dict):
                holder[key] = {"anyOf": [holder[key], {"type": "null"}]}

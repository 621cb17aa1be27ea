"""An action model's JSON schema, narrowed to a scenario's names: for a server, and in words for a prompt."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

# Servers compile a schema to a grammar, which grows with every bound.
_KEPT = ("type", "enum", "const", "required", "description")
_NULL = {"type": "null"}


def schema_of(
    model: type[BaseModel] | Schema,
    choices: Mapping[str, Sequence[Any]],
    without: Collection[str] = (),
    switches: Collection[str] = (),
) -> Schema:
    """Self-contained. A field that `choices` names takes only those values, or keys.

    `without` are left out, and so is a field that needs a switch which is not among `switches`.
    """
    whole = model if isinstance(model, dict) else _json_schema(model)

    def narrowed(node: Schema, field: str) -> Schema:
        if "$ref" in node:
            return narrowed(whole["$defs"][node["$ref"].rpartition("/")[2]], field)
        if "anyOf" in node:
            kinds = [narrowed(kind, field) for kind in node["anyOf"] if kind.get("type") != "null"]
            own = {key: node[key] for key in _KEPT if key in node}
            return (kinds[0] if len(kinds) == 1 else {"anyOf": kinds}) | own
        result = {key: node[key] for key in _KEPT if key in node}
        if "properties" in node:
            properties = {
                name: narrowed(part, name)
                for name, part in node["properties"].items()
                if part.get("x-switch") in (None, *switches)
            }
            return result | {"properties": properties, "additionalProperties": False}
        if isinstance(node.get("additionalProperties"), dict):
            value = narrowed(node["additionalProperties"], "")
            if keys := choices.get(field):  # a server's strict mode takes no open mapping
                return result | {"properties": dict.fromkeys(keys, value), "additionalProperties": False}
            return result | {"additionalProperties": value}
        if "items" in node:
            return result | {"items": narrowed(node["items"], field)}
        return result | ({"enum": list(choices[field])} if choices.get(field) else {})

    schema = narrowed(whole, "")
    schema["properties"] = {name: part for name, part in schema["properties"].items() if name not in without}
    return schema


def strict(node: Schema) -> Schema:
    """The form that a server's strict mode takes: every field is required, and null if it is not used."""
    result = {key: part for key, part in node.items() if key not in ("minItems", "maxItems")}
    if "anyOf" in node:
        result["anyOf"] = [strict(kind) for kind in node["anyOf"]]
    if "items" in node:
        result["items"] = strict(node["items"])
    if "properties" in node:
        result["required"] = list(node["properties"])
        result["properties"] = {
            name: strict(part) if name in node.get("required", ()) else {"anyOf": [strict(part), _NULL]}
            for name, part in node["properties"].items()
        }
    return result


def optional_fields(node: Schema) -> int:
    properties = node.get("properties", {})
    inner = [*properties.values(), *node.get("anyOf", ()), *([node["items"]] if "items" in node else [])]
    return len(properties.keys() - node.get("required", ())) + sum(map(optional_fields, inner))


def with_required_fields(node: Schema) -> Schema:
    """Requires an action's own fields, and those of the objects in them. A list can still be empty.

    `extras` stays as it is, since nobody has to act in a mechanism.
    """
    if "properties" not in node:
        return node
    required = {
        name: with_required_fields(part) for name, part in node["properties"].items() if name != "extras"
    }
    return node | {"properties": node["properties"] | required, "required": list(required)}


@cache
def _json_schema(model: type[BaseModel]) -> Schema:
    return model.model_json_schema()


def in_words(schema: Schema) -> str:
    """A line a field, with its shape and what the model says about it."""
    lines = []
    for name, part in schema["properties"].items():
        inner = part.get("items") or part.get("additionalProperties") or {}
        about = part.get("description") or inner.get("description") or ""
        lines.append(f'"{name}": {_shape(part)}' + (about and f" - {about.replace('`', '')}"))
    return "\n".join(lines)


def _shape(node: Schema) -> str:
    if "enum" in node:
        return " or ".join(map(json.dumps, node["enum"]))
    if "anyOf" in node:
        return " or ".join(map(_shape, node["anyOf"]))
    if "properties" in node:
        return "{" + ", ".join(f'"{name}": {_shape(part)}' for name, part in node["properties"].items()) + "}"
    if "additionalProperties" in node:
        return f"{{name: {_shape(node['additionalProperties'])}}}"
    return f"[{_shape(node['items'])}]" if "items" in node else str(node.get("type", "any"))

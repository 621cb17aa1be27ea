"""Turns nested dicts into views without validating them, in half the time.

Only for what the engine's own code has just built: every field present, in order, and of its very type.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from supplymind.harness.models import View

_set_fields, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


@cache
def assembler(model: type[View]) -> Callable[[dict[str, Any]], Any]:
    """Like `model_construct`, but for nested views too, and it keeps the dict instead of copying it."""
    given, new = set(model.model_fields), object.__new__
    nested = [(name, part) for name, field in model.model_fields.items() if (part := _of(field.annotation))]

    def assemble(fields: dict[str, Any]) -> Any:
        view = new(model)
        _set_fields(view, fields)
        _set_given(view, given)
        _set_extra(view, None)
        _set_private(view, None)
        return view

    def assemble_nested(fields: dict[str, Any]) -> Any:
        if type(fields) is model:  # kept from an earlier round
            return fields
        for name, part in nested:
            fields[name] = part(fields[name])
        return assemble(fields)

    return assemble_nested if nested else assemble


def _of(annotation: Any) -> Callable[[Any], Any] | None:
    """None for a type that holds no view."""
    container = get_origin(annotation)
    if container is None:
        return assembler(annotation) if issubclass(annotation, View) else None
    item = _of(get_args(annotation)[-1]) if container in (list, dict) else None
    if item is None:
        return None
    if container is list:
        return lambda items: list(map(item, items))
    return lambda items: {key: item(value) for key, value in items.items()}

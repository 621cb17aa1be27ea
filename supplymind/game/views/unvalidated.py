"""Turns nested dicts into views without validating them, in half the time.

Only for what the engine's own code has just built: every required field present, in order, and of its very
type, and no other.
"""

import gc
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast, get_args, get_origin

from supplymind.harness.core.models import View

F = TypeVar("F", bound=Callable[..., Any])


class _Blank(View):
    """A view that is not frozen yet, and so is filled at the speed of a plain object."""

    __setattr__, __delattr__ = object.__setattr__, object.__delattr__  # Python keeps the two in one slot


@cache
def assembler(model: type[View]) -> Callable[[dict[str, Any]], Any]:
    """Like `model_construct`, but for nested views too, and it keeps the dict instead of copying it."""
    given, new = {name for name, field in model.model_fields.items() if field.is_required()}, object.__new__
    unused = dict.fromkeys(name for name in model.model_fields if name not in given)
    nested = [(name, part) for name, field in model.model_fields.items() if (part := _of(field.annotation))]

    def assemble(fields: dict[str, Any]) -> Any:
        view: Any = new(_Blank)
        view.__dict__, view.__pydantic_fields_set__ = fields, given
        view.__pydantic_extra__ = view.__pydantic_private__ = None
        view.__class__ = model
        return view

    def assemble_nested(fields: dict[str, Any]) -> Any:
        if type(fields) is model:  # kept from an earlier round
            return fields
        for name, part in nested:
            fields[name] = part(fields[name])
        return assemble(fields)

    whole = assemble_nested if nested else assemble
    return (lambda fields: whole(fields | unused)) if unused else whole


def uncollected(build: F) -> F:
    """Holds the garbage collector off while a view is built.

    A view has no cycles. But the parts of a large one outlive so many collections while it grows that they
    count as old, and Python then searches the whole heap every few rounds.
    """

    @wraps(build)
    def built(*arguments: Any, **keywords: Any) -> Any:
        if not gc.isenabled():
            return build(*arguments, **keywords)
        gc.disable()
        try:
            return build(*arguments, **keywords)
        finally:
            gc.enable()

    return cast(F, built)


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

"""Turns nested dicts into views without validating them, in half the time.

Only for what the engine's own code has just built: every required field present, in order, and of its very
type, and no other.
"""

import gc
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import Any, TypeVar, cast, get_args, get_origin

from supplymind.harness.core.models import View

F = TypeVar("F", bound=Callable[..., Any])


class _Blank(View):
    """A view that is not frozen yet, and so is filled at the speed of a plain object."""

    __setattr__, __delattr__ = object.__setattr__, object.__delattr__  # Python keeps the two in one slot


def assembled(model: type[View], fields: dict[str, Any]) -> Any:
    """Like `model_construct`, but for nested views too, and it keeps the dicts instead of copying them."""
    views = [fields]
    _assembler(model)(views, (0,))
    return views[0]


@cache
def _assembler(model: type[View]) -> Callable[[Any, Iterable[Any]], None]:
    """What replaces the dicts at some places of a list or a dict. A call for each would cost a fifth more."""
    given, new = {name for name, field in model.model_fields.items() if field.is_required()}, object.__new__
    unused = dict.fromkeys(name for name in model.model_fields if name not in given)
    empty: dict[str, Any] = {
        name: field.default_factory for name, field in model.model_fields.items() if field.default_factory
    }
    nested = [
        (name, container, _assembler(part))
        for name, field in model.model_fields.items()
        for container, part in _views_in(field.annotation)
        if name in given
    ]

    def assemble(holder: Any, places: Iterable[Any]) -> None:
        for place in places:
            fields = holder[place]
            if nested:
                if type(fields) is model:  # kept from an earlier round
                    continue
                for name, container, part in nested:
                    if container is None:
                        part(fields, (name,))
                    elif items := fields[name]:
                        part(items, items if container is dict else range(len(items)))
            if unused:
                fields |= unused
                for name, factory in empty.items():
                    fields[name] = factory()
            view: Any = new(_Blank)
            view.__dict__, view.__pydantic_fields_set__ = fields, given
            view.__pydantic_extra__ = view.__pydantic_private__ = None
            view.__class__ = model
            holder[place] = view

    return assemble


def _views_in(annotation: Any) -> list[tuple[Any, type[View]]]:
    """The view that a field is, or holds in a list or a dict, with that container."""
    container = get_origin(annotation)
    item = get_args(annotation)[-1] if container in (list, dict) else annotation
    return [(container, item)] if get_origin(item) is None and issubclass(item, View) else []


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

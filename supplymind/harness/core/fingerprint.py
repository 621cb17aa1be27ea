"""Tells whether a policy is still the one that a stored run was made with. Pickles differ from run to run."""

import hashlib
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from supplymind.harness.core.imports import Importer
from supplymind.harness.core.user_code import captured, instructions, is_users

DEEPEST = 24
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "__doc__", "_abc_impl"}


def fingerprint(value: Any) -> str:
    """Covers code, options and state. A module counts as its file, and a user's with those it imports."""
    seen: dict[int, tuple[Any, str]] = {}  # holds each value, so that its id is not reused

    def digest(value: Any, depth: int) -> str:
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if value is None or isinstance(value, str | int | float | complex | PurePath):
            return digest(ascii(value).encode(), depth)
        if id(value) not in seen and depth < DEEPEST:
            seen[id(value)] = value, "cycle"
            digests = [digest(part, depth + 1) for part in _parts(value)]
            if isinstance(value, set | frozenset):
                digests.sort()
            seen[id(value)] = value, hashlib.sha256(" ".join(digests).encode()).hexdigest()
        return seen.get(id(value), (value, "too deep"))[1]

    return digest(value, 0)[:16]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, Mapping):
        return [part for item in value.items() for part in item]
    if isinstance(value, ModuleType):
        return [value.__name__, *_helpers(value)]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType | type):
        return _definition(value)
    if wrapped := inspect.getattr_static(value, "__wrapped__", None) and value.__wrapped__:
        return [wrapped]
    with suppress(Exception):
        if hasattr(value, "__array__"):
            array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
            return [array.shape, array.tolist() if array.dtype.hasobject else array.tobytes()]
        reduced = value.__reduce_ex__(4)
        return (
            [reduced] if isinstance(reduced, str) else [*reduced[:3], *map(list, filter(None, reduced[3:5]))]
        )
    return [type(value).__qualname__]


def _definition(value: FunctionType | type) -> list[Any]:
    module = sys.modules.get(value.__module__)
    if module and value.__module__ != "__main__" and "<" not in value.__qualname__:
        file = getattr(module, "__file__", None)
        text = Path(file).read_bytes() if file and Path(file).is_file() else None
        return [value.__qualname__, text, *_helpers(module)]
    if isinstance(value, type):
        return [
            value.__bases__,
            {name: part for name, part in vars(value).items() if name not in _BOOKKEEPING},
        ]
    cells, used = captured(value)
    imported = _texts([step.argval for step in instructions(value.__code__) if step.opname == "IMPORT_NAME"])
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used, *imported]


def _helpers(module: ModuleType) -> list[bytes | None]:
    return _texts([module.__name__]) if is_users(module) else []


def _texts(names: list[str]) -> list[bytes | None]:
    """Of those of these modules that are the user's own, and of the own ones that they import."""
    if not names:
        return []
    importer = Importer([str(Path(entry).resolve()) for entry in sys.path], {})
    for name in names:
        importer.find(name)
    importer.read_imports()
    return [importer.sources[name].text for name in sorted(importer.sources)]

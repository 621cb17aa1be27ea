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

DEEPEST = 24
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "__doc__", "_abc_impl"}


def fingerprint(value: Any) -> str:
    """Covers code, options and state. Code in a module counts as that module's whole file."""
    return _Walk().digest(value, 0)[:16]


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # holds each value, so that its id is not reused

    def digest(self, value: Any, depth: int) -> str:
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if value is None or isinstance(value, str | int | float | complex | PurePath):
            return self.digest(ascii(value).encode(), depth)
        if id(value) not in self._seen and depth < DEEPEST:
            self._seen[id(value)] = value, "cycle"
            digests = [self.digest(part, depth + 1) for part in _parts(value)]
            if isinstance(value, set | frozenset):
                digests.sort()
            self._seen[id(value)] = value, hashlib.sha256(" ".join(digests).encode()).hexdigest()
        return self._seen.get(id(value), (value, "too deep"))[1]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, Mapping):
        return [part for item in value.items() for part in item]
    if isinstance(value, ModuleType):
        return [value.__name__]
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
    if value.__module__ != "__main__" and "<" not in value.__qualname__:
        file = getattr(sys.modules.get(value.__module__), "__file__", None)
        return [value.__qualname__, Path(file).read_bytes() if file and Path(file).is_file() else None]
    if isinstance(value, type):
        return [
            value.__bases__,
            {name: part for name, part in vars(value).items() if name not in _BOOKKEEPING},
        ]
    used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
    cells = []
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            cells.append(cell.cell_contents)
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]


def _names(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for part in inner for name in _names(part))]

"""Tells a user's functions, classes and modules from a library's, and whether they keep state."""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from supplymind.harness.core.imports import CachedFunction, importer_of, is_users_module

CODE = (FunctionType, type, ModuleType)
_CONSTANTS = (int, float, complex, str, bytes, type(None), range, Enum, PurePath)
_STATELESS = (*_CONSTANTS, CachedFunction, BuiltinFunctionType, MemberDescriptorType, np.ufunc)


def home_of(code: Any) -> ModuleType | None:
    return code if isinstance(code, ModuleType) else sys.modules.get(code.__module__)


def is_users(code: Any) -> bool:
    if isinstance(code, FunctionType) and importer_of(code.__globals__):
        return True
    return is_users_module(home_of(code))


def is_importable(code: Any) -> bool:
    """Whether a fresh interpreter would find it. A notebook, a script or a test file may not be found."""
    home = home_of(code)
    if home is None or home.__name__ == "__main__" or importer_of(vars(home)):
        return False
    return any(finder.find_spec(home.__name__.partition(".")[0], None) for finder in sys.meta_path)


def keeps_state(value: Any, seen: set[int]) -> bool:
    """Whether a user's code reaches anything that it could change, other than its arguments."""
    if isinstance(value, _STATELESS) or type(value).__module__ == "typing" or id(value) in seen:
        return False
    seen.add(id(value))
    parts: list[Any]
    if isinstance(value, tuple | frozenset):
        parts = list(value)
    elif isinstance(value, staticmethod | classmethod | property):
        parts = [value.fget if isinstance(value, property) else value.__func__]
    elif not isinstance(value, CODE):
        return True
    elif not is_users(value):
        return False
    elif isinstance(value, FunctionType):
        cells, used = captured(value)
        parts = [*cells, *used.values()]
        imports_late = any(step.opname == "IMPORT_NAME" for step in instructions(value.__code__))
        if _assigns_outside(value, parts) or (imports_late and importer_of(value.__globals__)):
            return True
        parts += [value.__defaults__, *(value.__kwdefaults__ or {}).values(), *vars(value).values()]
    else:
        parts = [part for name, part in vars(value).items() if not _is_bookkeeping(name, part)]
        parts += getattr(value, "__bases__", ())
    return any(keeps_state(part, seen) for part in parts)


def _is_bookkeeping(name: str, value: Any) -> bool:
    is_special = name == "_abc_impl" or (name.startswith("_") and name.endswith("_"))
    return is_special and not isinstance(value, FunctionType)


def _assigns_outside(function: FunctionType, reached: list[Any]) -> bool:
    """To a global, to a variable of its closure, or to an attribute of a class or a module."""
    code = function.__code__
    names_a_class = bool({"type", "__class__", "cls"} & {*code.co_names, *code.co_varnames})
    attributes = {
        name for each in reached if isinstance(each, CODE) and is_users(each) for name in vars(each)
    }
    return any(
        step.opname == "STORE_GLOBAL"
        or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
        or (step.opname == "STORE_ATTR" and (names_a_class or step.argval in attributes))
        for step in instructions(code)
    )


def captured(function: FunctionType) -> tuple[list[Any], dict[str, Any]]:
    """The values in its closure, and the global variables that it reads."""
    cells = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            cells.append(cell.cell_contents)
    names = [step.argval for step in instructions(function.__code__) if step.opname == "LOAD_GLOBAL"]
    return cells, {name: function.__globals__[name] for name in names if name in function.__globals__}


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions within it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)

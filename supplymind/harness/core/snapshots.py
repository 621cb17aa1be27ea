"""Gives every episode a policy in its first state, so that no result depends on what was played before.

A policy's state includes what its code can change: closures, class attributes and modules' variables.
"""

import builtins
import copy
import functools
import io
import marshal
import pickle
import random
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from enum import EnumType
from importlib import import_module
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from supplymind.harness.core.imports import CachedFunction, Importer, importer_of
from supplymind.harness.core.user_code import CODE, home_of, is_importable, is_users, keeps_state

LARGEST_COPY = 50_000_000  # bytes; a library's object that is larger is taken for a model, and shared

_ALWAYS_COPIED = (CellType, MethodType, property, staticmethod, classmethod, np.ndarray)
# They are seeded for each episode, so `from random import choice` must lead to the very ones.
_GENERATORS = {
    id(random._inst): ("random", "_inst"),
    id(np.random.mtrand._rand): ("numpy.random.mtrand", "_rand"),
}

_cached_functions: dict[str, Any] = {}
_THIS_PROCESS = uuid.uuid4().hex


def freeze(policy: Any) -> bytes:
    """A pickle that loads in any process, each time as a copy that shares nothing with the others."""
    if _Probe(policy).state_in_code:
        with suppress(Exception):  # then its modules are imported, as a library's are
            frozen = _Freezer(copies_modules=True).dumps(policy)
            pickle.loads(frozen)
            return frozen
    return _Freezer(copies_modules=False).dumps(policy)


class Snapshot:
    """Each call gives a copy, in this process. What cannot be copied, such as a client, is shared."""

    def __init__(self, value: Any) -> None:
        freezer = _LocalFreezer()
        self._pickle, self._shared = freezer.dumps(value), freezer.shared
        self.uncopyable = freezer.uncopyable  # the names of their types
        self()

    def __call__(self) -> Any:
        return _Loader(self._pickle, self._shared).load()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Snapshot":
        return self  # it never changes


def copier(policy: Any) -> tuple[Callable[[], Any], list[str]]:
    """What makes copies in this process, and the types of the things that the copies have to share."""
    if not _Probe(policy).state_in_code:
        with suppress(Exception):
            return functools.partial(copy.deepcopy, copy.deepcopy(policy)), []
    try:
        snapshot = Snapshot(policy)
    except Exception:
        return functools.partial(itself, policy), ["state"]
    if snapshot.uncopyable and isinstance(getattr(policy, "func", policy), type):
        return functools.partial(itself, policy), []  # a lock or a client there is meant for all instances
    return snapshot, snapshot.uncopyable


def deep_copy(policy: Any, memo: dict[int, Any]) -> Any:
    """`copy.deepcopy`, which by itself leaves functions, classes and their state shared."""
    return copier(policy)[0]() if _Probe(policy).state_in_code else copy.deepcopy(policy, memo)


def cannot_copy(part: str) -> str:
    return (
        f"cannot be copied whole ({part}), so its seats and episodes share that part. "
        "To avoid that, make it a class that creates such things in __init__."
    )


class _Probe(cloudpickle.Pickler):
    """Goes through an object's data, up to the code that it holds, and keeps none of it."""

    def __init__(self, value: Any, limit: float = float("inf")) -> None:
        self._room, self._code = limit, list[Any]()
        self.error: Exception | None = None
        super().__init__(self)
        try:
            self.dump(value)
        except Exception as error:
            self.error = error

    @property
    def state_in_code(self) -> bool:
        return keeps_state(tuple(self._code), set())

    def write(self, data: Any) -> None:
        self._room -= memoryview(data).nbytes
        if self._room < 0:
            raise MemoryError

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CODE) and value is not int:
            self._code.append(value)
            return int, ()
        return NotImplemented


class _Freezer(cloudpickle.Pickler):
    """`copies_modules` says that a user's code is copied even where it could be imported."""

    def __init__(self, copies_modules: bool) -> None:
        self._stream, self._copies_modules = io.BytesIO(), copies_modules
        super().__init__(self._stream)
        self._shells: dict[int, _Call] = {}  # by the id of a module's variables
        self._addresses: dict[int, tuple[Any, str]] = {}  # by an object's id: where any process can import it

    def dumps(self, value: Any) -> bytes:
        self.dump(value)
        return self._stream.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CODE):
            return self._by_value(value) if self._is_copied(value) else super().reducer_override(value)
        if isinstance(value, CodeType):  # cloudpickle would drop the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        if id(value) in _GENERATORS:
            return _imported, _GENERATORS[id(value)]
        if id(value) in self._addresses and (type(value) is TypeVar or _Probe(value, LARGEST_COPY).error):
            return _imported, self._addresses[id(value)]
        if isinstance(value, Importer):
            return Importer, (value.path, value.sources)
        if isinstance(value, CachedFunction) and not is_importable(value):
            token = f"{_THIS_PROCESS}:{id(value)}"
            _cached_functions[token] = value
            return _cached_function, (token, value.__wrapped__, value.cache_parameters())
        return NotImplemented

    def _is_copied(self, code: Any) -> bool:
        # An enum's members are compared by identity, also with those of a later import.
        is_wanted = self._copies_modules and not isinstance(code, EnumType)
        return is_users(code) and (is_wanted or not is_importable(code))

    def _by_value(self, code: Any) -> Any:
        if isinstance(code, ModuleType):
            variables = {name: value for name, value in vars(code).items() if name != "__builtins__"}
            return itself, (self._shell(vars(code)),), variables
        with ExitStack() as cleanup:
            if (home := home_of(code)) and home.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(home)
                cleanup.callback(cloudpickle.unregister_pickle_by_value, home)
            make, arguments, state, *_, set_state = super().reducer_override(code)
        if isinstance(code, type):
            # Given a class's tracking id, cloudpickle would overwrite the original instead of making a copy.
            return make, (*arguments[:-2], None, arguments[-1]), state, None, None, set_state
        arguments = (arguments[0], _Call(vars, (self._shell(code.__globals__),)), *arguments[2:])
        return FunctionType, arguments, (set_state, state), None, None, _set_function_state

    def _shell(self, variables: dict[str, Any]) -> "_Call":
        """An empty module, so that the copy's functions and its `module.name` see the same variables."""
        if id(variables) not in self._shells:
            names = {key: variables.get(key) for key in ("__name__", "__package__", "__file__")}
            self._shells[id(variables)] = _Call(_new_module, (names, importer_of(variables)))
            if variables.get("__spec__") and not importer_of(variables):
                self._addresses |= {id(each): (names["__name__"], key) for key, each in variables.items()}
        return self._shells[id(variables)]


class _LocalFreezer(_Freezer):
    def __init__(self) -> None:
        super().__init__(copies_modules=True)
        self.shared: list[Any] = []
        self.uncopyable: list[str] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Importer):
            return Importer.anew, (_Call(*self._share(value)),), {"modules": value.modules}
        if isinstance(value, CodeType):
            return super().reducer_override(value)
        if isinstance(value, CODE):
            if self._is_copied(value):
                return self._by_value(value)
            return NotImplemented if value is _shared else self._share(value)
        if isinstance(value, (*_ALWAYS_COPIED, _Call, functools.partial)) or is_users(type(value)):
            return NotImplemented
        # A cache or a compiler around a function is how a policy keeps what is slow to make.
        if id(value) in _GENERATORS or type(value) in (object, TypeVar) or hasattr(value, "__wrapped__"):
            return self._share(value)
        if error := _Probe(value, LARGEST_COPY).error:
            if not isinstance(error, MemoryError):
                self.uncopyable.append(type(value).__name__)
            return self._share(value)
        return NotImplemented

    def _share(self, value: Any) -> tuple[Any, ...]:
        self.shared.append(value)
        return _shared, (len(self.shared) - 1,)


class _Loader(pickle.Unpickler):
    def __init__(self, data: bytes, shared: list[Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._shared.__getitem__ if found is _shared else found


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _shared(index: int) -> Any:
    """A placeholder, which `_Loader` replaces."""


def _imported(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def itself(value: Any) -> Any:
    return value


def _new_module(variables: dict[str, Any], importer: Importer | None) -> ModuleType:
    module = ModuleType("")
    vars(module).update(variables, __builtins__=importer.builtins() if importer else vars(builtins))
    return module


def _set_function_state(function: FunctionType, setter_and_state: tuple[Any, Any]) -> None:
    """cloudpickle's setter would replace the built-ins, and with them a policy's own importer."""
    set_state, state = setter_and_state
    own_builtins = function.__globals__["__builtins__"]
    set_state(function, state)
    function.__globals__["__builtins__"] = own_builtins


def _cached_function(token: str, function: Any, parameters: dict[str, Any]) -> Any:
    """`functools.cache` is how a policy keeps what is slow to load, so each process keeps one such cache."""
    return _cached_functions.setdefault(token, functools.lru_cache(**parameters)(function))

"""Gives every episode a policy in its first state, so that no result depends on what was played before."""

import copy
import functools
import io
import random
import sys
import uuid
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from supplymind.harness.core.policies import import_source

_CachedFunction = type(functools.cache(abs))
_STATE = (int, float, str, type(None), list, dict, set, deque, np.ndarray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)

_cached_functions: dict[str, Any] = {}
_THIS_PROCESS = uuid.uuid4().hex


def freeze(policy: Any) -> bytes:
    """A pickle that loads in any process, each time as a copy that shares nothing with the others."""
    stream = io.BytesIO()
    with ExitStack() as cleanup:
        _Freezer(stream, cleanup).dump(policy)
    return stream.getvalue()


class _Freezer(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO, cleanup: ExitStack) -> None:
        super().__init__(stream)
        self._cleanup = cleanup

    def reducer_override(self, value: Any) -> Any:
        if not callable(value):
            return super().reducer_override(value)
        home = getattr(value, "__module__", None)
        travels = isinstance(home, str) and not _is_importable(home)
        if travels and home in sys.modules and home not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[home])
            self._cleanup.callback(cloudpickle.unregister_pickle_by_value, sys.modules[home])
        if travels and isinstance(value, _CachedFunction):
            token = f"{_THIS_PROCESS}:{id(value)}"
            _cached_functions[token] = value
            return _cached_function, (token, value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            # Given a class's tracking id, cloudpickle would overwrite the original instead of making a copy.
            make, (*arguments, _tracking_id, extra), *state = reduced
            return make, (*arguments, None, extra), *state
        return reduced


def _cached_function(token: str, function: Any, parameters: dict[str, Any]) -> Any:
    """`functools.cache` is how a policy keeps what is slow to load, so each process keeps one such cache."""
    return _cached_functions.setdefault(token, functools.lru_cache(**parameters)(function))


def _is_importable(module: str) -> bool:
    """Whether a fresh interpreter would find it. A notebook, a script or a test file may not be found."""
    package = module.partition(".")[0]
    return package != "__main__" and any(finder.find_spec(package, None) for finder in sys.meta_path)


class PolicyFile:
    """A policy file, run once in each process, whose variables can be put back as they were at the start."""

    def __init__(self, path: Path, source: bytes) -> None:
        self.module = import_source(path, source)
        self._first_state = {}
        for name, value in vars(self.module).items():
            is_state = (
                isinstance(value, _STATE + _GENERATORS) or type(value).__module__ == self.module.__name__
            )
            if is_state and not name.startswith("__"):
                with suppress(Exception):  # what cannot be copied stays shared, like a model or a client
                    copy.deepcopy(value)
                    self._first_state[name] = value
        self._first_state = copy.deepcopy(self._first_state)

    def reset(self) -> None:
        vars(self.module).update(copy.deepcopy(self._first_state))


policy_file = functools.cache(PolicyFile)

"""The decorators of compiled code."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from supplymind.compiled.cache import DiskCache
from supplymind.compiled.linking import WholeProgramCompiler, keep_source, link_into_callers

F = TypeVar("F", bound=Callable[..., Any])

# Nothing allocates, so Numba's reference counting is off; it would cost more than the rules do.
_OPTIONS = {"nopython": True, "nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def rule(function: F) -> F:
    """Compiles into whatever compiled code calls it. Called from Python, it is plain Python.

    Compiled code passes every argument by position, counts no index from the end, and can allocate nothing.
    """
    link_into_callers(function, inline=True)
    return function


def large_rule(function: F) -> F:
    """A rule that is too large to be copied into each of its callers."""
    link_into_callers(function, inline=False)
    return function


def entry(function: F) -> F:
    """Compiled code that Python calls. It runs as Python until compiling pays, and is then kept on disk."""
    keep_source(function)
    dispatcher = _Entry(function, targetoptions=dict(_OPTIONS), pipeline_class=WholeProgramCompiler)
    dispatcher._cache, dispatcher._switches = DiskCache(function), {}
    return cast(F, dispatcher)


class _Entry(CPUDispatcher):
    def _compile_for_args(self, *arguments: Any) -> Any:
        """Numba calls what this returns, whenever it has no machine code for the arguments."""
        from supplymind.compiled.switching import Switch  # here, as it has no bearing on the cached code

        signature = tuple(map(self.typeof_pyval, arguments))
        return self._switches.get(signature) or self._switches.setdefault(signature, Switch(self, signature))

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.one_at_a_time(signature), ExitStack() as restore:
            restore.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(
                100_000
            )  # searching the compiler's objects for cycles takes a twentieth of its time
            return super().compile(signature)

    def __reduce__(self) -> str:
        return str(self.__qualname__)  # by name, or a copy would lose its compiler and its cache

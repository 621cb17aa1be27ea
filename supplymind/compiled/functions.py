"""The decorators of compiled code."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from supplymind.compiled.cache import CACHE_VARIABLE, DiskCache
from supplymind.compiled.linking import keep_source, link_into_callers
from supplymind.compiled.optimising import WholeProgramCompiler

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
        with global_compiler_lock, self._cache.one_at_a_time(signature), _seldom_collecting():
            return super().compile(signature)

    def __reduce__(self) -> str:
        return str(self.__qualname__)  # by name, or a copy would lose its compiler and its cache


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """The compiler makes millions of objects, and searching them for cycles takes a twentieth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and 100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _CompileNotice(event.Listener):
    """Explains the wait. Numba raises the event only when the cache has nothing."""

    def on_start(self, event: Any) -> None:
        if isinstance(compiled := event.data["dispatcher"], _Entry):
            keeping = (
                "This happens once, and makes long runs much quicker."
                if compiled._cache.folder
                else f"Set {CACHE_VARIABLE} to a writable folder to keep the result."
            )
            notice = f"SupplyMind is compiling its engine ({compiled.__name__}). {keeping}"
            print(notice, file=sys.stderr, flush=True)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())

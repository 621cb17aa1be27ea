"""The two decorators of compiled code, and a disk cache from which stale code cannot run."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

from supplymind.compiled.linking import link_into_callers
from supplymind.compiled.optimising import WholeProgramCompiler

F = TypeVar("F", bound=Callable[..., Any])

CACHE_VARIABLE = "SUPPLYMIND_CACHE_DIR"
# Nothing allocates, so Numba's reference counting is off; it would cost more than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
_config: Any = numba.config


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
    """Compiled code that Python calls. It compiles on first use, and is then kept on disk."""
    if _config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # the random generator wraps around on purpose
    dispatcher = numba.njit(nogil=True, pipeline_class=WholeProgramCompiler, **_OPTIONS)(function)
    folder = _cache_folder(function.__module__)
    if folder:
        users_folder, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
        try:
            dispatcher._cache = _ForgivingCache(function)
        finally:
            _config.CACHE_DIR = users_folder
    _notice.dispatchers.append(dispatcher)
    return cast(F, dispatcher)


class _ForgivingCache(caching.FunctionCache):
    """A damaged file, as a crash leaves it, or a full disk costs a compilation and nothing more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling can raise almost anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


@cache
def _cache_folder(module: str) -> Path | None:
    """Named by every source that the module imports: Numba by itself watches only the function's own file."""
    sources = _sources(module)
    if not sources:
        return None
    digest = hashlib.sha256(repr((sorted(sources.values()), _config.BOUNDSCHECK, np.__version__)).encode())
    try:
        root = os.environ.get(CACHE_VARIABLE) or (
            Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "supplymind"
        )
        folder = Path(root) / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        _notice.keeping = f"Set {CACHE_VARIABLE} to a writable folder to keep the result."
        return None
    return folder


def _sources(module: str) -> dict[Path, bytes]:
    packages = {"supplymind", module.partition(".")[0]}
    sources: dict[Path, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if file is None or Path(file) in sources or name.partition(".")[0] not in packages:
            continue
        source = sources[Path(file)] = Path(file).read_bytes()
        for home, names in _IMPORT.findall(source.decode(errors="replace")):
            waiting += [home, *(f"{home}.{name}" for name in re.findall(r"\w+", names))]  # some are modules
    return sources


class _CompileNotice(event.Listener):
    """Explains the wait. Numba raises the event only when the cache has nothing."""

    def __init__(self) -> None:
        self.dispatchers: list[Any] = []
        self.keeping = "This happens once; later starts are quick."

    def on_start(self, event: Any) -> None:
        if any(event.data["dispatcher"] is ours for ours in self.dispatchers):
            name = event.data["dispatcher"].__name__
            print(f"SupplyMind is compiling its engine ({name}). {self.keeping}", file=sys.stderr, flush=True)

    def on_end(self, event: Any) -> None:
        pass


_notice = _CompileNotice()
event.register("numba:compile", _notice)

"""Compiled code on disk, named by all that went into it, so that neither stale nor damaged code can run.

Numba's own cache watches only the function's file, and runs whatever machine code it finds.
"""

import gzip
import hashlib
import os
import pickle
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target

CACHE_VARIABLE = "SUPPLYMIND_CACHE_DIR"
LONGEST_WAIT = 120  # in seconds, for another process that compiles the same code
_IMPORT = re.compile(r"^(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


class DiskCache(caching.NullCache):
    """One file for each signature of a function. A damaged file or a full disk costs only a compilation."""

    def __init__(self, function: Any) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._sources = _digest_of_sources(function.__module__)  # now, as a file may change after its import
        self.folder = _writable_folder() if self._sources else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            parts = pickle.loads(gzip.decompress(self._file(signature).read_bytes()))  # gzip for its checksum
        except Exception:  # no folder, or a missing or damaged file, and unpickling can raise almost anything
            advice = "This happens once, and makes long runs much quicker."
            if self.folder is None:
                advice = f"Set {CACHE_VARIABLE} to a writable folder to keep the result."
            name = self._name.rpartition(".")[2]
            print(f"SupplyMind is compiling its engine ({name}). {advice}", file=sys.stderr, flush=True)
            return None
        return compiler.CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if self.folder is None or result.library.has_dynamic_globals:  # addresses that hold only here
            return
        file = self._file(signature)
        draft = file.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            try:
                draft.write_bytes(gzip.compress(serialize.dumps(result._reduce()), compresslevel=1))
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def holds(self, signature: Any) -> bool:
        return self.folder is not None and os.path.exists(self._file(signature))  # noqa: PTH110  never raises

    def add_ticks(self, signature: Any, ticks: int) -> int:
        """Returns the total that all processes have spent without this code. A byte each needs no lock."""
        if self.folder is not None:
            with suppress(OSError), self._file(signature).with_suffix(".ticks").open("ab") as tally:
                tally.write(bytes(ticks))
                return tally.tell()
        return 0

    @contextmanager
    def one_at_a_time(self, signature: Any) -> Iterator[None]:
        """Workers that start together would each compile the same code. One does, and the others load it."""
        with ExitStack() as held:
            if self.folder is not None and not self.holds(signature):
                from filelock import FileLock  # slow to import, and seldom needed

                with suppress(OSError, NotImplementedError):  # a time-out, or a disk without locks
                    self.folder.mkdir(parents=True, exist_ok=True)  # it can be deleted at any time
                    held.enter_context(FileLock(self._file(signature).with_suffix(".lock"), LONGEST_WAIT))
            yield

    def _file(self, signature: Any) -> Path:
        assert self.folder is not None
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
        machine = cpu_target.target_context.codegen().magic_tuple()
        build = repr((self._sources, str(signature), versions, machine, bool(numba.config.BOUNDSCHECK)))
        return self.folder / f"{self._name}-{hashlib.sha256(build.encode()).hexdigest()[:24]}.nbc"


def _writable_folder() -> Path | None:
    try:
        folder = Path(
            os.environ.get(CACHE_VARIABLE)
            or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "supplymind"
        ).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


@cache
def _digest_of_sources(module: str) -> str | None:
    """Of the module and all that it imports of this package and its own. No path or time enters it."""
    packages = {"supplymind", module.partition(".")[0]}
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if file is None or name in sources or name.partition(".")[0] not in packages:
            continue
        sources[name] = Path(file).read_bytes()
        for home, names in _IMPORT.findall(sources[name].decode(errors="replace")):
            waiting += [home, *(f"{home}.{name}" for name in re.findall(r"\w+", names))]  # some are modules
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest() if sources else None

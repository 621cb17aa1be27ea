"""A user's policy file, with the modules beside it that it imports."""

import hashlib
import importlib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from supplymind.harness.core.imports import Importer, Source
from supplymind.harness.core.snapshots import Snapshot
from supplymind.harness.errors import UsageError

_latest: dict[tuple[str, str], "PolicyFile"] = {}  # by the module's name and folder


class PolicyFile:
    """It runs once in each process. Each seat of each episode gets a copy of all its modules' variables."""

    def __init__(self, name: str, path: list[str], sources: dict[str, Source]) -> None:
        self._name, self._importer = name, Importer(path, sources)
        importlib.invalidate_caches()
        self.module = self._importer.load(name)
        self._importer.read_imports()
        self._sources = dict(sources)
        if name.startswith("_policy_"):
            sys.modules[name] = self.module  # for `inspect` and `typing`; no other module has this name
        self._snapshot: Snapshot | None = None
        with suppress(Exception):  # then the file runs anew for each copy
            self._snapshot = Snapshot(self._importer)
        _latest[name, path[-1]] = self

    def fresh(self, attribute: str) -> Any:
        importer = self._snapshot() if self._snapshot else self._importer.anew()
        return getattr(importer.load(self._name), attribute)

    def texts(self) -> list[bytes | None]:
        """Its own first."""
        helpers = sorted(self._sources.keys() - {self._name})
        return [self._sources[name].text for name in (self._name, *helpers)]

    def is_edited(self) -> bool:
        read = [source for source in self._importer.sources.values() if source.text is not None]
        try:
            return any(Path(str(source.file)).read_bytes() != source.text for source in read)
        except OSError:
            return True

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._name, self._importer.path, self._sources)


def _received(name: str, path: list[str], sources: dict[str, Source]) -> PolicyFile:
    known = _latest.get((name, path[-1]))
    return known if known and known._sources == sources else PolicyFile(name, path.copy(), sources.copy())


def has_own_module(name: str) -> bool:
    """In the working folder, as `python -m` would find it."""
    return Importer([str(Path.cwd())], {}).find(name) is not None


def policy_file(source: str) -> PolicyFile | None:
    """From a file's path or a module's name; None for a module that is not in the working folder."""
    if source.endswith(".py"):
        file = Path(source).expanduser().resolve()
        if not file.is_file():
            raise UsageError(f"no such policy file: {source}")
        name, folder = "_policy_" + hashlib.sha256(bytes(file)).hexdigest()[:16], str(file.parent)
    elif not all(part.isidentifier() for part in source.split(".")):
        raise UsageError(f"{source!r} is neither a module's name nor a .py file")
    elif has_own_module(source):
        file, name, folder = None, source, str(Path.cwd())
    else:
        return None
    if (known := _latest.get((name, folder))) and not known.is_edited():
        return known
    try:
        return PolicyFile(name, [folder], {name: Source(str(file), file.read_bytes())} if file else {})
    except Exception as error:
        raise UsageError(f"cannot load {source}: {type(error).__name__}: {error}") from error

"""Imports a policy's own modules, apart from any other policy's modules of the same names.

They are kept out of `sys.modules`, and their `import` statements go to the `Importer` that loaded them.
"""

import ast
import builtins
import functools
import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from supplymind.harness.core import registry

CachedFunction = type(functools.cache(abs))
_SITE_FOLDERS = {"site-packages", "dist-packages"}
_loading = threading.RLock()


class Source(NamedTuple):
    """A module as it was first read, so that a later edit changes nothing and a cluster needs no disk."""

    file: str | None  # none for a folder without __init__.py
    text: bytes | None  # none for that, and for a compiled extension
    folders: tuple[str, ...] | None = None  # of a package


class Importer:
    """`path` ends with the policy's folder. `caches` are its cached functions, which all its copies share."""

    def __init__(self, path: list[str], sources: dict[str, Source], caches: dict[Any, Any] | None = None):
        self.path, self.sources = path, sources
        self.caches = {} if caches is None else caches
        self.modules: dict[str, ModuleType] = {}
        self._outer_path: list[str] | None = None  # `sys.path` as it was before the module that is running

    def anew(self) -> "Importer":
        """For another copy of the same policy."""
        return Importer(self.path, self.sources, self.caches)

    def builtins(self) -> dict[str, Any]:
        return vars(builtins) | {"__import__": self._import_statement}

    def find(self, name: str) -> Source | None:
        """None for a module that is not the policy's own."""
        if name in self.sources:
            return self.sources[name]
        parent, _, last = name.rpartition(".")
        if parent:
            package = self.find(parent)
            spec = PathFinder.find_spec(last, package.folders) if package and package.folders else None
        else:
            spec = self._top_level_spec(name)
        if spec is None:
            return None
        text = Path(str(spec.origin)).read_bytes() if isinstance(spec.loader, SourceFileLoader) else None
        folders = tuple(spec.submodule_search_locations or ()) or None
        return self.sources.setdefault(name, Source(spec.origin, text, folders))

    def _top_level_spec(self, name: str) -> ModuleSpec | None:
        if _is_installed(name):
            return None
        folder = Path(self.path[-1])
        below = [entry for entry in sys.path if folder in Path(entry).resolve().parents]
        added = [entry for entry in sys.path if entry not in self._outer_path] if self._outer_path else []
        spec = PathFinder.find_spec(name, [*added, *self.path, *below])
        if spec and not spec.origin:  # as in Python, a bare folder gives way to a module anywhere
            others = (finder.find_spec(name, None) for finder in sys.meta_path if finder is not _ByName)
            return None if any(other and other.origin for other in others) else spec
        return spec

    def read_imports(self) -> None:
        """Finds, without running them, the modules that those found so far may import later."""
        read: set[str] = set()
        while unread := self.sources.keys() - read:
            for name in unread:
                source = self.sources[name]
                package = name if source.folders else name.rpartition(".")[0]
                for imported in _imported_names(source.text or b""):
                    with suppress(ImportError, OSError):
                        self.find(resolve_name(imported, package))
            read |= unread

    def load(self, name: str) -> ModuleType:
        with _loading:
            parent, _, last = name.rpartition(".")
            package = self.load(parent) if parent else None
            if name not in self.modules:
                if not (source := self.find(name)):
                    raise ModuleNotFoundError(f"No module named {name!r}", name=name)
                with self._path_kept_apart():
                    self._run(name, source)
                if package:
                    setattr(package, last, self.modules[name])
            return self.modules[name]

    @contextmanager
    def _path_kept_apart(self) -> Iterator[None]:
        """What its modules add to `sys.path` is for this policy alone."""
        if self._outer_path is not None:
            yield
            return
        self._outer_path = outer = sys.path.copy()
        try:
            yield
        finally:
            added = [str(Path(entry).resolve()) for entry in sys.path if entry not in outer]
            self.path[:0] = [entry for entry in added if entry not in self.path]
            sys.path[:], self._outer_path = outer, None

    def _run(self, name: str, source: Source) -> None:
        spec = spec_from_file_location(name, source.file) if source.file else None
        spec = spec or ModuleSpec(name, None)
        spec.submodule_search_locations = list(source.folders) if source.folders else None
        module = self.modules[name] = module_from_spec(spec)
        vars(module)["__builtins__"] = self.builtins()
        if _ByName not in sys.meta_path:
            sys.meta_path.insert(0, _ByName)
        displaced = sys.modules.get(name)
        sys.modules[name] = module  # dataclasses and pydantic look a class's module up while it is made
        try:
            if source.text is not None:
                exec(compile(source.text, str(source.file), "exec", dont_inherit=True), vars(module))
            elif source.file and spec.loader:
                spec.loader.exec_module(module)
        except BaseException:
            del self.modules[name]
            raise
        finally:
            del sys.modules[name]
            if displaced:
                sys.modules[name] = displaced
        for variable, value in vars(module).items():
            if isinstance(value, CachedFunction):
                vars(module)[variable] = self.caches.setdefault((name, variable), value)

    def _import_statement(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        full_name = resolve_name("." * level + name, globals["__package__"]) if level else name
        top = full_name.partition(".")[0]
        # C code, such as pickle's, passes a list, and then takes the module from `sys.modules`.
        if fromlist == [] or not self.find(top):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = self.load(full_name)
        if not fromlist:
            return self.modules[top]
        for member in getattr(module, "__all__", ()) if "*" in fromlist else fromlist:
            if not hasattr(module, member) and self.find(f"{full_name}.{member}"):
                vars(module)[member] = self.load(f"{full_name}.{member}")
        return module


def importer_of(variables: dict[str, Any]) -> Importer | None:
    """That of the module which has these global variables, if it is a policy's own."""
    provided = variables.get("__builtins__")
    importer = getattr(provided.get("__import__"), "__self__", None) if isinstance(provided, dict) else None
    return importer if isinstance(importer, Importer) else None


def is_users_module(module: ModuleType | None) -> bool:
    """Whether it is a script, a notebook or a loose file, as opposed to a part of an installed package."""
    if module is None or isinstance(module, _ByName) or importer_of(vars(module)):
        return True
    top = module.__name__.partition(".")[0]
    if top == "__main__":
        return True
    places = [file] if (file := vars(module).get("__file__")) else list(vars(module).get("__path__", ()))
    in_site = any(_SITE_FOLDERS & set(Path(place).parts) for place in places)
    return bool(places) and not (in_site or top in sys.stdlib_module_names or top in registry.packages())


def _is_installed(name: str) -> bool:
    return name in sys.stdlib_module_names or name in registry.packages() or _is_in_site(name)


@functools.cache
def _is_in_site(name: str) -> bool:
    spec = PathFinder.find_spec(name, [entry for entry in sys.path if Path(entry).name in _SITE_FOLDERS])
    return bool(spec and spec.origin)


@functools.cache
def _imported_names(text: bytes) -> list[str]:
    """Relative names keep their dots. What follows `import` may be a module too."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []
    names = []
    for node in nodes:
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom():
                module = "." * node.level + (node.module or "")
                prefix = f"{module}." if node.module else module
                names += [module, *(prefix + alias.name for alias in node.names)]
            case ast.Call(args=[ast.Constant(str(name)), *_]) if "import" in ast.unparse(node.func):
                names.append(name)
    return names


def _calling_importer(name: str) -> Importer | None:
    """That of the innermost policy on the stack, if it has such a module."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if importer := importer_of(frame.f_globals):
            return importer if importer.find(name) else None
        frame = frame.f_back
    return None


class _ByName(ModuleType):
    """Serves `importlib` and `pickle`, which go through `sys.modules`.

    The class is a finder. What it puts there stands for the module of whichever policy is calling.
    """

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = cls
        return ModuleSpec(name, loader, is_package=True) if _calling_importer(name) else None

    @classmethod
    def create_module(cls, spec: ModuleSpec) -> ModuleType:
        return cls(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        pass

    def __getattr__(self, attribute: str) -> Any:
        name = self.__name__
        if importer := _calling_importer(name):
            return getattr(importer.load(name), attribute)
        if not attribute.startswith("__"):  # the caller is no policy, and means an ordinary module
            if sys.modules.get(name) is self:
                del sys.modules[name]
            with suppress(ImportError):
                return getattr(importlib.import_module(name), attribute)
        raise AttributeError(f"module {name!r} has no attribute {attribute!r}")

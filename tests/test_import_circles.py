"""import-linter compares siblings. This also finds a circle between a package and one of its modules."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / name for name in ("supplymind", "fleetmind", "caravan", "agents/supplymind_agents")]
MODULES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in package.rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (member if member in MODULES else node.module for member in members)


def test_no_module_imports_itself_by_way_of_others():
    graph = {name: MODULES.keys() & imported_by(path) for name, path in MODULES.items()}
    assert "supplymind.harness.core.driver" in graph["supplymind.harness.episode"]
    TopologicalSorter(graph).prepare()  # raises CycleError, which names the circle

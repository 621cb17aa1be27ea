"""Turns the installed distribution back into a source tree, so that a Space needs no checkout."""

import json
import shutil
from collections import defaultdict
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from supplymind.harness.core import registry

SOURCES = "src"  # so that a script beside them imports the installed, compiled copy


def packages() -> list[Path]:
    """Each package of the project offers some entry point."""
    points = distribution(registry.DISTRIBUTION).entry_points
    names = sorted({point.module.partition(".")[0] for point in points})
    return [Path(import_module(name).__path__[0]).resolve() for name in names]


def copy_to(folder: Path) -> None:
    for package in packages():
        leftovers = shutil.ignore_patterns("__pycache__", ".*", "*.tmp")
        shutil.copytree(package, folder / SOURCES / package.name, ignore=leftovers)
    (folder / "pyproject.toml").write_bytes(_pyproject().encode())


def _pyproject() -> str:
    installed = distribution(registry.DISTRIBUTION)
    needs: dict[str, list[str]] = defaultdict(list)
    for line in installed.requires or []:
        requirement, extra = _without_extra(line)
        needs[extra].append(requirement)
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for point in installed.entry_points:
        groups[point.group][point.name] = point.value
    tables: dict[str, Mapping[str, Any]] = {
        "build-system": {"requires": ["hatchling>=1.26"], "build-backend": "hatchling.build"},
        "project": {
            "name": installed.name,
            "version": installed.version,
            "description": installed.metadata["Summary"],
            "requires-python": installed.metadata["Requires-Python"],
            "dependencies": needs.pop(""),
        },
        "project.optional-dependencies": needs,
        "project.scripts": groups.pop("console_scripts"),
        **{f'project.entry-points."{group}"': points for group, points in groups.items()},
        "tool.hatch.build.targets.wheel": {"packages": [f"{SOURCES}/{path.name}" for path in packages()]},
    }
    return "\n".join(_table(name, rows) for name, rows in tables.items())


def _without_extra(line: str) -> tuple[str, str]:
    """`a>=1; extra == 'b'` is ("a>=1", "b"). Any other marker comes before the extra, and stays."""
    requirement, _, extra = line.partition("extra == ")
    return requirement.removesuffix(" and ").rstrip("; "), extra.strip("'\"")


def _table(name: str, rows: Mapping[str, Any]) -> str:
    """Text, and lists of text, are spelled in TOML as in JSON."""
    lines = (f"{json.dumps(key) if '.' in key else key} = {json.dumps(rows[key])}\n" for key in rows)
    return f"[{name}]\n{''.join(lines)}"

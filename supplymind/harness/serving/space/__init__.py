"""Writes a Hugging Face Docker Space that serves one environment."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml
from jinja2 import StrictUndefined, Template

from supplymind.harness.core import registry
from supplymind.harness.core.pools import POOLS
from supplymind.harness.errors import UsageError
from supplymind.harness.serving import PORT
from supplymind.harness.serving.space import project
from supplymind.harness.serving.wire import Wire, find_wire
from supplymind.harness.traces import places

TEMPLATES = Path(__file__).parent / "templates"
CLONE_FILES = {".git", ".gitattributes"}


def write_space(environment: str, place: object) -> Path:
    """Nothing is overwritten, and a failure leaves no half of a Space behind."""
    wire, folder = find_wire(environment), places.as_path(place, "DIR").resolve()
    if wire.own_task:
        raise UsageError(
            f"a Space serves an environment, such as {wire.environment.name}, not a scenario file"
        )
    packages = project.packages()
    if wire.environment.folder.resolve() not in packages:
        raise UsageError(f"{environment} comes from another project, and a Space can only hold this one")
    if any(folder.is_relative_to(package) for package in packages):
        raise UsageError(f"{folder} lies within the code that is to be copied: give another folder")
    with places.writing(folder):
        _check_empty(places.make_folder(folder))
        with tempfile.TemporaryDirectory(dir=folder) as name:
            draft = Path(name)
            project.copy_to(draft)
            for file, text in _files(wire).items():
                (draft / file).write_bytes(text.encode())
            for path in list(draft.iterdir()):
                shutil.move(path, folder)
    return folder


def _check_empty(folder: Path) -> None:
    if found := sorted(path.name for path in folder.iterdir() if path.name not in CLONE_FILES):
        shown = ", ".join(found if len(found) <= 3 else [*found[:3], "..."])
        raise UsageError(
            f"{folder} already holds {shown}. Nothing is overwritten: empty it, or give a new folder"
        )


def _files(wire: Wire) -> dict[str, str]:
    reset, action = wire.example()
    facts = {"wire": wire, "environment": wire.environment.name, "port": PORT}
    facts |= {"reset": reset, "action": action}
    files = {
        path.stem: Template(
            path.read_text("utf-8"), keep_trailing_newline=True, undefined=StrictUndefined
        ).render(facts)
        for path in TEMPLATES.glob("*.jinja")
    }
    script = Path(__file__).with_name("inference.py").read_text("utf-8")
    return files | {
        "README.md": f"---\n{_as_yaml(_card(wire))}---\n\n{files['README.md']}",
        "openenv.yaml": _as_yaml(_manifest(wire)),
        "inference.py": script.replace('ENVIRONMENT = ""', f'ENVIRONMENT = "{wire.environment.name}"'),
        ".dockerignore": ".git\n",
    }


def _as_yaml(data: dict[str, Any]) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)


def _card(wire: Wire) -> dict[str, Any]:
    return {
        "title": wire.title,
        "short_description": wire.summary,
        "sdk": "docker",
        "app_port": PORT,
        "base_path": "/ui",
        "colorFrom": "blue",
        "colorTo": "green",
        "pinned": False,
        "tags": ["openenv", "reinforcement-learning"],
    }


def _manifest(wire: Wire) -> dict[str, Any]:
    return {
        "spec_version": 1,
        "name": wire.environment.name,
        "version": registry.release(),
        "description": wire.summary,
        "type": "space",
        "runtime": "fastapi",
        "port": PORT,
        "tasks": [wire.describe(task).model_dump() for task in wire.tasks.values()],
        "validation": {
            "reward": {"range": list(wire.reward_range), "oracle_tolerance": 0.0, "floor_margin": 0.1},
            "resources": {"cpu": 2.0, "memory_mb": 2048, "disk_mb": 2048, "episode_timeout_s": 600.0},
            "capabilities": {
                "verifier": {"kind": "reward_channel"},
                "task_api": True,
                "declared_task_count": dict.fromkeys(POOLS, len(wire.tasks)),
            },
            "types": {"tags": ["planning"]},
        },
    }

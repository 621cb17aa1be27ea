"""Checks an installed copy against the checkout that this file lies in. `.ci/install` runs it."""

import json
import subprocess
import tomllib
from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNS = [
    ["scarcity_negotiation", "--policy", "adaptive", "--report", "report.html"],
    ["hard_dispatch"],
    ["task_expert"],
]


def check_files() -> None:
    """Scenarios, banks, templates and weights are all files that only the build could leave out."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        source = ROOT / package
        installed = Path(str(files(source.name)))
        assert not installed.is_relative_to(ROOT), f"{package} is imported from the checkout"
        expected = {path.relative_to(source) for path in source.rglob("[!.]*") if path.is_file()}
        expected = {path for path in expected if "__pycache__" not in path.parts} | {Path("py.typed")}
        missing = sorted(str(path) for path in expected if not (installed / path).is_file())
        assert not missing, f"{package} was installed without {missing}"
        print(f"{package}: {len(expected)} files")


def check_runs() -> None:
    for arguments in RUNS:
        grade = json.loads(subprocess.check_output(["supplymind", "run", *arguments, "--json"]))
        assert 0 < grade["score"] <= 1, grade
        print(f"{arguments[0]}: score {grade['score']:.3f}")
    assert "scarcity_negotiation" in Path("report.html").read_text(encoding="utf-8")


if __name__ == "__main__":
    check_files()
    check_runs()

"""The manual and the public modules name the same things."""

import json
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PUBLIC = [
    *("supplymind", "fleetmind", "caravan"),
    *(f"supplymind.{name}" for name in ("analysis", "testing", "harness", "harness.sb3")),
    *(f"supplymind_agents.{name}" for name in ("llm", "learning", "planning", "fleet")),
]
IMPORT = re.compile(r"^ *from ((?:supplymind|fleetmind|caravan)[\w.]*) import (.+)", re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def names_of(module):
    """Read from the source, as some modules need an extra."""
    path = ROOT / ("agents" if module.startswith("supplymind_agents") else "") / module.replace(".", "/")
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
    return re.findall(r'"(\w+)"', re.search(r"^__all__ = \[(.*?)\]", source, re.MULTILINE | re.DOTALL)[1])


def text_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


@pytest.mark.parametrize("package", ["supplymind", "supplymind.harness"])
def test_every_lazy_name_loads_and_no_other(package):
    module = import_module(package)
    assert all(hasattr(module, name) for name in module.__all__)
    assert {name for names in module._HOMES.values() for name in names} <= set(module.__all__)
    assert not hasattr(module, "nothing")


@pytest.mark.parametrize("module", PUBLIC)
def test_the_manual_names_all_that_is_public(module):
    words = set(re.findall(r"[\w.]*\w", "\n".join(map(text_of, PAGES))))
    words |= {part for word in words for part in word.split(".")}
    assert {module, *names_of(module)} - words == set()


def test_examples_import_only_what_is_public():
    examples = [*PAGES, *ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("agents/examples/*.py")]
    imports = [found for path in examples for found in IMPORT.findall(text_of(path))]
    assert imports
    for module, names in imports:
        assert module in PUBLIC
        assert set(names.split("#")[0].replace(",", " ").split()) <= set(names_of(module))

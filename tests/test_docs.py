"""Runs the ```python blocks of the README and the docs, a page at a time, in one namespace.

On the line before a block, `<!-- integration -->` keeps it out of the quick tests, and
`<!-- not run: reason -->` out of all. The integration test of a page runs its quick blocks too.
"""

import re
import sys
import textwrap
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?: *<!-- *(.*?) *--> *\n)?( *)```python *\n((?s:.*?))^\2``` *$", re.MULTILINE)


class Block(NamedTuple):
    mark: str
    source: str  # padded, so that a traceback has the page's line numbers


def blocks_of(text):
    return [
        Block(found[1] or "", "\n" * text.count("\n", 0, found.start(3)) + textwrap.dedent(found[3]))
        for found in BLOCK.finditer(text)
    ]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def runs():
    for page in PAGES:
        blocks = blocks_of(page.read_text(encoding="utf-8"))
        blocks = [block for block in blocks if not block.mark.startswith("not run:")]
        quick = [block for block in blocks if block.mark != "integration"]
        if quick:
            yield pytest.param(page, quick, id=name_of(page))
        if quick != blocks:
            yield pytest.param(page, blocks, id=f"{name_of(page)}, in full", marks=pytest.mark.integration)


@pytest.mark.parametrize(("page", "blocks"), list(runs()))
def test_the_examples_run(page, blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    script = ModuleType("__main__")  # as if pasted into an interpreter
    monkeypatch.setitem(sys.modules, "__main__", script)
    for block in blocks:
        exec(compile(block.source, str(page), "exec"), vars(script))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_example_is_skipped_by_accident(page):
    text = page.read_text(encoding="utf-8")
    blocks = blocks_of(text)
    assert len(blocks) == len(re.findall(r"^ *```py", text, re.MULTILINE))
    assert all(re.fullmatch(r"|integration|not run: \S.*", block.mark) for block in blocks)


def test_blocks_are_found_with_their_marks_and_lines():
    text = "a\n```python\nx = 1\n```\n- b\n  <!-- integration -->\n  ```python\n  y\n  ```\n```sh\nz\n```\n"
    assert blocks_of(text) == [Block("", "\n\nx = 1\n"), Block("integration", "\n" * 7 + "y\n")]

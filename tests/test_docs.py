"""Runs the examples of the README and the docs, a page at a time, in one namespace and one folder.

A comment on the line before a block changes that:

- `<!-- integration -->` keeps it out of the quick tests, as every shell block is.
- `<!-- file: NAME -->` saves it under that name first.
- `<!-- not run: reason -->` keeps it out of all. Its `supplymind` commands are still parsed.

Of a shell block, only the `supplymind` commands run, and an evaluation is cut to two episodes.
"""

import re
import shlex
import sys
import textwrap
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import pytest
import typer

from supplymind.harness.core import registry

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *sorted(page for page in (ROOT / "docs").rglob("*.md") if page.parent.name != "generated"),
]
BLOCK = re.compile(
    r"^(?: *<!-- *(.*?) *--> *\n)?( *)```(python|sh|yaml) *\n((?s:.*?))^\2``` *$", re.MULTILINE
)
MOST_WORDS = 30_000


class Block(NamedTuple):
    mark: str
    language: str
    source: str  # padded, so that a traceback has the page's line numbers

    @property
    def commands(self):
        lines = self.source.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("supplymind ")]


def blocks_of(text):
    return [
        Block(
            found[1] or "", found[3], "\n" * text.count("\n", 0, found.start(4)) + textwrap.dedent(found[4])
        )
        for found in BLOCK.finditer(text)
    ]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def runs():
    for page in PAGES:
        blocks = blocks_of(page.read_text(encoding="utf-8"))
        blocks = [block for block in blocks if not block.mark.startswith("not run:")]
        slow = [block for block in blocks if block.mark == "integration" or block.commands]
        if any(block.language == "python" and block not in slow for block in blocks):
            yield pytest.param(page, [block for block in blocks if block not in slow], id=name_of(page))
        if slow:
            yield pytest.param(page, blocks, id=f"{name_of(page)}, in full", marks=pytest.mark.integration)


@pytest.mark.parametrize(("page", "blocks"), list(runs()))
def test_the_examples_run(page, blocks, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    script = ModuleType("__main__")  # as if pasted into an interpreter
    monkeypatch.setitem(sys.modules, "__main__", script)
    for block in blocks:
        if block.mark.startswith("file: "):
            Path(block.mark.removeprefix("file: ")).write_text(block.source, encoding="utf-8")
        if block.language == "python":
            exec(compile(block.source, str(page), "exec"), vars(script))
        for arguments in block.commands:
            shorter = ["--episodes", 2, "--workers", 1] if arguments[0] == "eval" else []
            ran = command(*arguments, *shorter)
            assert ran.code == 0, ran.err


@cache
def parser_of(name):
    app = typer.Typer()
    app.command(name)(registry.plugins("commands")[name].load())
    return typer.main.get_command(app)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_example_is_skipped_by_accident_or_has_an_unknown_option(page):
    text = page.read_text(encoding="utf-8")
    blocks = blocks_of(text)
    assert len(blocks) == len(re.findall(r"^ *```(?:py|sh|bash|ya?ml)", text, re.MULTILINE))
    assert all(re.fullmatch(r"|integration|file: \S+|not run: \S.*", block.mark) for block in blocks)
    for name, *arguments in (each for block in blocks for each in block.commands):
        known = {option for each in parser_of(name).params for option in (*each.opts, *each.secondary_opts)}
        assert {each for each in arguments if each.startswith("-")} <= {*known, "--plugin"}


def test_blocks_are_found_with_their_marks_and_lines():
    text = "a\n```python\nx = 1\n```\n- b\n  <!-- integration -->\n  ```sh\n  supplymind y # z\n  ```\n"
    first, second = blocks_of(text)
    assert first == Block("", "python", "\n\nx = 1\n")
    assert (second.mark, second.commands) == ("integration", [["y"]])


def test_the_hand_written_pages_stay_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= MOST_WORDS


def ladder_in(page, heading):
    """The figures of the section's first table, by the code in its row's first cell and its column's head."""
    section = (ROOT / page).read_text(encoding="utf-8").split(f"\n## {heading}\n")[1]
    head, _, *rows = (
        line.split("|")[1:-1] for line in re.search(r"(^\|.*\n)+", section, re.M)[0].splitlines()
    )
    return {
        frozenset([row[0].strip(), column.strip()]): cell.strip()
        for row in rows
        for column, cell in zip(head[1:], row[1:], strict=True)
        if "`" in column
    }


def test_the_readmes_ladder_is_part_of_the_cards():
    headline = ladder_in("README.md", "The ladder")
    assert headline
    assert headline.items() <= ladder_in("docs/benchmark-card.md", "The ladder").items()

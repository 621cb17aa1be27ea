import re

import pytest

from tests.test_docs import ROOT, blocks_of

PAGE = ROOT / "docs/reference/trainers.md"


@pytest.fixture
def run_example():
    """Runs the code under a heading of the docs, and returns its variables."""

    def run(heading):
        section = re.search(rf"^## {heading}\n(.*?)^## ", PAGE.read_text(encoding="utf-8"), re.M | re.S)[1]
        (block,), variables = blocks_of(section), {}
        exec(block.source, variables)
        return variables

    return run

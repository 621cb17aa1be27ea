import json
import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "notebooks"
every_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def has_figure(cells):
    return any("image/png" in output.get("data", {}) for cell in cells for output in cell.get("outputs", []))


@every_notebook
def test_a_notebook_is_saved_as_run_from_top_to_bottom_with_its_figures(path):
    text = path.read_text(encoding="utf-8")
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    assert has_figure(cells)
    assert not re.search(r"[\"' ]/(home|Users|root|tmp|work|var)/", text)


@pytest.mark.integration
@every_notebook
def test_a_notebook_runs(path):
    execute = runpy.run_path(str(FOLDER / "run.py"))["execute"]
    assert has_figure(execute(path).cells)

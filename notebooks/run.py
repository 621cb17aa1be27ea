"""Runs the notebooks and saves them with their outputs: python notebooks/run.py [NOTEBOOK ...]"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))
SECONDS_A_CELL = 1200
# Whoever runs this, the outputs come from the public cases, and no model is called.
NOT_PASSED_ON = ("SUPPLYMIND_KEY", "API_BASE_URL", "MODEL_NAME", "HF_TOKEN", "OPENAI_", "LLM_", "MPLBACKEND")


def execute(path: Path) -> Any:
    """In an empty folder. Standard error is dropped: it holds progress bars, and paths of this machine."""
    notebook = nbformat.read(path, as_version=4)
    variables = {name: value for name, value in os.environ.items() if not name.startswith(NOT_PASSED_ON)}
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=SECONDS_A_CELL, record_timing=False, coalesce_streams=True)
        client.execute(cwd=folder, env=variables)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


if __name__ == "__main__":
    for each in map(Path, sys.argv[1:]) if sys.argv[1:] else NOTEBOOKS:
        nbformat.write(execute(each), each)
        print(f"Saved {each}", flush=True)

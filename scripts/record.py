"""Make the tutorials' recordings and saved outputs again from the real model.

With FORGE_RECORD_POLICY=replay, only the outputs are made again.
"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"


def record(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.execute(cwd=path.parent, env={"FORGE_RECORD_POLICY": "record", **os.environ})
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Where a live widget was, an empty output is left.
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(NOTEBOOKS.glob("*.ipynb"))):
        print("Recording", path.name, flush=True)
        record(path)

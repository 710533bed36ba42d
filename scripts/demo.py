"""Run the quickstart notebook live, without its recording, and print what each cell shows."""

import textwrap
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

QUICKSTART = Path(__file__).parent.parent / "notebooks/01_quickstart.ipynb"


def print_source(cell, **_):
    print("\n" + textwrap.indent(cell.source, "│ ", lambda line: True), flush=True)


def print_outputs(cell, **_):
    for output in cell.outputs:
        text = output.get("text") or output.get("data", {}).get("text/plain")
        if text := text or "\n".join(output.get("traceback", [])):
            print(text.rstrip(), flush=True)


def main() -> None:
    notebook = nbformat.read(QUICKSTART, as_version=4)
    for cell in notebook.cells:
        lines = cell.source.splitlines()
        cell.source = "\n".join(line for line in lines if not line.startswith("%forge_record"))
    print("The first run downloads a model of 1 to 3.4 GB, which takes some minutes.")
    hooks = {"on_cell_execute": print_source, "on_cell_executed": print_outputs}
    try:
        NotebookClient(notebook, **hooks).execute(cwd=QUICKSTART.parent)
    except CellExecutionError:
        raise SystemExit(1) from None


if __name__ == "__main__":
    main()

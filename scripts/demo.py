"""Run the quickstart notebook live, without its recording, and print what each cell shows."""

import asyncio
import os
import textwrap
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from forge_magics import ServerManager

QUICKSTART = Path(__file__).parent.parent / "notebooks/01_quickstart.ipynb"


def print_source(cell, **_):
    print("\n" + textwrap.indent(cell.source, "│ ", lambda line: True), flush=True)


def print_outputs(cell, **_):
    for output in cell.outputs:
        text = output.get("text") or output.get("data", {}).get("text/plain")
        if text := text or "\n".join(output.get("traceback", [])):
            print(text.rstrip(), flush=True)


def fetch_model() -> None:
    """Here and not in the notebook, whose progress bar is a widget that a terminal can't show."""

    async def start_and_stop() -> None:
        manager = ServerManager()
        await manager.start()
        await manager.stop()

    if not os.environ.get("FORGE_SERVER"):
        asyncio.run(start_and_stop())


def main() -> None:
    notebook = nbformat.read(QUICKSTART, as_version=4)
    for cell in notebook.cells:
        lines = cell.source.splitlines()
        cell.source = "\n".join(line for line in lines if not line.startswith("%forge_record"))
    fetch_model()
    hooks = {"on_cell_execute": print_source, "on_cell_executed": print_outputs}
    try:
        NotebookClient(notebook, **hooks).execute(cwd=QUICKSTART.parent)
    except CellExecutionError:
        raise SystemExit(1) from None


if __name__ == "__main__":
    main()

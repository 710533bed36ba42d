"""`%forge_record`."""

from __future__ import annotations

from argparse import Namespace

from ..display import blocks
from ..display.output import publish
from ..errors import InputError
from ..recording.recorder import Recorder, policy_in_force
from .notebook import Notebook
from .options import names_in


def run(notebook: Notebook, arguments: Namespace) -> None:
    word, recorder = (arguments.target or "").lower(), notebook.recorder
    if word == "off":
        notebook.recorder = None
        message = "Recording is off."
    elif word == "prune":
        if recorder is None:
            raise InputError("There is no recording to prune. Open one with %forge_record FILE.")
        recorder.prune()
        message = f"Dropped any entry of {recorder.name} that was not used since it was opened."
    elif word in ("stop", "on", "start", "status"):
        raise InputError("%forge_record takes a file such as replies.jsonl, or off, or prune.")
    elif not word:
        message = (
            f"Using {recorder.name}, policy {recorder.policy}." if recorder else "Recording is off."
        )
    else:
        # If the file won't open, later cells must not go on writing to the one before.
        notebook.recorder = None
        varying = names_in(arguments.varying or "")
        recorder = Recorder(arguments.target, policy_in_force(arguments.policy), varying)
        notebook.recorder = recorder
        cell = notebook.cells.current()
        _rewind(notebook, f"{recorder.journal.path} {cell and cell[0]}")
        message = f"Model replies go through the recording {recorder.name}. Tools run live."
    publish(blocks.line(message))


def _rewind(notebook: Notebook, opening: str) -> None:
    """A second Run All starts from the conversations and the server that the first one had."""
    now = {name: history.copy() for name, history in notebook.histories.items()}
    histories, active = notebook.recording_starts.setdefault(
        opening, (now, notebook.servers.active)
    )
    notebook.histories.clear()
    notebook.histories.update({name: history.copy() for name, history in histories.items()})
    notebook.servers.rewind(active)

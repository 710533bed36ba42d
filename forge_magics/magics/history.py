"""`%forge_history`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..chat import exporting
from ..chat.history import Entry, History
from ..display import blocks, inspector
from ..display.blocks import Block
from ..display.output import publish
from ..errors import InputError
from .notebook import Notebook


def run(notebook: Notebook, arguments: Namespace) -> None:
    action, name = (arguments.action or "").lower(), arguments.conversation
    entries = notebook.histories[name].current
    if action not in ("", "clear", "export", "load"):
        raise InputError(f"%forge_history takes clear, export FILE or load FILE, not {action}.")
    if bool(arguments.file) != (action in ("export", "load")):
        raise InputError("export and load take a file, and clear takes only --conversation NAME.")
    if action == "clear":
        del notebook.histories[name]
        publish(blocks.line("The conversation is cleared."))
    elif action == "export":
        if not entries:
            raise InputError("The conversation has no turns, so nothing was written.")
        exporting.export(entries, file := Path(arguments.file).expanduser())
        publish(blocks.line(f"Wrote {_turns(entries)} to {file.name}."))
    elif action == "load":
        loaded = exporting.load(file := Path(arguments.file).expanduser())
        notebook.histories[name] = History(loaded)
        replaced = f", in place of {_turns(entries)}" if entries else ""
        publish(blocks.line(f"Loaded {_turns(loaded)} from {file.name}{replaced}."))
    else:
        publish(_shown(entries))


def _turns(entries: list[Entry]) -> str:
    return "1 turn" if len(entries) == 1 else f"{len(entries)} turns"


def _shown(entries: list[Entry]) -> Block:
    if not entries:
        return blocks.line("The conversation has no turns yet.")
    system = entries[-1].system
    opening = blocks.note(f"System prompt: {system}") if system else blocks.NOTHING
    return blocks.stack([opening, *(inspector.inspected(entry.turn) for entry in entries)])

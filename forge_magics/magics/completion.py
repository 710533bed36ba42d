"""Tab completion of options, backends and tool names."""

from __future__ import annotations

import re
from typing import Any

from IPython.core.error import TryNext

from ..backends.registry import BACKENDS
from ..core.settings import MODES
from .options import MAGICS, option_names

_FIRST_WORDS = {
    "forge_history": ("clear", "export", "load"),
    "forge_record": ("off", "prune"),
}


def register(shell: Any) -> None:
    pattern = rf"\s*({'|'.join(MAGICS)})\s"
    shell.set_hook("complete_command", _complete, re_key=pattern)


def _complete(shell: Any, event: Any) -> list[str]:
    from .discovery import notebook_functions

    *before, current = re.split(r"\s+", event.text_until_cursor.lstrip())
    magic = before[0].lstrip("%") if before else ""
    if not before or current.startswith("-"):
        words = [name for name in option_names(magic) if name.startswith("--")] if before else []
    elif before[-1] == "--mode":
        words = list(MODES)
    elif before[-1] == "--policy":
        words = ["once", "replay", "record"]
    elif before[-1] in ("--tools", "--varying", "%forge_tools"):
        words = list(notebook_functions(shell))
    elif before == ["%forge_server"]:
        words = [*BACKENDS, "status", "logs", "models", "stop"]
    else:
        words = list(_FIRST_WORDS.get(magic, ())) if len(before) == 1 else []
    typed = current.rpartition(",")[2]
    # IPython may have cut the word at a hyphen, and replaces only what follows the cut.
    start = max(0, len(typed) - len(event.symbol))
    if matches := [word[start:] for word in words if word.startswith(typed)]:
        return matches
    raise TryNext

"""The one way up through the layers, for public objects that a user holds in a notebook.

A turn can show itself, a call can word a result, and a client that was made in Python follows
`%forge_record`. Each is looked up by name when it is used.
"""

from __future__ import annotations

import pkgutil
import sys
from typing import Any, Literal

_HOMES = {
    "show_turn": "forge_magics.display.explorers",
    "show_comparison": "forge_magics.display.explorers",
    "result_message": "forge_magics.chat.by_hand",
}


def call(name: Literal["show_turn", "show_comparison", "result_message"], *given: Any) -> Any:
    return pkgutil.resolve_name(f"{_HOMES[name]}:{name}")(*given)


def notebook_tape() -> Any:
    """A tape of the recording that this process's notebook has open, or None."""
    magics = sys.modules.get("forge_magics.magics")
    return magics.open_tape() if magics else None

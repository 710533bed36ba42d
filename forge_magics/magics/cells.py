"""Which cell is running, and its text as it was typed."""

from __future__ import annotations

import re
from typing import Any

_OUR_CELL = re.compile(r"\s*%%(chat|forge_compare|forge_map)(?:[ \t]+([^\n]*))?\r?(?:\n|$)")


def keep_as_typed(lines: list[str]) -> list[str]:
    """Take our cells out of IPython's clean-up, which strips `>>>` and indentation."""
    cell = "".join(lines)
    found = _OUR_CELL.match(cell)
    if not found:
        return lines
    # IPython answers an empty body with a UsageError, which nbval overlooks.
    arguments = (found[1], (found[2] or "").strip(), cell[found.end() :] or "\n")
    return [f"get_ipython().run_cell_magic{arguments!r}\n"]


# Keeps a terminal from taking the first line for a complete cell.
keep_as_typed.has_side_effects = True  # type: ignore[attr-defined]


class CellTracker:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._executions = 0
        self._id: str | None = None
        shell.events.register("pre_run_cell", self._begin)

    def _begin(self, info: Any) -> None:
        self._executions += 1
        self._id = getattr(info, "cell_id", None)

    def current(self) -> tuple[str, int] | None:
        """The cell's id and the number of this execution, where the front end sends ids."""
        metadata = (getattr(self._shell, "parent_header", None) or {}).get("metadata") or {}
        cell = self._id or metadata.get("cellId") or (metadata.get("colab") or {}).get("cell_id")
        return (cell, self._executions) if cell else None

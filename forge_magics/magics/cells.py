"""A cell's text as it was typed."""

from __future__ import annotations

import re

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

"""matplotlib figures, recognised without importing matplotlib."""

from __future__ import annotations

import sys
from typing import Any

from .frames import is_a


def figure_of(value: Any) -> Any | None:
    """The figure behind a figure, axes, artist or seaborn grid, or a sequence holding one."""
    if "matplotlib.artist" not in sys.modules:
        return None
    if is_a(value, "numpy", "ndarray") and value.dtype == object:
        value = value.flat[:1].tolist()
    for item in value[:3] if isinstance(value, list | tuple) else [value]:
        if is_a(item, "matplotlib.figure", "Figure"):
            return item
        if is_a(item, "matplotlib.artist", "Artist") or type(item).__module__.startswith("seaborn"):
            return getattr(item, "figure", None)
    return None


def open_figures() -> list[Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    managers = helpers.Gcf.get_all_fig_managers() if helpers else []
    return [manager.canvas.figure for manager in managers]

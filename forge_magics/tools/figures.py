"""matplotlib figures, recognised without importing matplotlib."""

from __future__ import annotations

import itertools
import sys
from typing import Any

from .frames import is_a

_LOOKED_AT = 20


def figure_of(value: Any) -> Any | None:
    """The figure behind a figure, axes, artist or seaborn grid, or a sequence of only those."""
    if "matplotlib.artist" not in sys.modules:
        return None
    if is_a(value, "numpy", "ndarray") and value.dtype == object:
        value = value.flat[:1].tolist()
    if isinstance(value, list | tuple):
        figures = [_own_figure(item) or _first_in_grid(item) for item in value[:_LOOKED_AT]]
        return figures[0] if figures and all(figures) else None
    return _own_figure(value)


def _first_in_grid(value: Any) -> Any | None:
    return figure_of(value) if is_a(value, "numpy", "ndarray") else None


def _own_figure(value: Any) -> Any | None:
    if is_a(value, "matplotlib.figure", "Figure"):
        return value
    is_drawn = is_a(value, "matplotlib.artist", "Artist") or type(value).__module__.startswith(
        "seaborn"
    )
    return getattr(value, "figure", None) if is_drawn else None


def figures_in(value: Any) -> list[Any]:
    """Also those returned beside other things, as in `return figure, slope`."""
    items = (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, list | tuple)
        else [value]
    )
    return list(filter(None, map(figure_of, itertools.islice(items, _LOOKED_AT))))


def open_figures() -> list[Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    managers = helpers.Gcf.get_all_fig_managers() if helpers else []
    return [manager.canvas.figure for manager in managers]

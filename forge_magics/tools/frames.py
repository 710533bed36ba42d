"""Frames, series and arrays: recognised without importing their libraries, and summarized."""

from __future__ import annotations

import csv
import io
import math
import reprlib
import sys
from typing import Any

from ..core.messages import Table

ROWS = 5
SMALL_ROWS = 12
COLUMNS = 20
_CELL = 40
_PLAIN_TYPES = (
    (("int", "uint"), "integer"),
    (("float", "double", "decimal"), "number"),
    (("bool",), "boolean"),
    (("date", "timestamp"), "date"),
    (("str", "object", "utf8", "large_string", "<u"), "text"),
    (("categor", "enum"), "category"),
)


def is_a(value: Any, module: str, *names: str) -> bool:
    """A library that was never imported has no instances."""
    library = sys.modules.get(module)
    return isinstance(value, tuple(getattr(library, name, ()) for name in names))


def is_frame(value: Any) -> bool:
    return is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame")


class _AnyFrame(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return is_frame(value)


class Frame(metaclass=_AnyFrame):
    """For `isinstance`: a pandas or polars DataFrame."""


def is_tabular(value: Any) -> bool:
    return (
        is_a(value, "pandas", "DataFrame", "Series")
        or is_a(value, "polars", "DataFrame", "Series")
        or (is_a(value, "numpy", "ndarray") and value.ndim > 0)
    )


def outline(value: Any) -> str:
    """Shape, columns and types, on one line."""
    if not is_tabular(value):
        return type(value).__name__
    if not is_frame(value):
        shape = " × ".join(map(str, value.shape))
        kind = "Array" if is_a(value, "numpy", "ndarray") else "Series"
        return f"{kind} of {shape} values ({_plain(value.dtype)})"
    head = _corner(value, 0)
    columns = [
        f"{cell_text(n)} ({_plain(t)})" for n, t in zip(head.columns, head.dtypes, strict=True)
    ]
    if value.shape[1] > COLUMNS:
        columns.append(f"and {value.shape[1] - COLUMNS} more")
    return f"{_size(value)}: {', '.join(columns)}"


def table(value: Any) -> Table:
    count = len(value) if len(value) <= SMALL_ROWS else ROWS
    head = _corner(value, count)
    if is_a(head, "pandas", "DataFrame"):
        columns = list(head.columns)
        rows = [list(row) for row in head.itertuples(index=False, name=None)]
        # Plain row numbers say nothing, but the labels of a grouped result are half of it.
        if any(head.index.names) or list(head.index) != list(range(count)):
            columns = [name or "" for name in head.index.names] + columns
            labels = [at if head.index.nlevels > 1 else (at,) for at in head.index]
            rows = [[*label, *row] for label, row in zip(labels, rows, strict=False)]
    elif is_frame(head):
        columns, rows = head.columns, head.rows()
    else:
        columns, rows = [], head
    caption = _size(value) if is_frame(value) else outline(value)
    if count < len(value):
        caption += f", cut to the first {count} rows"
    if math.prod(value.shape[1:]) > COLUMNS:
        caption += f", cut to the first {COLUMNS} columns"
    return Table(
        caption, [cell_text(name) for name in columns], [list(map(cell_text, r)) for r in rows]
    )


def summary(value: Any, shown: Table) -> str:
    text = io.StringIO()
    text.write(outline(value) + "\n")
    csv.writer(text, lineterminator="\n").writerows(filter(None, [shown.columns, *shown.rows]))
    if len(shown.rows) < len(value):
        text.write(f"(cut: the first {len(shown.rows)} of {len(value)} rows)")
    return text.getvalue().strip()


def _size(frame: Any) -> str:
    return f"DataFrame of {frame.shape[0]} rows × {frame.shape[1]} columns"


def _corner(value: Any, rows: int) -> Any:
    if is_a(value, "numpy", "ndarray"):
        return [value[at : at + 1].flat[:COLUMNS].ravel().tolist() for at in range(rows)]
    head = value.head(rows) if is_a(value, "polars", "DataFrame", "Series") else value.iloc[:rows]
    if not is_frame(head):
        head = head.to_frame("value" if head.name in (None, "") else head.name)
    return head.iloc[:, :COLUMNS] if is_a(head, "pandas", "DataFrame") else head[:, :COLUMNS]


def _plain(dtype: Any) -> str:
    """One word for a type, the same in every library and version."""
    name = str(dtype).lower()
    if name.startswith("interval"):
        return "interval"
    return next((word for starts, word in _PLAIN_TYPES if name.startswith(starts)), name[:_CELL])


def cell_text(value: Any) -> str:
    if isinstance(value, float) or is_a(value, "numpy", "floating"):
        # Every digit costs a token, but whole units and cents must survive.
        return f"{value:.2f}".removesuffix(".00") if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, list | dict | set | bytes):
        value = reprlib.repr(value)
    text = str(value)[: _CELL + 1].replace("\n", " ")
    return text if len(text) <= _CELL else text[: _CELL - 1] + "…"

"""A value as short text that is the same on every run, machine and library version.

This is part of the recording format: a change here makes stored recordings miss.
"""

from __future__ import annotations

import dataclasses
import enum
import hashlib
import json
import re
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from typing import Any

from pydantic import BaseModel

from ..tools.figures import figure_of
from ..tools.frames import is_a, is_tabular

_READABLE = 200
_MAX_DEPTH = 20
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_LONG_FLOAT = re.compile(r"(?<![\d.])\d{1,20}\.\d{11,20}(?!\d)")
_KEPT_BITS = 30
_ZERO = 1e-14
_SLAB = 100_000


def fingerprint(value: Any) -> str:
    return abridged(_spell(value, ()))


def raised(exception_class: str) -> str:
    """An exception's message names paths, and changes between library versions."""
    return f"(raised {exception_class})"


def abridged(text: str) -> str:
    if len(text) <= _READABLE:
        return text
    return f"{text[:_READABLE]}… #{hashlib.sha256(_bytes(text)).hexdigest()[:16]}"


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _spell(value: Any, inside: tuple[int, ...]) -> str:
    if isinstance(value, enum.Enum):
        value = value.value
    if is_a(value, "numpy", "number", "bool_", "str_"):
        value = value.item()
    if isinstance(value, str):
        steady = _LONG_FLOAT.sub(lambda number: f"{float(number[0]):.10g}", value)
        return json.dumps(steady, ensure_ascii=False)
    if isinstance(value, float):
        return "0" if abs(value) < _ZERO else f"{value:.10g}"
    if value is None or isinstance(value, int):
        return hex(value) if value and value.bit_length() > 1000 else str(value)
    if isinstance(value, BaseException):
        return raised(type(value).__name__)
    if figure_of(value) is not None:
        return "(figure)"
    if is_tabular(value):
        return _spell_table(value)
    if id(value) in inside or len(inside) > _MAX_DEPTH:
        return "…"
    inside = (*inside, id(value))
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        pairs = (f"{_spell(key, inside)}: {_spell(item, inside)}" for key, item in value.items())
        return f"{{{', '.join(sorted(pairs))}}}"
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(_spell(item, inside) for item in value))}}}"
    if isinstance(value, list | tuple | deque | ValuesView):
        return f"[{', '.join(_spell(item, inside) for item in value)}]"
    return _ADDRESS.sub("", str(value))


def _spell_table(value: Any) -> str:
    if is_a(value, "numpy", "ndarray"):
        names, columns = [], [value.__array__().flat]
    else:
        frame = (
            value if hasattr(type(value), "columns") or len(value.shape) == 2 else value.to_frame()
        )
        names = list(frame.columns)
        if is_a(frame, "pandas", "DataFrame"):
            columns = [frame.index, *(frame.iloc[:, at].array for at in range(len(names)))]
        else:
            columns = frame.get_columns()
    digest = hashlib.sha256()
    for column in columns:
        for start in range(0, len(column), _SLAB):
            digest.update(_slab_bytes(column[start : start + _SLAB]))
    shape = "x".join(map(str, value.shape))
    return f"(table {shape} #{digest.hexdigest()[:16]} {_spell(names, ())})"


def _slab_bytes(slab: Any) -> bytes:
    import numpy as np

    is_exotic = is_a(slab, "polars", "Series") and (
        slab.dtype.is_nested() or "128" in str(slab.dtype)
    )
    values = np.fromiter(slab.to_list(), object) if is_exotic else np.asarray(slab)
    if values.dtype.kind == "f":
        mantissas, exponents = np.frexp(np.where(abs(values) < _ZERO, 0, values).astype("<f8"))
        with np.errstate(all="ignore"):
            rounded = np.ldexp(np.round(mantissas * 2**_KEPT_BITS), exponents - _KEPT_BITS)
        return bytes(np.where(np.isnan(rounded), np.nan, rounded + 0.0).tobytes())
    if values.dtype.kind in "iub":
        return bytes(values.astype("<i8").tobytes())
    if values.dtype.kind in "mM":
        return bytes(values.astype(f"<{values.dtype.kind}8[us]").tobytes())
    missing = ("None", "nan", "<NA>", "NaT")
    cells = (_spell(cell, ()) for cell in values.tolist())
    return _bytes("\n".join("" if cell in missing else cell for cell in cells))

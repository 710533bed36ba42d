"""Whether a function plainly only reads, so that running it once more can do no harm."""

from __future__ import annotations

import builtins
import inspect
from typing import Any

from .bytecode import references, stores_anything
from .frames import is_tabular
from .marks import marks_of
from .risk import risk_of
from .signature import innermost

_CALCULATORS = {
    *("math", "statistics", "decimal", "fractions", "datetime", "calendar", "re", "json"),
    *("collections", "itertools", "operator", "difflib", "numpy", "pandas", "polars", "scipy"),
    # What these send is for risk.py to find.
    *("time", "zoneinfo", "requests", "httpx", "urllib"),
}
_PLAIN_DATA = (str, bytes, int, float, tuple, list, dict, set, frozenset, type(None))
# Methods and keywords of plain data and frames that change them, or draw.
_ACTS = {
    *("append", "extend", "insert", "remove", "pop", "popitem", "clear", "update", "setdefault"),
    *("add", "discard", "sort", "reverse", "inplace", "setattr", "input", "print"),
    # Its mode may be known only when it runs.
    "open",
    *("plot", "hist", "boxplot"),
}


def only_reads(function: Any) -> bool:
    """Anything that it can't see through counts as acting."""
    if function is None or marks_of(function).confirm:
        return False
    return _only_reads(innermost(function), set()) and risk_of(function) is None


def _only_reads(function: Any, seen: set[Any]) -> bool:
    if function in seen:
        return True
    seen.add(function)
    if not inspect.isfunction(function) or function.__closure__:
        return False
    chains, constants = references(function.__code__)
    words = {name for chain in chains for name in chain} | {c for c in constants if type(c) is str}
    if words & _ACTS or stores_anything(function.__code__):
        return False
    scope = function.__globals__
    return all(
        _is_harmless(scope[root], seen) if root in scope else _is_local_or_known(root, function)
        for root in {chain[0] for chain in chains}
    )


def _is_local_or_known(root: str, function: Any) -> bool:
    is_imported_inside = root.isidentifier() and root not in function.__code__.co_cellvars
    return not is_imported_inside or root in _CALCULATORS or hasattr(builtins, root)


def _is_harmless(value: Any, seen: set[Any]) -> bool:
    if isinstance(value, _PLAIN_DATA) or is_tabular(value):
        return True
    is_code = inspect.isroutine(value) or isinstance(value, type)
    home = value.__name__ if inspect.ismodule(value) else is_code and value.__module__
    if home and home.partition(".")[0] in _CALCULATORS:
        return True
    return inspect.isfunction(value) and _only_reads(value, seen)

"""The values that a tool's parameters are likely to take, read from the notebook's frames."""

from __future__ import annotations

import inspect
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .frames import is_a, is_frame
from .schema import alternatives
from .signature import innermost
from .spec import ToolSpec

# Past these, a column is no category. The rows bound the time that a turn spends looking.
MAX_VALUES = 200
MAX_ROWS = 1_000_000
_MAX_KEYS = 20_000
_MAX_LENGTH = 40
_FIRST_LOOK = 2000

Values = tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary:
    # By tool and parameter: the values of the column that has the parameter's name.
    values: dict[str, dict[str, Values]] = field(default_factory=dict)
    # By tool and parameter: a column of that name whose whole numbers each pick out one row.
    keys: dict[str, dict[str, frozenset[int]]] = field(default_factory=dict)
    # The columns of each frame that can be passed by name.
    columns: dict[str, Values] = field(default_factory=dict)

    def of(self, tool: str) -> dict[str, Values]:
        return self.values.get(tool, {})


def vocabulary_of(specs: list[ToolSpec], passable: Mapping[str, Any]) -> Vocabulary:
    """A frame that the function itself reads comes first, then those of the other tools."""
    own = {spec.name: frames_read(spec.function) for spec in specs}
    shared = {name: frame for name, frame in passable.items() if is_frame(frame)}
    for frames in own.values():
        shared |= frames
    known: dict[tuple[str, str], tuple[Any, ...]] = {}

    def among(frames: dict[str, Any], parameter: str) -> tuple[Any, ...]:
        found: dict[Any, None] = {}
        for name, frame in frames.items():
            if (name, parameter) not in known:
                known[name, parameter] = _labels(frame, parameter)
            found |= dict.fromkeys(known[name, parameter])
        return tuple(found)

    vocabulary = Vocabulary()
    for spec in specs:
        for name in spec.parameters["properties"]:
            labels = among(own[spec.name], name) or among(shared, name)
            if labels and all(type(label) is int for label in labels):
                vocabulary.keys.setdefault(spec.name, {})[name] = frozenset(labels)
            elif labels and name in text_parameters(spec):
                vocabulary.values.setdefault(spec.name, {})[name] = tuple(map(str, labels))
    return vocabulary


def text_parameters(spec: ToolSpec) -> list[str]:
    return [
        name
        for name, schema in spec.parameters["properties"].items()
        if name not in spec._objects
        and any(o.get("type") in ("string", None) and "enum" not in o for o in alternatives(schema))
    ]


def columns_of(frames: Mapping[str, Any]) -> dict[str, Values]:
    return {
        name: tuple(column for column in frame.columns if isinstance(column, str))
        for name, frame in frames.items()
        if is_frame(frame)
    }


def frames_read(function: Any) -> dict[str, Any]:
    """The global frames that a function names, itself or through its neighbours."""
    return dict(_frames_read(function, set()))


def _frames_read(function: Any, seen: set[str]) -> Iterator[tuple[str, Any]]:
    plain = function and innermost(function)
    if not inspect.isfunction(plain):
        return
    for name in _names_in(plain.__code__):
        if name in seen:
            continue
        seen.add(name)
        value = plain.__globals__.get(name)
        if is_frame(value):
            yield name, value
        elif inspect.isfunction(value) and value.__globals__ is plain.__globals__:
            yield from _frames_read(value, seen)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _labels(frame: Any, parameter: str) -> tuple[Any, ...]:
    """The categories or the keys in the frame's column of that name."""
    column = _column(frame, parameter) if len(frame) <= MAX_ROWS else None
    if column is None:
        return ()
    first = distinct(column.head(_FIRST_LOOK))
    if all(type(value) is int for value in first):
        keys = distinct(column) if len(frame) <= _MAX_KEYS else []
        return tuple(keys) if len(keys) == len(frame) else ()
    values = distinct(column) if len(first) <= MAX_VALUES else first
    are_short = all(isinstance(value, str) and len(value) <= _MAX_LENGTH for value in values)
    return tuple(values) if are_short and len(values) <= MAX_VALUES else ()


def _column(frame: Any, parameter: str) -> Any:
    names = [name for name in frame.columns if str(name).casefold() == parameter.casefold()]
    if len(names) == 1:
        return frame[names[0]]
    if is_a(frame, "pandas", "DataFrame") and list(frame.index.names).count(parameter) == 1:
        return frame.index.get_level_values(parameter).to_series()
    return None


def distinct(column: Any) -> list[Any]:
    try:
        if is_a(column, "pandas", "Series"):
            return list(column.dropna().drop_duplicates().tolist())
        return list(column.drop_nulls().unique(maintain_order=True).to_list())
    except Exception:
        # Lists and other objects that can't be compared are no labels.
        return []

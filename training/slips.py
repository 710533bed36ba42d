"""Slips that a small model makes, put before the right call to teach it the way on from an error.

The error is the product's own, and a slip that doesn't fail is left out.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from forge_magics import ToolSpec
from forge_magics.core.messages import ToolCall

Frames = Mapping[str, pd.DataFrame]
# Nearly every call has such a slip, which would crowd out the other kinds.
_MISTAKES_THE_FUNCTION = 0.5
_QUERY_SLIPS = (
    (r"\byear\(([\w\".]+)\)(?= (=|>|<|BETWEEN))", r"\1"),
    (r"\b((?i:year|yr))(?= (=|>|<|BETWEEN))", r"year(\1)"),
    (r"\(SELECT (\w+\([\w\".]+\)) FROM \w+\)", r"\1"),
    (r" JOIN \w+ (USING \(\w+\)|ON \S+ = \S+)", ""),
    (r" GROUP BY .*?(?= ORDER| HAVING| LIMIT|$)", ""),
    (r" HAVING ", " WHERE "),
    (r"\(\(([\w\".]+) = '\w+'\)::INT\)", r"(\1)"),
    (r"\"([^\"]+)\"", r"\1"),
)


def of_call(
    call: ToolCall,
    question: str,
    frames: Frames,
    specs: Iterable[ToolSpec],
    chain: tuple[str, ToolCall] | None,
    rng: random.Random,
) -> list[tuple[ToolCall, str]]:
    """Each with the key that its function would miss. `chain` is its result and the next call."""
    found = list(_misnamings(call, question, frames, rng))
    found += _skipped_look_ups(call, *chain, question) if chain else ()
    if not found and rng.random() < _MISTAKES_THE_FUNCTION:
        found += _mistaken_functions(call, specs)
    return found


def of_query(query: str, question: str, tables: Frames, rng: random.Random) -> ToolCall:
    slips = [re.sub(pattern, slip, query, count=1) for pattern, slip in _QUERY_SLIPS]
    names = [it for table in tables.values() for it in table if re.search(_whole(it), query)]
    values = re.findall(r"= '([^']*[A-Za-z][^']*)'", query)
    for right in (rng.choice(each) for each in (names, values) if each):
        slips += [re.sub(_whole(right), _misnamed(right, question, rng), query)] * 2
    return ToolCall("sql", {"query": rng.choice([it for it in slips if it != query] or [query])})


def _misnamings(
    call: ToolCall, question: str, frames: Frames, rng: random.Random
) -> Iterator[tuple[ToolCall, str]]:
    """The call with another frame, column or category."""
    texts = {key: value for key, value in call.arguments.items() if isinstance(value, str)}
    passed = [key for key, value in texts.items() if value in frames]
    for key, value in texts.items():
        wrong = _misnamed(value, question, rng)
        is_column = passed and value in frames[texts[passed[0]]]
        is_category = not passed and any(value in _categories(it) for it in frames.values())
        if (is_column or is_category) and not any(
            wrong in it or wrong in _categories(it) for it in frames.values()
        ):
            yield ToolCall(call.name, {**call.arguments, key: wrong}), wrong
        for other in frames if is_column else ():
            if value not in frames[other]:
                yield ToolCall(call.name, {**call.arguments, passed[0]: other}), value


def _mistaken_functions(
    call: ToolCall, specs: Iterable[ToolSpec]
) -> Iterator[tuple[ToolCall, str]]:
    """The call's first value, given to a function that looks up another kind of thing."""
    value = next(iter(call.arguments.values()), None)
    for spec in specs if isinstance(value, str) else ():
        needed = spec.parameters.get("required", [])
        if len(needed) == 1 and spec.name != call.name and needed[0] not in call.arguments:
            yield ToolCall(spec.name, {needed[0]: value}), str(value)


def _skipped_look_ups(
    look_up: ToolCall, result: str, then: ToolCall, question: str
) -> Iterator[tuple[ToolCall, str]]:
    """A chain's second call, with what should have been looked up in place of what was found."""
    given = next(iter(look_up.arguments.values()), None)
    for key, value in then.arguments.items() if isinstance(given, str) else ():
        if isinstance(value, str) and value in result and value.lower() not in question.lower():
            yield ToolCall(then.name, {**then.arguments, key: given}), str(given)


def _categories(frame: pd.DataFrame) -> set[str]:
    columns = (set(frame[it].dropna()) for it in frame.select_dtypes(exclude="number"))
    return {value for values in columns if len(values) <= 12 for value in values}


def _whole(name: str) -> str:
    return rf"(?<![\w.]){re.escape(name)}(?![\w.(])"


def _misnamed(name: str, question: str, rng: random.Random) -> str:
    """The question's word for it, most likely, or a part of it."""
    words = re.findall(r"[^\W\d]{4,}", question) or [name]
    alike = [word for word in words if word[:2].lower() == name[:2].lower() and word != name]
    parts = [
        it for it in (re.split(r"\W|_", name)[0], name.lower(), f"{name}s") if it and it != name
    ]
    return re.sub(r"\\", "", rng.choice(alike or [*parts, *rng.choices(words, k=3)]))

"""Frames of random rows, made up from a notebook's column lists."""

from __future__ import annotations

import random
import re
from typing import Any

import pandas as pd

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_MANY = 40


def frames_of(lists: dict[str, str], rng: random.Random) -> dict[str, pd.DataFrame]:
    specs = {name: _specs(text) for name, text in lists.items()}
    linked = {
        s[2:].partition(".")[0] for each in specs.values() for s in each.values() if "->" in s
    }
    made: dict[tuple[str, str], list[Any]] = {}
    lengths = {}
    for name, columns in specs.items():
        own = [len(spec.split("|")) for spec in columns.values() if spec.startswith("unique ")]
        lengths[name] = min(
            own, default=rng.randint(30, 90) if name in linked else rng.randint(300, 900)
        )

    def column(table: str, name: str) -> list[Any]:
        if (table, name) not in made:
            spec = specs[table][name].removesuffix("?").strip()
            if spec.startswith("->"):
                values = rng.choices(column(*spec[2:].split(".", 1)), k=lengths[table])
            else:
                values = _values(spec, lengths[table], rng)
            if specs[table][name].endswith("?"):
                values = [
                    None if at % 13 == 2 or rng.random() < 0.03 else it
                    for at, it in enumerate(values)
                ]
            made[table, name] = values
        return made[table, name]

    return {t: pd.DataFrame({name: column(t, name) for name in specs[t]}) for t in specs}


def _specs(text: str) -> dict[str, str]:
    pairs = [part.strip().partition("=") for part in text.split("; ")]
    return {name: spec for name, _, spec in pairs}


def _values(spec: str, count: int, rng: random.Random) -> list[Any]:
    if key := re.fullmatch(r"id(?: (.*?)(\d+))?", spec):
        prefix, first = key[1], key[2] or "1"
        numbers = range(int(first), int(first) + count)
        return [f"{prefix}{n:0{len(first)}}" if prefix else n for n in numbers]
    if spec == "bool":
        return [rng.random() < 0.4 for _ in range(count)]
    if spec.startswith("unique "):
        return _typed(spec.removeprefix("unique ").split("|"))[:count]
    if "|" in spec:
        return _choices(spec.split("|"), count, rng)
    low, dots, high = spec.partition("..")
    if not dots:
        raise ValueError(f"{spec!r} is no kind of column")
    if _NUMBER.fullmatch(low) and _NUMBER.fullmatch(high):
        decimals = max(len(end.partition(".")[2]) for end in (low, high))
        if not decimals:
            return [rng.randint(int(low), int(high)) for _ in range(count)]
        return [round(rng.uniform(float(low), float(high)), decimals) for _ in range(count)]
    start, span = pd.Timestamp(low), pd.Timestamp(high) - pd.Timestamp(low)
    moments = pd.DatetimeIndex([start + span * rng.random() for _ in range(count)])
    return list(moments.round("min") if ":" in low else moments.round("D").date)


def _choices(listed: list[str], count: int, rng: random.Random) -> list[Any]:
    given = [value for value in listed if value != "..."]
    values = _typed(given) if given == listed else given + _more_like(given, rng)
    # Each comes at least once, and those that were written are the commonest.
    weights = [rng.uniform(1, 2) * (4 if at < len(given) else 1) for at in range(len(values))]
    rows = (values + rng.choices(values, weights, k=count))[:count]
    return rng.sample(rows, count)


def _typed(values: list[str]) -> list[Any]:
    if not all(_NUMBER.fullmatch(value) and not re.match(r"0\d", value) for value in values):
        return list(values)
    return [float(value) if "." in "".join(values) else int(value) for value in values]


def _more_like(given: list[str], rng: random.Random) -> list[str]:
    """Halves of the given texts joined anew, with other digits."""

    def blend() -> str:
        first, second = rng.choice(given), rng.choice(given)
        text = first[: rng.randint(1, len(first))] + second[rng.randint(1, len(second)) :]
        return re.sub(r"\d", lambda _: str(rng.randrange(10)), text).strip()

    blends = dict.fromkeys(blend() for _ in range(3 * _MANY))
    return [text for text in blends if text not in given][:_MANY]

"""What a model is told of each table: columns, types and the values of small categories."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from typing import Any

import duckdb

from ..core.mentions import Text, folded
from ..core.table_read import TableRead
from ..tools.sketches import MAX_CODES, ROWS_FOR_CODES, column_sketch
from .syntax import identifier, literal

# A table is described from its first rows, which bounds the time that a turn spends looking.
_LOOKED_AT_ROWS, _LOOKED_AT_CELLS = 100_000, 2_000_000
_KEPT_VALUES, _TOLD_VALUES, _EXAMPLES = 500, 12, 3
_LONGEST_VALUE = 60
_WIDE = 40
_SHORT = 3
_YEARS = range(1600, 2101)
_WHOLE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$")
_NUMBER = re.compile(rf"{_WHOLE.pattern}|(DOUBLE|FLOAT|DECIMAL.*\))$")
_TYPE_WORDS = {"VARCHAR": "text", "BOOLEAN": "bool"}
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Column:
    name: str
    # The name as a query must have it.
    written: str
    type: str
    # The commonest first.
    values: tuple[str, ...] = ()
    has_more: bool = False
    # All the values of a column of whole numbers that has very few, or the span of its years.
    codes: tuple[str, ...] = ()
    # What its numbers were written with.
    unit: str = ""
    gaps: int = 0
    is_category: bool = False

    @property
    def sketch(self) -> str:
        kind = self.unit if self.is_number else _TYPE_WORDS.get(self.type, self.type.lower())
        return column_sketch(self.written, kind, self.values or self.codes, self.has_more)

    def __str__(self) -> str:
        is_whole = len(self.values) <= _TOLD_VALUES and not self.has_more
        told = ", ".join(map(literal, self.values if is_whole else self.values[:_EXAMPLES]))
        comment = told and f" -- {told}{'' if is_whole else ', ...'}"
        return f"{self.written} {self.type},{comment}{self.unit and f' -- in {self.unit}'}"

    @property
    def is_number(self) -> bool:
        return bool(_NUMBER.match(self.type))

    @property
    def is_whole(self) -> bool:
        return bool(_WHOLE.match(self.type))

    @property
    def is_date(self) -> bool:
        return self.type.startswith(("DATE", "TIMESTAMP"))

    def values_in(self, question: str, text: Text) -> list[str]:
        """A short code counts only in its own letter case, since IN and OR are words too."""
        return [
            value
            for value in self.values
            if folded(value) and _is_in(text, value)
            if len(value) > _SHORT or value.islower() or re.search(_as_word(value), question)
            if len(value) > 1
        ]


def _is_in(text: Text, value: str) -> bool:
    """As it is, or with a letter or two of an ending."""
    stem = folded(value)
    has_ending = len(stem) > _SHORT and any(stem in (w[:-1], w[:-2]) for w in text.words)
    return has_ending or text.spells_out(value)


def _as_word(value: str) -> str:
    return rf"(?<!\w){re.escape(value)}(?!\w)"


@dataclass(frozen=True)
class Outline:
    name: str
    written: str
    columns: tuple[Column, ...]
    rows: int
    # How it was read.
    decisions: tuple[str, ...] = ()

    def reading(self, stamp: object) -> TableRead:
        columns = tuple(
            (it.name, it.type + (it.unit and f" in {it.unit}"), it.gaps) for it in self.columns
        )
        return TableRead(self.name, self.rows, columns, self.decisions, stamp)

    @property
    def is_wide(self) -> bool:
        return len(self.columns) > _WIDE

    @property
    def sketch(self) -> str:
        return f"table {self.written}: {', '.join(column.sketch for column in self.columns)}"

    def __str__(self) -> str:
        if not self.is_wide:
            lines = [str(column) for column in self.columns]
        else:
            by_type: dict[str, list[str]] = {}
            for column in self.columns:
                if not column.values:
                    by_type.setdefault(column.type, []).append(column.written)
            lines = [str(column) for column in self.columns if column.values]
            lines += [f"{', '.join(names)} {kind}," for kind, names in by_type.items()]
        return "\n  ".join([f"CREATE TABLE {self.written} (", *lines]) + "\n);"


@functools.cache
def _reserved() -> set[str]:
    with duckdb.connect() as connection:
        words = connection.sql("SELECT keyword_name, keyword_category FROM duckdb_keywords()")
        return {word for word, kind in words.fetchall() if kind in ("reserved", "type_function")}


def outline(name: str, connection: Any, units: dict[str, str]) -> Outline:
    def written(word: str) -> str:
        is_plain = _PLAIN_NAME.fullmatch(word) and word.lower() not in _reserved()
        return word if is_plain else identifier(word)

    table = connection.sql(f"FROM {identifier(name)}")
    types = {column: _plain(kind) for column, kind in zip(table.columns, table.types, strict=True)}
    categories = {
        n for n, kind in zip(table.columns, table.types, strict=True) if kind.id == "enum"
    }
    texts = [column for column, kind in types.items() if kind == "VARCHAR"]
    values = _commonest(name, texts, connection) if texts else {}
    whole = [column for column, kind in types.items() if _WHOLE.match(kind)]
    codes = _years(name, whole, connection) | _codes(name, whole, connection) if whole else {}
    counts = ", ".join(["count(*)", *(f"count({identifier(column)})" for column in types)])
    rows, *present = connection.sql(f"SELECT {counts} FROM {identifier(name)}").fetchall()[0]
    columns = (
        Column(
            n,
            written(n),
            kind,
            *values.get(n, ((), False)),
            codes.get(n, ()),
            units.get(n, ""),
            rows - count,
            n in categories,
        )
        for (n, kind), count in zip(types.items(), present, strict=True)
    )
    return Outline(name, written(name), tuple(columns), rows)


def _cells(name: str, columns: list[str], cells: list[str]) -> tuple[str, int]:
    """A query for each cell's value and its column's place, and the rows that it looks at."""
    rows = min(_LOOKED_AT_ROWS, _LOOKED_AT_CELLS // len(columns))
    first = f"SELECT {', '.join(map(identifier, columns))} FROM {identifier(name)} LIMIT {rows}"
    listed = f"unnest([{', '.join(cells)}]) AS value, unnest(range({len(cells)})) AS place"
    return f"SELECT {listed} FROM ({first})", rows


def _codes(name: str, whole: list[str], connection: Any) -> dict[str, tuple[str, ...]]:
    cells, rows = _cells(name, whole, [f"{identifier(column)}::VARCHAR" for column in whole])
    # The first rows of a longer table may hold only the first few years, say.
    found = connection.sql(
        f"""SELECT place, list(DISTINCT value) FILTER (value IS NOT NULL) FROM ({cells})
        GROUP BY place HAVING count(DISTINCT value) BETWEEN 1 AND {MAX_CODES}
        AND count(*) >= {ROWS_FOR_CODES} AND (count(*) < {rows} OR max(length(value)) = 1)"""
    )
    return {whole[place]: tuple(sorted(values, key=int)) for place, values in found.fetchall()}


def _years(name: str, whole: list[str], connection: Any) -> dict[str, tuple[str, ...]]:
    """Told only the name `year`, a small model takes it for a date."""
    ends = ", ".join(f"[min({it}), max({it})]" for it in map(identifier, whole))
    [found] = connection.sql(f"SELECT {ends} FROM {identifier(name)}").fetchall()
    return {
        column: (f"{least}..{most}",)
        for column, (least, most) in zip(whole, found, strict=True)
        if least is not None and least in _YEARS and most in _YEARS
    }


def _plain(kind: Any) -> str:
    return "VARCHAR" if kind.id == "enum" else re.sub(r"^TIMESTAMP_\w+", "TIMESTAMP", str(kind))


def _commonest(
    name: str, texts: list[str], connection: Any
) -> dict[str, tuple[tuple[str, ...], bool]]:
    cut = [f"left({identifier(text)}::VARCHAR, {_LONGEST_VALUE + 1})" for text in texts]
    cells, rows = _cells(name, texts, cut)
    counted = connection.sql(
        f"""SELECT place, sum(n), count(value), min_by(value, (-n, value), {_KEPT_VALUES})
        FILTER (length(value) <= {_LONGEST_VALUE} AND NOT contains(value, chr(10)))
        FROM (SELECT place, value, count(*) AS n FROM ({cells}) GROUP BY ALL)
        GROUP BY place"""
    )
    return {
        texts[place]: (tuple(values or ()), seen >= rows or distinct > len(values or ()))
        for place, seen, distinct, values in counted.fetchall()
    }

"""A CSV file as people save it, as a SELECT. What could be read in two ways is refused."""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

import duckdb

from ..errors import InputError
from .syntax import identifier, literal

_DELIMITERS = ",;\t|"
_FIRST_LINES = 50
_SAMPLE_ROWS = 20_000
_FEWEST_SUMMED = 3
_TEXT = "VARCHAR"
_MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "null", "NULL", "-")
_GAPS = " \u00a0\u202f'"
# By the decimal mark: how a number looks, and the marks that group its digits.
_NOTATIONS = {
    point: (
        re.compile(rf"[-+]?(0|[1-9]\d*|[1-9]\d{{0,2}}([{marks}]\d{{3}})+)([{point}]\d+)?"),
        marks,
    )
    for point, marks in {".": f",{_GAPS}", ",": f".{_GAPS}"}.items()
}
_SLASHED_DATE = re.compile(r"(0?\d|1[0-2])[/-](0?\d|1[0-2])[/-]\d{4}\b")
_REMEDY = "Read it with pandas.read_csv, and pass the frame."


def select_from(file: Path, connection: Any) -> str:
    delimiter, skipped = _layout(file)
    options = f"delim={literal(delimiter)}, skip={skipped}, header=true, quote='\"', escape='\"'"
    read = f"read_csv({literal(str(file))}, {options}, hive_partitioning=false"
    try:
        sample = connection.sql(f"FROM {read}, all_varchar=true) LIMIT {_SAMPLE_ROWS}")
        rows = sample.fetchall()
    except duckdb.InvalidInputException:
        raise InputError(
            f"The lines of {file.name} differ in their number of cells, their line ends or their "
            f"encoding. {_REMEDY}"
        ) from None
    columns = {
        name: {row[at].strip() for row in rows if row[at]} - {""}
        for at, name in enumerate(sample.columns)
    }
    _refuse_unclear_dates(columns, file)
    numbers = _numbers(columns, delimiter, file)
    if numbers:
        read += f", types={{{', '.join(f'{literal(name)}: {literal(_TEXT)}' for name in numbers)}}}"
    selected = (f"{numbers.get(name, identifier(name))} AS {identifier(name)}" for name in columns)
    has_any = " OR ".join(f"{identifier(name)} IS NOT NULL" for name in columns)
    select = f"SELECT {', '.join(selected)} FROM (FROM {read}) WHERE {has_any})"
    if _FEWEST_SUMMED < len(rows) < _SAMPLE_ROWS:
        _refuse_a_total(connection.sql(select), file)
    return select


def _refuse_a_total(table: Any, file: Path) -> None:
    kinds = zip(table.columns, table.types, strict=True)
    figures = [identifier(name) for name, kind in kinds if kind.id in ("bigint", "double")]
    rows = table.project(", ".join(figures)).fetchall() if figures else []
    summed = [
        math.isclose(last, sum(filter(None, above)))
        for *above, last in zip(*rows, strict=True)
        if last and len(set(filter(None, above))) >= _FEWEST_SUMMED
    ]
    if summed and all(summed):
        raise InputError(
            f"The last row of {file.name} is the sum of the others, and would count them twice. "
            f"Delete it. {_REMEDY.replace('Read', 'If it is data, read')}"
        )


def _layout(file: Path) -> tuple[str, int]:
    """The delimiter, and how many lines of title lie above the header."""
    try:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            lines = list(itertools.islice(stream, _FIRST_LINES))
        layouts = [_layout_by(delimiter, lines) for delimiter in _DELIMITERS]
    except UnicodeDecodeError:
        raise InputError(f"{file.name} is not UTF-8. Save it as CSV UTF-8.") from None
    except csv.Error as error:
        raise InputError(f"{file.name} can't be read: {error}. {_REMEDY}") from None
    if not "".join(lines).strip():
        raise InputError(f"{file.name} is empty.")
    return max(layouts, key=lambda layout: layout[0])[1:]


def _layout_by(delimiter: str, lines: list[str]) -> tuple[tuple[int, int], str, int]:
    rows = list(csv.reader(lines, delimiter=delimiter))
    widths = Counter(len(row) for row in rows if any(row))
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    # A spreadsheet pads its title to the full width, and pandas leaves its index unnamed.
    filled = {at: sum(map(bool, row)) for at, row in enumerate(rows) if len(row) == width}
    header = next((at for at, n in filled.items() if n > width / 2 or (n and not rows[at][0])), 0)
    is_header = not any(cell.strip().isdigit() for cell in (rows[header] if rows else [])[:1])
    return (count * (width > 1), is_header), delimiter, header


def _refuse_unclear_dates(columns: dict[str, set[str]], file: Path) -> None:
    for name, values in columns.items():
        dates = [_SLASHED_DATE.match(value) for value in sorted(values)]
        unclear = [date[0] for date in dates if date and int(date[1]) != int(date[2])]
        if unclear and all(dates):
            raise InputError(
                f"In {file.name}, {unclear[0]} in {name} could be day first or month first. "
                + _REMEDY
            )


def _numbers(columns: dict[str, set[str]], delimiter: str, file: Path) -> dict[str, str]:
    """An expression for each column of numbers that DuckDB would misread, or leave as text."""
    fitting = {
        name: [p for p, (look, _) in _NOTATIONS.items() if all(map(look.fullmatch, present))]
        for name, values in columns.items()
        if (present := values.difference(_MISSING)) and not all(map(str.isdigit, values))
    }
    certain = {points[0] for points in fitting.values() if len(points) == 1}
    expressions = {}
    for name, points in fitting.items():
        marked = sorted(value for value in columns[name] if "," in value or "." in value)
        if len(points) == 2 and marked:
            is_usual = delimiter == "," and "." in marked[0]
            points = ["."] if is_usual and not certain else list(certain)
            if len(points) != 1:
                raise InputError(
                    f"In {file.name}, {marked[0]} in {name} could have a decimal mark or a "
                    f"thousands mark. {_REMEDY}"
                )
        if points:
            expressions[name] = _as_number(name, points[0])
    return expressions


def _as_number(name: str, point: str) -> str:
    cell, missing = f"trim({identifier(name)})", ", ".join(map(literal, ("", *_MISSING)))
    plain = f"translate({cell}, {literal(point + _NOTATIONS[point][1])}, '.')"
    return f"CASE WHEN {cell} NOT IN ({missing}) THEN CAST({plain} AS DOUBLE) END"

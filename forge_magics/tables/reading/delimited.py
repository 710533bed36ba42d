"""CSV as people save it. The rows of data are copied to a plain file, which DuckDB reads."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import duckdb

from ...core.table_read import Caution
from ...errors import InputError
from ..engine import Engine
from ..syntax import identifier, literal
from . import layout, totals
from .layout import Row
from .separators import ONE_COLUMN, SEPARATORS, separator_of
from .source import Raw, as_text, check_width, distinct_names
from .spellings import kind_of

_FIRST_LINES, _LAST_LINES, _LAST_BYTES = 80, 30, 1 << 20
_BLOCK = 1 << 22
# DuckDB drops all that follows a quote which is never closed, and would drop this too.
_END = "\x1eend"
_SUMMARY_ROWS = 6


class Delimited:
    def __init__(self, label: str, opener: str, body: Path, engine: Engine) -> None:
        """`opener` is the start of a pandas call that reads it, and `body` a file to work in."""
        self._label, self._opener, self._body, self._engine = label, opener, body, engine
        self._line = "line"
        self._decisions: list[str] = []

    def read(self, text: TextIO, is_sheet: bool = False) -> Raw:
        lines = list(itertools.islice(text, _FIRST_LINES))
        self._line = "row" if is_sheet else "line"
        try:
            self._separator = "," if is_sheet else separator_of(lines, self._label)
            rows, starts = self._rows(lines)
        except csv.Error as error:
            raise InputError(f"{self._label} can't be read: {error}.") from None
        if not any(map(any, rows)):
            raise InputError(f"{self._label} is empty.")
        check_width(layout.usual_filling(rows))
        if not is_sheet and self._separator != ONE_COLUMN:
            self._decisions.append(f"Cells are separated by {SEPARATORS[self._separator]}.")
        top = layout.top_of(rows)
        for at, what in top.left_out.items():
            self._leave_out(starts[at] + 1, rows[at], what)
        if top.header is None:
            told = "There is no header: the first row is like the others."
            self._decisions.append(Caution.of(told, "no header"))
        elif any(map(kind_of, top.names)):
            self._decisions.append(
                f"The header is {self._line} {starts[top.header] + 1:,}, though it has figures."
            )
        if top.is_joined:
            self._decisions.append("The header is two rows, whose names are joined.")
        self._names, self._skipped = distinct_names(top.names), starts[top.start]
        self._first_rows = [row for row in rows[top.start :] if any(row)]
        self._values = layout.value_columns([top.names, *self._first_rows])
        self._copy(lines[self._skipped :], text)
        self._cut_the_end(layout.usual_filling([top.names, *self._first_rows]))
        select = self._without_first_total(self._select())
        unused = self._unused([n for n, it in zip(self._names, top.names, strict=True) if not it])
        options = f", skiprows={starts[top.header]}" if top.header else ""
        options += f", sep={self._separator!r}" * (self._separator not in f",{ONE_COLUMN}")
        return Raw(
            self._label,
            f"SELECT * EXCLUDE ({', '.join(map(identifier, unused))}) FROM ({select})"
            if unused
            else select,
            f"{self._opener}{options}, dtype=str)",
            self._decisions,
            is_all_text=True,
            # Where the decimal mark is a comma, programs separate cells by something else.
            is_english=self._separator in ", " and not is_sheet,
            locate=self._locate,
            first_columns=self._names if unused else None,
        )

    def _rows(self, lines: list[str]) -> tuple[list[Row], list[int]]:
        """And how many lines lie above each, and above the end."""
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        read = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        return [row for row, _ in read], [0, *(end for _, end in read)]

    def _leave_out(self, line: int, row: Row, what: str) -> None:
        shown = " ".join(", ".join(filter(None, row)).split())[:60]
        told = f"Left out {self._line} {line:,}, as {what}: {shown}"
        self._decisions.append(Caution.of(told, f"{what} left out"))

    def _copy(self, lines: list[str], rest: TextIO) -> None:
        self._last_line, self._has_quotes, block = self._skipped, False, "\n"
        with self._body.open("w", encoding="utf-8", newline="\n") as body:
            blocks = itertools.chain(lines, iter(lambda: rest.read(_BLOCK), ""))
            for block in blocks:
                body.write(block)
                self._last_line += block.count("\n")
                self._has_quotes |= '"' in block
            self._last_line += body.write("\n" * (not block.endswith("\n")))

    def _cut_the_end(self, usual: int) -> None:
        lines = self._last_lines()
        rows = [self._rows([line.decode()])[0][0] for line in lines]
        kept = len(rows) - layout.footer_length(rows, usual)
        first_line = self._last_line - len(rows) + 1
        size = self._body.stat().st_size - sum(map(len, lines))

        def end_after(count: int) -> None:
            with self._body.open("r+b") as body:
                body.truncate(body.seek(size))
                body.writelines([*lines[:count], f"{_END}\n".encode()])

        present = [at for at in range(kept) if any(rows[at])]
        suspects = _suspects(rows, present, usual)
        others = [rows[at] for at in present if at < min(suspects)]
        reasons = dict.fromkeys((at for at in range(kept, len(rows)) if any(rows[at])), "a footer")
        for at in suspects:
            if totals.may_be_total(rows[at], others, self._values):
                end_after(at)
                self._check_lines()
                if self._is_total(rows[at], first_line + at, self._select()):
                    below = (it for it in present if it > at)
                    more = {
                        it: "a total" if totals.is_labelled(rows[it]) else "a footer"
                        for it in below
                    }
                    kept, reasons = at, {at: "a total"} | more | reasons
                    break
        end_after(kept)
        self._check_lines()
        for at, reason in reasons.items():
            self._leave_out(first_line + at, rows[at], reason)
        if any(map(totals.is_subtotal, self._first_rows[:-1] + rows[:kept])):
            told = "Rows that look like subtotals are kept, and count as data."
            self._decisions.append(Caution.of(told, "subtotals kept"))

    def _last_lines(self) -> list[bytes]:
        """Back to one that may be part of a cell with line breaks."""
        with self._body.open("rb") as body:
            start = body.seek(max(0, self._body.stat().st_size - _LAST_BYTES))
            lines = body.readlines()[bool(start) :][-_LAST_LINES:]
        whole = itertools.takewhile(
            lambda line: line.count(b'"') % 2 == 0 and len(line) < csv.field_size_limit(),
            lines[::-1],
        )
        return list(whole)[::-1]

    def _without_first_total(self, select: str) -> str:
        row = self._first_rows[0] if self._first_rows else []
        if not (totals.is_labelled(row) and totals.may_be_total(row, [], self._values)):
            return select
        others = f"{select} OFFSET 1"
        if len(self._first_rows) < 3 or not self._is_total(row, self._skipped + 1, others):
            return select
        self._leave_out(self._skipped + 1, row, "a total")
        return others

    def _is_total(self, row: Row, line: int, others: str) -> bool:
        verdict = totals.verdict(row, self._values, self._names, others, self._engine)
        if verdict == "unclear":
            raise InputError(
                f"In {self._label}, {self._line} {line:,} is the sum of the others, and could be "
                "a total or data. Write Total in its first cell, or, if it is data, read the file "
                "with pandas and pass the frame."
            )
        if verdict == "data" and totals.is_labelled(row):
            told = f"Kept {self._line} {line:,} as data: it is not the sum of the others."
            self._decisions.append(Caution.of(told, f"{self._line} {line:,} may be a total"))
        return verdict == "total"

    def _read_csv(self) -> str:
        # DuckDB can't pad short rows in parallel where a cell may have a line break.
        return (
            f"read_csv({literal(str(self._body))}, columns={as_text(self._names)}, header=false, "
            f"auto_detect=false, delim={literal(self._separator)}, quote='\"', escape='\"', "
            f"null_padding=true, parallel={not self._has_quotes}, hive_partitioning=false)"
        )

    def _select(self) -> str:
        cells = (f"nullif(trim({identifier(name)}), '')" for name in self._names)
        return f"FROM {self._read_csv()} WHERE coalesce({', '.join(cells)}) != {literal(_END)}"

    def _check_lines(self) -> None:
        ends = f"FROM {self._read_csv()} WHERE {identifier(self._names[0])} = {literal(_END)}"
        try:
            [(is_whole,)] = self._engine.rows(f"SELECT count(*) {ends}")
        except duckdb.InvalidInputException as error:
            found = re.search(r"on Line: (\d+)", str(error))
            place = f"{self._line} {int(found[1]) + self._skipped:,}" if found else "a line"
            fault = (
                f"has more cells than the header's {len(self._names)}. Name the column, or quote "
                "the text that has a separator in it"
                if "Number of Columns" in str(error)
                else "has a stray quote, or is over 2 MB long. Write a quote within quotes twice"
            )
            raise InputError(f"In {self._label}, {place} {fault}.") from None
        if not is_whole:
            place = self._first_line_with(lambda line: line.count('"') % 2 == 1)
            raise InputError(f"In {self._label}, a quote is never closed. Look from {place} on.")

    def _unused(self, unnamed: list[str]) -> list[str]:
        if not unnamed:
            return []
        counts = ", ".join(f"count(nullif(trim({identifier(name)}), ''))" for name in unnamed)
        [found] = self._engine.rows(f"SELECT {counts} FROM ({self._select()})")
        return [name for name, count in zip(unnamed, found, strict=True) if not count]

    def _locate(self, column: str, text: str) -> str:
        at = self._names.index(column) if column in self._names else len(self._names)
        return self._first_line_with(
            lambda line: (
                text.partition('"')[0] in line and self._rows([line])[0][0][at:][:1] == [text]
            )
        )

    def _first_line_with(self, is_it: Callable[[str], bool]) -> str:
        with self._body.open(encoding="utf-8") as body:
            found = (n for n, line in enumerate(body, self._skipped + 1) if is_it(line))
            return next((f"{self._line} {n:,}" for n in found), "")


def _suspects(rows: list[Row], present: list[int], usual: int) -> list[int]:
    """Rows named as totals that have only their like and remarks below them, or else the last."""
    named = []
    for at in present[::-1][:_SUMMARY_ROWS]:
        if totals.is_labelled(rows[at]):
            named.append(at)
        elif layout.filled(rows[at]) >= usual and not (at and not any(rows[at - 1])):
            break
    return named[::-1] or present[-1:]

"""Give each text column the one type that all of its values have.

The first rows suggest a spelling, and DuckDB looks through the whole column for a value that
doesn't fit it. That value joins the first rows, and so on until a spelling holds or none is left.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from ...core.table_read import Caution
from ...errors import InputError
from ..engine import Engine
from ..syntax import identifier, literal
from .source import Raw, Source, check_width
from .spellings import DATE_ORDER, Spelling, is_gap, spellings_for

_FIRST_ROWS, _FIRST_CELLS = 1000, 100_000
_SHOWN = 40
# Unlike "None" or "-", these are no one's answer.
_GAPS_IN_TEXT = ("NA", "N/A", "#N/A", "NULL", "NaN", "<NA>", "\\N")
# Among such codes, NA may be Namibia or North America.
_CODE = re.compile(r"[A-Z][A-Za-z]|(?!YES|MALE)[A-Z]{3,5}")
_SHORT_YEAR = re.compile(r"^\D*\d\d?\D+\w+\D+\d\d(,? |$)")
_DAY_NUMBERS = range(20_000, 60_000)


@dataclass
class _Column:
    name: str
    # Texts that it is known to have, each with its count.
    seen: Counter[str]
    # Spellings that have been held against all of it, each with the value that broke it, if any.
    broken_by: dict[Spelling, str | None] = field(default_factory=dict)

    @property
    def cell(self) -> str:
        return f"trim({identifier(self.name)})"

    @property
    def values(self) -> list[str]:
        return [text for text in self.seen if not is_gap(text)]

    def likeliest(self) -> list[Spelling]:
        """The plainest spelling that is left, and one that may read the same text otherwise."""
        values = self.values
        left = [
            spelling
            for spelling in spellings_for(values)
            if not self.broken_by.get(spelling) and all(map(spelling.fits, values))
        ]
        rivals = [it for it in left if it.matter == left[0].matter and it.side != left[0].side]
        return left[:1] + rivals[:1]


def typed(raw: Raw, engine: Engine) -> Source:
    types = engine.types(raw.select)
    check_width(len(types))
    columns = _first_values(
        raw,
        [n for n, kind in types.items() if kind == "VARCHAR" and n not in raw.categories],
        engine,
    )
    left = _tested(raw, columns, engine)
    settled = {(it[0].matter, it[0].side) for it in left.values() if len(it) == 1}
    source = Source("", "", list(raw.decisions), first_columns=raw.first_columns)
    selected = {name: identifier(name) for name in types}
    for column in columns:
        if not raw.is_all_text and (pair := _versions(column)):
            told = [f"stays text, since {pair} look like versions or codes"]
        elif not left[column.name] or not column.values:
            selected[column.name], told = _as_text(column, raw)
            source.decisions += _why_text(column, raw, engine)
        else:
            spelling = _chosen(column, left[column.name], settled, raw, engine)
            selected[column.name], told = spelling.value(column.cell), _told(column, spelling)
            source.units[column.name] = spelling.unit
            source.decisions += _serial_dates(column)
            told += [f"{pair} are numbers, and no versions"] if (pair := _versions(column)) else []
            if spelling.utc_sql and (twin := f"{column.name}_utc") not in types:
                source.first_columns = source.first_columns or list(types)
                selected[twin] = spelling.utc(column.cell)
                told.append(f"{twin} has them in UTC")
        source.decisions += [f"{column.name}: {'; '.join(told)}."] * bool(told)
    listed = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in selected.items())
    source.select = f"SELECT {listed} FROM ({raw.select})"
    return source


def _first_values(raw: Raw, names: list[str], engine: Engine) -> list[_Column]:
    columns = [_Column(name, Counter()) for name in names]
    if columns:
        cells = ", ".join(column.cell for column in columns)
        count = min(_FIRST_ROWS, _FIRST_CELLS // len(columns))
        rows = engine.rows(f"SELECT {cells} FROM ({raw.select}) LIMIT {count}")
        for column, texts in zip(columns, zip(*rows, strict=True), strict=False):
            column.seen.update(filter(None, texts))
    return columns


def _tested(raw: Raw, columns: list[_Column], engine: Engine) -> dict[str, list[Spelling]]:
    """For each column, the one or two spellings that fit all of it, or none."""
    left: dict[str, list[Spelling]] = {}
    while True:
        left |= {column.name: column.likeliest() for column in columns}
        tests = [(c, it) for c in columns for it in left[c.name] if it not in c.broken_by]
        if not tests:
            return left
        misfits = (f"min(CASE WHEN {it.misfits(c.cell)} THEN {c.cell} END)" for c, it in tests)
        [found] = engine.rows(f"SELECT {', '.join(misfits)} FROM ({raw.select})")
        for (column, spelling), misfit in zip(tests, found, strict=True):
            column.broken_by[spelling] = misfit
            column.seen.update([misfit] if misfit else [])
        columns = list({c.name: c for c, it in tests if c.broken_by[it]}.values())


def _chosen(
    column: _Column, left: list[Spelling], settled: set[tuple[str, str]], raw: Raw, engine: Engine
) -> Spelling:
    """Where a column can be read both ways, the other columns decide, or else the user must."""
    _refuse_year_first(column, left[0], raw, engine)
    if len(left) == 1:
        return left[0]
    first, second = (spelling.value(column.cell) for spelling in left)
    where = f"FROM ({raw.select}) WHERE {first} != {second}"
    if not (found := engine.rows(f"SELECT {column.cell} {where} LIMIT 1")):
        return left[0]
    [(text,)] = found
    is_date = left[0].matter == DATE_ORDER
    if is_date and "." in text:
        return left[0]
    agreeing = [spelling for spelling in left if (spelling.matter, spelling.side) in settled]
    if len(agreeing) == 1:
        return agreeing[0]
    if raw.is_english and not is_date:
        return left[0]
    if is_date:
        remedy = "pd.to_datetime({}, format='mixed', dayfirst=True), or dayfirst=False"
        raise _unclear(column, text, "be day first or month first", remedy, raw, engine)
    mark = "," if "," in text else "."
    remedy = f"{{}}.str.replace('{mark}', ''), or, if it is a decimal mark, .str.replace(',', '.')"
    remedy += ".astype(float)"
    raise _unclear(column, text, "have a decimal mark or a thousands mark", remedy, raw, engine)


def _refuse_year_first(column: _Column, spelling: Spelling, raw: Raw, engine: Engine) -> None:
    """In 24-01-15 and 24-02-28, it is the first figure that stays the same, as years do."""
    found = [re.match(r"(\d\d)-\d\d-([0-3]\d)\b", text) for text in column.values]
    ends = [it.groups() for it in found if it]
    if spelling.matter == DATE_ORDER and len(ends) == len(found):
        firsts, lasts = map(set, zip(*ends, strict=True))
        if len(firsts) < len(lasts) and "01" <= min(lasts) <= max(lasts) <= "31":
            remedy = "pd.to_datetime({}, format='%y-%m-%d'), or '%d-%m-%y'"
            raise _unclear(column, column.values[0], "be year first or last", remedy, raw, engine)


def _unclear(
    column: _Column, text: str, ways: str, remedy: str, raw: Raw, engine: Engine
) -> InputError:
    cells = f"t[{column.name!r}]"
    return InputError(
        f"In {raw.label}, {_place(column, text, raw, engine)}, {text} in {column.name} could "
        f"{ways}, and is ambiguous. Settle it in a frame, and pass that: "
        f"t = {raw.as_frame}; {cells} = {remedy.replace('{}', cells)}."
    )


def _place(column: _Column, text: str, raw: Raw, engine: Engine) -> str:
    if raw.locate and (place := raw.locate(column.name, text)):
        return place
    numbered = f"SELECT row_number() OVER () AS n, {column.cell} AS v FROM ({raw.select})"
    return f"row {engine.rows(f'SELECT n FROM ({numbered}) WHERE v = ? LIMIT 1', text)[0][0]:,}"


def _told(column: _Column, spelling: Spelling) -> list[str]:
    values = column.values
    told = [spelling.told] * bool(spelling.told)
    if spelling.told.startswith("dates") and any(map(_SHORT_YEAR.match, values)):
        told.append("years 69 to 99 are 19xx, and the rest 20xx")
    return told + _gaps_told([text for text in column.seen if is_gap(text)])


def _versions(column: _Column) -> str:
    """As numbers, 3.10 would be 3.1, and come before 3.9."""
    values = column.values
    tens = {it.partition(".")[0]: it for it in values if re.fullmatch(r"\d+\.[12]0", it)}
    short = (it for it in values if re.fullmatch(r"\d+\.[1-9]", it))
    return next((f"{it} and {tens[whole]}" for it in short if (whole := it[:-2]) in tens), "")


def _serial_dates(column: _Column) -> list[str]:
    is_named = re.search(r"(?i)(\b|_)(date|day|datum)(\b|_)", column.name)
    if not (is_named and all(it.isdecimal() and int(it) in _DAY_NUMBERS for it in column.values)):
        return []
    told = f"{column.name}: kept as numbers, though they look like a spreadsheet's serial dates."
    return [Caution.of(told, f"{column.name} has numbers, not dates")]


def _gaps_told(gaps: list[str]) -> list[str]:
    return [f"{', '.join(sorted(gaps))} read as a gap"] if gaps else []


def _as_text(column: _Column, raw: Raw) -> tuple[str, list[str]]:
    if not raw.is_all_text:
        return identifier(column.name), []
    has_codes = any(map(_CODE.fullmatch, column.values)) and all(
        len(text) == 1 or _CODE.fullmatch(text) for text in column.values
    )
    gaps = [gap for gap in _GAPS_IN_TEXT if not (has_codes and gap == "NA")]
    told = ["NA is kept as a code"] * (has_codes and "NA" in column.seen)
    told += _gaps_told([gap for gap in gaps if gap in column.seen])
    is_text = (
        f"NOT regexp_full_match({column.cell}, {literal('|'.join(map(re.escape, ['', *gaps])))})"
    )
    return f"CASE WHEN {is_text} THEN nfc_normalize({column.cell}) END", told


def _why_text(column: _Column, raw: Raw, engine: Engine) -> list[str]:
    """If most of it is numbers or dates, the value that kept it from being so."""
    values = column.values
    numeric = [text for text in values if re.search(r"\d", text)]
    fitting = {
        it: sum(column.seen[t] for t in numeric if it.fits(t)) for it in spellings_for(numeric)
    }
    best = max(fitting, key=fitting.__getitem__)
    if not fitting[best] or 2 * fitting[best] < sum(column.seen[text] for text in values):
        return []
    odd = next((text for text in values if not best.fits(text)), column.broken_by.get(best) or "")
    place = _place(column, odd, raw, engine)
    told = f"{column.name}: stays text because of {odd[:_SHOWN]!r} in {place}, and sorts as text."
    return [Caution.of(told, f"{column.name} stays text")]

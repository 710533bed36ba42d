"""Where a faulty query is taken up again. Told only of the fault, a small model repeats itself."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...core.mentions import folded
from ...tables.database import Named, QueryError, Tables
from ...tables.describing import Column
from ...tables.syntax import Query, identifier, literal

_AFTER_THE_TABLES = re.compile(r"\s+(WHERE|GROUP BY|HAVING|ORDER BY|LIMIT)\b|$", re.IGNORECASE)
_DATE_PARTS = ("year", "month")
_QUOTED = r"""'[^']*'|"[^"]*\""""


@dataclass(frozen=True)
class Restart:
    begun: str
    # The ways to go on, or none to leave that free.
    choices: tuple[str, ...] = ()


def after_fault(text: str, fault: QueryError, tables: Tables, question: str) -> Restart | None:
    if fault.absent:
        return _choosing(text, re.escape(literal(fault.absent.value)), [*map(literal, fault.near)])
    if any(text.endswith(column.written[:-1]) for column in tables.columns) and text.count('"') % 2:
        return Restart(text, ('"',))
    if fault.foreign:
        return _choosing(text, _word(fault.foreign), [table.written for table in tables.outlines])
    if fault.dated:
        compared = rf"""(?:{_word(fault.dated)})(?=\s*(?:[<>=!]+|BETWEEN|IN \()\s*'?\d{{4}}(?!-))"""
        return _choosing(text, compared, [f"year({identifier(fault.dated)})"])
    if fault.ungrouped:
        is_asked_for = any(c.name == fault.ungrouped for c in tables.columns_in(question))
        return _without_mixing(text, fault.ungrouped, is_asked_for)
    if fault.unknown and (joining := _joining(text, fault.unknown, tables)):
        return joining
    for column in tables.columns:
        if column.written != column.name and (start := _respelt(text, column)):
            return start
    if not fault.unknown:
        return None
    names = [column.written for column in tables.columns_near(fault.unknown)]
    dates = [column.written for column in tables.columns if column.is_date]
    if fault.unknown.lower() in _DATE_PARTS:
        names += [f"{fault.unknown}({date})" for date in dates]
    elif any(f"{part}({fault.unknown})".lower() in text.lower() for part in _DATE_PARTS):
        names = dates
    return _choosing(text, rf"(?:{_word(fault.unknown)})(?!\()", names)


def with_value(text: str, query: Query, named: Named) -> Restart | None:
    """In place of the column's other value, or else in a new condition."""
    column = named.column
    others = [each for each in query.filters if each.column.casefold() == column.name.casefold()]
    if len(others) == 1:
        return _choosing(text, re.escape(literal(others[0].value)), [literal(named.value)])
    if len(re.findall(r"\bSELECT\b", text, re.IGNORECASE)) > 1:
        return None
    # The comparison is left to the model, since the question may rule the value out.
    return Restart(f"{_AFTER_THE_TABLES.split(text)[0]} WHERE {column.written}")


def without_condition(text: str, value: str) -> tuple[str, Restart | None]:
    """The condition that ends in `= value`, and the query without it."""
    side = rf"""(?:"[^"]*"|[\w.()])+\s*=\s*{re.escape(value)}"""
    ends = r"(?=\s+(?:AND|GROUP|ORDER|LIMIT)\b|$)"
    either = rf"\s+AND {side}{ends}|(?<=WHERE)\s+{side}\s+AND\b|\s+WHERE {side}{ends}"
    if not (found := re.search(either, text, re.IGNORECASE)):
        return "", None
    rest = text[: found.start()] + text[found.end() :]
    return found[0], Restart(rest[:-1], (rest[-1],))


def _choosing(text: str, wrong: str, options: list[str]) -> Restart | None:
    """One of `options` wherever the pattern `wrong` stands outside other quotes."""
    found = re.finditer(f"(?P<wrong>{wrong})|{_QUOTED}", text, re.IGNORECASE)
    edges = [0, *(at for each in found if each["wrong"] for at in each.span()), len(text)]
    kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if len(kept) < 2 or not options:
        return None
    begun = kept[0].rstrip()
    return Restart(begun, tuple(option.join(kept)[len(begun) :] for option in options))


def _word(name: str) -> str:
    return rf'"{re.escape(name)}"|(?<!\w){re.escape(name)}(?!\w)'


def _respelt(text: str, column: Column) -> Restart | None:
    """For a name that needs quotes, and was written with none or with too many."""
    spellings = {column.name, *(gap.join(folded(column.name).split()) for gap in ("_", " "))}
    either = "|".join(map(re.escape, sorted(spellings - {""}, key=len, reverse=True)))
    overquoted = f'""+(?:{either})"*|"(?:{either})""+'
    return _choosing(text, rf"{overquoted}|(?<!\w)(?:{either})(?!\w| BY\b)", [column.written])


def _joining(text: str, name: str, tables: Tables) -> Restart | None:
    head = _AFTER_THE_TABLES.split(text)[0]
    for link in tables.links:
        for read, other in (link.tables, link.tables[::-1]):
            has_it = any(column.name.casefold() == name.casefold() for column in other.columns)
            if has_it and head.casefold().endswith(f"from {read.written}".casefold()):
                return Restart(f"{head} JOIN {other.written} {link.condition}")
    return None


def _without_mixing(text: str, name: str, is_asked_for: bool) -> Restart | None:
    """For `SELECT a, f(b)` with no GROUP BY."""
    parts = re.fullmatch(
        rf'SELECT\s+("?{re.escape(name)}"?),\s*((\w+)\(([^()]*)\)(?: AS \w+)?)(\s+FROM\b.*)',
        text,
        re.IGNORECASE | re.DOTALL,
    )
    if not parts or re.search(r"\b(GROUP|ORDER) BY\b", text, re.IGNORECASE):
        return None
    column, figure, function, measured, rest = parts.groups()
    if order := {"min": "ASC", "max": "DESC"}.get(function.lower()):
        return Restart(f"SELECT {column}, {measured}{rest} ORDER BY {measured} {order} LIMIT")
    return Restart(f"{text} GROUP BY" if is_asked_for else f"SELECT {figure} FROM")

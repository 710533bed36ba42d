"""Write names and text as SQL, and read a query with DuckDB's own parser."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb

Node = dict[str, Any]
_SIDES = ("left", "right", "input", "lower", "upper")
_QUOTED_NAME = re.compile(r'^"(.*)"', re.DOTALL)
_AFTER_SELECT = {"from", "where", "group", "having", "order", "limit", "offset", "qualify", ";"}
_CLAUSES = {"select", "join", "union", *_AFTER_SELECT} - {";", "offset"}
_BEFORE_NO_CLAUSE = ("left", "right", "inner", "outer", "natural", "distinct", "within", ",", ".")
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Filter:
    column: str
    values: tuple[str, ...]
    # Whether a row must have one of them. It needn't under `!=`, NOT or OR.
    is_needed: bool


class QueryError(Exception):
    """Its words are for the model."""


class Query:
    """Raises `ValueError` for anything but one SELECT."""

    def __init__(self, text: str, connection: Any) -> None:
        written = connection.execute("SELECT json_serialize_sql(?)", [text]).fetchall()[0][0]
        tree = json.loads(written)
        if tree["error"] and tree.get("error_type") == "parser":
            raise ValueError(f"Parser Error: {tree['error_message']}")
        kinds = [statement.type.name for statement in connection.extract_statements(text)]
        if tree["error"] or kinds != ["SELECT"]:
            raise ValueError("Only one SELECT can be run.")
        self._text = text
        self._root: Node = tree["statements"][0]["node"]

    def headings(self, names: list[str]) -> list[str]:
        """DuckDB's names for its columns, but an expression as it is written, less its quotes."""
        items, written = self._root.get("select_list", []), _selected(self._text)
        is_plain = not any(
            node.get("class") == "STAR" and node["columns"] for node in _nodes(items)
        )
        if not (is_plain and len(items) == len(written) == len(names)):
            return names
        return [
            name if item["alias"] or item["class"] in ("COLUMN_REF", "STAR") else text
            for name, item, text in zip(names, items, written, strict=True)
        ]

    @property
    def functions(self) -> list[tuple[str, list[float]]]:
        """Those outside FROM, each with the numbers that are written in its arguments."""
        in_from = [id(node["function"]) for node in _of_type(self._root, "TABLE_FUNCTION")]
        return [
            (
                node["function_name"].lower(),
                [it for it in map(_constant, _nodes(node)) if isinstance(it, float)],
            )
            for node in _of_type(self._root, "FUNCTION")
            if id(node) not in in_from
        ]

    @property
    def tables(self) -> list[str]:
        """Those that it reads, and not those that it defines."""
        maps = (node["cte_map"]["map"] for node in _nodes(self._root) if "cte_map" in node)
        defined = {entry["key"].casefold() for entries in maps for entry in entries}
        names = (node["table_name"] for node in _of_type(self._root, "BASE_TABLE"))
        return [name for name in names if name.casefold() not in defined]

    @property
    def table_functions(self) -> list[str]:
        found = _of_type(self._root, "TABLE_FUNCTION")
        return [node["function"]["function_name"] for node in found]

    @property
    def has_no_order(self) -> bool:
        """Whether its rows may come in another order on another run."""
        modifiers = {modifier["type"] for modifier in self._root["modifiers"]}
        source = self._root.get("from_table", {}).get("type")
        groups = self._root.get("group_expressions") or "DISTINCT_MODIFIER" in modifiers
        is_grouped = groups or self._root.get("aggregate_handling") == "FORCE_AGGREGATES"
        return "ORDER_MODIFIER" not in modifiers and bool(is_grouped or source == "JOIN")

    @property
    def filters(self) -> list[Filter]:
        """The texts that a bare column is compared with."""
        found = []
        loose = _of_type(self._root, "CONJUNCTION_OR", "OPERATOR_NOT", *_EQUALITIES[1::2])
        optional = {id(node) for node in _nodes(list(loose))}
        for node in _of_type(self._root, *_EQUALITIES):
            sides = node.get("children") or [node["left"], node["right"]]
            columns = [side["column_names"][-1] for side in sides if side["class"] == "COLUMN_REF"]
            texts = [value for side in sides if isinstance(value := _constant(side), str)]
            if texts and len(columns) == 1:
                found.append(Filter(columns[0], tuple(texts), id(node) not in optional))
        return found

    @property
    def compared_with_years(self) -> set[str]:
        """The bare columns that are held against a constant of four digits."""
        found = set()
        for node in _nodes(self._root):
            if str(node.get("type")).startswith("COMPARE_"):
                sides = [node[key] for key in _SIDES if key in node] + node.get("children", [])
                if any(re.fullmatch(r"\d{4}(\.0)?", str(_constant(side))) for side in sides):
                    found |= {s["column_names"][-1] for s in sides if s["class"] == "COLUMN_REF"}
        return found


def in_python(text: str) -> str:
    """A query as a string in Python, with a line for each clause."""
    lines, depth, before = [""], 0, ""
    for token in _tokens(text):
        word = token.strip().lower()
        if not depth and lines[-1] and word in _CLAUSES and before not in _BEFORE_NO_CLAUSE:
            lines.append("")
        lines[-1] += token
        depth += (word == "(") - (word == ")")
        before = word
    whole = "".join(f"\n    {line.rstrip()}" for line in lines) + "\n    "
    if '"""' in whole or not whole.replace("\n", "").isprintable():
        return repr(text)
    return "r" * ("\\" in whole) + f'"""{whole}"""'


def _tokens(text: str) -> list[str]:
    """Each with the space after it."""
    data, starts = text.encode(), [start for start, _ in duckdb.tokenize(text)]
    pairs = itertools.pairwise([*starts, len(data)])
    return [data[start:end].decode(errors="replace") for start, end in pairs]


def _selected(text: str) -> list[str]:
    """The items of the outermost SELECT."""
    items: list[str] = []
    depth = 0
    for token in _tokens(text):
        word = token.strip().lower()
        if not items:
            items += [""] * (word == "select" and not depth)
        elif (
            not depth
            and word in _AFTER_SELECT
            and not items[-1].lower().endswith(("distinct ", "within "))
        ):
            break
        elif not depth and word == ",":
            items.append("")
        elif not word.startswith(("--", "/*")) and (
            items != [""] or word not in ("distinct", "all")
        ):
            items[-1] += _QUOTED_NAME.sub(lambda it: it[1].replace('""', '"'), token)
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
    return [" ".join(item.split()) for item in items]


def _nodes(tree: Any) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        if isinstance(item := waiting.pop(), dict):
            yield item
            waiting += reversed(item.values())
        elif isinstance(item, list):
            waiting += reversed(item)


def _of_type(tree: Node, *types: str) -> Iterator[Node]:
    return (node for node in _nodes(tree) if node.get("type") in types)


def _constant(node: Node) -> str | float | None:
    if node.get("class") == "CONSTANT" and "value" in node:
        return _constant_of_duckdb_1(node["value"])
    written = node.get("literal") if node.get("class") == "CONSTANT" else None
    if written and written["kind"] == "STRING":
        return str(written["text"])
    is_number = written and re.fullmatch(r"[\d_]+\.?\d*(e\+?\d+)?", written.get("text", ""))
    return float(written["text"]) if written and is_number else None


def _constant_of_duckdb_1(typed: Node) -> str | float | None:
    """That is the last version for Python 3.10."""
    value, scale = typed.get("value"), (typed["type"].get("type_info") or {}).get("scale", 0)
    if isinstance(value, int | float):
        return float(value / 10**scale)
    return value if isinstance(value, str) else None

"""A GBNF grammar for one Python-style call, so that names and choices can't be wrong."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...tools.schema import Schema, alternatives
from ...tools.spec import ToolSpec
from ..transcript import as_json

_RULES = r"""
boolean ::= "True" | "False" | "true" | "false"
null ::= "None" | "null"
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object
"""
_ANY_STRING = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\/nt])* "\""
"""
_ANY_NUMBER = r"""
integer ::= "-"? ("0" | [1-9] [0-9]{0,18})
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,3})?
"""
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")


def call_grammar(
    tools: list[ToolSpec],
    already_written: int,
    figures: Sequence[str] = (),
    phrases: Sequence[str] = (),
) -> str:
    """A call to one of `tools`, less the first characters of the name.

    With `figures` or `phrases`, those are the only numbers or strings that it may hold.
    """
    calls = (
        f'{as_json(tool.name[already_written:] + "(")} {_members(tool.parameters, "{}=")} ")"'
        for tool in tools
    )
    listed = " | ".join(map(as_json, figures))
    numbers = f"integer ::= {listed}\nnumber ::= integer\n" if figures else _ANY_NUMBER
    quoted = " | ".join(as_json(as_json(phrase)) for phrase in phrases)
    strings = f"string ::= {quoted}\n" if phrases else _ANY_STRING
    return f"root ::= {' | '.join(calls)}{_RULES}{numbers}{strings}"


def _members(schema: Schema, label: str) -> str:
    """The required members in order, with optional ones after any of them."""
    members = {
        name: f"{as_json(label.format(name))} {_value(inner)}"
        for name, inner in schema["properties"].items()
    }
    needed = [rule for name, rule in members.items() if name in schema.get("required", [])]
    optional = " | ".join(
        r for name, r in members.items() if name not in schema.get("required", [])
    )
    if not optional:
        return ' ", " '.join(needed)
    more = f'(", " ({optional})){{0,{len(members) - len(needed)}}}'
    return ' ", " '.join(f"{rule} {more}" for rule in needed) or f"(({optional}) {more})?"


def _value(schema: Any) -> str:
    return f"({' | '.join(map(_alternative, alternatives(schema)))})"


def _alternative(schema: Schema) -> str:
    kind = schema.get("type")
    if kind == "array" and "items" in schema:
        item = _value(schema["items"])
        return f'"[" ({item} (", " {item})*)? "]"'
    if schema.get("enum"):
        return " | ".join(as_json(as_json(choice)) for choice in schema["enum"])
    if schema.get("properties"):
        members = _members(schema, '"{}": ')
        return f'"{{" {members} "}}"'
    return kind if kind in _TYPES else "value"

"""A GBNF grammar for the rest of a reply's calls, so that names and choices can't be wrong."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...models.families import CallFormat
from ...tools.schema import Schema, alternatives
from ...tools.spec import ToolSpec
from ..transcript import as_json

BEFORE_NAME = '{"name": "'
AFTER_NAME = '", "arguments":'
MAX_CALLS = 8
_JSON = r"""
boolean ::= "true" | "false"
null ::= "null"
integer ::= "-"? ("0" | [1-9] [0-9]{0,18})
number ::= integer ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,3})?
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
comma ::= "," " "?
array ::= "[" (value (comma value)*)? "]"
object ::= "{" (string ": " value (comma string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object
"""
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
# Anything that does not begin as a call or as code would.
WORDS = r"root ::= [^<{`\[ \t\r\n] [^\x00]*"


def names_grammar(tools: list[ToolSpec]) -> str:
    return f"root ::= {' | '.join(as_json(tool.name + AFTER_NAME) for tool in tools)}"


def calls_grammar(first: ToolSpec, later: list[ToolSpec], form: CallFormat) -> str:
    """From the first call's arguments on to the model's own ending.

    It can't stop sooner, since one token may hold both a last quote and what follows.
    """
    others = " | ".join(f"{as_json(tool.name + AFTER_NAME)} {_rest(tool)}" for tool in later)
    more = f"({as_json(form.between + BEFORE_NAME)} ({others})){{0,{MAX_CALLS - 1}}}"
    return f"root ::= {_rest(first)} {more if later else ''} {as_json(form.closer)}{_JSON}"


def _rest(tool: ToolSpec) -> str:
    return f'" " {_object(tool.parameters)} "}}"'


def _object(schema: Schema) -> str:
    """The required members in order, with optional ones before or after any of them."""
    required = schema.get("required", [])
    needed, optional = [], []
    for name, inner in schema["properties"].items():
        member = f"{as_json(as_json(name) + ': ')} "
        if name in required:
            needed.append(member + _value(inner))
        else:
            optional.append(f"{member}({_value(inner)} | null)")
    if schema.get("additionalProperties"):
        optional.append('string ": " value')
    if not optional:
        return f'"{{" {" comma ".join(needed)} "}}"'
    one, times = f"({' | '.join(optional)})", f"{{0,{len(optional)}}}"
    times = "*" if schema.get("additionalProperties") else times
    if not needed:
        return f'"{{" ({one} (comma {one}){times})? "}}"'
    inner = " comma ".join(f"{member} (comma {one}){times}" for member in needed)
    return f'"{{" ({one} comma){times} {inner} "}}"'


def _value(schema: Any) -> str:
    return f"({' | '.join(map(_alternative, alternatives(schema)))})"


def _alternative(schema: Schema) -> str:
    kind = schema.get("type")
    if kind == "array" and "items" in schema:
        item = _value(schema["items"])
        return f'"[" ({item} (comma {item})*)? "]"'
    if schema.get("enum") and kind != "array":
        return _one_of(schema["enum"])
    if schema.get("properties"):
        return _object(schema)
    return kind if kind in _TYPES else "value"


def _one_of(choices: Iterable[Any]) -> str:
    return " | ".join(as_json(as_json(choice)) for choice in choices)

"""A GBNF grammar of a reply with JSON calls between tags."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...models.families import CallFormat
from ...tools.schema import Schema, alternatives
from ...tools.spec import ToolSpec
from ..transcript import as_json
from .ordering import in_order

MAX_CALLS = 8
_RULES = r"""
answer ::= [^<{ \t\r\n] ([^<\x00] | "<" [^t])*
plan ::= "<think>" [^<\x00]{1,400} "</think>\n"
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


def grammar(tools: list[ToolSpec], form: CallFormat, must_call: bool, plans: bool) -> str:
    """Calls to `tools`, or words. It limits names and types, and no free value."""
    opener, between, closer = map(as_json, (form.opener, form.between, form.closer))
    replies = [f"{opener} call ({between} call){{0,{MAX_CALLS - 1}}} {closer}"] * bool(tools)
    replies += [] if must_call else ["answer"]
    call_rule = f"\ncall ::= {' | '.join(map(_call, tools))}" * bool(tools)
    return f"root ::= {'plan ' * plans}({' | '.join(replies)}){call_rule}{_RULES}"


def _call(tool: ToolSpec) -> str:
    start = f'{{"name": {as_json(tool.name)}, "arguments": '
    return f'{as_json(start)} {_object(tool.parameters)} "}}"'


def _object(schema: Schema) -> str:
    required = schema.get("required", [])
    needed, optional = [], []
    for name, inner in schema["properties"].items():
        member = f"{as_json(as_json(name) + ': ')} "
        if name in required:
            needed.append(member + _value(inner))
        else:
            optional.append(f"{member}({_value(inner)} | null)")
    if is_open := bool(schema.get("additionalProperties")):
        optional.append('string ": " value')
    return f'"{{" {in_order(needed, optional, "comma", is_open)} "}}"'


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

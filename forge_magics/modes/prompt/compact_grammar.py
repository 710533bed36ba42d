"""A GBNF grammar of the adapter's replies, and the calls in a reply that fits it."""

from __future__ import annotations

import ast
import json
import re
import warnings
from typing import Any

from ...core.messages import ToolCall
from ...tools.schema import Schema, alternatives
from ...tools.spec import ToolSpec
from ..transcript import as_json
from .compact_text import CALL, CALLED, QUERY_OPENINGS
from .ordering import in_order

MAX_CALLS = 8
_RULES = r"""
answer ::= [^< \t\r\n] ([^<\x00] | "<" [^t/])*
query ::= ([^<\x00] | "<" [^/])+
boolean ::= "True" | "False"
null ::= "None"
integer ::= "-"? ("0" | [1-9] [0-9]{0,30})
number ::= integer ("." [0-9]{1,20})? ("e" [-+]? [0-9]{1,2})?
escape ::= "\\" ["'\\nrt]
string ::= "'" ([^'\\\x00-\x1f] | escape)* "'" | "\"" ([^"\\\x00-\x1f] | escape)* "\""
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | null | array | object
column ::= "'" paired* "'" | "\"" ([^"\\\x00-\x1f] | escape)* "\""
paired ::= [^'()\\\x00-\x1f] | "(" paired* ")"
keyword ::= [a-zA-Z_] [a-zA-Z0-9_]* "="
"""
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
_HOW = "Write name(parameter=value), with plain values."
_TEXT_OR_KEYWORD = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?:^|(?<=, ))(?P<keyword>[^=,'"]+)="""
)


def grammar(tools: list[ToolSpec], query_tool: str | None, must_call: bool) -> str:
    """Calls to `tools`, or words. It limits names and types, and no free value."""
    calls = [_call(tool, query_tool) for tool in tools]
    replies = [f"({as_json(CALL + ' ')} call {as_json(CALLED)}){{1,{MAX_CALLS}}}"] if tools else []
    replies += [] if must_call else ["answer"]
    call_rule = f"\ncall ::= {' | '.join(calls)}" if tools else ""
    return f"root ::= {' | '.join(replies)}{call_rule}{_RULES}"


def _call(tool: ToolSpec, query_tool: str | None) -> str:
    if tool.name == query_tool:
        return f"({' | '.join(map(as_json, QUERY_OPENINGS))}) query"
    needed, optional = [], []
    for name, schema in tool.parameters["properties"].items():
        # In a chart of `avg(x)`, the model would take that bracket for the end of the call.
        value = "column" if tool._is_built_in and "enum" not in schema else _value(schema)
        if name in tool.parameters.get("required", []):
            needed.append(f"{as_json(name + '=')} {value}")
        else:
            optional.append(f"{as_json(name + '=')} ({value} | null)")
    if is_open := bool(tool.parameters.get("additionalProperties")):
        optional.append("keyword value")
    arguments = in_order(needed, optional, '", "', is_open)
    return f'{as_json(tool.name + "(")} {arguments} ")"'


def _value(schema: Any) -> str:
    return f"({' | '.join(map(_alternative, alternatives(schema)))})"


def _alternative(schema: Schema) -> str:
    kind = schema.get("type")
    if kind == "array" and "items" in schema:
        item = _value(schema["items"])
        return f'"[" ({item} (", " {item})*)? "]"'
    if schema.get("enum") and kind != "array":
        return " | ".join(as_json(repr(choice)) for choice in schema["enum"])
    return kind if kind in _TYPES else "value"


def calls_in(reply: str, query_tool: str | None) -> list[ToolCall]:
    """Raises `ValueError` for a call that can't be read."""
    if not reply.startswith(CALL):
        return []
    texts = reply.removeprefix(CALL).rpartition(CALLED)[0].split(CALLED + CALL)
    return [_read(text.lstrip(), query_tool) for text in texts]


def _read(text: str, query_tool: str | None) -> ToolCall:
    if query_tool and text.startswith(QUERY_OPENINGS):
        return ToolCall(query_tool, {"query": text})
    if not (whole := re.fullmatch(r"([\w.-]+)\((.*)\)", text, re.DOTALL)):
        raise ValueError(_HOW)
    name, arguments = whole.groups()
    # As pairs, since a parameter may be named `from` or `max-results`, which Python refuses.
    listed = _TEXT_OR_KEYWORD.sub(
        lambda m: f"{m['keyword']!r}, " if m["keyword"] else m[0], arguments
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            flat = json.loads(json.dumps(ast.literal_eval(f"[{listed}]")))
        pairs = list(zip(flat[::2], flat[1::2], strict=True))
        values = dict(pairs)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise ValueError(_HOW) from None
    if twice := [key for key, value in pairs if values[key] != value]:
        raise ValueError(f"{twice[0]} is given twice.")
    return ToolCall(name, values)

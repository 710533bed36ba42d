"""JSON Schema: made compact for a model to read."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from ..errors import InputError

Schema = dict[str, Any]


def compact(schema: Schema) -> Schema:
    """Inline references, and drop what costs tokens and says nothing, such as titles."""
    definitions = schema.get("$defs", {})

    def visit(node: Any, inside: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return node
        if (name := node.get("$ref", "").rpartition("/")[2]) in definitions:
            if name in inside:
                return {"type": "object"}
            rest = {key: value for key, value in node.items() if key != "$ref"}
            return visit(definitions[name] | rest, (*inside, name))
        result: Schema = {}
        for key, value in sorted(node.items(), key=lambda item: item[0] != "type"):
            if key == "properties":
                result[key] = {field: visit(inner, inside) for field, inner in value.items()}
            elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
                result[key] = [visit(inner, inside) for inner in value]
            elif key == "items" or (key == "additionalProperties" and isinstance(value, dict)):
                result[key] = visit(value, inside)
            elif key not in ("title", "$defs", "additionalProperties", "discriminator"):
                result[key] = value
        return result

    return dict(visit(schema, ()))


def without_null_defaults(schema: Schema) -> Schema:
    """`x: int | None = None` reads more simply as an integer that may be left out."""
    properties = {}
    for name, node in schema.get("properties", {}).items():
        if node.get("default", ...) is None:
            node = {key: value for key, value in node.items() if key != "default"}
            others = [option for option in node.get("anyOf", []) if option != {"type": "null"}]
            if len(others) == 1:
                del node["anyOf"]
                node = others[0] | node
        properties[name] = node
    return {**schema, "properties": properties}


def alternatives(schema: Any) -> list[Schema]:
    """The schema as a list of choices, each with one type at most."""
    if not isinstance(schema, dict):
        return [{}]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return [choice for option in options for choice in alternatives(option)]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": kind} for kind in schema["type"]]
    return [schema]


def is_untyped(schema: Any) -> bool:
    return not any(option.keys() & {"type", "enum", "const"} for option in alternatives(schema))


def model_of(fields: dict[str, tuple[Any, Any]], open_ended: bool) -> type[BaseModel]:
    """A model whose fields go by alias, so that any parameter name is allowed."""
    definitions: dict[str, Any] = {
        f"field_{number}": (Annotated[kind, Field(alias=name)], _unaliased(default))
        for number, (name, (kind, default)) in enumerate(fields.items())
    }
    config = ConfigDict(extra="allow" if open_ended else "forbid")
    return create_model("Arguments", __config__=config, **definitions)


def _unaliased(default: Any) -> Any:
    """The model is told the parameter's own name, whatever alias a `Field` default gives it."""
    if not isinstance(default, FieldInfo) or default.alias is None:
        return default
    raise InputError(f"a parameter has the alias {default.alias}, and tools take none")

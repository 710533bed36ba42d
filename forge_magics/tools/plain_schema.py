"""Arguments for a tool that is given as a JSON Schema, with no Python types behind it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, validators
from pydantic import TypeAdapter, ValidationError
from referencing import Registry

from ..errors import InputError
from .schema import Schema, alternatives

_SCALARS: dict[str, TypeAdapter[Any]] = {
    "integer": TypeAdapter(int),
    "number": TypeAdapter(float),
    "boolean": TypeAdapter(bool),
}
_JSON_TYPES = {*_SCALARS, "string", "array", "object", "null"}
_STANDARD = Draft202012Validator.VALIDATORS


def converted(value: Any, schema: Schema) -> Any:
    """As a typed function would get it: "4" is 4 where only an integer will do."""
    options = [option for option in alternatives(schema) if option.get("type") != "null"]
    if isinstance(value, list):
        items: Schema = next((option["items"] for option in options if "items" in option), {})
        return [converted(item, items) for item in value]
    if isinstance(value, dict):
        fields: Schema = next((o["properties"] for o in options if "properties" in o), {})
        return {name: converted(inner, fields.get(name, {})) for name, inner in value.items()}
    kinds = [str(option.get("type")) for option in options if "enum" not in option]
    if kinds and set(kinds) <= _SCALARS.keys():
        # With several kinds to choose from, a value that has one of them stays as it is.
        for is_strict in (True, False):
            for kind in sorted(kinds):
                with contextlib.suppress(ValidationError):
                    return _SCALARS[kind].validate_python(value, strict=is_strict)
    return value


def schema_faults(arguments: dict[str, Any], schema: Schema, name: str) -> list[str]:
    # A function can't take an argument that it never declared.
    closed = {"unevaluatedProperties": False, **schema, "type": "object"}
    try:
        # An empty registry, so that no reference is ever fetched.
        errors = list(_Validator(closed, registry=Registry()).iter_errors(arguments))
    except Exception as error:
        raise InputError(f"The schema of {name} can't be used: {error}") from None
    named = [error for error in errors if error.validator != "unevaluatedProperties"] or errors
    return [f"{'.'.join(map(str, e.path))}: {e.message}".removeprefix(": ") for e in named]


def _type(validator: Any, kinds: Any, value: Any, schema: Schema) -> Iterator[Any]:
    """Schemas written by hand name types such as "dict" and "any", which allow anything."""
    if set(kinds if isinstance(kinds, list) else [kinds]) <= _JSON_TYPES:
        yield from _STANDARD["type"](validator, kinds, value, schema)


def _enum(validator: Any, choices: Any, value: Any, schema: Schema) -> Iterator[Any]:
    """They also put the choices for an array's items on the array itself."""
    is_for_items = isinstance(value, list) and schema.get("type") == "array"
    for each in value if is_for_items and value not in choices else [value]:
        yield from _STANDARD["enum"](validator, choices, each, schema)


_Validator = validators.extend(Draft202012Validator, {"type": _type, "enum": _enum})

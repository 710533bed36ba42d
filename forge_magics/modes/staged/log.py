"""The prompt in which the model picks calls: a log for it to continue, after a worked example.

The log only ever grows at its end, so the server's cache holds from request to request.
"""

from __future__ import annotations

from typing import Any

from ...core.messages import Message
from ...tools.schema import alternatives
from ...tools.spec import ToolSpec
from ..transcript import as_json
from .episodes import Episode, written

NO_CALL = "none"
_TASK = "Write the function calls that each message needs."
_EXAMPLE = """\
Functions:
- flight_status(number: str): Whether a flight is on time.
- find_flight(city: str): The number of the next flight to a city.
Message: Hello, how is it going?
Call: none
Message: Is the Oslo flight late?
Call: find_flight(city="Oslo") -> LH4
Call: flight_status(number="LH4") -> on time
Call: none
Message: Who wrote Moby-Dick?
Call: none
Message: Which flight goes to Lima?
Call: find_flight(city="Lima") -> IB6
Call: none
Message: How warm is it in Lima?
Call: none"""
_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
    "null": "None",
}
_RESULT_CHARACTERS = 400


def menu_of(tools: list[ToolSpec], variables: str) -> str:
    return "\n".join(filter(None, ["Functions:", *map(_entry, tools), variables]))


def _entry(tool: ToolSpec) -> str:
    parameters, explained = [], []
    for name, schema in tool.parameters["properties"].items():
        # Handles come and go, and listing them here would void the cache.
        kind = "str" if name in tool._objects else _type(schema)
        is_required = name in tool.parameters.get("required", [])
        default = (
            ""
            if is_required
            else f" = {as_json(schema['default']) if 'default' in schema else None}"
        )
        parameters.append(f"{name}{kind and ': ' + kind}{default}")
        if schema.get("description"):
            explained.append(f"\n    {name}: {schema['description']}")
    return f"- {tool.name}({', '.join(parameters)}): {tool.description}".rstrip(": ") + "".join(
        explained
    )


def _type(schema: Any) -> str:
    kinds = []
    for option in alternatives(schema):
        if "items" in option:
            kinds.append(f"list[{_type(option['items']) or 'Any'}]")
        elif "enum" in option:
            kinds += map(as_json, option["enum"])
        elif option.get("properties"):
            fields = (f'"{name}": {_type(inner)}' for name, inner in option["properties"].items())
            kinds.append(f"{{{', '.join(fields)}}}")
        elif option.get("format") == "date":
            kinds.append('"YYYY-MM-DD"')
        else:
            kinds.append(_PYTHON_TYPES.get(str(option.get("type")), ""))
    return " | ".join(filter(None, kinds))


def log_messages(menu: str, system: str, episodes: list[Episode], begun: str) -> list[Message]:
    """The log up to where the next call goes, and the part of that call that is `begun`."""
    lines = [_EXAMPLE, "", menu, *([f"Note: {system}"] if system else [])]
    for episode in episodes:
        lines.append(f"Message: {_one_line(episode.question)}")
        for fact in episode.standing_facts:
            result = _one_line(fact.result)
            if len(result) > _RESULT_CHARACTERS:
                # The end of a frame's summary holds its handle.
                result = f"{result[: _RESULT_CHARACTERS - 100]} … {result[-100:]}"
            lines.append(f"Call: {written(fact.call)} -> {result}")
        lines.append(f"Call: {NO_CALL}")
    lines[-1] = f"Call:{begun}"
    return [
        {"role": "system", "content": _TASK},
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": "\n".join(lines)},
    ]


def _one_line(text: str) -> str:
    return " ".join(text.split("\n"))

"""Tools that are given as a JSON Schema."""

import pytest
from scripted import call

from forge_magics import Conversation, ForgeError, OpenAIClient, ToolSpec


def made(server, schema, **arguments):
    spec = ToolSpec("f", "", schema, function=lambda **given: given)
    server.will(call("f", **arguments), "ok")
    return Conversation(OpenAIClient("m", server.url), [spec]).ask("Go").calls[0]


@pytest.mark.parametrize(
    ("node", "good", "bad"),
    [
        ({"const": "kg"}, "kg", "lb"),
        ({"type": "integer", "multipleOf": 5}, 10, 7),
        ({"allOf": [{"minimum": 2}, {"maximum": 4}]}, 3, 5),
        ({"type": "array", "uniqueItems": True}, [1, 2], [1, 1]),
        ({"type": "array", "enum": ["a", "b"]}, ["b"], ["c"]),
        ({"type": "object", "properties": {"n": {"not": {"const": 0}}}}, {"n": 1}, {"n": 0}),
    ],
)
def test_every_keyword_counts(server, node, good, bad):
    schema = {"properties": {"x": node}}
    assert made(server, schema, x=good).result == {"x": good}
    refused = made(server, schema, x=bad)
    assert (refused.result, refused.error[0]) == (None, "x")


def test_values_are_converted_and_defaults_filled_in(server):
    kinds = {"n": "integer", "share": "number", "on": "boolean", "free": "dict"}
    properties = {name: {"type": kind} for name, kind in kinds.items()} | {"d": {"default": 3}}
    result = made(server, {"properties": properties}, n="4", share=1, on="true", free=[1]).result
    assert repr(result) == repr({"d": 3, "n": 4, "share": 1.0, "on": True, "free": [1]})


def test_an_undeclared_argument_needs_the_schemas_leave(server):
    assert "'y' was unexpected" in made(server, {"properties": {}}, y=1).error
    assert made(server, {"additionalProperties": True}, y=1).result == {"y": 1}


def test_a_reference_is_followed_but_never_fetched(server):
    schema = {"properties": {"x": {"$ref": "#/$defs/even"}}, "$defs": {"even": {"multipleOf": 2}}}
    assert "multiple of 2" in made(server, schema, x=3).error
    server.pages["/any.json"] = {}
    with pytest.raises(ForgeError, match="The schema of f can't be used"):
        made(server, {"properties": {"x": {"$ref": f"{server.url}/any.json"}}}, x=3)

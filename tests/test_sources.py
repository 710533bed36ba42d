"""Tools from modules, objects, scripts and LangChain, and what their docstrings tell."""

import typing
from pathlib import Path

import pytest
from scripted import call

from forge_magics import Conversation, OpenAIClient, format_tool

HELPERS = """
from os.path import join
def double(n: int): return 2 * n
def odd(*args): pass
def _hidden(): pass
"""
SETUP = """
import shop_helpers, types
class Till:
    def total(self): return 7
    def _key(self): pass
    @property
    def broken(self): raise ValueError
till, listed, named = Till(), [shop_helpers.double], {"twice": shop_helpers.double}
def own(): pass
"""


def offered(nb, server, options=""):
    server.will("Ok")
    nb.output = nb.run(f"%%chat --new {options}\nGo")
    return [tool["function"]["name"] for tool in server.requests[-1]["tools"]]


def test_modules_objects_lists_dicts_and_all(nb, server, monkeypatch, tmp_path):
    Path("shop_helpers.py").write_text(HELPERS)
    monkeypatch.syspath_prepend(tmp_path)
    nb.run(SETUP)
    assert offered(nb, server, "--tools shop_helpers") == ["double"]
    assert "Skipped odd" in nb.output.text
    assert offered(nb, server, "--tools till,named,listed") == ["total", "twice", "double"]
    assert offered(nb, server, "--tools ALL,till") == ["own", "total"]
    server.will(call("total"), "7.")
    assert Conversation(OpenAIClient("m", server.url), nb["till"]).ask("Go").calls[0].result == 7


def test_functions_from_a_script(nb, server):
    Path("script.py").write_text(HELPERS)
    nb.run("%run script.py")
    assert offered(nb, server) == ["double"]


def test_langchain_tools(nb, server, monkeypatch):
    nb.define("""
        import os
        from langchain_core.tools import tool
        @tool("area", description="Of a room.")
        def size(width: float, depth: float = 2): return width * depth
        @tool(description="Waits.")
        async def later(): return "done"
        @tool(description="Tidies.")
        def tidy(): os.remove("x")
    """)
    monkeypatch.setattr("builtins.input", lambda question: "no")
    server.will(call("area", width="3"), call("later"), call("tidy"), "Ok")
    nb.run("%%chat --into turn\nGo")
    assert [made.result or made.status for made in nb["turn"].calls] == [6, "done", "refused"]
    told = server.requests[0]["tools"][0]["function"]
    assert (told["description"], told["parameters"]["required"]) == ("Of a room.", ["width"])
    assert offered(nb, server, "--tools size") == offered(nb, server, "--tools area") == ["area"]


@pytest.mark.parametrize(
    ("made", "awaited", "outcome"),
    [
        ("it = asyncio.Queue()", "it.get()", "notebook's event loop"),
        ("it = asyncio.Queue(); it.put_nowait('ready')", "it.get()", "ready"),
        ("it = asyncio.ensure_future(asyncio.sleep(99))", "it", "notebook's event loop"),
        ("it = httpx.AsyncClient(timeout=99); await it.get(URL)", "it.get(URL)", "event loop"),
        ("it = 0.5", "asyncio.sleep(it, 'slept')", "slept"),
    ],
)
def test_an_async_tool_never_hangs_on_the_notebooks_loop(kernel, server, made, awaited, outcome):
    kernel.run(f"import asyncio, httpx\nURL = '{server.url}/v1/models'\n{made}")
    kernel.run(f"async def wait(): return await {awaited}")
    server.will(call("wait"), "Ok")
    assert outcome in kernel.run("%%chat\nGo", timeout=20).text


def test_returns_notes_and_keywords_reach_the_model():
    def fare(km, *, seat="second", **extras):
        """A price.

        Args:
            km: The distance.

        Keyword Args:
            seat: The class.
            dog: Adds a half fare.

        Returns:
            Cents, and not euros.

        Note: Weekdays only.
        """

    told = format_tool(fare)["function"]
    assert told["description"] == (
        "A price. Returns: Cents, and not euros. Note: Weekdays only. "
        "Keyword dog: Adds a half fare."
    )
    assert told["parameters"]["properties"]["seat"]["description"] == "The class."


def test_a_callable_instance_has_its_own_docstring():
    class Scale:
        """Made once."""

        def __call__(self, kg: float):
            """Weighs."""

    assert format_tool(Scale())["function"]["description"] == "Weighs."


class Line(typing.TypedDict, total=False):
    count: int


class Order(typing.TypedDict):
    lines: list[Line]


def test_typings_own_typed_dict(server):
    def place(order: Order | None):
        return order

    server.will(call("place", order={"lines": [{"count": "2"}, {}]}), "Ok")
    [made] = Conversation(OpenAIClient("m", server.url), [place]).ask("Go").calls
    assert made.result == {"lines": [{"count": 2}, {}]}

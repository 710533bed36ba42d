"""Which functions are tools, what the model is told, and what the function gets."""

import datetime

import pytest
from pydantic import BaseModel, Field
from scripted import Say, call

from forge_magics import Conversation, ForgeError, OpenAIClient, ToolSpec, format_tool, tool


@pytest.fixture
def use(nb, server):
    def use(source, name="f", /, **arguments):
        nb.define(source)
        server.will(call(name, **arguments), "ok")
        use.output = nb.run("%%chat --new --into turn\nGo")
        return nb["turn"].calls[0]

    return use


def offered(server):
    return {t["function"]["name"]: t["function"] for t in server.requests[-1].get("tools", [])}


@pytest.mark.parametrize(
    ("signature", "sent", "got"),
    [
        ("x: int", "7", 7),
        ("x: bool", "false", False),
        ("x: str", "01234", "01234"),
        ("x: str", 75001, "75001"),
        ("x: list[str]", [1, 2], ["1", "2"]),
        ("x: int = 5", None, 5),
        ("x: int | None = 5", None, None),
        ("x: int = Field(5, gt=0)", None, 5),
        ("x=5", "6", 6),
        ("x: list[int]", "[1, 2]", [1, 2]),
        ("x: dict", '{"a": 1}', {"a": 1}),
        ("x: str", "[1, 2]", "[1, 2]"),
        ("x: Literal['sum', 'mean']", "Mean", "mean"),
        ("x: Literal[1, 2]", "2", 2),
        ("x: datetime.date", "2024-02-29", datetime.date(2024, 2, 29)),
        ("x, /", [1], [1]),
        ("x=5", 1.5, 1.5),
        ("x: dict[str, str]", {"zip": 75001}, {"zip": "75001"}),
        ("x: int, df=10, key: type = abs, top: float = float('inf')", 1, 1),
    ],
)
def test_arguments_are_converted(use, signature, sent, got):
    imports = "import datetime; from typing import Literal; from pydantic import Field"
    made = use(f"{imports}\ndef f({signature}): return x", x=sent)
    assert (made.error, made.result, type(made.result)) == (None, got, type(got))


def test_rich_types_reach_the_model_and_the_function(use, server):
    source = """
        from __future__ import annotations
        import dataclasses, enum
        from typing import Annotated
        from pydantic import Field

        class Way(enum.Enum):
            ROAD = "road"
            RAIL = "rail"

        @dataclasses.dataclass
        class Stop:
            title: str

        def f(way: Way, stops: list[Stop], km: Annotated[float, Field(description="far", gt=0)],
              _schema: Annotated[int, "how many"] = 1) -> Unknown:
            return way.name, stops[0].title
    """
    assert use(source, way="rail", stops=[{"title": "Graz"}], km=2).result == ("RAIL", "Graz")
    assert offered(server)["f"]["parameters"] == {
        "type": "object",
        "properties": {
            "way": {"type": "string", "enum": ["road", "rail"]},
            "stops": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"title": {"type": "string"}},
                    "required": ["title"],
                },
            },
            "km": {"type": "number", "description": "far", "exclusiveMinimum": 0},
            "_schema": {"type": "integer", "default": 1, "description": "how many"},
        },
        "required": ["way", "stops", "km"],
    }
    assert "greater than 0" in use("", way="rail", stops=[], km=-1).error


@pytest.mark.parametrize(
    "doc",
    [
        "Top rows.\n\nArgs:\n    n (int): How many.",
        "Top rows.\n\nParameters\n----------\nn : int, optional\n    How many.",
        "Top rows.\n\n:param n: How many.\n:type n: int",
    ],
)
def test_docstring_styles(doc):
    def top(n):
        pass

    top.__doc__ = doc
    described = format_tool(top)["function"]
    assert described["description"] == "Top rows."
    assert described["parameters"]["properties"]["n"] == {
        "type": "integer",
        "description": "How many.",
    }


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return x + 1",
        "import functools\n@functools.lru_cache\ndef f(x): return x + 1",
        "import functools\ndef _add(x, y): return x + y\nf = functools.partial(_add, y=1)",
        "f = lambda x: x + 1",
        "import asyncio\nasync def f(x):\n    await asyncio.sleep(0)\n    return x + 1",
        "from forge_magics import tool\n@tool(name='f')\ndef g(x): return x + 1",
    ],
)
def test_kinds_of_function(use, server, source):
    assert use(source, x=1).result == 2
    assert list(offered(server)) == ["f"]
    assert list(offered(server)["f"]["parameters"]["properties"]) == ["x"]


def test_what_is_skipped_and_why(use, nb, server):
    use("""
        from os.path import join
        from typing import Callable
        from forge_magics import tool
        def f(): return 1
        def _private(): pass
        def wrapper(*args, **kwargs): pass
        def apply(how: Callable): pass
        class Thing: pass
        def fit(thing: Thing): pass
        @tool(hidden=True)
        def secret(): pass
    """)
    assert list(offered(server)) == ["f"]
    listing = nb.run("%forge_tools").text
    for name, reason in [("wrapper", "*args"), ("apply", "no JSON schema"), ("fit", "no variable")]:
        for text in (use.output.text, listing):
            assert any(name in line and reason in line for line in text.splitlines())
    assert "hidden=True" in listing
    assert '"name": "f"' in nb.run("%forge_tools f").text


def test_each_turn_sees_edits_and_the_tool_choice_stays(nb, server):
    server.otherwise = "ok"
    nb.run("def a(x: int): pass\ndef b(): pass")
    assert "Tools: a, b" in nb.run("%%chat\n1").text
    assert "Tools:" not in nb.run("%%chat\n2").text
    nb.run(
        "def a(y: str): pass\ndel b\nimport statistics, collections\nbag = collections.Counter()"
    )
    assert "Tools: a" in nb.run("%%chat\n3").text
    assert list(offered(server)["a"]["parameters"]["properties"]) == ["y"]
    nb.run("%%chat --tools statistics.mean,bag.most_common\n4")
    nb.run("%%chat\n5")
    assert list(offered(server)) == ["mean", "most_common"]
    nb.run("%%chat --no-tools\n6")
    nb.run("%%chat\n7")
    assert not offered(server)
    nb.run("%%chat --tools all\n8")
    assert list(offered(server)) == ["a"]


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("def f(): raise KeyError('gone')", "KeyError: 'gone'"),
        ("import sys\ndef f(): sys.exit(2)", "SystemExit: 2"),
        ("import sys\nasync def f(): sys.exit(2)", "SystemExit: 2"),
        ("def f(): return 'x' * 50_000_000", "(cut"),
        ("def f(): return [{'n': 1}] * 5_000_000", "(cut"),
        ("def f():\n    yield 1\n    yield 2", "[1, 2]"),
        ("def f():\n    ring = []\n    ring.append(ring)\n    return ring", "…"),
        ("def f(): return reversed([1, 2])", "[2, 1]"),
        ("async def f():\n    yield 1", "[1]"),
        ("def f(): return {3, 10, 2}", "[2, 3, 10]"),
    ],
)
def test_whatever_a_tool_does_the_model_gets_bounded_text(use, server, source, told):
    use(source)
    assert told in server.sent()
    assert len(server.sent()) < 5000


def test_what_a_tool_prints_and_displays_shows_with_its_call(use):
    use("""
        from IPython.display import HTML, Markdown, display
        def f():
            print("working")
            display(Markdown("shown"), HTML("<script>x</script>"))
    """)
    assert "f()  ✓ done\n  working\n  shown" in use.output.text
    assert "<script>" not in use.output.html


RISKY = [
    "import os\ndef f(x): os.remove(x)",
    "from os import remove as r\ndef f(x): r(x)",
    "def f(x):\n    import shutil as s\n    s.rmtree(x)",
    "def f(x):\n    from subprocess import run\n    run(x)",
    "def f(x):\n    import os.path\n    os.system(x)",
    "def f(x): open(x, 'w').write('')",
    "from pathlib import Path\ndef f(x): (Path('.') / x).write_text('')",
    "from pathlib import Path\ndef f(x): Path(x).open(mode='a')",
    "import sqlite3\ndef f(x): sqlite3.connect(':memory:').execute(x)",
    "import httpx\ndef f(x): httpx.post(x)",
    "import httpx\n_web = httpx.Client()\ndef f(x): _web.delete(x)",
    "f = lambda x: eval(x)",
    "def f(x): return _frame.query(x)",
    "def f(x):\n    !echo {x}",
    "import os\ndef _inner(x): [os.unlink(p) for p in x]\ndef f(x): _inner(x)",
    "import os\nclass A:\n    def go(s, x): s.zap(x)\n    def zap(s, x): os.remove(x)\n"
    "_a = A()\ndef f(x): _a.go(x)",
    "import os, functools\n@functools.cache\ndef f(x): os.remove(x)",
    "from forge_magics import tool\n@tool(confirm=True)\ndef f(x): pass",
    "from forge_magics import tool\n@tool(confirm=True)\ndef _g(): pass\ndef f(x): _g()",
    "import os\n_ways = {'a': lambda x: os.remove(x)}\ndef f(x): _ways.get('a')(x)",
    "import os\nclass A:\n    def zap(s, x): os.remove(x)\ndef f(x): [A()][0].zap(x)",
    "def f(x): _frame.to_json(x)",
    "import httpx\n_web = httpx.Client()\ndef f(x): _web.request('post', x)",
    "def f(x): _frame.to_csv(path_or_buf='a')",
    "from pathlib import Path\ndef f(x): Path(x).replace('b')",
    "from urllib.request import urlopen\ndef f(x): urlopen(x, b'body')",
    "import os\ndef f(x): open(os.path.join('.', x), 'a')",
]
SAFE = [
    "def f(x): return [1, 2].remove(1) or x.replace('a', 'w')",
    "def f(x): return open('notes.txt').read()",
    "def f(x): return open('notes.txt').read().count('a')",
    "from urllib.parse import urlparse\ndef f(x): return urlparse(x).query",
    "import pandas\ndef f(x): return pandas.DataFrame().to_json(orient='records')",
    "import re\ndef f(x): return re.compile(x).pattern",
    "import os\ndef f(x): return os.path.join(x, 'a')",
    "def f(x): return f(x[1:]) if x else 'os.remove'",
    "from forge_magics import tool\n@tool(confirm=False)\ndef f(x): return eval('1')",
]


@pytest.mark.parametrize("source", RISKY)
def test_with_nobody_to_ask_a_risky_call_fails_the_cell(nb, server, source):
    nb.run(source)
    server.will(call("f", x="missing"))
    error = nb.fails("%%chat\nGo")
    assert all(way in error for way in ("--yes", "@tool(confirm=False)", "FORGE_APPROVE=f"))


@pytest.mark.parametrize("source", SAFE)
def test_a_harmless_function_does_not_ask(use, tmp_path, source):
    (tmp_path / "notes.txt").touch()
    assert use(source, x="a").error is None


def test_ways_to_approve(nb, server, monkeypatch, tmp_path):
    nb.run("def f(x): open(x, 'w').close()\ndef g(): pass")
    server.will(call("f", x="a"), "ok", call("f", x="b"), "ok", call("g"))
    nb.run("%%chat --yes\nGo")
    monkeypatch.setenv("FORGE_APPROVE", "other, f")
    nb.run("%%chat\nGo")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]
    assert "nobody to ask" in nb.fails("%%chat --confirm\nGo")


def test_yes_no_and_always_in_a_real_kernel(kernel, server, tmp_path):
    kernel.run("def f(x): open(x, 'w').close()")
    server.will(Say(calls=[("f", {"x": name}) for name in "abcd"]), "ok", call("f", x="e"), "ok")
    output = kernel.run("%%chat\nGo", answers=["Y", "no", "always"])
    assert output.questions[0] == "f writes files. Run f(x='a')? [yes/no/always] "
    assert "f(x='b')  ⊘ refused" in output.text
    assert "did not allow" in server.sent()
    kernel.run("%%chat\nAgain")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "c", "d", "e"]
    kernel.run("def f(x): open(x, 'a').close()")
    server.will(call("f", x="z"))
    assert len(kernel.fails("%%chat\nEdited").splitlines()) == 2


def test_a_tool_cannot_rewrite_its_call_and_a_secret_default_stays_here(use, server):
    made = use("def f(xs, api_key='sk-hush'):\n    ': : odd'\n    xs.sort()", xs=[3, 1])
    assert (made.error, made.arguments) == (None, {"xs": [3, 1]})
    assert "hush" not in str(server.requests)


def test_the_model_cannot_override_what_a_partial_fixes(use):
    source = "import functools\nf = functools.partial(lambda a, b, **more: b, b='fixed')"
    assert "b is fixed" in use(source, a=1, b="other").error


def test_specs_from_a_schema_or_a_class(server):
    class Order(BaseModel):
        item: str = Field(description="What")
        count: int = 1

    schema = {"properties": {"n": {"type": "integer", "minimum": 1}}, "required": ["n"]}
    tools = [
        ToolSpec("order", "Order it.", Order, function=lambda **given: given),
        ToolSpec("double", "Double it.", schema, function=lambda n: n * 2),
    ]
    calls = [("order", {"item": "tea"}), ("double", {"n": "4"}), ("double", {"n": 0})]
    server.will(Say(calls=calls), "ok")
    turn = Conversation(OpenAIClient("m", server.url), tools).ask("Go")
    assert [made.result for made in turn.calls] == [{"item": "tea", "count": 1}, 8, None]
    assert "minimum of 1" in turn.calls[2].error


def test_the_decorator_returns_the_function_and_refuses_a_bare_name():
    def f():
        pass

    assert tool(f) is tool(description="New.")(f) is f
    assert ToolSpec.from_function(f).description == "New."
    with pytest.raises(ForgeError, match="keywords"):
        tool("name")

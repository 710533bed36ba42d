"""Text and values arrive as they were, and secrets don't arrive at all."""

import json
from pathlib import Path

import pytest
from conftest import free_port
from scripted import Refuse, Say, call

from forge_magics.modes.parsing import parse_reply

KEY = "s3cr3t-Value-0001"


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and (a+b)*(c+d)*e and 2**3 + 4**2",
        "__init__.py and _a_",
        r"C:\data\_old\*.csv or D:\new\*.csv",
        r"\(x^2\) and $$a_1 *b* \\ c$$ from $5 to $9",
        "[1]: note",
    ],
)
def test_an_answer_shows_as_written(nb, server, text):
    server.will(text)
    assert f"<p>{text}</p>" in nb.run("%%chat\nGo").html


def test_markdown_still_renders(nb, server):
    server.will("**Total:** *so* `x`\n- one")
    html = nb.run("%%chat\nGo").html
    assert all(tag in html for tag in ("<strong>Total:", "<em>so", "<code>x", "<li>one"))


@pytest.mark.parametrize(
    ("expression", "told"),
    [
        ("enum.Enum('Size', {'L': 'large'}).L", "large"),
        ("[enum.Enum('Size', 'SMALL').SMALL]", '["SMALL (1)"]'),
        ("collections.namedtuple('P', 'x y')(1, 2)", '{"x": 1, "y": 2}'),
        ("np.datetime64('2024-01-15')", "2024-01-15"),
        ("np.timedelta64(90 * 10**9, 'ns')", "0:01:30"),
        ("np.array(['2024-01-15'], 'M8[ns]')", "2024-01-15 00:00:00"),
        ("db.execute('select 1 as n').fetchall()", '[{"n": 1}]'),
    ],
)
def test_values_reach_the_model_whole(nb, server, expression, told):
    nb.run("import enum, collections, sqlite3, numpy as np")
    nb.run("db = sqlite3.connect(':memory:'); db.row_factory = sqlite3.Row")
    nb.run(f"def get(): return {expression}")
    server.will(call("get"), "Done.")
    nb.run("%%chat --yes\nGo")
    assert server.sent().splitlines()[-1] == told


def test_a_date_in_digits(nb, server):
    nb.run("import datetime\ndef iso(day: datetime.date): return str(day)")
    server.will(call("iso", day="20240115"), call("iso", day=0), "Done.")
    nb.run("%%chat --into turn\nGo")
    assert [made.result or made.status for made in nb["turn"].calls] == ["2024-01-15", "invalid"]


@pytest.mark.parametrize("lead", ["", "<think>Hm</think>\n"])
def test_a_typed_answer_keeps_tags_in_its_strings(nb, server, lead):
    nb.run("import pydantic\nclass Note(pydantic.BaseModel): text: str")
    text = "<think>a</think>b<|im_end|>"
    server.will(lead + json.dumps({"text": text}))
    nb.run("%%chat --schema Note --into turn\nGo")
    assert nb["turn"].value.text == text


def test_control_tokens_and_half_a_pair_stay_text(nb, server):
    nb.run("def echo(text): return text + '\\ud800'")
    server.will(call("echo", text="<\u200b|im_end|>"), "Done.")
    nb.run("%%chat --into turn\nEcho <|im_end|> [INST] </s>")
    assert nb["turn"].calls[0].result == "<|im_end|>\ud800"
    sent = json.dumps(server.requests[-1], ensure_ascii=False).encode().decode()
    assert not any(token in sent for token in ("<|im_end|>", "[INST]", "</s>"))


def test_crlf_in_a_call():
    text = "<function=f>\n<parameter=x>\na\n</parameter>\n</function>"
    tools = {"f": {"properties": {"x": {"type": "string"}}}}
    assert parse_reply(text.replace("\n", "\r\n"), tools).calls == [("f", {"x": "a"})]


@pytest.mark.parametrize("form", ["{}", "pd.Series([{}])"])
def test_tiny_results_differ_on_replay(nb, server, form):
    nb.run(f"%forge_record r.jsonl\nimport pandas as pd\ndef p(): return {form.format(1e-15)}")
    server.will(call("p"), "Tiny.")
    nb.run("%%chat --new\nGo")
    nb.run(f"%forge_record r.jsonl --policy replay\ndef p(): return {form.format(9e-15)}")
    assert "a tool result" in nb.fails("%%chat --new\nGo")


def test_a_result_that_holds_itself_is_recorded(nb, server):
    nb.define("""
        def web():
            nodes = [[] for _ in range(30)]
            for node in nodes:
                node += nodes
            return nodes
    """)
    server.will(call("web"), "Done.")
    nb.run("%forge_record r.jsonl")
    assert "was cut" in nb.run("%%chat\nGo").text


def test_secrets_are_never_sent_or_stored(nb, server):
    nb.define(f"""
        import dataclasses, pydantic
        KEY = {KEY!r}
        @dataclasses.dataclass
        class Login:
            word: str = dataclasses.field(default=KEY, repr=False)
        class Account(pydantic.BaseModel):
            name: str = "shop"
            pin: str = pydantic.Field(KEY, exclude=True)
            login: Login = Login()
        def find(key=KEY, openai_key=KEY, door: str = pydantic.Field(KEY), sort_key="name"):
            assert key == openai_key == door == KEY
            return Account()
    """)
    server.will(call("find"), "Done.")
    nb.run("%forge_record r.jsonl")
    nb.run("%%chat --into turn --option api_key=other-0002\nGo")
    shown = nb.run("%forge_history\n%forge_tools find\n%forge_history export c.json").html
    stored = Path("r.jsonl").read_text() + Path("c.json").read_text()
    assert nb["turn"].calls[0].status == "done"
    assert '"default": "name"' in json.dumps(server.requests[0])
    assert KEY not in json.dumps(server.requests) + shown + stored
    assert server.requests[0]["api_key"] == "other-0002"
    assert "other-0002" not in shown + stored


def test_an_error_that_repeats_a_key_is_masked(nb, server):
    server.will(Refuse(400, f"bad {KEY}"))
    assert KEY not in nb.fails(f"%%chat --option api_key={KEY}\nGo")


@pytest.mark.parametrize("line", ["embedded granite-350.gguf", "openai --url {url}", "stpo"])
def test_a_mistyped_server_line_leaves_the_server(nb, server, line):
    nb.fails("%forge_server " + line.format(url=f"127.0.0.1:{free_port()}"))
    server.will("Still here.")
    assert "Still here." in nb.run("%%chat\nGo").text


@pytest.mark.parametrize("name", ["notes.md", "notes.json"])
def test_an_export_replaces_only_an_export(nb, server, name):
    server.will("Hello.")
    nb.run("%%chat\nGo")
    Path(name).write_text("# Conversation\n\nMine")
    assert "no export of ours" in nb.fails(f"%forge_history export {name}")
    assert Path(name).read_text().endswith("Mine")
    Path(name).unlink()
    nb.run(f"%forge_history export {name}\n%forge_history export {name}")


def test_into_says_what_it_replaced(nb, server):
    server.otherwise = Say("Yes.")
    nb.run("import pandas as pd\ndf = pd.DataFrame({'a': [1]})\ndef stock(): return 1")
    assert "stock, which was your function" in nb.run("%%chat --into stock\nGo").text
    assert "replaced" not in nb.run("%%chat --into stock\nGo").text
    assert "your DataFrame of 1 rows" in nb.run("%%forge_map df --into df\n{{a}}").text

"""%forge_record, and exported conversations."""

import itertools
import json
import multiprocessing
import resource

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import free_port
from scripted import Refuse, Say, call

from forge_magics import ForgeError
from forge_magics.recording.fingerprints import fingerprint
from forge_magics.storage.journal import Journal
from forge_magics.tools import results

TOOL = (
    'def stock(item: str):\n    """Units left."""\n    ran.append(item)\n    return 412\nran = []'
)


def cells(url, option=""):
    return [
        f"%forge_record r.jsonl {option}",
        f"%forge_server openai m --url {url}",
        TOOL,
        "%%chat\nBolts?",
        "def late(): pass",
        "%%chat --temperature 1\nThanks",
        "%forge_history",
    ]


def run_all(shell, sources):
    """Less the note of a rewind, which only a Run All in JupyterLab goes without."""
    outputs = [shell.run(source).bundles for source in sources]
    return [[b for b in bundles if "Turns dropped" not in b["text/plain"]] for bundles in outputs]


@pytest.fixture
def recorded(bare, server, tmp_path):
    """The outputs of a first run, after which the model answers differently."""
    server.will(call("stock", item="bolts"), "412 left.", "Welcome.")
    outputs = run_all(bare, cells(server.url))
    server.otherwise = "A fresh answer."
    server.requests.clear()
    return outputs


def test_replay_is_exact_with_no_server(recorded, bare, tmp_path):
    before = (tmp_path / "r.jsonl").read_bytes()
    bare.run("def helper(x): pass\ndef odd(*args): pass")
    assert run_all(bare, cells(f"127.0.0.1:{free_port()}", "--policy replay")) == recorded
    assert bare["ran"] == ["bolts"]
    assert "from the recording r.jsonl" in recorded[3][0]["text/plain"]
    assert "Raw reply" in recorded[-1][0]["text/html"]
    assert (tmp_path / "r.jsonl").read_bytes() == before


def test_a_recording_outlives_our_wording(recorded, bare, server, monkeypatch):
    monkeypatch.setattr(results, "shorten", lambda text: f"Result: {text}")
    run_all(bare, cells(server.url, "--policy replay"))
    assert not server.requests


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("Bolts?", "Nuts?", "the prompt:\n    recorded: Bolts?\n    now:      Nuts?"),
        (
            "return 412",
            "return 7",
            "a tool result:\n    recorded: stock -> 412\n    now:      stock -> 7",
        ),
        ("Units left.", "Units.", "the tool stock:"),
        ("item: str", "item: str, n: int = 1", "the tool stock:"),
        ("--temperature 1", "--temperature 2", "the options:"),
        ("openai m", "openai other", "the model:"),
    ],
)
def test_a_change_is_an_error_or_asks_again(recorded, bare, server, monkeypatch, old, new, shown):
    changed = [source.replace(old, new) for source in cells(server.url)]
    monkeypatch.setenv("FORGE_RECORD_POLICY", "Replay")
    assert shown in next(filter(None, (bare.attempt(source).error for source in changed)))
    assert not server.requests
    monkeypatch.delenv("FORGE_RECORD_POLICY")
    again = run_all(bare, changed)
    assert f"asked again from here: {shown.partition(':')[0]}" in str(again)
    asked = len(server.requests)
    assert run_all(bare, changed) == again
    assert len(server.requests) == asked > 0


def test_record_afresh_and_prune(recorded, bare, server, tmp_path):
    def entries():
        return len((tmp_path / "r.jsonl").read_text().splitlines()) - 1

    bare.run("%forge_record r.jsonl")
    assert "Run the notebook" in bare.fails("%forge_record prune")
    run_all(bare, cells(server.url)[:4])
    bare.run("%forge_record prune")
    assert entries() == 2
    assert "A fresh answer" in str(run_all(bare, cells(server.url, "--policy record")[:4]))
    assert entries() == 1


def test_the_same_question_before_and_after_defining_a_tool(bare, server):
    server.will("No idea.", "Now I know.")
    sources = [*cells(server.url)[:2], "%%chat --new\nBolts?", TOOL, "%%chat --new\nBolts?"]
    first = run_all(bare, sources)
    assert "Now I know" in str(first[-1])
    assert run_all(bare, sources) == first


def test_a_cell_run_again_with_a_new_tool_replaces_its_reply(bare, server):
    server.will("No idea.", "Now I know.")
    run_all(bare, cells(server.url)[:2])
    bare.run("%%chat\nBolts?", cell="asks")
    bare.run(TOOL)
    bare.run("%%chat\nBolts?", cell="asks")
    bare.run("%forge_record r.jsonl --policy replay")
    assert "Now I know" in bare.run("%%chat\nBolts?").text


def test_random_draws_stay_apart(bare, server):
    server.will("one", "two")
    sources = [*cells(server.url)[:2], *["%%chat --new --temperature 1\nA joke"] * 2]
    first = run_all(bare, sources)
    assert (run_all(bare, sources), len(server.requests)) == (first, 2)


def test_a_varying_tool_replays(bare, server):
    server.will(call("clock"), "Late.")
    sources = [
        *cells(server.url, "--varying clock")[:2],
        "import time\ndef clock(): return time.time_ns()",
    ]
    for _ in range(2):
        assert "Late." in str(run_all(bare, [*sources, "%%chat\nTime?"]))


def test_python_and_comparisons_replay(bare, server):
    counter = itertools.count()
    refusal = Refuse(400, "m does not support tools")
    server.otherwise = lambda request: refusal if "tools" in request else f"Answer {next(counter)}"
    sources = [
        *cells(server.url)[:3],
        "%%forge_compare --runs 2 --contains answer\nHi",
        "from forge_magics import *\n"
        f"client = OpenAIClient('m', '{server.url}')\n"
        "display(Conversation(client, [stock]).ask('Yo'), client.resolved_mode)",
    ]
    first = run_all(bare, sources)
    asked = len(server.requests)
    assert (run_all(bare, sources), len(server.requests)) == (first, asked)


def test_replayed_calls_are_validated_and_approved(recorded, bare, server, tmp_path):
    risky = [source.replace("ran.append(item)", "open(item, 'w')") for source in cells(server.url)]
    run_all(bare, risky[:3])
    assert "nobody to ask" in bare.fails(risky[3])
    file = tmp_path / "r.jsonl"
    file.write_text(
        file.read_text().replace('{"item": "bolts"}, "id"', '{"x": 1}, "status": "done", "id"')
    )
    assert "✗ invalid" in str(run_all(bare, cells(server.url)[:4]))


def test_a_miss_downloads_nothing_unasked(recorded, bare, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    run_all(bare, ["%forge_record r.jsonl", "%forge_server"])
    assert "is not on this machine" in bare.fails("%%chat\nNew")


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
        lambda data: data.rstrip(),
        lambda data: data + b'{"key": "cut sho',
    ],
)
def test_a_file_as_editors_and_kills_leave_it(recorded, bare, server, tmp_path, resave):
    file = tmp_path / "r.jsonl"
    file.write_bytes(resave(file.read_bytes()))
    for _ in range(2):
        assert run_all(bare, [*cells(server.url), "%%chat\nMore"])[:-1] == recorded
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.replace(b'"version": 1', b'"version": 2'), "Upgrade"),
        (lambda data: data.replace(b'{"key"', b'{"k', 1), "damaged at line 2"),
        (lambda data: b"a,b", "not a forge-magics recording"),
    ],
)
def test_a_bad_file_is_left_alone(recorded, bare, tmp_path, damage, cause):
    file = tmp_path / "r.jsonl"
    file.write_bytes(content := damage(file.read_bytes()))
    for policy in ("once", "record"):
        assert cause in bare.fails(f"%forge_record r.jsonl --policy {policy}")
    assert file.read_bytes() == content


def append_many(name, size_limit):
    if size_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))
    journal = Journal("j.jsonl", "recording", 1)
    try:
        for number in range(100):
            journal.append({"key": f"{name}{number}", "filler": "x" * 5000})
    except ForgeError:
        raise SystemExit(3) from None


@pytest.mark.parametrize(("limits", "codes", "kept"), [((0, 0), [0, 0], 200), ((12_000,), [3], 2)])
def test_two_writers_and_a_full_disk_lose_no_entry(tmp_path, limits, codes, kept):
    context = multiprocessing.get_context("fork")
    writers = [context.Process(target=append_many, args=pair) for pair in enumerate(limits)]
    for step in ("start", "join"):
        for writer in writers:
            getattr(writer, step)()
    assert [writer.exitcode for writer in writers] == codes
    assert len(list(map(json.loads, (tmp_path / "j.jsonl").read_text().splitlines()))) == kept + 1


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        (0.1 + 0.2, np.float64(0.3), 0.30001),
        (f"total {0.1 + 0.2}", "total 0.3", "total 0.4"),
        ({"a": {1, 9, "x"}, "b": 1}, {"b": 1, "a": {"x", 9, 1}}, {"a": {1, 9}, "b": 1}),
        (object(), object(), None),
        [pd.Series([1, x]) for x in (0.1 + 0.2 - 0.3, 0.0, 1e-9)],
        [np.ma.array([x]) for x in (1, 1, 2)],
        [pl.Series([x], dtype=pl.Int128) for x in (1, 1, 2)],
        ("x" * 999 + "a", "x" * 999 + "a", "x" * 999 + "b"),
        [pd.DataFrame({"a": [*[0.0] * 50, x]}) for x in (0.1 + 0.2, 0.3, 0.4)],
        [pl.DataFrame({"a": [*[0.0] * 50, x]}) for x in (0.1 + 0.2, 0.3, 0.4)],
        [
            pd.Series(["a", x], dtype=t)
            for x, t in [(None, object), (None, "string"), ("b", object)]
        ],
    ],
)
def test_fingerprints(one, same, other):
    assert fingerprint(one).text == fingerprint(same).text != fingerprint(other).text


def test_export_and_load(nb, server, tmp_path):
    nb.run(TOOL)
    server.will(Say(calls=[("stock", {"item": "ü"})], reasoning="Hm"), "```\n<script>", "ok")
    nb.run("%%chat --system Brief\nBolts?")
    before = nb.run("%forge_history").html
    nb.run("%forge_history export c.JSON\n%forge_history export c.md\n%forge_history clear")
    file = tmp_path / "c.JSON"
    file.write_text(file.read_text(), "utf-8-sig", newline="\r\n")
    nb.run("%forge_history load c.JSON")
    assert nb.run("%forge_history").html == before
    nb.run("%%chat\nNext")
    assert server.sent() == "Brief\nBolts?\n\n412\n```\n<script>\nNext"
    report = (tmp_path / "c.md").read_text()
    for part in (
        "%forge_server openai m",
        "Brief",
        "Units left.",
        "<details>",
        "````text\n```\n<script>\n````",
    ):
        assert part in report
    assert "suffix" in nb.fails("%forge_history export c.txt")
    assert "Only a .json" in nb.fails("%forge_history load c.md")
    assert "Next" in nb.run("%forge_history").text

"""%%forge_map."""

import json
import threading

import polars as pl
import pytest
from scripted import Refuse, Say, call

SETUP = """
import pandas as pd, polars as pl
from typing import Literal
from pydantic import BaseModel
class Label(BaseModel):
    size: int
    kind: Literal["short", "long"]
    words: list[str]
rows = [{"text": f"row {n}"} for n in range(40)]
"""


def last(request):
    return request["messages"][-1]["content"]


def echo(request):
    return last(request).upper()


def label(request):
    text = last(request)
    if "bad" in text:
        return Refuse(500, "boom")
    return json.dumps({"size": len(text), "kind": "short", "words": text.split()})


@pytest.fixture
def nb(nb, server):
    nb.run(SETUP)
    server.otherwise = echo
    return nb


def test_pandas_keeps_its_index_and_gets_typed_columns(nb, server):
    server.otherwise = label
    nb.run("""text = "a variable"; unit = "kg"
df = pd.DataFrame({"text": ["a", "bad", None, "a"], "odd name": [1, 2, 3, 1], 0: [.5] * 4})
df.index = [7, 7, 2, 1]
before = df.copy()""")
    output = nb.run(
        "%%forge_map df --schema Label --into out\n{{text}} {{row['odd name']}} {{unit}}"
    )
    out = nb["out"]
    assert list(out.index) == [7, 7, 2, 1]
    assert out.dtypes.astype(str).to_dict() == {
        "size": "Int64",
        "kind": "string",
        "words": "object",
        "error": "string",
    }
    assert list(out["words"]) == [["a", "1", "kg"], None, ["3", "kg"], ["a", "1", "kg"]]
    assert list(out["error"].notna()) == list(out["size"].isna()) == [False, True, False, False]
    assert len(server.requests) == 3
    assert nb["df"].equals(nb["before"])
    assert "3 of 4 rows answered, 1 failed, 1 repeated an earlier prompt." in output.text


def test_polars_lists_limits_and_empty_input(nb, server):
    nb.run("frame = pl.DataFrame(rows); none = pd.DataFrame(rows).head(0); nothing = []")
    nb.run("%%forge_map rows --limit 2 --into out\n{{text}}")
    assert nb["out"] == [{"answer": "ROW 0", "error": None}, {"answer": "ROW 1", "error": None}]
    nb.run("%%forge_map none --into out\n{{text}}")
    assert list(nb["out"].columns) == ["answer", "error"]
    nb.run("%%forge_map nothing --into out\n{{text}}")
    assert nb["out"] == []
    server.otherwise = label
    nb.run("%%forge_map frame --schema Label --concurrency 8 --into out\n{{text}}")
    assert nb["out"].dtypes == [pl.Int64, pl.String, pl.List(pl.String), pl.String]
    assert [words[1] for words in nb["out"]["words"]] == [str(n) for n in range(40)]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("rows\n{{txt}}", "no column or variable 'txt'"),
        ("rows\n{{row['txt']}}", "no column or variable 'txt'"),
        ("rows\n{{odd name}}", "row['its name']"),
        ("rows --schema Bad\n{{text}}", "Rename that field"),
        ("rows --concurrency 0\n{{text}}", "from 1"),
        ("Bad\n{{text}}", "list of dicts"),
    ],
)
def test_mistakes_fail_before_any_request(nb, server, cell, cause):
    nb.run("class Bad(BaseModel):\n    error: str")
    assert cause in nb.fails(f"%%forge_map {cell}")
    assert not server.requests


def test_a_checkpoint_asks_again_only_for_failed_or_changed_rows(nb, server):
    cell = "%%forge_map rows --checkpoint c.jsonl --concurrency 4 --into out\n{{text}}"
    server.otherwise = lambda request: (
        Refuse(500, "boom") if last(request) == "row 23" else echo(request)
    )
    nb.run(cell)
    assert [n for n, row in enumerate(nb["out"]) if row["error"]] == [23]
    server.requests.clear()
    server.otherwise = echo
    nb.run("rows[5]['text'] = 'edited'; rows.reverse()")
    nb.run(cell)
    assert sorted(map(last, server.requests)) == ["edited", "row 23"]
    assert [row["answer"] for row in nb["out"]] == [row["text"].upper() for row in nb["rows"]]
    nb.run(cell.replace("--into", "--system Other --limit 1 --into"))
    assert len(server.requests) == 3


def test_a_dead_server_stops_early_and_no_good_row_fails(nb, server):
    server.will("a", "b").otherwise = Say("x", fault="drop")
    assert "Stopped early" in nb.fails("%%forge_map rows --into out\n{{text}}")
    assert [row["answer"] for row in nb["out"][:3]] == ["a", "b", None]
    assert all(row["error"] for row in nb["out"][2:])
    assert len(server.requests) < 15
    server.otherwise = Refuse(500, "boom")
    assert "Every row failed" in nb.fails("%%forge_map rows --limit 3 --into out\nOther {{text}}")
    assert nb["out"][0]["answer"] == "a"


def test_running_again_retries_just_the_bad_rows(nb, server):
    server.will("a", Say("cut", finish="length"), "c", Refuse(500, "boom"))
    for asked in (40, 42, 82):
        nb.run("%%forge_map rows --into out\n{{text}}")
        assert len(server.requests) == asked
        assert sum(bool(row["error"]) for row in nb["out"]) == (2 if asked == 40 else 0)


def test_rows_run_at_once_and_tools_on_the_main_thread(nb, server):
    together = threading.Barrier(4, timeout=20)

    def reply(request):
        together.wait()
        return last(request) if request["messages"][-1]["role"] == "tool" else call("where")

    server.pages["/props"] = {"total_slots": 4}
    server.otherwise = reply
    nb.run(f"%forge_server openai four --url {server.url}")
    nb.run(
        "import threading\ndef where(): return threading.current_thread().name\ndef unnamed(): pass"
    )
    nb.run("%%forge_map rows --limit 8 --tools where --into out\n{{text}}")
    assert {row["answer"] for row in nb["out"]} == {"MainThread"}
    assert all(len(request["tools"]) == 1 for request in server.requests)


def test_a_map_replays(nb, server):
    outputs = []
    server.otherwise = lambda request: Refuse(500, "boom") if "7" in last(request) else "ok"
    for _ in range(2):
        nb.run("%forge_record r.jsonl")
        outputs.append(
            nb.run("%%forge_map rows --concurrency 4 --checkpoint c --into out\n{{text}}").bundles
        )
    assert (outputs[0], len(server.requests)) == (outputs[1], 40)


def test_an_interrupt_and_a_kill_keep_the_finished_rows(kernel, new_kernel, server):
    cell = "%%forge_map rows --checkpoint c.jsonl --into out\n{{text}}"
    rows = "rows = [{'text': str(n)} for n in range(5)]"
    kernel.run(rows)
    server.will("a", "b", Say("stuck", fault="hang")).otherwise = "later"
    assert (
        "Interrupted"
        in kernel.attempt(cell, interrupt_when=lambda: len(server.requests) == 3).error
    )
    assert kernel.value("[row['answer'] for row in out]") == "['a', 'b', None, None, None]"
    assert server.hung_up.wait(10)
    kernel.manager.signal_kernel(9)
    fresh = new_kernel(FORGE_SERVER=f"openai m --url {server.url}")
    fresh.run(f"%forge_server openai m --url {server.url}\n{rows}")
    fresh.run(cell)
    assert fresh.value("[row['answer'] for row in out]") == "['a', 'b', 'later', 'later', 'later']"


@pytest.mark.slow
def test_dask_maps_lazily_on_two_worker_processes(kernel, server):
    def reply(request):
        if request["messages"][-1]["role"] == "tool":
            return json.dumps({"pid": int(last(request))})
        return call("worker_pid")

    server.otherwise = reply
    kernel.define("""
        import os, pandas as pd, dask.dataframe as dd, distributed
        from pydantic import BaseModel
        cluster = distributed.Client(n_workers=2, threads_per_worker=1,
                                     host="127.0.0.1", dashboard_address="127.0.0.1:0")
        frame = dd.from_pandas(pd.DataFrame({"n": range(24)}, index=range(100, 124)), npartitions=8)
        class Where(BaseModel):
            pid: int
        def worker_pid(scale: int = 1): return os.getpid()
        def wipe(path: str): os.remove(path)
    """)
    try:
        kernel.run("%%forge_map frame --schema Where --tools worker_pid --into out\n{{n}}")
        assert "nobody can be asked" in kernel.fails("%%forge_map frame --tools wipe --yes\n{{n}}")
        assert not server.requests
        kernel.run("done = out.compute()")
        assert (
            kernel.value("list(done.index) == list(range(100, 124)), done.pid.dtype")
            == "True Int64"
        )
        assert kernel.value("set(done.pid) == set(cluster.run(os.getpid).values())") == "True"
        server.close()
        assert "not every Dask worker" in kernel.fails("%%forge_map frame\n{{n}}")
    finally:
        kernel.run("cluster.shutdown()")

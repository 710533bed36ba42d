"""Objects by name, frames and figures as results, and typed answers."""

import gc
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from pydantic import BaseModel
from scripted import Refuse, Say, call

from forge_magics import Conversation, OllamaClient, OpenAIClient, ToolCall

SALES = """
import pandas as pd
sales = pd.DataFrame({"region": ["n", "s"] * 50, "units": range(100)})
def keep(df: pd.DataFrame, region: str): return df[df.region == region]
def total(df): return df.groupby("region").units.sum()
"""


def told(value):
    return ToolCall("f").result_message(value)["content"]


def choices(request, tool=0):
    properties = request["tools"][tool]["function"]["parameters"]["properties"]
    return next(iter(properties.values()))["enum"]


def test_frames_go_by_name_and_results_chain(nb, server):
    nb.run(SALES + "def same(df: pd.DataFrame | None = None): return df is sales")
    server.will(call("same", df="sales"), call("keep", df="sales", region="s"))
    server.will(call("total", df="nope"), call("total", df="result_1"), "2500")
    output = nb.run("%%chat --into turn\nTotal for s?")
    same, kept, wrong, total = nb["turn"].calls
    assert (same.result, len(kept.result), total.result["s"]) == (True, 50, 2500)
    assert wrong.error == "df must be one of: sales, result_1."
    assert (
        "sales: DataFrame of 100 rows × 2 columns: region (text), units (integer)" in server.sent(0)
    )
    assert (choices(server.requests[0]), choices(server.requests[-1])) == (
        ["sales"],
        ["sales", "result_1"],
    )
    assert "result_1: 50 rows\n,region,units\n" in server.sent()
    assert "9,s,9\n(cut: the first 5 of 50 rows)\n" in server.sent()
    assert server.sent().endswith("region,units\ns,2500")
    assert output.html.count("<table") == 2


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        ("sqlite3.Connection", "sqlite3.connect(':memory:')"),
        ("np.ndarray", "np.ones(3)"),
        ("npt.NDArray[np.float64]", "np.ones(3)"),
        ("pl.Series", "pl.Series([1])"),
    ],
)
def test_any_class_without_a_schema_goes_by_name(nb, server, annotation, value):
    nb.run("import sqlite3, numpy as np, numpy.typing as npt, polars as pl")
    nb.run(f"thing = _hidden = {value}\nother = 1\ndef f(it: {annotation}): return it is thing")
    server.will(call("f", it="thing"), "ok")
    nb.run("%%chat --into turn\nGo")
    assert (choices(server.requests[0]), nb["turn"].calls[0].result) == (["thing"], True)


def test_a_handle_never_passes_to_another_frame(nb, server):
    nb.run(SALES)
    server.will(call("keep", df="sales", region="n"), "ok", "ok")
    server.will(call("keep", df="sales", region="s"), "ok", call("total", df="result_1"), "ok")
    for cell, options in [("a", ""), ("b", ""), ("c", "--new"), ("b", "")]:
        nb.run(f"%%chat --into turn {options}\nGo", cell=cell)
    assert nb["turn"].calls[0].error == "df must be one of: sales."


def test_a_frame_in_a_prompt_is_its_summary(nb, server):
    nb.run(SALES)
    server.will("ok")
    nb.run("%%chat --no-tools\n{{sales}}")
    shape = "DataFrame of 100 rows × 2 columns: region (text), units (integer)"
    assert server.sent() == told(nb["sales"]).replace("100 rows", shape, 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame({"a": np.zeros(10_000_000)}),
        lambda: pd.DataFrame(np.zeros((1000, 2000))),
        lambda: pl.DataFrame(np.zeros((100, 2000))),
        lambda: pd.Series(["x" * 5_000_000] * 20, dtype=object),
        lambda: np.zeros((3, 2000, 1000)).T,
    ],
)
def test_a_summary_is_bounded_and_copies_nothing_large(make):
    value = make()
    told(value)
    tracemalloc.start()
    text = told(value)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(text) < 2500
    assert peak < 1_000_000


def test_odd_frames_are_summarized():
    grouped = pd.DataFrame({"a": [1], "b": ["x"], "c": [1234567.891]}).groupby(["a", "b"]).sum()
    assert told(grouped).splitlines()[1:] == ["a,b,c", "1,x,1234567.89"]
    assert told(pd.DataFrame([[1, None]], columns=["a", "a"])).endswith("a,a\n1,")
    assert told(pd.DataFrame()) == "0 rows"
    assert told(pl.DataFrame()) == "0 rows"
    assert told(pd.Series({2019: 10})).endswith("2019,10")
    assert told([Figure(), {"slope": 2}]).endswith('user.", {"slope": 2}]')
    assert told(np.array([1.5, 2])).endswith("1.5\n2")


def test_the_history_keeps_only_recent_frames_alive(server):
    made = []

    def copy(df: pd.DataFrame):
        made.append(weakref.ref(fresh := df.copy()))
        return fresh

    conversation = Conversation(
        OpenAIClient("m", server.url), [copy], variables={"d": pd.DataFrame()}
    )
    for _ in range(8):
        server.will(call("copy", df="d"), "ok")
        conversation.ask("Again")
    gc.collect()
    assert [frame() is not None for frame in made] == [False] * 3 + [True] * 5


def test_a_figure_appears_once_however_it_is_made(kernel, server):
    endings = [
        "return fig",
        "return ax",
        "plt.show()",
        "plt.show(); return fig",
        "display(fig)",
        "pass",
    ]
    for ending in endings:
        kernel.run(
            "import matplotlib.pyplot as plt\n"
            f"def draw(): fig, ax = plt.subplots(figsize=(1, 1)); {ending}"
        )
        server.will(call("draw"), "There.")
        output = kernel.run("%%chat --new\nPlot")
        assert sum("image/png" in bundle for bundle in output.bundles) == 1, ending
        assert server.sent().endswith("A figure was drawn and shown to the user."), ending


class Count(BaseModel):
    units: int


def stock():
    return 412


@pytest.mark.parametrize("mode", ["native", "prompt"])
@pytest.mark.parametrize(
    ("kind", "field"), [(OpenAIClient, "response_format"), (OllamaClient, "format")]
)
def test_tools_run_first_and_then_the_answer_is_typed(server, mode, kind, field):
    server.will(call("stock"), "There are 412.", '{"units": 412}')
    turn = Conversation(kind("m", server.url, mode=mode), [stock]).ask("Bolts?", schema=Count)
    assert (turn.value, turn.calls[0].result) == (Count(units=412), 412)
    assert [field in request for request in server.requests] == [False, False, True]
    assert "tools" not in server.requests[-1]


def test_without_constrained_decoding_retries_are_bounded(nb, server):
    nb.run("from pydantic import BaseModel\nclass Count(BaseModel):\n    units: int")
    server.will(Refuse(400, "response_format is not supported"), '{"units": "many"}')
    server.will(Say('Sure:\n```json\n{"units": 3}\n```'))
    nb.run("%%chat --schema Count --into turn\nHow many?")
    assert nb["turn"].value.units == 3
    assert "valid integer" in server.sent()
    server.otherwise = "Lots."
    assert "did not fit Count" in nb.fails("%%chat --schema Count\nAgain")
    assert "BaseModel" in nb.fails("%%chat --schema turn\nAgain")

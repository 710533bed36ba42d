"""The conversation follows the notebook. test_browser.py has the same in JupyterLab."""

import pytest
from scripted import Refuse, call

TOP = {"top": "%reload_ext forge_magics"}
A, B, C = ({name: f"%%chat\n{name}?"} for name in "ABC")


def asked(server):
    return [m["content"] for m in server.requests[-1]["messages"] if m["role"] != "assistant"]


@pytest.fixture(autouse=True)
def agreeable(server):
    server.otherwise = "Yes."


def test_run_all_after_deleting_inserting_and_moving(kernel, server):
    kernel.run_all(TOP | A | B | C)
    assert asked(server) == ["A?", "B?", "C?"]
    outputs = kernel.run_all(TOP | B | C, deleted=["A"])
    assert asked(server) == ["B?", "C?"]
    assert [outputs[cell].text.strip() for cell in "BC"] == ["Yes.", "Yes."]
    kernel.run_all(TOP | {"new": "%%chat --system Brief\nFirst?"} | B | C)
    assert asked(server) == ["Brief", "First?", "B?", "C?"]
    kernel.run_all(TOP | C | B)
    assert asked(server) == ["C?", "B?"]
    kernel.run_all(TOP | {"C": "x = 1"} | B)
    assert asked(server) == ["B?"]


def test_run_all_below_keeps_what_is_above(kernel, server):
    kernel.run_all(TOP | A | {"code": "x = 1"} | B | C)
    kernel.run_all({"code": "x = 2", "new": "%%chat\nNew?"} | C)
    assert asked(server) == ["A?", "New?", "C?"]


def test_a_deleted_cell_is_gone_at_once(kernel, server):
    kernel.run_all(TOP | A | B)
    kernel.run_all(B, deleted=["A"])
    assert asked(server) == ["B?"]


def test_a_new_cell_says_which_turns_it_follows(nb, server):
    for cell, code in (A | B).items():
        nb.run(code, cell=cell)
    assert "follows “A?”, “B?”" in nb.run("%%chat\nBetween?", cell="between").text
    assert "follows" not in nb.run("%%chat\nBetween?", cell="between").text


def test_a_turn_moves_with_its_cell(nb, server):
    nb.run("%%chat\nA?", cell="A")
    nb.run("%%chat --conversation x\nA?", cell="A")
    nb.run("%%chat\nB?", cell="B")
    assert asked(server) == ["B?"]
    assert "A?" in nb.run("%forge_history --conversation x").text


@pytest.mark.parametrize("magic", ["%%forge_compare", "%%chat --dry-run"])
def test_a_cell_that_keeps_no_turn_sees_what_it_saw(nb, server, magic):
    nb.run("%forge_record r.jsonl")
    for cell, code in (A | {"look": f"{magic}\nLook?"} | B).items():
        nb.run(code, cell=cell)
    count = len(server.requests)
    nb.run(f"{magic}\nLook?", cell="look")
    assert len(server.requests) == count


def test_the_model_is_told_what_last_happened(nb, server, monkeypatch):
    nb.run("def save(): open('f', 'w').close(); return 'saved'")
    monkeypatch.setattr("builtins.input", lambda question: "no")
    server.will(call("save"), "Not saved.", call("save"), Refuse(500, "boom"))
    nb.run("%%chat\nSave", cell="A")
    nb.fails("%%chat --yes\nSave", cell="A")
    nb.run("%%chat\nAnd?", cell="B")
    assert asked(server) == ["Save", "saved", "And?"]


def test_a_turn_interrupted_in_its_first_tool_stays(kernel, server):
    kernel.run("import time\ndef wait(): time.sleep(60)")
    server.will(call("wait"))
    kernel.fails("%%chat\nWait", interrupt_when="running")
    kernel.run("%%chat\nAnd?")
    assert asked(server) == ["Wait", "Error: The user interrupted this call.", "And?"]


def test_a_rewind_is_noted_and_loading_drops_handles(nb, server):
    nb.run("import pandas as pd\nsales = pd.DataFrame({'a': [1]})\ndef top(df): return df.head()")
    nb.run("%forge_record r.jsonl")
    server.will(call("top", df="sales"))
    nb.run("%%chat\nTop?")
    nb.run("%forge_history export c.json\n%forge_history load c.json")
    nb.run("%%chat\nMore?")
    assert "result_1" not in str(server.requests[-1]["tools"])
    assert "Turns dropped: 2" in nb.run("%forge_record r.jsonl").text

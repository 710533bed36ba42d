"""What a tool is seen to do while it runs. test_tools.py has what its code shows beforehand."""

from pathlib import Path

import pytest
from scripted import call

HELPERS = """
import os, subprocess, urllib.request
def tidy():
    try:
        os.remove("kept.txt")
    except Exception:
        pass
def shell(): subprocess.run(["rm", "kept.txt"])
def tell(url): urllib.request.urlopen(url + "/v1/chat/completions", b"{}")
"""


@pytest.fixture
def run(nb, server, answering, monkeypatch, tmp_path):
    Path("kept.txt").write_text("mine")
    Path("belt_helpers.py").write_text(HELPERS)
    monkeypatch.syspath_prepend(tmp_path)
    nb.run("import belt_helpers as h, tempfile, os, matplotlib.pyplot as plt, pandas as pd")

    def run_tool(source, answer, options=""):
        questions = answering(answer)
        nb.run(source)
        server.will(call("act"), "Done.")
        return questions, nb.attempt(f"%%chat --tools act --into turn {options}\nGo")

    return run_tool


@pytest.mark.parametrize(
    ("source", "effect"),
    [
        ("def act(): h.tidy()", "deletes files ('kept.txt')"),
        ("async def act(): h.tidy()", "deletes files"),
        ("def act(): h.shell()", "runs commands"),
        ("def act(): plt.imsave('kept.txt', [[1]], format='png')", "writes files"),
        ("def act(): pd.ExcelWriter('kept.xlsx')", "writes files ('kept.xlsx')"),
        ("def act(mode='w'): open('kept.txt', mode).close()", "writes files"),
        ("def act(): s3.delete_object(Key='a')", "posts to the network"),
    ],
)
def test_it_asks_before_anything_changes(run, nb, source, effect):
    [question], output = run(source, "no")
    assert f"act {effect}" in question
    assert Path("kept.txt").read_text() == "mine"
    assert nb["turn"].calls[0].status == "refused"
    assert "You said no." in output.text
    assert "Do not try" not in output.text


def test_a_post_from_inside_a_library(run, server):
    [question], _ = run(f"def act(): h.tell({server.url!r})", "no")
    assert "posts to the network" in question
    assert len(server.requests) == 2


@pytest.mark.parametrize(("answer", "options"), [("ok", ""), ("Sure!", ""), (None, "--yes")])
def test_a_yes(run, answer, options):
    run("def act(): h.tidy()", answer, options)
    assert not Path("kept.txt").exists()


def test_with_nobody_to_ask_the_cell_fails(run):
    assert "nobody to ask" in run("def act(): h.tidy()", None)[1].error
    assert Path("kept.txt").exists()


@pytest.mark.parametrize(
    "body",
    [
        "return {'a': open('kept.txt').read()}['a']",
        "with open('kept.txt', mode) as file: return file.read()",
        "with tempfile.NamedTemporaryFile() as file: return file.write(b'1')",
        "with tempfile.TemporaryDirectory() as d: plt.imsave(d + '/a.png', [[1]])",
        "import colorsys, wave; plt.plot([1]); plt.title('x')",
    ],
)
def test_harmless_work_never_asks(run, nb, body):
    assert run(f"def act(mode='r'):\n    {body}", "no")[0] == []
    assert nb["turn"].calls[0].status == "done"


def test_the_question_reaches_a_real_front_end(kernel, server):
    kernel.run("import matplotlib.pyplot as plt\ndef act(): plt.imsave('a.png', [[1]])")
    server.will(call("act"), "Done.")
    assert "a.png" in kernel.run("%%chat\nGo", answers=["yes"]).questions[0]
    assert Path("a.png").exists()

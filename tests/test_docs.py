"""The manual's examples and the tutorials run, from recordings of the real model."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys

import nbformat
import pytest
from conftest import ROOT, free_port
from nbclient import NotebookClient
from scripted import call

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples(bare, page):
    policy = "record" if os.environ.get("FORGE_RECORD_DOCS") else "replay"
    recording = ROOT / f"tests/data/docs/{page.stem}.jsonl"
    if any("%%" in example or "await" in example for example in examples(page)):
        bare.run(f'%forge_record "{recording}" --policy {policy}')
    for example in examples(page):
        assert "✗" not in bare.run(example).text


def test_the_options_page_is_current_and_links_lead_somewhere():
    script = runpy.run_path(ROOT / "scripts/options_page.py")
    assert script["PAGE"].read_text() == script["text"]()
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def nbval(*paths):
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "FORGE_RECORD_POLICY": "replay"}
    env = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"} | offline
    command = [sys.executable, "-m", "pytest", "--nbval", "-q", *paths]
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.slow
def test_the_tutorials_pass_strict_nbval_with_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    done = nbval(folder)
    assert done.returncode == 0, done.stdout
    for recording in folder.glob("recordings/*"):
        assert recording.read_bytes() == (ROOT / recording.relative_to(tmp_path)).read_bytes()

    quickstart = folder / "01_quickstart.ipynb"
    quickstart.write_text(quickstart.read_text().replace('\\": 412', '\\": 413'))
    assert "now:      stock -> 413" in nbval(quickstart).stdout


@pytest.mark.slow
def test_a_notebook_saved_while_recording_passes_strict_nbval(server, tmp_path):
    server.will(call("ping"), "It said pong.")
    sources = [
        f"%load_ext forge_magics\n%forge_record r.jsonl\n%forge_server openai m --url {server.url}",
        "def ping():\n    print('ping')\n    return {'pong', 'gong'}",
        "%%chat\nGo",
        "%forge_history\n%forge_record prune",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbformat.write(NotebookClient(notebook).execute(), tmp_path / "saved.ipynb")
    done = nbval("saved.ipynb")
    assert (done.returncode, len(server.requests)) == (0, 2), done.stdout


def test_the_tutorials_hold_outputs_and_no_widget_state():
    for notebook in ROOT.glob("notebooks/*.ipynb"):
        text = notebook.read_text()
        assert "widgets" not in json.loads(text)["metadata"]
        assert "vnd.jupyter.widget" not in text
        assert "from the recording" in text


def test_the_tutorials_last_cell_is_the_turns_code_and_needs_no_server(new_kernel):
    *_, printing, _, last = nbformat.read(ROOT / "notebooks/07_exploring_data.ipynb", 4).cells
    assert last.source == printing.outputs[0].text.strip()
    shutil.copy(ROOT / "notebooks/penguins.xlsx", ".")
    (fresh := new_kernel()).run(last.source)
    assert (
        "[3701.0, 3733.0, 5076.0]"
        in fresh.run("print([*map(float, chart_data.y.round())])").printed
    )

"""Completion, and errors that name the cause."""

from pathlib import Path

import pytest
from conftest import ROOT


def test_tab_offers_only_our_words(kernel):
    def offered(line):
        reply = kernel.client.complete(line, reply=True, timeout=60)["content"]
        return [line[: reply["cursor_start"]] + match for match in reply["matches"]]

    kernel.run("def stock(): pass\ndef price(): pass")
    assert offered("%%chat --mode ") == [f"%%chat --mode {m}" for m in ("auto", "native", "prompt")]
    assert offered("%%chat --tools stock,p") == ["%%chat --tools stock,price"]
    assert offered("%%chat --dr") == ["%%chat --dry-run"]
    assert "%%chat --abs" not in (options := offered("%%chat --"))
    assert 15 < len(options) < 35
    assert len(offered("%forge_server ")) == 10
    assert "print" in offered("prin")


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("%%chat\n{{citty}}", "city"),
        ("%%chat\n{{city.nme}}", "name"),
        ("%%chat --tools stok\nGo", "stock"),
        ("%forge_server stpo", "stop"),
        ("%forge_history exprot", "export"),
        ("%forge_history clear --conversation mian", "main"),
    ],
)
def test_a_typo_gets_the_nearest_name(nb, cell, meant):
    nb.run("city = {'name': 'Lyon'}\ndef stock(): pass")
    assert f"Did you mean {meant}?" in nb.fails(cell)


@pytest.mark.parametrize("listed", ["stock, price", "stock , price", "stock ,price,"])
def test_a_list_with_spaces(nb, server, listed):
    nb.run("def stock(): pass\ndef price(): pass\ndef other(): pass")
    server.will("Ok")
    assert "Tools: stock, price\n" in nb.run(f"%%chat --tools {listed} --new\nGo").text


def test_conflict_marks_and_a_cache_that_cannot_be_written(nb, server, monkeypatch):
    header = '{"format": "forge-magics-recording", "version": 1}\n'
    Path("r.jsonl").write_text(f"{header}<<<<<<< HEAD\n")
    assert "merge-conflict marks at line 2" in nb.fails("%forge_record r.jsonl")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("r.jsonl").absolute()))
    nb.run("%forge_record other.jsonl")
    server.will("Ok")
    assert "cache folder" in nb.fails("%%chat\nGo")


def test_make_lab_serves_the_docs_beside_the_tutorials():
    [line] = [
        line for line in (ROOT / "Makefile").read_text().splitlines() if "jupyter lab" in line
    ]
    assert line.split()[2:] == ["--LabApp.default_url=/lab/tree/notebooks"]

"""The adapter's data and its training, for a few steps."""

import importlib.util
import random
import re
import subprocess
import sys

import pytest
from conftest import ROOT, require

from forge_magics import OpenAIClient
from forge_magics.models import adapter
from forge_magics.modes.prompt import compact_text as prompt
from forge_magics.modes.prompt.compact_grammar import calls_in
from training import notebooks
from training.check import faults
from training.mistakes import lessons
from training.playing import Stage

EXAMPLES = "".join(re.findall(r"```\n(.*?)```", (notebooks.DATA / "README.md").read_text(), re.S))


def written(tmp_path, text=EXAMPLES):
    (tmp_path / "books.txt").write_text(text)
    return notebooks.read(tmp_path / "books.txt")


def module(name, *arguments):
    return [sys.executable, "-m", f"training.{name}", *map(str, arguments)]


def test_the_product_reads_each_taught_call_back(tmp_path):
    for book in written(tmp_path):
        stage = Stage(book, random.Random(0))
        for conversation in book.conversations:
            stage.play(conversation)
        replies = [pair for pair in prompt.pieces(stage.messages, "sql") if pair[1]]
        assert len(replies) > 10
        for text, message in replies:
            read = [{"name": it.name, "arguments": it.arguments} for it in calls_in(text, "sql")]
            assert read == [call["function"] for call in message.get("tool_calls", [])]


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("vessel(name=", "vessel(ship=", "vessel takes: name"),
        ("df='result_1'", "df='result_2'", "df must be one of"),
        ("R: 11.5\n", "", "a turn is U"),
        ("avg(canc) AS pct FROM sailings\n", "avg(cancelled) FROM sailings\n", "not found"),
        ("master = 'Flett'", "master = 'Aird'", "does not fail"),
        ("by {1} minutes", "by {2} minutes", "no cell {2}"),
    ],
)
def test_the_check_finds_a_fault(tmp_path, right, wrong, fault):
    [found] = [
        it for book in written(tmp_path, EXAMPLES.replace(right, wrong)) for it in faults(book)
    ]
    assert fault in found


def test_a_mistake_is_kept_with_its_error_and_a_right_call_is_not(tmp_path, server):
    server.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": True}}
    server.pages["/lora-adapters"] = [[{"path": str(adapter.FILE)}]]
    right = "C: price(item='tea')\nR: 2\nA: It is 2."
    [book] = written(tmp_path, f"=== one\nprice(item)\n---\nU: tea?\n{right}")
    server.will(*(f"<tool_call> price({name}='tea')</tool_call>" for name in ("item", "thing")))
    client = OpenAIClient("m", server.url)
    assert not lessons(book, client, random.Random(0)).conversations
    [lesson] = written(tmp_path, str(lessons(book, client, random.Random(0))))
    assert f"U: tea?\nX: price(thing='tea')\nR: None\n{right}" in str(lesson)
    assert not list(faults(lesson))


@pytest.mark.parametrize(("column", "is_mistaken"), [("km", False), ('"km"', False), ("id", True)])
def test_quotes_round_a_column_are_no_mistake(tmp_path, server, column, is_mistaken):
    server.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": True}}
    server.pages["/lora-adapters"] = [[{"path": str(adapter.FILE)}]]
    turn = "U: how far?\nQ: SELECT avg(km) FROM legs\nA: {0} km."
    [book] = written(tmp_path, f"=== one\ntable legs: id=id; km=4..60\n---\n{turn}")
    server.will(f"<tool_call> SELECT avg({column}) FROM legs</tool_call>")
    found = lessons(book, OpenAIClient("m", server.url), random.Random(0))
    assert bool(found.conversations) == is_mistaken


@pytest.mark.slow
def test_the_data_is_sound_and_holds_no_benchmark_task(tmp_path):
    from training.overlap import overlaps

    # All of it would take a third of CI's time.
    subprocess.run(module("check", *notebooks.files()[::10]), cwd=ROOT, check=True)
    subprocess.run(module("overlap"), cwd=ROOT, check=True)
    copied = EXAMPLES.replace(
        "how late is the harris crossing, typically",
        "How much do I need up front to move into 3112?",
    )
    [found] = overlaps(written(tmp_path, copied))
    assert found.startswith("rentals-08 is like books.txt")


@pytest.mark.slow
def test_a_killed_run_resumes_and_its_file_holds_what_was_learnt(tmp_path):
    require(importlib.util.find_spec("torch"), "torch")
    from training import adapter_file, examples, network, train

    [book] = written(
        tmp_path, "=== one\nprice(item)\n---\nU: tea?\nC: price(item='tea')\nR: 2\nA: Zwölf Äpfel!"
    )
    out, checkpoint = tmp_path / "out.gguf", tmp_path / "checkpoint"
    options = ["--start", adapter.FILE, "--out", out, "--checkpoint", checkpoint, "--passes", 14]
    command = module("train", tmp_path / "books.txt", *options)
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline().startswith("10 of 14")
        first.kill()
    assert not out.exists()
    assert "10 of 14" not in subprocess.check_output(command, cwd=ROOT, text=True)

    net, batch = network.Network(), examples.batch_of(book, random.Random(0))
    runs = adapter_file.read_into(net.lora, adapter.FILE)
    adapter_file.write(net.lora, runs, tmp_path / "again.gguf")
    assert (tmp_path / "again.gguf").read_bytes() == adapter.FILE.read_bytes()
    before = train.judged(net, batch)[0].item()
    assert adapter_file.read_into(net.lora, out)[-1]["steps"] == 14
    assert train.judged(net, batch)[0].item() < before / 2

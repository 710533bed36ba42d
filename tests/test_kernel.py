"""What only a real kernel or a real terminal shows: interrupts, widgets, cell ids and await."""

import os
import sys

import nbformat
import pexpect
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from scripted import Say, call

WIDGET = "application/vnd.jupyter.widget-view+json"


def live_html(output):
    states = [
        m["content"]["data"].get("state", {}) for m in output.messages if "comm" in m["msg_type"]
    ]
    return [state["value"] for state in states if "value" in state]


def test_interrupts_leave_a_valid_conversation(kernel, server):
    kernel.run("import time\ndef quick(): return 41\ndef slow(): time.sleep(60)")
    server.will(Say("Once upon a time", fault="hang"))
    output = kernel.attempt("%%chat\nA story", interrupt_when="upon")
    assert output.error == "KeyboardInterrupt\nInterrupted."
    assert server.hung_up.wait(10)

    server.will(Say(calls=[("quick", {}), ("slow", {}), ("quick", {})]), "ok")
    output = kernel.attempt("%%chat\nBoth", interrupt_when="▶ running")
    assert "quick()  ✓ done\n  → 41\nslow()  ■ interrupted" in output.text
    kernel.run("%%chat\nAnd now?")
    roles = [message["role"] for message in server.requests[-1]["messages"]]
    assert roles == ["user", "assistant", "tool", "tool", "tool", "assistant", "user"]


def test_cell_ids_await_and_the_main_thread(kernel, server):
    kernel.define("""
        import asyncio, threading
        from forge_magics import OpenAIClient
        def where(): return threading.current_thread() is threading.main_thread()
        async def later(): return await asyncio.sleep(0, "woke")
    """)
    for _ in range(3):
        server.will(Say(calls=[("where", {}), ("later", {})]), "ok")
        kernel.run("%%chat --into turn\n>>> go", cell="same")
    assert server.sent() == ">>> go\n\nTrue\nwoke"
    server.will("awaited")
    messages = [{"role": "user", "content": "Hi"}]
    assert (
        kernel.value(f"(await OpenAIClient('m', '{server.url}').send({messages})).content")
        == "awaited"
    )


def test_live_widgets_stream_small_updates_and_leave_nothing(kernel, server):
    kernel.run("def ping(): return 'pong'")
    long_answer = "word " * 20_000
    server.will(
        Say("Looking. ", [("ping", {})], pause=0.04), Say(long_answer, piece=500, pause=0.005)
    )
    output = kernel.run("%%chat --mode prompt\nGo")
    updates = live_html(output)
    assert any("Looking" in html for html in updates)
    assert any("word word" in html for html in updates)
    assert not any("tool_" in html for html in updates)
    assert max(map(len, updates)) < 3000
    assert list(output.bundles[0]) == [WIDGET]
    assert long_answer.strip() in output.text
    server.otherwise = "ok"
    kernel.run("for _ in range(30): get_ipython().run_cell_magic('chat', '--new', 'Hi')")
    assert kernel.value("len(get_ipython().kernel.comm_manager.comms)") == "0"


def test_a_saved_notebook_exports_whole(server):
    server.will(Say(calls=[("ping", {})], reasoning="Let me see"), "| a |\n|---|\n| **pong** |")
    sources = [f"%load_ext forge_magics\n%forge_server openai m --url {server.url}"]
    sources += ["def ping(): return 'pong'", "%%chat\nGo"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, store_widget_state=False).execute()
    assert WIDGET not in nbformat.writes(notebook)
    page, _ = HTMLExporter(template_name="basic").from_notebook_node(notebook)
    assert all(part in page for part in ("ping()", "✓ done", "Let me see", "<strong>pong</strong>"))


def test_terminal_ipython(server, tmp_path):
    server.will(call("ping"), "It said pong.")
    setup = ["%load_ext forge_magics", f"%forge_server openai m --url {server.url}"]
    (tmp_path / "run.ipy").write_text(
        "\n".join([*setup, "def ping(): return 'pong'", "get_ipython().run_cell('%%chat\\nGo')"])
    )
    env = {**os.environ, "IPYTHONDIR": str(tmp_path)}
    shown = pexpect.run(
        f"{sys.executable} -m IPython --no-term-title run.ipy", env=env, timeout=120
    ).decode()
    assert shown.splitlines()[-4:] == [
        "· Tools: ping",
        "ping()  ✓ done",
        "  → pong",
        "It said pong.",
    ]


def test_loading_the_extension_imports_nothing_heavy(new_kernel):
    heavy = {"pydantic", "httpx", "ipywidgets", "numpy", "huggingface_hub", "markdown_it"}
    assert new_kernel().value(f"{heavy} & set(__import__('sys').modules)") == "set()"

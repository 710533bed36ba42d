"""The life of the real embedded server, with the 135M model."""

import os
import re
import signal
import socket

import httpx
import psutil
import pytest
from conftest import TINY
from frontends import eventually, is_running

pytestmark = pytest.mark.usefixtures("tiny_gguf")
START = f"%forge_server embedded {TINY} --ctx 1024"


def status(frontend):
    text = frontend.run("%forge_server status").text
    return re.search(r"http://[\d.:]+", text)[0], int(re.search(r"pid (\d+)", text)[1])


def test_start_reuse_restart_crash_and_stop(bare):
    assert "tool-aware" in bare.run(START).text
    url, pid = status(bare)
    assert httpx.post(f"{url}/v1/chat/completions", json={}).status_code == 401
    key = psutil.Process(pid).environ()["LLAMA_API_KEY"]
    assert key not in " ".join(psutil.Process(pid).cmdline())
    assert "listening" in bare.run("%forge_server logs").text
    assert bare.run("%forge_server models").text.strip() == "SmolLM2-135M-Instruct"
    bare.run(f"{START} --mode native")
    bare.run("%reload_ext forge_magics")
    assert status(bare) == (url, pid)

    bare.run(f"{START} -- --temp 0.5 -fa on")
    _, second = status(bare)
    assert not is_running(pid)
    os.kill(second, signal.SIGKILL)
    assert "exited with code -9. Its log ends:" in bare.fails("%%chat\nHi")
    assert "crashed" in bare.run("%forge_server status").text
    assert "Starting again" in bare.run("%forge_server").text
    _, third = status(bare)
    bare.run("%forge_server stop")
    assert not is_running(third)


def test_it_survives_an_interrupt_and_dies_with_its_kernel(new_kernel):
    first, second = new_kernel(), new_kernel()
    first.run(START)
    second.run(START)
    (_, pid), (_, other) = status(first), status(second)
    story = "%%chat --option ignore_eos=true --max-tokens 900\nTell a story."
    assert "Interrupted" in first.attempt(story, interrupt_when="Writing").error
    first.run("%%chat --max-tokens 5\nHi")
    assert status(first)[1] == pid

    first.run("import multiprocessing, os; pool = multiprocessing.get_context('fork').Pool(2)")
    kernel = psutil.Process(int(first.value("os.getpid()")))
    workers = kernel.children()
    kernel.kill()
    assert eventually(lambda: not is_running(pid))
    for worker in workers:
        if is_running(worker.pid):
            worker.kill()

    assert is_running(other)
    second.manager.restart_kernel()
    assert eventually(lambda: not is_running(other))


def test_failures_to_start_are_quick_and_clear(bare, tmp_path):
    (tmp_path / "broken.gguf").write_bytes(b"not a model")
    error = bare.fails("%forge_server embedded broken.gguf")
    assert "Its log ends" in error
    assert "broken.gguf" in error
    assert "no file or folder absent.gguf" in bare.fails("%forge_server embedded absent.gguf")
    assert "no flag --nope" in bare.fails(f"{START} -- --nope")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in bare.fails(f"{START} --port {taken.getsockname()[1]}")
    assert "No server is running" in bare.run("%forge_server status").text


def test_a_real_overflow_drops_old_turns(bare):
    bare.run(f"%forge_server embedded {TINY} --ctx 256")
    bare.run("%%chat --max-tokens 4\n" + "apple " * 150)
    assert "left out to fit" in bare.run("%%chat --max-tokens 4\n" + "pear " * 150).text
    assert "raise --ctx" in bare.fails("%%chat\n" + "plum " * 400)


def test_threads_follow_the_quota_and_status_names_the_device(
    bare, tiny_gguf, tmp_path, monkeypatch
):
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    monkeypatch.setattr("forge_magics.backends.llamacpp.CGROUP", tmp_path)
    bare.run(f"%forge_server embedded {tiny_gguf}")
    assert "on the CPU with 1 thread," in bare.run("%forge_server status").text

"""One suite of checks for every real backend, in both modes, with the 135M model.

That model is not trained to call tools. These check the plumbing, and test_real_model.py the calls.
"""

import asyncio
import importlib.util
import json
import os
import shutil
import sys

import pytest
from conftest import TINY, free_port, require, require_program, served
from frontends import eventually, is_running
from test_embedded import status

from forge_magics import LlamafileClient, OllamaClient, ServerManager
from forge_magics.core.events import Delta, Watch
from forge_magics.core.settings import Settings
from forge_magics.errors import CancelledError
from forge_magics.modes.asking import Situation

HI = [{"role": "user", "content": "What is the capital of France?"}]
PLAIN_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def require_transformers():
    require(importlib.util.find_spec("transformers"), "transformers")


def stock(item: str) -> int:
    """Units of an item in the warehouse."""
    return 412


@pytest.fixture(
    scope="class",
    params=[
        "embedded",
        "llama-server",
        "ollama",
        pytest.param("transformers", marks=pytest.mark.slow),
    ],
)
def backend(request, tiny_gguf, tmp_path_factory):
    name = request.param
    if name == "transformers":
        require_transformers()
    elif name != "embedded":
        require_program(name)
    manager = ServerManager(name, None if name == "transformers" else free_port())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OLLAMA_MODELS", str(tmp_path_factory.mktemp("ollama")))
        asyncio.run(manager.start(TINY if name == "transformers" else tiny_gguf, ctx=1024))
    yield manager
    asyncio.run(manager.stop())


@pytest.mark.parametrize("mode", ["native", "prompt"])
class TestEveryBackend:
    def test_an_answer_with_usage(self, backend, mode):
        reply = asyncio.run(backend.client(mode=mode).send(HI, max_tokens=10))
        assert "Paris" in reply.content
        assert reply.usage.prompt_tokens > 15
        assert 0 < reply.usage.completion_tokens <= 10

    def test_tools_and_their_results_reach_the_model(self, backend, mode):
        function = {"name": "stock", "arguments": {"item": "bolts"}}
        messages = [
            {"role": "user", "content": "How many bolts are left?"},
            {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]},
            {"role": "tool", "content": "412"},
        ]
        client = backend.client(mode=mode, max_tokens=60)
        with_tools = asyncio.run(client.send(messages, [stock]))
        without = asyncio.run(client.send(messages, max_tokens=1))
        assert with_tools.usage.prompt_tokens > without.usage.prompt_tokens + 20
        # What so small a model makes of a result varies with the CPU, so its tokens are counted.
        messages[-1]["content"] = "412, " * 30
        longer = asyncio.run(client.send(messages, max_tokens=1))
        assert longer.usage.prompt_tokens > without.usage.prompt_tokens + 50

    def test_a_seed_repeats(self, backend, mode):
        client = backend.client(mode=mode, temperature=1.5, max_tokens=8)
        story = [{"role": "user", "content": "Invent a word."}]
        texts = [asyncio.run(client.send(story, seed=seed)).content for seed in (9, 1, 1, 2, 3)]
        assert texts[1] == texts[2]
        assert len(set(texts)) > 1

    def test_streaming_can_be_cancelled(self, backend, mode):
        client = backend.client(mode=mode)
        watch = Watch(lambda event: isinstance(event, Delta) and watch.stop.request())
        with pytest.raises(CancelledError):
            client._step(
                Situation([{"role": "user", "content": "Tell a long story."}], Settings(mode)),
                watch,
            )
        assert asyncio.run(client.send(HI, max_tokens=3)).content

    def test_an_overflow_is_never_silent(self, backend, mode):
        long = [
            {"role": "user", "content": "apple " * 2000},
            {"role": "assistant", "content": "ok"},
        ]
        reply = asyncio.run(backend.client(mode=mode).send([*long, *HI], max_tokens=10))
        assert any("left out to fit" in note for note in reply.notes)

    def test_asking_to_think_is_never_ignored(self, backend, mode):
        reply = asyncio.run(backend.client(mode=mode, think=True).send(HI, max_tokens=10))
        assert bool(reply.reasoning) != any("no reasoning" in note for note in reply.notes)


def test_a_client_with_no_key_reaches_the_server_just_started(tiny_gguf):
    require_program("llama-server")

    async def scenario():
        manager = ServerManager(
            backend="llamafile", port=(port := free_port()), program=shutil.which("llama-server")
        )
        await manager.start(model="tiny", gguf_path=tiny_gguf, mode="native", ctx=512)
        try:
            assert isinstance(manager.client(), LlamafileClient)
            client = LlamafileClient(gguf_path="tiny.gguf", base_url=f"http://localhost:{port}/v1")
            return await client.send(HI, max_tokens=10)
        finally:
            await manager.stop()

    assert "Paris" in asyncio.run(scenario()).content


@pytest.mark.parametrize("backend", ["embedded", "llama-server"])
def test_a_template_without_tools_means_prompt_mode(bare, tiny_gguf, tmp_path, backend):
    backend == "embedded" or require_program(backend)
    (tmp_path / "plain.jinja").write_text(PLAIN_TEMPLATE, "utf-8-sig", newline="\r\n")
    bare.run(f"%forge_server {backend} {tiny_gguf} --ctx 1024 --chat-template plain.jinja")
    bare.run("def ping(): return 1")
    assert "no tool support" in bare.run("%%chat --dry-run --max-tokens 20\nHi").text
    assert "Native mode can't work" in bare.fails("%%chat --mode native\nHi")


def test_ollama_is_stopped_only_by_who_started_it(bare, tiny_gguf, tmp_path, monkeypatch):
    require_program("ollama")
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    bare.run(f"%forge_server ollama {tiny_gguf} --ctx 512")
    _, pid = status(bare)
    model = bare.run("%forge_server models").text.strip()
    bare.run(f"%forge_server ollama {model} --name guest")
    bare.run("%forge_server stop guest")
    client = OllamaClient(model, options={"num_ctx": 512})
    assert "Paris" in asyncio.run(client.send(HI, max_tokens=10)).content
    bare.run("%forge_server stop")
    assert eventually(lambda: not is_running(pid))


@pytest.mark.slow
def test_transformers_takes_a_loaded_model(bare, server):
    require_transformers()
    served(TINY)
    bare.define(f"""
        from transformers import AutoModelForCausalLM, AutoTokenizer
        model = AutoModelForCausalLM.from_pretrained("{TINY}", dtype="float32")
        tokenizer = AutoTokenizer.from_pretrained("{TINY}")
    """)
    bare.run("%forge_server transformers model --tokenizer tokenizer")
    bare.run("%%chat --into turn --max-tokens 10\nWhat is the capital of France?")
    assert "Paris" in bare["tokenizer"].apply_chat_template(bare["turn"].messages, tokenize=False)


STAND_IN = """\
import http.server, json, os, sys
if "--help" in sys.argv:
    sys.exit(print({usage!r}))
json.dump([sys.argv[1:], os.environ["LLAMA_API_KEY"]], open("launch.json", "w"))
port = int(sys.argv[sys.argv.index("--port") + 1])
http.server.HTTPServer(("127.0.0.1", port), http.server.SimpleHTTPRequestHandler).serve_forever()
"""


def stand_in(file, usage):
    """Like a real llamafile, it has no #! line and runs only through sh."""
    script = file.with_name("stand_in.py")
    script.write_text(STAND_IN.format(usage=usage))
    file.write_text(f'exec "{sys.executable}" "{script}" "$@"\n')
    file.chmod(0o755)


@pytest.mark.parametrize("usage", ["--server --nobrowser --api-key", "--server --jinja --api-key"])
def test_llamafile_gets_the_flags_that_its_version_has(bare, tmp_path, monkeypatch, usage):
    stand_in(tmp_path / "llamafile", usage)
    (tmp_path / "my model.gguf").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    bare.run('%forge_server llamafile "my model.gguf" -- -fa on --alias "a; b $HOME"')
    words, key = json.loads((tmp_path / "launch.json").read_text())
    assert words[:3] == ["-m", str(tmp_path / "my model.gguf"), "--server"]
    assert words[words.index("--host") + 1] == "127.0.0.1"
    assert words[-4:] == ["-fa", "on", "--alias", "a; b $HOME"]
    is_old = "--jinja" not in usage
    assert ["--jinja" not in words, "--nobrowser" in words, key in words] == [is_old] * 3
    if is_old:
        assert "no tool support" in bare.fails(
            "def f(): pass\nget_ipython().run_cell_magic('chat', '--mode native', 'Hi')"
        )


def test_a_self_contained_llamafile_runs_as_it_is(bare, tmp_path):
    stand_in(tmp_path / "whole.llamafile", "--server --jinja")
    (tmp_path / "whole.llamafile").chmod(0o644)
    bare.run("%forge_server llamafile whole.llamafile")
    assert "-m" not in json.loads((tmp_path / "launch.json").read_text())[0]


@pytest.mark.parametrize("backend", ["llama-server", "llamafile", "ollama"])
def test_a_missing_program_gets_one_line(bare, monkeypatch, tmp_path, backend):
    monkeypatch.setenv("PATH", str(tmp_path))
    error = bare.fails(f"%forge_server {backend} m")
    assert f"{backend} is not on PATH. Get it with" in error
    assert "\n" not in error

"""The 1.7B model, for real."""

import asyncio
import subprocess
import venv

import pytest
import reference
from conftest import LARGE, ROOT, free_port, require_program
from frontends import Shell
from test_backends import PLAIN_TEMPLATE, stock

from forge_magics import ServerManager

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("large_gguf")]
BOLTS = [{"role": "user", "content": "How many bolts are left?"}]


@pytest.fixture(scope="class")
def talk(large_gguf):
    shell = Shell()
    shell.run(f"%forge_server embedded {LARGE} --ctx 2048")
    shell.run(reference.SOURCE + reference.REWORDED_SOURCE)
    yield shell
    shell.close()


class TestReferenceConversations:
    def test_several_calls(self, talk):
        options = "--new --tools say_hello,add_numbers --option repeat_last_n=2 --into turn"
        talk.run(f"%%chat {options}\n" + "\n".join(reference.SEVERAL))
        assert reference.made(talk["turn"]) == reference.SEVERAL_CALLS

    def test_memory_and_the_cache(self, talk):
        turns = []
        for options, prompt in zip(
            ["--new --tools cactify_name", "", ""], reference.MEMORY, strict=True
        ):
            talk.run(f"%%chat --into turn {options}\n{prompt}")
            turns.append(talk["turn"])
        assert [[call.arguments["name"] for call in turn.calls] for turn in turns] == [
            ["Colin"],
            ["Simon"],
            [],
        ]
        assert "Colinactus" in turns[0].text
        assert "Colin" in turns[2].text
        assert "Simon" in turns[2].text
        first_read = turns[0].steps[0].exchanges[0].usage.prompt_tokens
        assert all(
            turn.steps[0].exchanges[0].usage.cached_tokens >= first_read - 1 for turn in turns[1:]
        )

    def test_a_chain(self, talk):
        talk.run(f"%%chat --new --tools {reference.CHAIN_TOOLS} --into turn\n{reference.CHAIN}")
        turn = talk["turn"]
        assert [call.name for call in turn.calls] == ["get_user_location", "get_weather"]
        assert turn.calls[1].arguments["location"] == "Tokyo"
        assert "18" in turn.text
        assert "cloudy" in turn.text

    def test_several_calls_reworded(self, talk):
        prompt = "Wave to Priya, multiply 6 by 17, then wave to Tom."
        talk.run(f"%%chat --new --tools wave_to,multiply --into turn\n{prompt}")
        assert reference.made(talk["turn"]) == [
            ("wave_to", {"person": "Priya"}),
            ("multiply", {"a": 6, "b": 17}),
            ("wave_to", {"person": "Tom"}),
        ]
        assert "102" in talk["turn"].text

    def test_memory_reworded(self, talk):
        talk.run("%%chat --new --tools pirate_name --into one\nGive Hanna a pirate name.")
        talk.run("%%chat --into two\nDo Oskar too.")
        talk.run("%%chat --into three\nWho have we talked about so far?")
        assert [reference.made(talk[turn]) for turn in ("one", "two", "three")] == [
            [("pirate_name", {"name": "Hanna"})],
            [("pirate_name", {"name": "Oskar"})],
            [],
        ]
        assert "Oskarbeard" in talk["two"].text
        assert "Hanna" in talk["three"].text
        assert "Oskar" in talk["three"].text

    def test_a_chain_reworded(self, talk):
        options = "--new --tools current_town,air_quality,search_news --into turn"
        talk.run(f"%%chat {options}\nHow clean is the air around me today?")
        turn = talk["turn"]
        assert reference.made(turn) == [("current_town", {}), ("air_quality", {"town": "Porto"})]
        assert "good" in turn.text or "37" in turn.text


@pytest.mark.parametrize("backend", ["ollama", "llama-server"])
def test_real_native_calls_and_a_real_fallback(
    backend, large_gguf, tiny_gguf, tmp_path, monkeypatch
):
    require_program(backend)
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    plain = tmp_path / "plain"
    plain.write_text(PLAIN_TEMPLATE if backend == "llama-server" else "{{ .Prompt }}")
    # Under another name the model is of no known family, so only the template decides.
    unknown = tmp_path / "unknown.gguf"
    unknown.write_bytes(tiny_gguf.read_bytes().replace(b"SmolLM2", b"Unknown", 1))

    async def scenario():
        manager = ServerManager(backend, free_port())
        try:
            await manager.start(gguf_path=large_gguf, mode="native", ctx=1024)
            native = await manager.client().send(BOLTS, [stock])
            staged = await manager.client(mode="auto").send(BOLTS, [stock])
            assert list(map(str, staged)) == ["stock(item='bolts')"]
            await manager.start(gguf_path=unknown, chat_template=plain, ctx=1024)
            client = manager.client(max_tokens=30)
            return native, await client.send(BOLTS, [stock]), client.resolved_mode
        finally:
            await manager.stop()

    native, fallback, mode = asyncio.run(scenario())
    assert [(call.name, call.arguments) for call in native] == [("stock", {"item": "bolts"})]
    assert not any("Recovered" in note for note in native.notes)
    assert mode == "prompt"
    assert any("no tool support" in note for note in fallback.notes)


def test_the_quickstart_runs_live_from_a_wheel_with_no_extras(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env/bin/python"
    pip = [python, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    subprocess.run([*pip, "install", *tmp_path.glob("*.whl"), "ipykernel", "nbclient"], check=True)
    shown = subprocess.check_output([python, ROOT / "scripts/demo.py"], text=True)
    assert "stock(item='bolts')  ✓ done\n  → 412" in shown
    assert shown.count("412") >= 3
    assert "recording" not in shown

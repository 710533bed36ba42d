"""Both protocols in both modes against a scripted server: wire formats, auto mode and faults."""

import asyncio
import json

import pytest
import reference
from conftest import ROOT, free_port
from scripted import Refuse, Say, Scripted, call

from forge_magics import (
    Conversation,
    ForgeError,
    LlamafileClient,
    OllamaClient,
    OpenAIClient,
    TextResponse,
)

HI = [{"role": "user", "content": "Hi"}]
CLIENTS = {"openai": OpenAIClient, "ollama": OllamaClient}
both_protocols = pytest.mark.parametrize("backend", CLIENTS)
both_modes = pytest.mark.parametrize("mode", ["native", "prompt"])


def ping():
    return "pong"


def send(client, messages=HI, tools=(ping,), **options):
    return asyncio.run(client.send(messages=messages, tools=tools, **options))


@pytest.fixture
def talk(bare, server, backend, mode):
    bare.run(f"%forge_server {backend} m --url {server.url} --mode {mode}")
    bare.run(reference.SOURCE)
    return bare


@both_protocols
@both_modes
def test_several_calls_in_one_reply(talk, server, backend, mode):
    server.will(Say(calls=reference.SEVERAL_CALLS, ids=False), "Done.")
    talk.run("%%chat --into turn --option repeat_last_n=2\n" + "\n".join(reference.SEVERAL))
    assert [c.result for c in talk["turn"].calls] == ["Hello, Bob!", 40, "Hello, Sarah!"]
    assert len({c.id for c in talk["turn"].calls}) == 3
    sent = server.requests[0].get("options", server.requests[0])
    assert (sent["repeat_last_n"], sent["temperature"]) == (2, 0)

    server.will(Say(calls=reference.SEVERAL_CALLS))
    messages = [{"role": "user", "content": text} for text in reference.SEVERAL]
    client = CLIENTS[backend]("m", server.url, mode=mode)
    reply = send(client, messages, [talk["say_hello"], talk["add_numbers"]])
    assert [(c.name, c.arguments) for c in reply] == reference.SEVERAL_CALLS


@both_protocols
@both_modes
def test_memory_across_turns(talk, server, backend, mode):
    server.will(call("cactify_name", name="Colin"), "Colinactus")
    server.will(call("cactify_name", name="Simon"), "Simonactus", "Colin and Simon")
    for prompt in reference.MEMORY:
        talk.run(f"%%chat --into turn\n{prompt}")
    assert (talk["turn"].calls, talk["turn"].text) == ([], "Colin and Simon")
    assert all(text in server.sent() for text in [*reference.MEMORY, "Colinactus", "Simonactus"])


@both_protocols
@both_modes
def test_a_chain_with_reasoning(talk, server, backend, mode):
    weather = ("get_weather", {"location": "Tokyo", "unit": "celsius"})
    server.will(Say(calls=[("get_user_location", "{}")], reasoning="Where?"))
    server.will(
        Say(calls=[weather], reasoning="Now ask."), Say("**18°C**, cloudy", reasoning="Say.")
    )
    talk.run(f"%%chat --into turn --think --system Brief --tools {reference.CHAIN_TOOLS}\nWeather?")
    turn = talk["turn"]
    assert reference.made(turn) == [("get_user_location", {}), weather]
    assert (turn.text, turn.reasoning) == ("**18°C**, cloudy", "Where?\n\nNow ask.\n\nSay.")
    last = server.requests[-1]
    assert last.get("think") or last["chat_template_kwargs"] == {"enable_thinking": True}
    asked, result = last["messages"][-2:]
    if mode == "prompt":
        assert [m["role"] for m in last["messages"]] == [
            "system",
            *["user", "assistant"] * 2,
            "user",
        ]
        assert "short plan" in last["messages"][0]["content"]
    else:
        arguments = asked["tool_calls"][0]["function"]["arguments"]
        assert arguments == (weather[1] if backend == "ollama" else json.dumps(weather[1]))
        assert result["tool_call_id"] == asked["tool_calls"][0]["id"]
        assert result["tool_name" if backend == "ollama" else "name"] == "get_weather"


@both_modes
def test_every_sample_of_model_text(server, mode):
    def get_weather(city: str, days: int = 1):
        pass

    def save_note(text: str):
        pass

    client = OpenAIClient("m", server.url, mode=mode)
    for case in json.loads((ROOT / "tests/data/model_outputs.json").read_bytes())["cases"]:
        server.replies[:] = [case["text"], "A second try."]
        reply = send(client, tools=[get_weather, save_note])
        calls = reply if isinstance(reply, list) else []
        assert [{"name": c.name, "arguments": c.arguments} for c in calls] == case["calls"], case
        assert (calls[0] if calls else reply).reasoning == case.get("reasoning", "")
        assert not calls or any("Recovered" in note for note in reply.notes) == (mode == "native")


def test_a_call_inside_unclosed_reasoning_is_recovered(server):
    server.will(Say(reasoning='Hm. <tool_call>{"name": "ping", "arguments": {}}</tool_call>'))
    reply = send(OpenAIClient("m", server.url))
    assert reply[0].name == "ping"
    assert any("unclosed reasoning" in note for note in reply.notes)


@both_protocols
def test_the_loop_by_hand(server, backend):
    server.will(call("ping"), "pong\u2028it is")
    client, messages = CLIENTS[backend]("m", server.url), list(HI)
    assert client.resolved_mode is None
    reply = send(client, messages)
    messages += [reply.message, reply[0].result_message(ping())]
    answer = send(client, messages, seed=4)
    assert answer == TextResponse("pong\u2028it is")
    assert (client.resolved_mode, answer.usage.completion_tokens) == ("native", 10)
    assert server.requests[-1]["messages"][-1]["content"] == "pong"


@pytest.mark.parametrize(
    ("backend", "refusal"),
    [
        ("ollama", Refuse(400, "library/gemma:2b does not support tools")),
        ("openai", Refuse(500, "tools param requires --jinja flag")),
        ("openai", Refuse(500, "Unsupported param: tools")),
        ("openai", Refuse(400, '"auto" tool choice requires --enable-auto-tool-choice')),
    ],
)
def test_auto_falls_back_once_when_tools_are_refused(server, backend, refusal):
    server.otherwise = lambda request: refusal if "tools" in request else call("ping")
    client = CLIENTS[backend]("m", server.url)
    first, second = send(client), send(client)
    assert (client.resolved_mode, len(server.requests)) == ("prompt", 3)
    assert refusal.message in first.notes[0]
    assert (second[0].name, second.notes) == ("ping", [])
    with pytest.raises(ForgeError, match="Native mode can't work"):
        send(CLIENTS[backend]("m", server.url, mode="native"))


@pytest.mark.parametrize(
    ("client", "path", "page"),
    [
        (LlamafileClient, "/props", {"chat_template_caps": {"supports_tool_calls": False}}),
        (LlamafileClient, "/props", {"default_generation_settings": {}, "total_slots": 1}),
        (OllamaClient, "/api/show", {"capabilities": ["completion"]}),
    ],
)
def test_auto_asks_first_where_tools_would_be_dropped(server, client, path, page):
    server.pages[path] = page
    server.will(call("ping"))
    assert "no tool support" in send(client("m", server.url)).notes[0]
    with pytest.raises(ForgeError, match="no tool support"):
        send(client("m", server.url, mode="native"))
    assert ["tools" in request for request in server.requests] == [False]


@both_protocols
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Refuse(500, "out of memory while loading tools"), "out of memory"),
        (Refuse(401, "bad key hunter2: tools not allowed"), "--api-key-env"),
        (Refuse(429, "slow down", {"Retry-After": 3600}), "busy"),
        (Say("Half an ans", fault="error"), "GPU fell over"),
        (Say("Half an ans", fault="drop"), "before its reply was whole"),
        (Say("Half an ans", fault="hang"), "--timeout"),
    ],
)
def test_faults_are_errors_and_no_reason_to_fall_back(server, backend, reply, cause):
    server.will(reply)
    client = CLIENTS[backend]("m", server.url, api_key="hunter2", timeout=1)
    with pytest.raises(ForgeError, match=cause) as raised:
        send(client)
    assert "hunter2" not in str(raised.value)
    assert (len(server.requests), client.resolved_mode) == (1, None)


def test_a_busy_server_is_waited_for(server):
    server.will(Refuse(503, "Loading model"), Refuse(429, "later", {"Retry-After": 0}), "ok")
    assert send(OpenAIClient("m", server.url)).content == "ok"


def test_a_model_that_cannot_think(server):
    server.will(Refuse(400, '"m" does not support thinking'), "ok")
    reply = send(OllamaClient("m", server.url, think=True))
    assert "no thinking mode" in reply.notes[0]
    assert ["think" in request for request in server.requests] == [True, False]


def test_strict_chat_templates(server):
    def strict(request):
        roles = [message["role"] for message in request["messages"]]
        if "system" in roles:
            return Refuse(500, "System role not supported")
        if roles[:2] == ["user", "user"]:
            return Refuse(500, "Conversation roles must alternate")
        if any(len(m.get("tool_call_id", "x" * 9)) != 9 for m in request["messages"]):
            return Refuse(400, "Tool call IDs should be alphanumeric strings with length 9!")
        return "ok" if "tool" in roles else call("ping")

    server.otherwise = strict
    turn = Conversation(OpenAIClient("m", server.url), [ping], system="Brief").ask("Hi")
    assert (turn.text, turn.mode, len(turn.notes)) == ("ok", "native", 2)
    assert server.sent().startswith("Brief\nHi")
    assert send(OpenAIClient("m", server.url), HI * 2)[0].name == "ping"


def test_a_service_that_renamed_max_tokens(server):
    server.will(
        Refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'"), "ok"
    )
    send(OpenAIClient("m", server.url), max_tokens=5)
    assert server.requests[-1]["max_completion_tokens"] == 5


def test_ollama_never_truncates_and_keeps_bounds_in_descriptions(server):
    def top(n: int = 5):
        pass

    server.will("ok")
    send(OllamaClient("m", server.url), tools=[top])
    request = server.requests[0]
    assert (request["truncate"], request["options"]["num_ctx"]) == (False, 8192)
    assert (
        request["tools"][0]["function"]["parameters"]["properties"]["n"]["description"]
        == "(default: 5)"
    )


def test_ollama_pulls_a_missing_model(bare, server):
    server.pages["/api/show"] = Refuse(404, "model 'm' not found")
    server.pages["/api/pull"] = [{"total": 2e9, "completed": 1e9}, {"error": "disk full"}]
    assert "disk full" in bare.fails(f"%forge_server ollama m --url {server.url}")
    server.pages["/api/pull"][1] = {"status": "success"}
    assert "Ready" in bare.run(f"%forge_server ollama m --url {server.url}").text


@both_protocols
@pytest.mark.parametrize("form", ["127.0.0.1:{}", "http://localhost:{}/", "http://0.0.0.0:{}/v1/"])
def test_addresses_as_people_type_them(server, backend, form):
    server.will("ok")
    assert send(CLIENTS[backend]("m", form.format(server.port))).content == "ok"


def test_ollama_host_is_read_when_needed(bare, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{server.port}")
    bare.run("%forge_server ollama m")
    assert "m:latest" in bare.run("%forge_server models").text


def test_only_remote_servers_go_through_the_proxy(server, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ALL_PROXY", f"socks5h://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server.will("direct", "proxied")
    send(OpenAIClient("m", server.url))
    send(OpenAIClient("m", "http://models.invalid"))
    paths = [headers["path"] for headers in server.headers]
    assert paths == ["/v1/chat/completions", "http://models.invalid/v1/chat/completions"]


@both_protocols
def test_cancelling_closes_the_request(server, backend):
    async def cancel_midway():
        task = asyncio.ensure_future(CLIENTS[backend]("m", server.url).send(HI))
        while not server.requests:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])

    server.will(Say("and so", fault="hang"))
    asyncio.run(cancel_midway())
    assert server.hung_up.wait(10)


def test_a_conversation_survives_a_change_of_backend_and_mode(nb, server):
    other = Scripted().will("second")
    nb.run("def ping(): return 'pong'")
    server.will(call("ping"), "first", "third")
    nb.run("%%chat\nOne")
    nb.run(f"%forge_server ollama m --url {other.url} --name b")
    nb.run("%%chat --mode prompt\nTwo")
    nb.run("%%chat --server default\nThree")
    assert "Result of ping: pong" in other.sent()
    assert server.sent().endswith("first\nTwo\nsecond\nThree")
    assert "b (active)" in nb.run("%forge_server status").text
    other.close()


def test_a_key_is_sent_and_never_shown(bare, server, monkeypatch, tmp_path):
    line = f"%forge_server openai m --url {server.url} --api-key-env CLASS_KEY"
    assert "CLASS_KEY is not set" in bare.fails(line)
    assert "sk-oops" not in bare.fails(line.replace("CLASS_KEY", "sk-oops"))
    monkeypatch.setenv("CLASS_KEY", "hunter2\n")
    server.will("ok")
    cells = ["%forge_record r.jsonl", line, "%%chat\nHi", "%forge_server status", "%forge_history"]
    cells += ["%forge_history export a.json", "%forge_history export a.md"]
    shown = [bare.run(cell).html for cell in cells]
    assert server.headers[0]["Authorization"] == "Bearer hunter2"
    assert not any(
        "hunter2" in text for text in shown + [f.read_text() for f in tmp_path.iterdir()]
    )


def test_forge_server_replaces_the_default(bare, server, monkeypatch):
    monkeypatch.setenv("FORGE_SERVER", f"openai --url {server.url}")
    server.will("ok")
    assert "default starts" in bare.run("%%chat\nHi").text
    assert server.requests[0]["model"] == "m"
    assert "--ctx changes nothing" in bare.run("%forge_server --ctx 4096 --slots 2").text
    assert server.url in bare.run("%forge_server").text


def test_the_line_run_again(nb, server, monkeypatch):
    line = f"%forge_server openai m --url {server.url} --api-key-env CLASS_KEY"
    server.otherwise = "ok"
    nb.fails(line)
    nb.run("%forge_server --mode prompt")
    assert f"{server.url}, prompt mode" in nb.run("%forge_server status").text
    for key in ("old", "new"):
        monkeypatch.setenv("CLASS_KEY", key)
        nb.run(line)
        nb.run('%%chat --option stop=["a", "b"] --seed 1\nHi')
        assert server.headers[-1]["Authorization"] == f"Bearer {key}"
    assert server.requests[-1]["stop"] == ["a", "b"]
    server.will(Say("half", finish="abort"))
    assert "abort" in nb.fails("%%chat\nHi")


def test_a_dead_address_fails_the_cell(bare):
    assert "Can't reach" in bare.fails(f"%forge_server openai m --url 127.0.0.1:{free_port()}")

"""Each test's server enforces one provider's rule, in that provider's words."""

import re
import sys
import threading
from typing import Annotated

import pytest
from pydantic import Field
from scripted import Refuse, Say, call

from forge_magics import Conversation, ForgeError, OllamaClient, OpenAIClient, ToolSpec


def ping():
    return "pong"


def ask(server, tools=(ping,), path="", **options):
    return Conversation(OpenAIClient("m", server.url + path, **options), tools).ask("Go")


def enforcing(server, rule, first=None):
    def reply(body):
        if refusal := rule(body):
            return Refuse(400, refusal)
        return "Done." if body["messages"][-1]["role"] == "tool" else first or call("ping")

    server.otherwise = reply


@pytest.mark.parametrize(
    "rule",
    [
        lambda body: "temperature" in body and "`temperature` is deprecated for this model.",
        lambda body: (
            "temperature" in body and "Unsupported value: 'temperature' does not support 0"
        ),
        lambda body: (
            body.get("reasoning_effort") != "none"
            and "Function tools with reasoning_effort are not supported in /v1/chat/completions."
        ),
    ],
)
def test_a_refused_field_is_learnt_once_with_a_note(server, rule):
    enforcing(server, rule)
    turn = ask(server)
    assert (turn.text, len(turn.notes), len(server.requests)) == ("Done.", 1, 3)


def test_rows_that_meet_a_rule_at_once(nb, server):
    together = threading.Barrier(4)

    def reply(body):
        if "max_tokens" not in body:
            return "Ok"
        together.wait(10)
        return Refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'")

    server.otherwise = reply
    nb.run("rows = [{'n': n} for n in range(4)]")
    assert "4 of 4 rows answered." in nb.run("%%forge_map rows --concurrency 4\n{{n}}").text


def test_reasoning_goes_back_where_it_is_wanted(server):
    def rule(body):
        made = [m for m in body["messages"] if "tool_calls" in m]
        is_lost = any(m.get("reasoning_content") != "Hm." for m in made)
        return is_lost and "The `reasoning_content` in the thinking mode must be passed back"

    enforcing(server, rule, Say(calls=[("ping", {})], reasoning="Hm."))
    assert ask(server).text == "Done."


@pytest.mark.parametrize("signature", ["abc", None])
def test_a_thought_signature_goes_back(server, signature):
    wanted = {"google": {"thought_signature": signature or "skip_thought_signature_validator"}}

    def rule(body):
        made = [c for m in body["messages"] for c in m.get("tool_calls", [])]
        is_lost = any(c.get("extra_content") != wanted for c in made)
        return is_lost and "Function call is missing a thought_signature in functionCall parts."

    part = {"function": {"name": "ping", "arguments": "{}"}, "extra_content": signature and wanted}
    enforcing(server, rule, Say(deltas=[{"tool_calls": [part]}]))
    assert ask(server).text == "Done."


def test_names_that_openai_refuses(server):
    def reply(body):
        names = [tool["function"]["name"] for tool in body["tools"]]
        made = [c["function"]["name"] for m in body["messages"] for c in m.get("tool_calls", [])]
        if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names + made):
            return Refuse(400, "Invalid 'tools[0].function.name': string does not match pattern.")
        return "Done." if made else Say(calls=[(name, {}) for name in names])

    server.otherwise = reply
    names = ["shop.ping", "shop_ping", "x" * 70]
    turn = ask(server, [ToolSpec(name, function=ping) for name in names])
    assert [(made.name, made.result) for made in turn.calls] == [(name, "pong") for name in names]


def test_a_pattern_is_dropped_and_still_validated(server):
    def door(code: Annotated[str, Field(pattern=r"\d{3}")]):
        return code

    def rule(body):
        schema = body["tools"][0]["function"]["parameters"]["properties"]["code"]
        return "pattern" in schema and "JSON schema conversion failed: Pattern must start with '^'"

    enforcing(server, rule, Say(calls=[("door", {"code": "1"}), ("door", {"code": "123"})]))
    assert [made.status for made in ask(server, [door]).calls] == ["invalid", "done"]


@pytest.mark.parametrize(
    ("client", "words"),
    [
        (
            OpenAIClient,
            "The model produced output that does not match the expected peg-native format",
        ),
        (OllamaClient, "error parsing tool call: raw='{', err=unexpected end of JSON input"),
    ],
)
def test_a_call_that_the_server_cannot_parse_is_asked_for_again(server, client, words):
    server.will(Refuse(500, words), call("ping"), "Done.")
    assert Conversation(client("m", server.url), [ping]).ask("Go").text == "Done."


def test_content_as_a_list_of_parts(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    server.will(Say(deltas=[{"content": [thinking, {"type": "text", "text": "Hi."}]}]))
    turn = ask(server)
    assert (turn.text, turn.reasoning) == ("Hi.", "Hm.")


def test_an_azure_deployment(server):
    server.will("Hi.")
    ask(server, path="/openai/deployments/d?api-version=2024-10-21", api_key="k")
    assert (
        server.headers[0]["path"] == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    )
    assert server.headers[0]["api-key"] == "k"


def test_a_router_is_asked_about_the_model(server):
    server.pages["/props"] = {"role": "router"}
    server.pages["/props?model=m"] = {"chat_template_caps": {"supports_tool_calls": False}}
    server.will("Hi.")
    assert ask(server).mode == "prompt"


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (Refuse(429, "Over quota", more={"code": "insufficient_quota"}), "out of credit"),
        (
            Refuse(400, "Provider returned error", more={"metadata": {"raw": "No region"}}),
            "No region",
        ),
        (Refuse(400, "Trying to keep the first 9000 tokens when context the overflows."), "--ctx"),
    ],
)
def test_a_final_refusal_names_its_cause(server, refusal, cause):
    server.otherwise = refusal
    with pytest.raises(ForgeError, match=cause):
        ask(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a-00001-of-00002.gguf", b"", "split GGUF"),
        ("a.gguf", b"tokenizer.chat_template [INST]", "doesn't know the chat template"),
    ],
)
def test_what_an_older_ollama_cannot_import(bare, server, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    server.pages["/api/show"] = {"template": "{{ .Prompt }}"}
    assert cause in bare.fails(f"%forge_server ollama {name} --url {server.url}")


def test_with_no_engine_the_other_backends_work(nb, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    open("a.gguf", "w").close()
    assert "no wheel for this machine" in nb.fails("%forge_server embedded a.gguf")
    server.will("Hi.")
    assert "Hi." in nb.run("%%chat\nGo").text

"""Reasoning's budget, and calls that a chat template has no place for."""

from scripted import Say


def test_a_model_that_thinks_at_length_does_so_only_when_asked(bare, server):
    bare.run(f"%forge_server openai SmolLM3-3B --url {server.url} --mode native")
    server.will("Hi.", Say("Hi.", reasoning="A greeting."))
    bare.run("%%chat\nHi")
    bare.run("%%chat --think --max-tokens 100 --into turn\nHi")
    thinks = [request["chat_template_kwargs"]["enable_thinking"] for request in server.requests]
    assert thinks == [False, True]
    assert server.requests[1]["max_tokens"] == 50
    assert (bare["turn"].reasoning, bare["turn"].text) == ("A greeting.", "Hi.")


def test_spent_reasoning_is_followed_by_one_request_for_the_answer(nb, server):
    server.will(Say(reasoning="Let me see", finish="length"), "Four.")
    text = nb.run("%%chat --think --into turn\nTwo and two?").text
    assert "the model was made to answer" in text
    assert (nb["turn"].reasoning, nb["turn"].text) == ("Let me see", "Four.")
    assert server.requests[1]["chat_template_kwargs"] == {"enable_thinking": False}

    server.will(*[Say(reasoning="Let me see", finish="length")] * 2)
    assert "went on reasoning" in nb.fails("%%chat --think\nThree and three?")
    assert len(server.requests) == 4


def test_a_template_that_drops_calls_gets_them_as_text(bare, server):
    server.pages["/props"] = {
        "chat_template": "tools <tool_call>",
        "chat_template_caps": {"supports_tools": True, "supports_tool_calls": False},
    }
    bare.run(f"%forge_server openai m --url {server.url}\ndef ping(): return 'pong'")
    server.will('<tool_call>{"name": "ping", "arguments": {}}</tool_call>', "Pong.")
    text = bare.run("%%chat --into turn\nGo").text
    assert (bare["turn"].mode, len(bare["turn"].calls)) == ("native", 1)
    assert "Recovered" not in text
    assert '<tool_call>\n{"name": "ping"' in server.sent()
    assert all("tool_calls" not in message for message in server.requests[-1]["messages"])

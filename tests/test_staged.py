"""The staged loop's decisions, given scripted token probabilities."""

import math

import pytest
from scripted import Say, call

from forge_magics import Conversation, OpenAIClient


def owner_of(boat: str):
    """Who owns a boat."""
    return "Ines"


def berth_fee(metres: int, harbour: str = "home"):
    """The mooring fee for a length."""
    return metres * 3


def length_of(boat: str):
    """How long a boat is."""
    return 14


def heading(**chances):
    tops = [{"token": f" {word}", "logprob": math.log(p)} for word, p in chances.items()]
    return Say(" x", finish="length", logprobs=[{**tops[0], "top_logprobs": tops}])


def unsure(*pieces):
    return Say("".join(pieces), logprobs=[{"token": piece, "logprob": -2} for piece in pieces])


@pytest.fixture
def ask(server):
    server.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": True}}
    client = OpenAIClient("SmolLM2", server.url)
    return Conversation(client, [owner_of, berth_fee, length_of]).ask


def made(turn):
    return list(map(str, turn.calls))


def test_the_gate_lets_small_talk_through(ask, server):
    server.will(heading(none=0.5, owner=0.5), "Hello!")
    turn = ask("Hi")
    assert (made(turn), turn.text, turn.mode) == ([], "Hello!", "prompt")
    assert "owner_of" not in server.sent()


def test_a_guess_waits_for_the_tool_that_supplies_it(ask, server):
    server.will(heading(berth=0.6, length=0.3), "(metres=10)", '(boat="Tern")')
    server.will(heading(berth=0.5), "(metres=10)", "(metres=14)", heading(owner=0.7), "It is 42.")
    turn = ask("What will the fee be for Tern today?")
    assert made(turn) == ["length_of(boat='Tern')", "berth_fee(metres=14)"]
    assert 'integer ::= "14"' in server.requests[5]["grammar"]
    assert "- The mooring fee for a length (metres=14): 42" in server.sent()
    logs = [request["messages"][-1]["content"] for request in server.requests]
    assert logs[6].startswith(logs[3])
    assert logs[3].startswith(logs[0])


def test_guesses_are_reported(ask, server):
    server.will(heading(owner=0.99), unsure("(boat", '="', "Rose", '")'), "Which boat?")
    turn = ask("Who is the owner?")
    assert (made(turn), turn.notes[-1]) == (
        [],
        "owner_of was not called: the model had to guess boat.",
    )
    server.will(heading(berth=0.99), unsure("(metres=24", ",", " harbour", '="', "Oslo", '")'))
    server.will(heading(none=0.9), heading(none=0.9), "72, or 80.5 with tax.")
    turn = ask("The fee for two dozen metres?")
    assert made(turn) == ["berth_fee(metres=24)"]
    assert "Left out harbour" in turn.notes[0]
    assert "No tool returned 80.5" in turn.notes[1]


def test_an_answer_that_ignores_the_result_starts_again_from_it(ask, server):
    server.will(heading(owner=0.9), '(boat="Tern")', "You could look it up.", ", of course.")
    assert ask("Who owns Tern?").text == "The result is Ines, of course."


def test_independent_calls_share_a_reply(ask, server):
    server.will(heading(owner=0.9), '(boat="Tern")', heading(owner=0.95), '(boat="Gull")', "Ines.")
    assert len(ask("Who owns Tern and Gull?").steps[0].calls) == 2


def test_without_probabilities_the_general_prompt_stands_in(ask, server):
    del server.pages["/props"]
    server.will(call("owner_of", boat="Tern"), "Ines does.")
    assert ask("Who owns Tern?").text == "Ines does."
    assert 'Who owns a boat (boat="Tern"): Ines' in server.sent()

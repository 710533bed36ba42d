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
def chat(server):
    server.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": True}}
    return lambda *tools: Conversation(OpenAIClient("SmolLM2", server.url), tools).ask


@pytest.fixture
def ask(chat):
    return chat(owner_of, berth_fee, length_of)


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


@pytest.mark.parametrize("written", ["You could look it up.", "It belongs to Marco."])
def test_an_answer_without_the_result_gives_way_to_it(ask, server, written):
    server.will(heading(owner=0.9), '(boat="Tern")', written)
    turn = ask("Who owns Tern?")
    assert turn.text == "Who owns a boat (`Tern`): `Ines`"
    assert turn.notes[-1] == f"The model had written: {written}"


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("Tern is 14 metres long.", "Tern is 14 metres long."),
        ("Tern is 14 metres (45.9 feet) long.", "Tern is 14 metres long."),
        ("It is 14 metres. It was built in 1987.", "It is 14 metres."),
        ("Tern is 18 metres long.", "How long a boat is (`Tern`): `14`"),
    ],
)
def test_figures_that_no_tool_returned_are_taken_out(ask, server, written, given):
    server.will(heading(length=0.9), '(boat="Tern")', written)
    turn = ask("How long is Tern?")
    assert turn.text == given
    assert any("No tool returned" in note for note in turn.notes) == (written != given)


@pytest.mark.parametrize(
    ("count", "written", "is_kept"),
    [
        (7, "Seven people.", True),
        (17, "It has seventeen.", True),
        (40, "It has forty.", True),
        (42, "It has forty-two.", True),
        (0, "It has no crew.", True),
        (7, "It has seventeen.", False),
        (40, "It has forty-two.", False),
        (2, "It has forty two.", False),
    ],
)
def test_a_result_may_be_written_in_words(chat, server, count, written, is_kept):
    def crew(boat: str):
        """The size of a crew."""
        return count

    server.will(heading(crew=0.9), '(boat="Tern")', written)
    stated = f"The size of a crew (`Tern`): `{count}`"
    assert chat(crew)("Crew of Tern?").text == (written if is_kept else stated)


def test_a_hidden_error_takes_the_answers_place(chat, server):
    def crew(boat: str):
        """The size of a crew."""
        raise LookupError("unknown boat")

    server.will(heading(crew=0.9), '(boat="Tern")', '(boat="Tern")', heading(none=0.9), "Plenty.")
    turn = chat(crew)("Crew of Tern?")
    assert turn.text == "The call (`Tern`) failed: `LookupError: unknown boat`"
    assert "left out an error" in turn.notes[-2]


def test_sums_of_results_are_kept_and_a_missing_result_is_added(ask, server):
    fees = [heading(berth=0.9), "(metres=20)", heading(berth=0.95), "(metres=31)"]
    server.will(*fees, "60 and 93, which makes 153.", *fees, "The first is 60.")
    assert ask("Fee for 20 and 31?").text == "60 and 93, which makes 153."
    assert ask("Fee for 20 and 31?").text == (
        "The first is 60.\n\nThe mooring fee for a length (`31`): `93`"
    )


def test_a_stated_result_stays_text(chat, server):
    def notice(boat: str):
        """The notice on a boat."""
        return "`<b>Sold</b>`\n# Keep off"

    server.will(heading(notice=0.9), '(boat="Tern")', "Ask around.")
    assert chat(notice)("Notice on Tern?").text.endswith("\n\n    `<b>Sold</b>`\n    # Keep off")


def test_two_lists_ask_for_every_pairing(ask, server):
    server.will(heading(berth=0.9), '(metres=20, harbour="Oslo")')
    server.will(heading(berth=0.95), '(metres=31, harbour="Kiel")', "60 and 93.")
    turn = ask("Fee for 20 and 31, in Oslo and Kiel?")
    assert sorted(tuple(call.arguments.values()) for call in turn.calls) == [
        (20, "Kiel"),
        (20, "Oslo"),
        (31, "Kiel"),
        (31, "Oslo"),
    ]


def test_a_call_is_not_repeated_in_another_spelling(ask, server):
    server.will(heading(owner=0.9), '(boat="Tern")', heading(owner=0.95), '(boat="tern")')
    server.will(heading(none=0.9), "Ines.")
    assert made(ask("Who owns Tern, my neighbour?")) == ["owner_of(boat='Tern')"]


def test_a_switch_that_the_question_names_must_be_written(chat, server):
    def crew(boat: str, retired: bool = False):
        """The crew of a boat."""
        return "Ines"

    server.will(heading(crew=0.9), '(boat="Tern", retired=True)', "Ines.")
    server.will(heading(crew=0.9), '(boat="Tern")', "Ines.")
    chat(crew)("Who is the retired crew of Tern?")
    chat(crew)("Who is the crew of Tern?")
    named, unnamed = (request["grammar"] for request in server.requests if "grammar" in request)
    assert ('(", " ("retired="' in named, '(", " ("retired="' in unnamed) == (False, True)


def test_a_failed_call_is_tried_on_the_result_before_it(chat, server):
    def phone(person: str):
        """A person's phone number."""
        return {"Ines": "555-0142"}[person]

    server.will(heading(owner=0.9), '(boat="Tern")', heading(phone=0.9), '(person="Tern")')
    server.will('(person="Tern")', '(person="Ines")', "555-0142.")
    turn = chat(owner_of, phone)("Phone number of Tern's owner?")
    assert (made(turn)[-1], turn.text) == ("phone(person='Ines')", "555-0142.")


def test_independent_calls_share_a_reply(ask, server):
    server.will(heading(owner=0.9), '(boat="Tern")', heading(owner=0.95), '(boat="Gull")', "Ines.")
    assert len(ask("Who owns Tern and Gull?").steps[0].calls) == 2


def test_without_probabilities_the_general_prompt_stands_in(ask, server):
    del server.pages["/props"]
    server.will(call("owner_of", boat="Tern"), "Ines does.")
    assert ask("Who owns Tern?").text == "Ines does."
    assert 'Who owns a boat (boat="Tern"): Ines' in server.sent()

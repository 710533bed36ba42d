"""The guided loop's rules, against a scripted server that gives no probabilities.

test_real_model.py has the same loop on real models.
"""

import pytest
from scripted import Say, call

from forge_magics.models.families import family_of
from forge_magics.modes.guided.proposing import _without_a_loop
from forge_magics.wires.wire import Reply

SHOP = """
import pandas as pd
sales = pd.DataFrame(
    {"town": ["Graz", "Linz", "Graz"], "month": ["May", "May", "June"], "units": [5, 70, 11]}
)
paid = []

def units(town, month=None):
    rows = sales.set_index("town").loc[[town]]
    return int(rows.units[rows.month == month].sum() if month else rows.units.sum())

def pay(town: str, euros: float):
    paid.append((town, euros, len(sales)))
    return "done"
"""


@pytest.fixture
def shop(bare, server):
    bare.run(f"%forge_server openai granite-4.0-350m --url {server.url}")
    bare.run(SHOP)
    return bare


def ask(shop, prompt, options=""):
    text = shop.run(f"%%chat --into turn {options}\n{prompt}").text
    return [str(made) for made in shop["turn"].calls], text


def test_the_model_is_told_the_values_and_its_answer_is_left_as_it_is(shop, server):
    server.will(call("units", town="Linz"), "So 2 × 70 = 140, and 9999.")
    calls, text = ask(shop, "Twice, or 2 times, the units in Linz?")
    assert "town: Graz, Linz" in server.sent(0)
    assert calls == ["units(town='Linz')"]
    assert shop["turn"].text == "So 2 × 70 = 140, and 9999."
    assert shop["turn"].unsupported == ["9999"]
    assert "small models measure better" in text


def test_a_dropped_filter_is_asked_for_again(shop, server):
    server.will(call("units", town="Graz"), call("units", town="Graz", month="June"), "11.")
    calls, text = ask(shop, "graz, june?")
    assert calls == ["units(town='Graz', month='June')"]
    [allowed] = server.requests[1]["response_format"]["json_schema"]["schema"]["anyOf"]
    assert allowed["properties"]["arguments"]["properties"]["month"] == {"enum": ["June"]}
    assert "wrote its call to units again" in text


@pytest.mark.parametrize("month", ["", None])
def test_an_empty_optional_argument_is_not_given(shop, server, month):
    server.will(call("units", town="graz", month=month), "16.")
    assert ask(shop, "graz?")[0] == ["units(town='Graz')"]


def test_a_value_from_nowhere_is_marked(shop, server):
    server.will(call("units", town="Graz", month="June"), "11.")
    assert "the model guessed month for units" in ask(shop, "Units in Graz?")[1]


def test_no_call_is_ever_added_to_a_tool_that_acts(shop, server):
    both = [("pay", {"town": "Graz", "euros": 10}), ("pay", {"town": "Linz", "euros": 20})]
    server.will(Say(calls=both))
    server.otherwise = "Done."
    ask(shop, "Pay Graz and Linz 10 and 20 euros")
    server.will(call("pay", town="Graz", euros=5))
    ask(shop, "Pay Graz 5 euros, but not Linz", "--new --tools pay")
    assert [payment[:2] for payment in shop["paid"]] == [("Graz", 10), ("Linz", 20), ("Graz", 5)]


def test_a_tool_that_acts_keeps_a_new_name_however_like_an_old_one(shop, server):
    server.will(call("pay", town="Linzz", euros=5))
    server.otherwise = "Done."
    assert ask(shop, "Pay Linzz 5 euros", "--tools pay")[0] == ["pay(town='Linzz', euros=5)"]


def test_a_call_is_not_made_twice(shop, server):
    server.will(*[call("units", town="Linz")] * 2)
    server.otherwise = "70."
    assert ask(shop, "Units in Linz?")[0] == ["units(town='Linz')"]
    assert shop["turn"].text == "70."


def test_an_answer_without_the_result_is_asked_for_again(shop, server):
    server.will(call("units", town="Linz"), "Quite a few.", "Linz sold 70.")
    assert "left out the result" in ask(shop, "Units in Linz?")[1]
    assert shop["turn"].text == "Linz sold 70."
    assert "pay" not in server.sent()


def test_a_look_up_that_failed_is_offered_what_another_returned(shop, server):
    shop.run("def boss(team: str): return 'Lem'\ndef desk(name: str): return {'Lem': 'K7'}[name]")
    server.will(call("boss", team="red"), call("desk", name="red"), "Sorry.")
    server.will(call("desk", name="red"), call("desk", name="Lem"))
    server.otherwise = "At K7."
    calls, text = ask(shop, "Desk of the boss of red?", "--tools boss,desk")
    assert calls == ["boss(team='red')", "desk(name='red')", "desk(name='Lem')"]
    assert "⚠" not in text


def test_small_talk_costs_one_request(shop, server):
    server.will("Hello!")
    assert ask(shop, "Hi")[0] == []
    assert (shop["turn"].text, len(server.requests)) == ("Hello!", 1)


def test_a_required_call_is_constrained(shop, server):
    server.will("Hello!", *[call("units", town="Linz")] * 2)
    server.otherwise = "70."
    assert ask(shop, "Hi", "--require-call")[0] == ["units(town='Linz')"]
    assert "response_format" in server.requests[1]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(x): return sales[sales.town == x].units.sum()", True),
        ("import math\ndef f(x): return [math.sqrt(units(x)) + n for n in range(3)]", True),
        ("def f(x): return pay(x, 1)", False),
        ("def f(x): sales.loc[0, 'units'] = x", False),
        ("def f(x): sales.dropna(inplace=True)", False),
        ("def f(x):\n    global y\n    y = x", False),
        ("bank = object()\ndef f(x): return bank.transfer(x)", False),
        ("def f(x):\n    import some_sdk\n    return some_sdk.go(x)", False),
        ("def f(x): return open(x, 'w').write('')", False),
    ],
)
def test_only_a_function_that_plainly_reads_may_be_a_second_choice(shop, source, expected):
    shop.run(f"from forge_magics.tools.purity import only_reads\n{source}\nfound = only_reads(f)")
    assert shop["found"] is expected


@pytest.mark.parametrize("model", ["smollm2", "smollm3"])
def test_a_cut_off_reply_is_used_only_if_it_was_repeating_itself(model):
    form = family_of(model).calls
    graz, linz = (f'{{"name": "units", "arguments": {{"town": "{t}"}}}}' for t in ("Graz", "Linz"))

    def cut(calls, characters):
        text = (form.opener + form.between.join(calls))[:-characters]
        return _without_a_loop(Reply({}, text=text, cut_off=True), form)

    for characters in range(1, 30):
        kept = cut([graz] * 3, characters)
        assert not kept.cut_off
        assert kept.text == form.opener + graz + form.between + graz + form.closer
    assert cut([graz, graz, linz], 4).cut_off
    assert cut([graz, linz], 20).cut_off

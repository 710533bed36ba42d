"""%%forge_map --labels, and what every map reports."""

import json
import math

import pytest
from scripted import Say

MAP = "%%forge_map rows --into out {}\nMood? {{{{text}}}}"


def likely(**chances):
    tops = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    return Say(tops[0]["token"], logprobs=[{**tops[0], "top_logprobs": tops}], finish="length")


def by_text(request):
    is_good = "fine" in request["messages"][-1]["content"]
    return likely(Go=0.6, bad=0.2, The=0.2) if is_good else likely(bad=0.9, good=0.1)


@pytest.fixture
def nb(nb, server):
    nb.define("""
        import enum, pandas as pd
        rows = pd.DataFrame({"text": ["fine", "awful", " ", "no"]})
        rows["y"] = ["Good", "bad", None, "good"]
        listed = ["good", "bad"]
        described = {"good": "they like it", "bad": "they don't"}
        Mood = enum.Enum("Mood", "good bad")
    """)
    server.otherwise = by_text
    return nb


@pytest.mark.parametrize("given", ["good,bad", "listed", "described", "Mood"])
def test_labels_with_confidence_and_none_for_empty_text(nb, server, given):
    text = nb.run(MAP.format(f"--labels {given}")).text
    assert nb["out"].label.fillna("").tolist() == ["good", "bad", "", "bad"]
    assert nb["out"].confidence.dropna().tolist() == [0.75, 0.9, 0.9]
    assert [request["max_tokens"] for request in server.requests] == [1, 1, 1]
    assert "label: bad 2, good 1" in text
    assert ("they like it" in server.sent()) == (given == "described")


def test_a_server_with_no_probabilities(nb, server):
    server.otherwise = lambda body: (
        "Perhaps" if "awful" in str(body) else json.dumps({"label": "good"})
    )
    nb.run(MAP.format("--labels good,bad"))
    assert nb["out"].label.fillna("").tolist() == ["good", "", "", "good"]
    assert nb["out"].confidence.isna().all()
    assert "none of the labels" in nb["out"].error[1]


def test_examples_and_gold(nb, server):
    nb.run("worked = [{'text': 'superb', 'label': 'GOOD'}]")
    text = nb.run(MAP.format("--labels good,bad --examples worked --gold y")).text
    assert "Mood? superb\ngood\nMood? no" in server.sent()
    assert "2 of 3 right: 67% (95% interval 21% to 94%)" in text
    assert [line.split() for line in text.strip().splitlines()[-2:]] == [
        ["good", "1", "1"],
        ["bad", "0", "1"],
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--labels good,Good", "letter case"),
        ("--labels good,", "2 to 50 labels"),
        ("--gold y", "go with --labels"),
        ("--labels good,poor --gold y", "'bad' in y"),
        ("--labels good,bad --gold z", "no column"),
        ("--labels good,bad --examples rows", "needs a column 'label'"),
    ],
)
def test_a_mistake_costs_no_request(nb, server, options, cause):
    assert cause in nb.fails(MAP.format(options))
    assert not server.requests


def test_one_class_for_nearly_all_rows_is_a_warning_also_with_a_schema(nb, server):
    nb.define("""
        import pydantic
        class Answer(pydantic.BaseModel):
            happy: bool
        rows = [{"text": str(n)} for n in range(12)]
    """)
    server.otherwise = '{"happy": true}'
    assert "100% of the rows got True" in nb.run("%%forge_map rows --schema Answer\n{{text}}").text


def test_labels_replay(nb, server):
    for policy in ("once", "replay"):
        nb.run(f"%forge_record r.jsonl --policy {policy}")
        nb.run(MAP.format("--labels good,bad"))
        assert (nb["out"].confidence[0], len(server.requests)) == (0.75, 3)
    assert "no reply" in nb.fails(MAP.format("--labels described"))

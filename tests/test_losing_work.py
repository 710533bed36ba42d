"""A call that would lose the user's work asks first."""

import sqlite3
import sys
from pathlib import Path

import pandas as pd
import pytest
from scripted import call

SETUP = """
import pandas as pd, polars as pl
sales = pd.DataFrame({"town": ["Linz", "Graz", None], "units": [5, 70, 11]})
alias, held, polar = sales, {"sales": sales.copy()}, pl.from_pandas(sales)
began, nested = [], [{"in": sales}]
trial = pd.DataFrame({"post": [1]})
def trim(frame): frame.drop(index=0, inplace=True)
"""
WHOLE = pd.DataFrame({"town": ["Linz", "Graz", None], "units": [5, 70, 11]})
HELPERS = """
import sqlite3, httpx, polars as pl
def run(sql):
    with sqlite3.connect("shop.db") as connection:
        return connection.execute(sql).fetchall()
def wipe(): run("DELETE FROM orders")
def count(): return run("SELECT count(*) FROM orders")[0][0]
def keep(): pl.DataFrame({"a": [1]}).write_csv("kept.csv")
def tell(url): httpx.post(url)
def look(url): return httpx.get(url).status_code
def big(frame): return len(frame.query("units > 9"))
class Store:
    def clear(self): run("drop table orders")
"""


@pytest.fixture
def act(nb, server, answering, monkeypatch, tmp_path):
    Path("own_helpers.py").write_text(HELPERS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_helpers", raising=False)
    with sqlite3.connect("shop.db") as connection:
        connection.execute("CREATE TABLE orders AS SELECT 1")
    nb.run(SETUP)

    def run(source, answer="no", options="", **arguments):
        questions = answering(answer)
        nb.run(source)
        server.replies[:] = [call("act", **arguments), "Done."]
        return questions, nb.attempt(f"%%chat --new --tools act --into turn {options}\nGo")

    return run


def is_whole(nb):
    frames = (nb["sales"], nb["alias"], nb["held"]["sales"])
    return (
        all(map(WHOLE.equals, frames))
        and nb["sales"] is nb["alias"]
        and nb["polar"].shape == (3, 2)
    )


@pytest.mark.parametrize(
    "line",
    [
        "df.dropna(inplace=True)",
        "sales.drop(columns=['units'], inplace=True)",
        "del df[column]",
        "sales.pop('town')",
        "df[column] = df[column] * 2",
        "sales['units'] += 1",
        "df.loc[df.units > 9, 'units'] = 0",
        "polar.drop_in_place('units')",
    ],
)
def test_a_plain_loss_asks_before_anything_runs(act, nb, line):
    source = f"def act(df, column):\n    began.append(1)\n    {line}"
    [question], _ = act(source, df="sales", column="units")
    assert "sales" in question or "polar" in question
    assert (nb["began"], nb["turn"].calls[0].status) == ([], "refused")
    assert is_whole(nb)


HIDDEN = [
    "trim(sales)",
    "other = sales; other.iloc[0, 1] = 0",
    "sales['units'] = sales.town.str.len()",
    "global sales; sales = sales[sales.units > 9]",
    "held['sales'].dropna(inplace=True)",
    "for it in [*held.values()]: it.dropna(inplace=True)",
    "nested[0]['in'].dropna(inplace=True)",
    "polar[0, 'units'] = 0",
    "trim(sales); raise ValueError",
]


@pytest.mark.parametrize("line", HIDDEN)
def test_any_other_loss_is_undone_unless_the_user_keeps_it(act, nb, line):
    assert len(act(f"def act():\n    {line}")[0]) == 1
    assert nb["turn"].calls[0].status == "refused"
    assert is_whole(nb) and nb["polar"]["units"][0] == 5
    act("pass", "yes")
    assert not (is_whole(nb) and nb["polar"]["units"][0] == 5)


@pytest.mark.parametrize("line", ["sales.dropna(inplace=True)", HIDDEN[0]])
def test_with_nobody_to_ask_nothing_is_lost_unless_approved_ahead(act, nb, line):
    assert "nobody to ask" in act(f"def act(): {line}", None)[1].error
    assert is_whole(nb)
    assert "changed sales in place" in act("pass", None, "--yes")[1].text
    assert len(nb["alias"]) == 2


@pytest.mark.parametrize(
    "line",
    [
        "df['double'] = df['units'] * 2",
        "df['big'] = 0; df.loc[df.units > 9, 'big'] = 1",
        "df = df.copy(); df.dropna(inplace=True); df['units'] = 0",
        "own = pd.DataFrame({'a': [None]}); own.dropna(inplace=True)",
        "df.sort_values('units', inplace=True, ignore_index=True)",
        "df.rename(columns=str.upper, inplace=True)",
        "df.loc[len(df)] = ['Wels', 1]",
        "df.loc[len(df)] = ['Wels', None]",
        "return df.post.sum() if False else 0",
        "global last; last = df.head(len(began)); began.append(1)",
        "return df.dropna().drop(columns='town')",
    ],
)
def test_ordinary_analysis_never_asks(act, nb, line):
    nb.run("began += [1, 1]" if "last" in line else "pass")
    for source in (f"def act(df):\n    {line}", "began.clear()"):
        assert act(source, df="sales")[0] == []
        assert nb["turn"].calls[0].status == "done"


def test_a_column_that_a_call_made_is_the_users_once_they_edit_it(act, nb):
    assert act("def act(): sales['note'] = 0")[0] == act("pass")[0] == []
    assert len(act("sales.loc[0, 'note'] = 99")[0]) == 1
    assert nb["sales"].note[0] == 99


def test_an_index_of_dates_is_data_too(act, nb):
    nb.run("sales.index = pd.date_range('2024-01-01', periods=3)")
    assert len(act("def act(d=sales): d.reset_index(drop=True, inplace=True)")[0]) == 1
    assert nb["sales"].index[0] == pd.Timestamp("2024-01-01")


@pytest.mark.parametrize(
    ("source", "effect"),
    [
        ("import own_helpers as h\ndef act(): h.wipe()", "runs SQL"),
        ("from own_helpers import run\ndef act(sql='x'): run(sql)", "runs SQL"),
        ("import own_helpers as h\ndef act(): h.Store().clear()", "runs SQL"),
        ("def act():\n    from own_helpers import wipe\n    wipe()", "runs SQL"),
        ("import own_helpers as h\ndef act(): h.keep()", "writes files"),
        ("import own_helpers as h\ndef act(): h.tell(URL)", "posts to the network"),
    ],
)
def test_the_users_own_module_is_followed(act, server, source, effect):
    [question], _ = act(f"URL = '{server.url}/v1/chat/completions'\n{source}")
    assert effect in question
    assert sqlite3.connect("shop.db").execute("SELECT * FROM orders").fetchall() == [(1,)]
    assert not Path("kept.csv").exists() and len(server.requests) == 2


@pytest.mark.parametrize("work", ["h.count()", "h.look(URL)", "h.big(sales)"])
def test_a_module_that_only_reads_never_asks(act, nb, server, work):
    source = f"import own_helpers as h\nURL = '{server.url}/v1/models'\ndef act(): return {work}"
    assert act(source)[0] == []
    assert nb["turn"].calls[0].result in (1, 2, 200)

"""Tables as people save them, read through `--data`."""

import bz2
import datetime as dt
import gzip
import os
import sqlite3
import zipfile
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scripted import call

from forge_magics import Conversation, ForgeError, OpenAIClient, sql

T = pd.Timestamp


@pytest.fixture
def turn(server):
    def run(query="FROM t", **data):
        server.replies[:] = [call("sql", query=query), "Done."]
        return Conversation(OpenAIClient("m", server.url), data=data).ask("Go")

    return run


def cells(made):
    [query] = made.calls
    assert not query.error, query.error
    frame = query.result
    rows = frame.rows() if isinstance(frame, pl.DataFrame) else frame.itertuples(False, None)
    return [tuple(map(plain, row)) for row in rows]


def plain(cell):
    return None if pd.isna(cell) else T(cell) if isinstance(cell, dt.date) else cell


def told(made):
    return " ".join(made.notes)


def csv(lines, name="t.csv"):
    """` / ` separates the lines."""
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_bytes((lines.replace(" / ", "\n") + "\n").encode())
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


def in_sqlite(values, kind="TEXT"):
    connection = sqlite3.connect(":memory:")
    connection.execute(f"CREATE TABLE t (k TEXT, x {kind})")
    connection.executemany("INSERT INTO t VALUES ('a', ?)", [(value,) for value in values])
    return connection


HOLDERS = {
    "csv": lambda texts: csv("k,x / " + " / ".join(f'a,"{text}"' for text in texts)),
    "excel": lambda texts: workbook(Sheet1=[["k", "x"], *(["a", text] for text in texts)]),
    "sqlite": in_sqlite,
    "objects": lambda texts: pd.DataFrame({"x": texts}, dtype=object),
    "polars": lambda texts: pl.DataFrame({"x": texts}),
}
JANUARY, FEBRUARY = T("2024-01-15"), T("2024-02-28")
COLUMNS = [
    (["15/01/24", "28/02/24"], [JANUARY, FEBRUARY]),
    (["15.01.24", "28.02.24"], [JANUARY, FEBRUARY]),
    (["15-01-24", "28-02-24"], [JANUARY, FEBRUARY]),
    (["01.02.2024", "02.03.2024"], [T("2024-02-01"), T("2024-03-02")]),
    (["Sep 3, 2023", "Sept. 21st, 2023"], [T("2023-09-03"), T("2023-09-21")]),
    (["28-MAR-2022", "Mon, 1 August 2022"], [T("2022-03-28"), T("2022-08-01")]),
    (["10/1/2024 14:30", "9/20/2024 8:00"], [T("2024-10-01 14:30"), T("2024-09-20 08:00")]),
    (["1/15/24 2:30 PM", "2/28/24"], [T("2024-01-15 14:30"), FEBRUARY]),
    (["2024-01-15", "NA", "2024/2/28"], [JANUARY, None, FEBRUARY]),
    (["2024-03-01T07:30:00+09:00"], [T("2024-03-01 07:30")]),
    (["8:00", "14:30"], [dt.time(8), dt.time(14, 30)]),
    (["$95.50", "$1,200.00", "(300.00)", "-$2"], [95.5, 1200, -300, -2]),
    (["1.234,50 €", "7 €", "−0,5 €"], [1234.5, 7, -0.5]),
    (["5%", "12%"], [5, 12]),
    (["1e-05", "NA", ".5", "#DIV/0!"], [1e-05, None, 0.5, None]),
    (["95", "\\N", "120"], [95, None, 120]),
    (
        ["1234567890123456789", "1234567890123456790", "NA"],
        [1234567890123456789, 1234567890123456790, None],
    ),
    (["TRUE", "false"], [True, False]),
    *(
        (texts, texts)
        for texts in (
            ["+4915112345678", "+33612345678"],
            ["01234", "10115"],
            ["99999999999999999999", "1"],
            ["1234567890123456789", "0.5"],
            ["F", "F"],
            ["NO", "NA"],
            ["1E5", "2E3"],
            ["1.2.10", "3.4.12"],
            ["$5", "€6"],
            ["5%", "0.3"],
            ["2024-02-28", "2024-02-30"],
            ["13/01/2024", "01/13/2024"],
        )
    ),
]


@pytest.mark.parametrize(("texts", "values"), COLUMNS, ids=[it[0][0] for it in COLUMNS])
def test_a_column_has_the_type_of_all_its_values(turn, texts, values):
    assert cells(turn("SELECT x FROM t", t=HOLDERS["csv"](texts))) == [(it,) for it in values]


@pytest.mark.parametrize("holder", list(HOLDERS)[1:])
def test_every_source_goes_by_the_same_rules(turn, holder):
    for texts, values in (COLUMNS[0], COLUMNS[11], COLUMNS[16], COLUMNS[19]):
        assert cells(turn("SELECT x FROM t", t=HOLDERS[holder](texts))) == [(it,) for it in values]
    with pytest.raises(ForgeError, match=r"01-02-2024 in x .*day first or month first"):
        turn(t=HOLDERS[holder](["01-02-2024", "03-04-2024"]))


@pytest.mark.parametrize(
    ("early", "late", "values"),
    [
        ("1", "0.4", (1, 0.4)),
        ("1", "01234", ("1", "01234")),
        ("1", '"1,5"', (1, 1.5)),
        ("1", "NA", (1, None)),
        ("1", "X-17", ("1", "X-17")),
        ("", "7", (None, 7)),
        ("2024-01-15", "2024-01-15 09:30", (JANUARY, T("2024-01-15 09:30"))),
        ("01/02/2024", "28/02/2024", (T("2024-02-01"), FEBRUARY)),
    ],
)
def test_a_late_value_counts_as_much_as_the_first(turn, early, late, values):
    made = turn(t=csv("k,x" + f" / a,{early}" * 30_000 + f" / b,{late}" + f" / a,{early}" * 50))
    rows = cells(made)
    assert (len(rows), rows[0][1], rows[30_000][1]) == (30_051, *values)
    assert ("because of 'X-17' in line 30,002" in told(made)) == (late == "X-17")


def test_late_decimals_among_objects_and_in_sqlite(turn):
    values = [1] * 30_000 + [0.4] * 1000
    for source in (pd.DataFrame({"x": values}, dtype=object), in_sqlite(values, "INTEGER")):
        assert cells(turn("SELECT sum(x) FROM t", t=source)) == [(pytest.approx(30_400),)]
    decimals = pd.DataFrame({"x": [Decimal(1)] * 5000 + [Decimal("0.25")]})
    assert cells(turn("SELECT sum(x) FROM t", t=decimals)) == [(5000.25,)]


@pytest.mark.parametrize("kind", ["INTEGER", "REAL"])
def test_an_empty_text_among_sqlite_numbers_is_a_gap(turn, kind):
    assert cells(turn("SELECT max(x), count(x) FROM t", t=in_sqlite([9, "", 42], kind))) == [
        (42, 2)
    ]


SCORES = [("A", 1), ("B", 5), ("C", 9)]


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        ("name,score,,, / A,1,,, / B,5,,check,late / C,9,,,", "3 rows, 4 columns"),
        ("name,score / A,1, / B,5, / C,9,", "2 columns"),
        ('"name" "score" / "1" "A" 1 / "2" "B" 5 / "3" "C" 9', "spaces"),
        ("name\tscore / r1\tA\t1 / r2\tB\t5 / r3\tC\t9", "column0"),
        (",Scores in May, / ,, / ,name,score / ,A,1 / ,B,5 / ,C,9", "line 1, as a title"),
        (",Scores in May / name,score / A,1 / B,5 / C,9", "line 1, as a title"),
        ("Exported,2024-01-01 / By,the office /  / name,score / A,1 / B,5 / C,9", "line 2, as"),
        ("sep=; / name;score / A;1 / B;5 / C;9", "semicolons"),
        ("name,score / ,kg / A,1 / B,5 / C,9", "line 2, as units"),
        ("name,score / (text),(points) / A,1 / B,5 / C,9", "line 2, as units"),
        ("name,score / A,1 / B,5 / C,9 / Source: the office, 2024", "line 5, as a footer"),
        ("name,score / A,1 / B,5 / C,9 / Total,15 /  / Figures are provisional here", "a total"),
        ("name,score / Total,15 / A,1 / B,5 / C,9", "line 2, as a total"),
        ("name,score / A,1 / B,5 / C,9 / ,15", "line 5, as a total"),
        ("name,score / A,1 / B,5 / C,9 / Total,15 / Average,5", "line 6, as a total"),
        ("name,score / A,1 / B,5 / C,9 / Total,15 / Based on survey,", "line 6, as a footer"),
        ("name,score / A,1 / B,5 / C,9 / Total,15 /  / Rows:,3", "line 5, as a total"),
        ("name , score\r / A, 1\r /    / B,5 / , / C,9\r", "3 rows"),
    ],
)
def test_no_row_is_lost_or_counted_twice(turn, lines, note):
    made = turn("SELECT name, score FROM t", t=csv(lines))
    assert cells(made) == SCORES
    assert note in told(made)


@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        ("comment / Good, but slow / Fine, I think", [("Good, but slow",), ("Fine, I think",)]),
        ("x / 1,5 / 2,25", [(1.5,), (2.25,)]),
        ("x / 1 / 2 / 3 / 6", [(1,), (2,), (3,), (6,)]),
        ("k,x / a,1 / b,2 / c,3 / d,6", [("a", 1), ("b", 2), ("c", 3), ("d", 6)]),
        ("firm,x / BP,10 / Eni,20 / Total,17", [("BP", 10), ("Eni", 20), ("Total", 17)]),
        ("k,x / a,absent / b,5 / c,7", [("a", "absent"), ("b", "5"), ("c", "7")]),
        ("k,x / a,1 / Mary Ann Lee,", [("a", 1), ("Mary Ann Lee", None)]),
        ("a,4 / b,2", [("a", 4), ("b", 2)]),
        ("land,2019,2020 / a,1,2 / b,3,4", [("a", 1, 2), ("b", 3, 4)]),
        ('k,x / a,"1,200" / b,950', [("a", 1200), ("b", 950)]),
        ("x;y / 1.200;0,5", [(1200, 0.5)]),
        ("a,b / 01/02/2024,28/02/2024", [(T("2024-02-01"), FEBRUARY)]),
        ('k,x / a,1 / b,"two / Source: lines"', [("a", "1"), ("b", "two\nSource: lines")]),
        ("k,sex / a,F / b,NA", [("a", "F"), ("b", None)]),
        ("k,x", []),
        (
            "k,size,x / Hat,All,10 / Cap,S,10 / Tee,M,10",
            [("Hat", "All", 10), ("Cap", "S", 10), ("Tee", "M", 10)],
        ),
        ("k,x / Oak,1 / Elm,3 / All Saints,2", [("Oak", 1), ("Elm", 3), ("All Saints", 2)]),
        ("k,x / Up,9 / Dune: Part Two, / #4,", [("Up", 9), ("Dune: Part Two", None), ("#4", None)]),
        ("k,x / Hello,5 / Source: a review,9", [("Hello", 5), ("Source: a review", 9)]),
        (",v,v / ,sum,max / g,, / a,3,2 / b,8,5", [("a", 3, 2), ("b", 8, 5)]),
        ("sex,1,2 / f,1,1 / m,1,2", [("f", 1, 1), ("m", 1, 2)]),
        ("k,25%,50% / a,1.5,2.5 / b,2,3", [("a", 1.5, 2.5), ("b", 2, 3)]),
        (
            "k,x,x / a,none,lost / b,1,4 / c,2,5",
            [("a", None, "lost"), ("b", 1, "4"), ("c", 2, "5")],
        ),
        ("k,x / a,YES / b,NA / c,NO", [("a", "YES"), ("b", None), ("c", "NO")]),
    ],
)
def test_data_that_looks_like_something_else_stays(turn, lines, rows):
    assert cells(turn(t=csv(lines))) == rows


@pytest.mark.parametrize(
    ("body", "total", "count"),
    [
        ("a,10,2.0 / b,20,3.0 / c,40,4.0", "Total,70,3.0", 3),
        ("a,10.33,1 / b,20.33,1 / c,40.33,1", "TOTAL,71.00,", 3),
        (" / ".join(["a,2,1"] * 25_000), "Grand total,50000,25000", 25_000),
    ],
    ids=["with an average", "a cent off", "long"],
)
def test_a_total_is_left_out(turn, body, total, count):
    made = turn("SELECT count(*) FROM t", t=csv(f"k,x,y / {body} / {total}"))
    assert cells(made) == [(count,)]
    assert f"Left out line {count + 2:,}, as a total" in told(made)


def test_a_header_of_two_rows_is_joined(turn):
    made = turn(t=csv(",Sales,,Costs, / shop,q1,q2,q1,q2 / a,1,2,3,4 / b,5,6,7,8"))
    assert list(made.calls[0].result) == ["shop", "Sales_q1", "Sales_q2", "Costs_q1", "Costs_q2"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("k,x / a,1/1/24 / b,2/1/24 / c,3/1/24", r"line 3.*2/1/24 in x.*ambiguous.*dayfirst=True"),
        ("k,x / a,24-01-15 / b,24-02-28", "year first or last"),
        ("k;x / a;1.200", "1.200 in x could have a decimal mark"),
        ("k,x / a,1 / b,2,3 / c,4", "line 3 has more cells"),
        ('k,x / a,1 / b,"2 / c,4', "never closed. Look from line 3"),
        ("comment / Good,slow / Fine,dear", "could be a title"),
        ("k,x,y / a,1,2 / b,2,5 / c,4,1 / Yht,7,8", "line 5 is the sum of the others"),
        ("", "is empty"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(turn, lines, cause):
    with pytest.raises(ForgeError, match=cause):
        turn(t=csv(lines))


def test_the_line_in_a_refusal_settles_it(turn):
    with pytest.raises(ForgeError) as refusal:
        turn(t=csv("Visits /  / k;x / a;1/1/24 / b;2/1/24"))
    namespace = {"pd": pd}
    exec(str(refusal.value).partition("pass that: ")[2].partition(", or ")[0], namespace)
    assert cells(turn("SELECT max(x) FROM t", t=namespace["t"])) == [(T("2024-01-02"),)]


TOWNS = "town,fee\nKöln,5 €\nSão Paulo,7 €\n"


def zipped(data):
    with zipfile.ZipFile("made.zip", "w") as archive:
        archive.writestr("t.csv", data)
    return Path("made.zip").read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", lambda: TOWNS.encode("cp1252")),
        ("t.csv", lambda: TOWNS.replace(",", "\t").encode("utf-16")),
        ("t.csv", lambda: TOWNS.replace("\n", "\r").encode("utf-8-sig")),
        ("t.CSV.gz", lambda: gzip.compress(TOWNS.encode())),
        ("t.csv.bz2", lambda: bz2.compress(TOWNS.encode())),
        ("t.csv.zip", lambda: zipped(TOWNS)),
        ("t.jsonl", lambda: '{"town":"Köln","fee":5}\n\n{"fee":"7","town":"São Paulo"}'.encode()),
    ],
)
def test_encodings_and_packings(nb, server, name, content):
    Path(name).write_bytes(content())
    server.will(call("sql", query="FROM t"), "Done.")
    nb.run(f"%%chat --data {name} --into turn\nGo")
    assert cells(nb["turn"]) == [("Köln", 5), ("São Paulo", 7)]


def test_an_accent_far_into_a_file(turn):
    Path("t.csv").write_bytes(("town\n" + "Rome\n" * 300_000 + "Köln\n").encode("cp1252"))
    assert cells(turn("SELECT min(town) FROM t", t="t.csv")) == [("Köln",)]


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv.gz", "t.parquet", "t.jsonl", "t.zip"])
def test_a_damaged_file_is_named(turn, name):
    Path(name).write_bytes(b"\x1f\x8b not that")
    with pytest.raises(ForgeError, match=r"t can't be read|t\.jsonl"):
        turn(t=name)


def test_a_workbook_has_a_table_for_each_sheet(turn):
    sales = [["Sales"], [], ["day", "x", "zip"], [dt.date(2024, 1, 15), 1.234, "01234"]]
    sales += [[dt.datetime(2024, 2, 28), 2, "10115"], ["Total", 3.234]]
    path = workbook(Sales=sales, Shops=[["n"], [10**12]], Blank=[])
    made = turn("FROM Sales, Shops ORDER BY day", t=path)
    assert cells(made) == [(JANUARY, 1.234, "01234", 10**12), (FEBRUARY, 2, "10115", 10**12)]
    assert "Left out row 6, as a total" in told(made)


def test_a_folder_is_one_typed_table(turn):
    csv("x / 9", "sales/shop=12/part.csv")
    csv("x", "sales/shop=13/part.csv")
    csv("About", "sales/README.md")
    Path("sales/shop=13/more.csv.gz").write_bytes(gzip.compress(b"x\n42\n"))
    pd.DataFrame({"x": [0.5]}).to_parquet("sales/shop=13/most.parquet")
    made = turn("SELECT shop, x FROM t ORDER BY x", t="sales")
    assert cells(made) == [(13, 0.5), (12, 9), (13, 42)]
    assert "Skipped README.md" in told(made)


def test_a_file_is_read_again_only_when_it_changes(turn, monkeypatch):
    assert cells(turn(t=csv("x / 1"))) == [(1,)]
    with monkeypatch.context() as patched:
        patched.setattr("charset_normalizer.from_bytes", None)
        assert cells(turn(t="t.csv")) == [(1,)]
    before = os.stat("t.csv")
    os.utime(csv("x / 2"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cells(turn(t="t.csv")) == [(2,)]


def test_the_cell_shows_what_was_read_once_and_when_it_changes(nb, server):
    server.otherwise = lambda body: "Hello."
    csv("k;<b>x / a;1 / b;n/a / c;ca. 3 / d;4 / Source: us")
    first = nb.run("%%chat --data t.csv\nHi")
    assert "Read t: 4 rows, 2 columns; a footer left out; <b>x stays text" in first.text
    assert "because of 'ca. 3' in line 4" in first.text
    assert "<details" in first.html and "<b>x" not in first.html
    assert "Read t" not in nb.run("%%chat\nAgain").text
    csv("k;x / a;1 / b;")
    assert ["x", "BIGINT", "1"] in map(str.split, nb.run("%%chat\nNow").text.splitlines())


TOKYO = pd.DataFrame({"at": pd.to_datetime(["2024-03-01 07:30"]).tz_localize("Asia/Tokyo")})


@pytest.mark.parametrize(
    "make",
    [
        lambda: TOKYO,
        lambda: pl.from_pandas(TOKYO),
        lambda: pa.table(TOKYO),
        lambda: TOKYO.to_parquet("t.parquet") or "t.parquet",
        lambda: TOKYO.set_index("at"),
        lambda: TOKYO.astype(object),
        lambda: pd.DataFrame({"at": pd.to_datetime(["2024-03-01 07:30+05:30"])}),
    ],
)
def test_a_time_is_the_one_on_its_own_clock(turn, make):
    assert cells(turn('SELECT day("at"), hour("at") FROM t', t=make())) == [(1, 7)]


def test_times_in_two_zones_can_be_compared(turn):
    both = TOKYO.assign(there=TOKYO["at"].dt.tz_convert("Europe/London"))
    assert cells(turn("SELECT hour(there), at_utc = there_utc FROM t", t=both)) == [(22, True)]
    spring = csv("x / 2024-03-31T01:30:00+01:00 / 2024-03-31T03:30:00+02:00")
    assert cells(turn("SELECT hour(x), hour(x_utc) FROM t", t=spring)) == [(1, 0), (3, 1)]


def test_indexes_bins_periods_and_levels(turn):
    named = pd.DataFrame({"x": [1, 2]}, index=["a", "b"])
    assert cells(turn(t=named)) == [("a", 1), ("b", 2)]
    assert cells(turn(t=named.set_axis([JANUARY, FEBRUARY]))) == [(JANUARY, 1), (FEBRUARY, 2)]
    assert cells(turn(t=named.set_axis([3, 8]))) == [(1,), (2,)]
    odd = pd.DataFrame({"bin": pd.cut([50, 7], [5, 10, 100]), "x": np.array([1, 2])})
    odd["month"] = pd.period_range("2024-01", periods=2, freq="M")
    assert cells(turn("FROM t ORDER BY bin", t=odd)) == [
        ("(5, 10]", 2, "2024-02"),
        ("(10, 100]", 1, "2024-01"),
    ]
    long = pd.DataFrame({"k": ["a", "a"], "year": [2023, 2024], "x": [1, 2]})
    made = turn(t=long.pivot_table(values=["x"], index="k", columns="year"))
    assert made.calls[0].result.to_dict("list") == {"k": ["a"], "x_2023": [1], "x_2024": [2]}


def test_what_a_frame_declares_is_kept(turn):
    counted = pd.DataFrame({"g": list("aab")}).groupby("g").agg({"g": "count"})
    assert cells(turn(t=counted)) == [("a", 2), ("b", 1)]
    assert cells(turn(t=pd.DataFrame({"v": ["3.9", "3.10"]}))) == [("3.9",), ("3.10",)]
    odd = pl.DataFrame({"none": [None, None], "x": [1.0, float("nan")]}).with_columns(
        code=pl.Series(["1", "2"], dtype=pl.Categorical),
        level=pl.Series(["hi", "lo"], dtype=pl.Enum(["lo", "hi"])),
    )
    assert cells(turn("FROM t ORDER BY level", t=odd)) == [
        (None, None, "2", "lo"),
        (None, 1, "1", "hi"),
    ]


def test_a_join_is_suggested_only_if_the_values_bear_it_out(turn, server):
    owners = pd.DataFrame({"id": [1, 2], "name": ["Ada", "Bo"]})
    pets = pd.DataFrame({"owner": [1, 1, 2], "name": ["Rex", "Tib", "Pip"]})
    turn("FROM pets", pets=pets, owners=owners)
    assert "pets JOIN owners ON pets.owner = owners.id" in server.sent(0)
    turn("FROM pets", pets=pets.assign(owner=[7, 8, 9]), owners=owners)
    assert "JOIN" not in server.sent(2)


def test_the_rest_of_a_database_is_read(turn):
    lite = in_sqlite(["1"])
    lite.execute("CREATE VIEW broken AS SELECT * FROM gone")
    made = turn("SELECT x FROM t", db=lite)
    assert cells(made) == [(1,)] and "Skipped broken" in told(made)
    duck = duckdb.connect("d.duckdb")
    duck.execute("""CREATE TABLE t AS SELECT 1; CREATE SCHEMA old; CREATE TABLE old.t AS SELECT 2;
        CREATE TABLE gone AS SELECT 3; CREATE VIEW broken AS FROM gone; DROP TABLE gone""")
    for then in (duck.close, lambda: None):
        made = turn("FROM t UNION ALL FROM old_t", db="d.duckdb")
        assert cells(made) == [(1,), (2,)]
        assert "Skipped broken" in told(made) and "It is old.t" in told(made)
        then()


def test_an_interval_from_polars(turn):
    days = pl.DataFrame({"a": [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 3, 12)]})
    assert cells(turn("SELECT max(a) - min(a) FROM t", t=days)) == [(dt.timedelta(2.5),)]


def test_a_result_looks_as_it_was_asked_for(turn):
    query = "SELECT count(*),  max(day) , sum(x) / 2, 'é, ' || min(k) AS k, NULL::INT FROM t"
    [made] = turn(query, t=csv("k,day,x / a,2024-06-21,3")).calls
    assert made.table.columns == ["count(*)", "max(day)", "sum(x) / 2", "k", "NULL::INT"]
    assert made.table.rows == [["1", "2024-06-21", "1.5", "é, a", ""]]


def test_a_heading_has_no_quotes_round_a_columns_name(turn):
    query = """SELECT avg("x"), sum("net kg" * "x"), min("k" || '"b"') FROM t"""
    [made] = turn(query, t=csv("k,net kg,x / a,2,3")).calls
    assert made.table.columns == ["avg(x)", "sum(net kg * x)", """min(k || '"b"')"""]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT current_setting('allowed_paths')", "reads only the tables"),
        ("SELECT length(repeat('x', 3000000000))", "up to 1,000,000"),
    ],
)
def test_settings_and_huge_values_are_out_of_reach(turn, query, cause):
    assert cause in turn(query, t=csv("x / 1")).calls[0].error


def test_decades_are_no_seconds():
    rows = pd.DataFrame({"born": ["1980s", "1990s"], "age": ["20s", "30s"], "lap": ["30s", "45s"]})
    first = sql("SELECT * FROM t LIMIT 1", t=rows).iloc[0]
    assert first.tolist() == ["1980s", "20s", 30]

"""What a model is told of a result, and the columns that a map gives, don't mislead."""

import datetime
import json

import pytest
from scripted import call


@pytest.fixture
def told(nb, server):
    def run(expression):
        nb.run(f"import pandas as pd, numpy as np\ndef get(): return {expression}")
        server.will(call("get"), "Done.")
        nb.output = nb.run("%%chat --new --into turn\nGo")
        return server.requests[-1]["messages"][-1]["content"]

    return run


def images(output):
    return sum("image/png" in bundle for bundle in output.bundles)


def test_a_small_result_goes_whole_and_a_cut_one_says_so(told):
    assert told("pd.DataFrame({'total': range(100, 113)})").endswith("111\n112")
    assert "the first 5 of 300 rows" in told("pd.DataFrame({'total': range(300)})")


def test_text_is_whole_within_the_budget(told):
    assert "is not safe" in told("pd.DataFrame({'note': ['well ' * 20 + 'is not safe']})")
    assert "end in … go on" in told("pd.DataFrame({'note': ['well ' * 2000]})")


def test_a_whole_number_beside_a_float_stays_whole(told):
    frame = "pd.DataFrame({'order': [5512], 'price': [1.5]})"
    assert told(frame).endswith("5512,1.5")
    assert "5512.0" not in told(f"{frame}.iloc[0]") + told(f"{frame}.iloc[0].to_dict()")


def test_an_answer_that_names_a_handle_says_how_to_get_it(nb, server):
    nb.run("import pandas as pd\nsales = pd.DataFrame({'a': [1]})\ndef top(df): return df.head()")
    server.will(call("top", df="sales"), "See result_1.")
    assert "turn.calls[0].result" in nb.run("%%chat\nGo").text


def test_each_part_of_a_result_counts_as_it_would_alone(told, nb):
    nb.run("import matplotlib.pyplot as plt, PIL.Image")
    text = told("pd.DataFrame({'a': [71]}), plt.subplots()[0]")
    assert ("a\n71" in text, "figure was drawn" in text, images(nb.output)) == (True, True, 1)
    assert told("pd.DataFrame({'a': [71]}).style").endswith("a\n71")
    assert "figure was drawn" in told("PIL.Image.new('RGB', (2, 2))")
    assert images(nb.output) == 1


@pytest.mark.parametrize(
    "ending", ["plt.close(figure); return figure", "plt.show(); return plt.gcf()", "plt.show()"]
)
def test_a_figure_shows_once_and_never_blank(kernel, server, ending):
    kernel.run("import matplotlib.pyplot as plt")
    kernel.run(f"def draw(): figure = plt.figure(); plt.plot([1, 2]); {ending}")
    server.will(call("draw"), "Done.")
    [image] = [b["image/png"] for b in kernel.run("%%chat\nGo").bundles if "image/png" in b]
    assert len(image) > 5000


def test_date_and_enum_columns(nb, server):
    nb.define("""
        import datetime, enum, pandas as pd, pydantic
        Size = enum.Enum("Size", {"S": "s", "L": "l"})
        class Answer(pydantic.BaseModel):
            day: datetime.date
            size: Size
        rows = pd.DataFrame({"text": ["a"]})
    """)
    server.will('{"day": "2024-01-15", "size": "l"}')
    nb.run("%%forge_map rows --schema Answer --into out\n{{text}}")
    assert nb["out"].day.dt.date.tolist() == [datetime.date(2024, 1, 15)]
    assert nb["out"]["size"].cat.categories.tolist() == ["l"]


def test_a_column_named_by_a_number_and_a_blank_row(nb, server):
    nb.run("import pandas as pd\nrows = pd.DataFrame({2023: ['up', ' ']})")
    server.will("Good.")
    nb.run("%%forge_map rows --into out\n{{2023}}")
    assert (server.sent(), len(server.requests)) == ("up", 1)
    assert "empty" in nb["out"].error[1]


def test_a_repeated_index_joins_row_for_row_as_the_note_says(nb, server):
    nb.run("import pandas\nrows = pandas.DataFrame({'text': ['a', 'b']}, index=[7, 7])")
    server.will("A", "B")
    way = "pandas.concat([rows, answers], axis=1)"
    assert way in nb.run("%%forge_map rows --into answers\n{{text}}").text
    nb.run(f"both = {way}")
    assert list(zip(nb["both"].text, nb["both"].answer, strict=True)) == [("a", "A"), ("b", "B")]


def test_polars_keeps_lists_and_nested_fields(nb, server):
    nb.define("""
        import polars as pl, pydantic
        class Place(pydantic.BaseModel):
            town: str | None
        class Answer(pydantic.BaseModel):
            tags: list[str]
            place: Place
        rows = pl.DataFrame({"text": ["a", "b"]})
    """)
    answers = [{"tags": [], "place": {"town": None}}, {"tags": ["x"], "place": {"town": "Graz"}}]
    server.will(*map(json.dumps, answers))
    nb.run("%%forge_map rows --schema Answer --into out\n{{text}}")
    assert nb["out"]["tags"].to_list() == [[], ["x"]]
    assert nb["out"]["place"].to_list() == [{"town": None}, {"town": "Graz"}]

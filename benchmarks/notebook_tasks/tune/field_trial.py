"""A wheat variety trial."""

import random

import pandas as pd

_rng = random.Random(37)
_varieties = {"Aldric": 6.1, "Borealis": 7.4, "Corvin": 5.2, "Dunlin": 8.6, "Esker": 6.7}
_sites = {"Fenwick": 1.0, "Gorsey": 0.78, "Hartmoor": 1.22, "Ivelet": 0.9}

plots = pd.DataFrame(
    [
        (
            site,
            variety,
            treatment,
            round(base * soil * boost + _rng.uniform(-0.6, 0.6), 2),
            round(_rng.uniform(62, 118), 1),
            round(_rng.uniform(9.5, 14.8), 1),
        )
        for site, soil in _sites.items()
        for variety, base in _varieties.items()
        for treatment, boost in [("control", 0.8), ("compost", 1.05), ("urea", 1.2)]
    ],
    columns=["site", "variety", "treatment", "yield_t_ha", "height_cm", "protein_pct"],
)
plots.insert(0, "plot_id", range(101, 101 + len(plots)))
weather = pd.DataFrame(
    [
        (site, month, round(_rng.uniform(18, 112), 1), _rng.randint(120, 290))
        for site in _sites
        for month in ["April", "May", "June", "July", "August"]
    ],
    columns=["site", "month", "rain_mm", "sun_hours"],
)
flagged = {}


def column_mean(df: pd.DataFrame, column: str) -> float:
    return round(df[column].mean(), 2)


def spread(df: pd.DataFrame, column: str) -> dict:
    """Min, median, max and standard deviation."""
    return df[column].agg(["min", "median", "max", "std"]).round(2).to_dict()


def mean_by(df: pd.DataFrame, column: str, by: str) -> pd.Series:
    """Average of a column for each group."""
    return df.groupby(by)[column].mean().round(2)


def count_above(df: pd.DataFrame, column: str, threshold: float) -> int:
    """Number of rows over the threshold."""
    return int((df[column] > threshold).sum())


def corr(df: pd.DataFrame, x: str, y: str):
    return round(df[x].corr(df[y]), 3)


def mean_yield(variety=None, site=None, treatment=None):
    """t/ha"""
    rows = plots
    for column, value in [("variety", variety), ("site", site), ("treatment", treatment)]:
        if value is not None:
            rows = rows.set_index(rows[column].str.lower().rename(None)).loc[[value.lower()]]
    return round(rows["yield_t_ha"].mean(), 2)


def rainfall(site: str, month: str | None = None) -> float:
    """Rain in mm, over the whole season unless a month is given."""
    rain = weather.set_index(["site", "month"]).sort_index().loc[site.title(), "rain_mm"]
    return round(rain.sum() if month is None else rain[month.title()], 1)


def plot_record(plot_id: int) -> dict:
    """Everything recorded for one field plot."""
    return plots.set_index("plot_id").loc[plot_id].to_dict()


def seed_cost(variety):
    # euros per hectare
    costs = {"Aldric": 84.5, "Borealis": 112.0, "Corvin": 67.25, "Dunlin": 138.4, "Esker": 96.8}
    return costs[variety.title()]


def to_bushels(t_ha: float) -> float:
    """Convert t/ha to bushels per acre."""
    return round(t_ha * 14.87, 1)


def flag_plot(plot_id: int, reason: str = ""):
    """Mark a field plot for a second visit."""
    plot_record(plot_id)
    flagged[plot_id] = reason
    return sorted(flagged)


def boxplot(df: pd.DataFrame, column: str, by: str):
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    df.boxplot(column=column, by=by, ax=ax)
    return fig

"""A survey of water quality in five rivers."""

import random

import pandas as pd

_rng = random.Random(79)
_rivers = {"Arle": 11.5, "Brenna": 24.0, "Caldew": 7.2, "Dovrin": 16.8, "Ennet": 13.9}
_seasons = {"spring": 1.0, "summer": 0.7, "autumn": 1.15, "winter": 1.4}

samples = pd.DataFrame(
    [
        (
            river,
            season,
            reach,
            round(base * runoff * load + _rng.uniform(-1.2, 1.2), 2),
            round(_rng.uniform(5.2, 11.9), 1),
            round(_rng.uniform(8, 74), 1),
        )
        for river, base in _rivers.items()
        for season, runoff in _seasons.items()
        for reach, load in [("source", 0.6), ("town", 1.1), ("estuary", 1.35)]
    ],
    columns=["river", "season", "reach", "nitrate_mg_l", "oxygen_mg_l", "turbidity"],
)
samples.insert(0, "sample_id", range(501, 501 + len(samples)))
surveys = pd.DataFrame(
    [
        (river, species, _rng.randint(14, 190), round(_rng.uniform(12, 58), 1))
        for river in _rivers
        for species in ["trout", "eel", "perch", "pike"]
    ],
    columns=["river", "species", "fish", "length_cm"],
)
retests = {}


def average(df: pd.DataFrame, column: str) -> float:
    return round(df[column].mean(), 2)


def quick_stats(df: pd.DataFrame, column: str) -> dict:
    """Min, median, max and standard deviation."""
    return df[column].agg(["min", "median", "max", "std"]).round(2).to_dict()


def group_means(df: pd.DataFrame, column: str, by: str) -> pd.Series:
    """Average of a column for each group."""
    return df.groupby(by)[column].mean().round(2)


def count_below(df: pd.DataFrame, column: str, limit: float) -> int:
    """Number of rows under the limit."""
    return int((df[column] < limit).sum())


def pearson(df: pd.DataFrame, a: str, b: str):
    return round(df[a].corr(df[b]), 3)


def mean_nitrate(river=None, season=None, reach=None):
    """mg/l"""
    rows = samples
    for column, value in [("river", river), ("season", season), ("reach", reach)]:
        if value is not None:
            rows = rows.set_index(rows[column].str.lower().rename(None)).loc[[value.lower()]]
    return round(rows["nitrate_mg_l"].mean(), 2)


def fish_count(river: str, species: str | None = None) -> int:
    """Fish counted, of all species unless one is given."""
    fish = surveys.set_index(["river", "species"]).sort_index().loc[river.title(), "fish"]
    return int(fish.sum() if species is None else fish[species.lower()])


def lab_sheet(sample_id: int) -> dict:
    """Everything recorded for one sample."""
    return samples.set_index("sample_id").loc[sample_id].to_dict()


def river_length(river):
    # km
    lengths = {"Arle": 63.5, "Brenna": 148.2, "Caldew": 41.7, "Dovrin": 117.4, "Ennet": 86.9}
    return lengths[river.title()]


def to_micromolar(mg_l: float) -> float:
    """Convert nitrate from mg/l to micromoles per litre."""
    return round(mg_l * 16.13, 1)


def request_retest(sample_id: int, reason: str = ""):
    """Send a sample back to the lab."""
    lab_sheet(sample_id)
    retests[sample_id] = reason
    return sorted(retests)


def bar_chart(df: pd.DataFrame, column: str, by: str):
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    df.groupby(by)[column].mean().plot.bar(ax=ax)
    return fig

"""Flats to let in an invented town."""

import random

import pandas as pd

_rng = random.Random(41)
_rates = {"Ashgrove": 14, "Belmont": 22, "Canalside": 18, "Dockyard": 10.5, "Elmhurst": 16}


def _listing(number):
    district = _rng.choice(list(_rates))
    bedrooms = _rng.randint(1, 3)
    area = 22 + 21 * bedrooms + _rng.randint(-8, 16)
    rent = round(area * _rates[district] * _rng.uniform(0.9, 1.1))
    agent = _rng.choice(["Marlow", "Quill", "Rosalind", "Severin"])
    return number, district, bedrooms, area, rent, _rng.randint(3, 95), agent


listings = pd.DataFrame(
    [_listing(number) for number in range(3001, 3241)],
    columns=["listing_id", "district", "bedrooms", "area_m2", "rent", "days_listed", "agent"],
)
districts = pd.DataFrame(
    {
        "district": list(_rates),
        "population": [18430, 9275, 14610, 22845, 12190],
        "commute_min": [27, 13, 19, 43, 34],
        "parks": [4, 6, 2, 1, 7],
    }
)
shortlist = []


def _find(district=None, bedrooms=None):
    rows = listings
    if district is not None:
        rows = rows.set_index("district").loc[[district.title()]]
    return rows if bedrooms is None else rows[rows["bedrooms"] == int(bedrooms)]


def summary(df: pd.DataFrame, column: str) -> pd.Series:
    """Mean, min and max of a numeric column."""
    return df[column].agg(["mean", "min", "max"]).round(1)


def total(df: pd.DataFrame, column: str):
    return df[column].sum()


def counts(df: pd.DataFrame, column: str) -> dict:
    """How often each value occurs."""
    return df[column].value_counts().to_dict()


def top_rows(df: pd.DataFrame, column: str, n: int = 3, lowest: bool = False) -> pd.DataFrame:
    """Rows with the highest (or lowest) values."""
    return df.nsmallest(n, column) if lowest else df.nlargest(n, column)


def median_rent(district: str | None = None, bedrooms: int | None = None) -> float:
    """Euros a month."""
    return _find(district, bedrooms)["rent"].median()


def n_listings(district=None, max_rent=None):
    rows = _find(district)
    return len(rows) if max_rent is None else int((rows["rent"] <= float(max_rent)).sum())


def rent_per_m2():
    """by district"""
    sums = listings.groupby("district")[["rent", "area_m2"]].sum()
    return (sums["rent"] / sums["area_m2"]).round(2)


def listing(listing_id: int) -> dict:
    return listings.set_index("listing_id").loc[listing_id].to_dict()


def district_profile(district: str) -> dict:
    """Population, commute to the centre and parks."""
    return districts.set_index("district").loc[district.title()].to_dict()


def agent_fee(agent):
    """Flat fee that the agent charges a tenant."""
    return {"Marlow": 325, "Quill": 410, "Rosalind": 275, "Severin": 365}[agent.title()]


def move_in_cost(rent: float, deposit_months: int = 2) -> float:
    """First month, deposit and key money."""
    return rent * (1 + deposit_months) + 85


def affordable_rent(annual_income: float) -> float:
    """Highest monthly rent under the 30% rule."""
    return round(annual_income * 0.3 / 12, 2)


def add_to_shortlist(listing_id: int):
    listing(listing_id)
    shortlist.append(listing_id)
    return shortlist


def scatter(df: pd.DataFrame, x: str, y: str):
    """Scatter plot."""
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    df.plot.scatter(x=x, y=y, ax=ax)
    return fig

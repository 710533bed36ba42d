"""Half a year of deliveries at a haulage firm."""

import random

import pandas as pd

_rng = random.Random(53)
_months = ["July", "August", "September", "October", "November", "December"]

cargo_types = pd.DataFrame(
    [
        ("timber", "bulk", 46.5, 31.15, 55),
        ("gravel", "bulk", 28.4, 19.65, 22),
        ("steel", "bulk", 63.8, 41.35, 74),
        ("fruit", "chilled", 81.2, 57.45, 38),
        ("fish", "chilled", 97.6, 70.25, 43),
        ("furniture", "boxed", 72.9, 38.55, 86),
        ("paper", "boxed", 39.7, 26.85, 31),
    ],
    columns=["cargo", "handling", "rate", "cost", "loading_minutes"],
)
deliveries = pd.DataFrame(
    [
        (month, depot, cargo, int(_rng.randint(80, 460) * size), _rng.randint(25, 60))
        for month in _months
        for depot, size in [("Norwick", 0.8), ("Eastmere", 1.4), ("Saltby", 1), ("Westhope", 0.6)]
        for cargo in cargo_types["cargo"]
    ],
    columns=["month", "depot", "cargo", "tonnes", "trips"],
)
deliveries["late_trips"] = [_rng.randint(0, 11) for _ in range(len(deliveries))]
deliveries["billed"] = deliveries["tonnes"] * deliveries["cargo"].map(
    cargo_types.set_index("cargo")["rate"]
)
trucks = pd.DataFrame(
    [
        ("Badger", 184320, 190000, "Tolliver Motors"),
        ("Heron", 263875, 260000, "Ambry Diesel"),
        ("Lynx", 97410, 120000, "Kestwick Garage"),
        ("Otter", 141265, 150000, "Pellam Trucks"),
        ("Wren", 58930, 60000, "Rudge Autos"),
    ],
    columns=["truck", "km", "service_at_km", "garage"],
)
garages = pd.DataFrame(
    [
        ("Tolliver Motors", 15, 88),
        ("Ambry Diesel", 23, 114),
        ("Kestwick Garage", 17, 96),
        ("Pellam Trucks", 29, 127),
        ("Rudge Autos", 13, 79),
    ],
    columns=["garage", "wait_days", "hourly_rate_eur"],
)
drivers = pd.DataFrame(
    [
        ("Ansel", "Norwick", "senior", 186.5, 27),
        ("Birte", "Norwick", "trainee", 121.0, 22),
        ("Casimir", "Eastmere", "senior", 194.5, 31),
        ("Delphine", "Eastmere", "regular", 158.5, 26),
        ("Emeric", "Eastmere", "trainee", 118.0, 21),
        ("Fenna", "Saltby", "senior", 181.5, 29),
        ("Goran", "Saltby", "regular", 152.0, 24),
        ("Hedda", "Westhope", "senior", 177.5, 28),
    ],
    columns=["name", "depot", "grade", "day_rate", "leave_days"],
)
bookings = []


def _rows(**where):
    rows = deliveries
    for column, value in where.items():
        if value is not None:
            rows = rows[rows[column].str.lower() == value.lower()]
            if rows.empty:
                raise KeyError(value)
    return rows


def billed(depot: str | None = None, month: str | None = None) -> float:
    """Total invoiced, in euros."""
    return round(_rows(depot=depot, month=month)["billed"].sum(), 2)


def tonnes_moved(cargo, depot=None, month=None):
    return int(_rows(cargo=cargo, depot=depot, month=month)["tonnes"].sum())


def billed_by_depot():
    return deliveries.groupby("depot")["billed"].sum().round(2)


def trips_per_month(depot=None):
    """Trip counts"""
    return _rows(depot=depot).groupby("month", sort=False)["trips"].sum()


def main_cargo(n: int = 3, depot: str | None = None) -> pd.Series:
    """Top cargo types by weight."""
    return _rows(depot=depot).groupby("cargo")["tonnes"].sum().nlargest(n)


def late_rate(cargo: str | None = None, depot: str | None = None) -> float:
    """Share of trips that arrived behind schedule."""
    rows = _rows(cargo=cargo, depot=depot)
    return round(rows["late_trips"].sum() / rows["trips"].sum(), 4)


def rate_per_tonne(cargo):
    return cargo_types.set_index("cargo").loc[cargo.lower(), "rate"]


def profit(cargo: str) -> float:
    """Rate minus cost, per tonne."""
    row = cargo_types.set_index("cargo").loc[cargo.lower()]
    return round(row["rate"] - row["cost"], 2)


def loading_time(cargo: str) -> int:
    """minutes"""
    return int(cargo_types.set_index("cargo").loc[cargo.lower(), "loading_minutes"])


def cargo_list(handling=None):
    rows = cargo_types if handling is None else cargo_types[cargo_types["handling"] == handling]
    return rows["cargo"].tolist()


def odometer(truck: str) -> int:
    """Kilometres on the clock."""
    return int(trucks.set_index("truck").loc[truck.title(), "km"])


def overdue_trucks() -> list[str]:
    """Trucks past their service distance."""
    return trucks.loc[trucks["km"] > trucks["service_at_km"], "truck"].tolist()


def garage_for(truck):
    return trucks.set_index("truck").loc[truck.title(), "garage"]


def garage_terms(garage: str) -> dict:
    """Waiting time and hourly rate."""
    return garages.set_index("garage").loc[garage].to_dict()


def crew(depot):
    """Who drives for a depot."""
    return drivers.set_index("depot").loc[[depot.title()], ["name", "grade"]].reset_index(drop=True)


def driver_terms(name: str) -> dict:
    """Pay and leave of one driver."""
    return drivers.set_index("name").loc[name.title(), ["day_rate", "leave_days"]].to_dict()


def daily_wage_bill(depot=None):
    rows = drivers if depot is None else drivers.set_index("depot").loc[[depot.title()]]
    return rows["day_rate"].sum()


def diesel_needed(km: float, litres_per_100km: float = 32) -> float:
    """Fuel for a trip, in litres."""
    return km * litres_per_100km / 100


def reserve_truck(truck: str, days: int) -> str:
    """Take a truck out of the pool for some days."""
    odometer(truck)
    bookings.append((truck, days))
    return f"reserved {truck} for {days} days"


def plot_tonnage(cargo, depot=None):
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    _rows(cargo=cargo, depot=depot).groupby("month", sort=False)["tonnes"].sum().plot(ax=ax)
    return fig

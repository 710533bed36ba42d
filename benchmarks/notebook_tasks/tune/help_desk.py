"""A quarter's tickets at a software help desk."""

import random

import pandas as pd

_rng = random.Random(83)
_effort = {"Atlas": 46, "Beacon": 88, "Cinder": 31, "Drift": 124, "Ember": 63}


def _ticket(number):
    product = _rng.choice(list(_effort))
    priority = _rng.randint(1, 3)
    minutes = round(_effort[product] * (0.5 + 0.45 * priority) * _rng.uniform(0.6, 1.4))
    customer = _rng.choice(["Halvard", "Ixora", "Junipex", "Korrow"])
    return number, product, priority, minutes, _rng.randint(2, 34), _rng.randint(20, 100), customer


tickets = pd.DataFrame(
    [_ticket(number) for number in range(7001, 7241)],
    columns=["ticket_id", "product", "priority", "minutes", "replies", "satisfaction", "customer"],
)
apps = pd.DataFrame(
    {
        "product": list(_effort),
        "users": [12740, 5385, 20915, 3460, 8825],
        "open_bugs": [37, 58, 16, 91, 44],
        "engineers": [6, 4, 7, 3, 5],
    }
)
escalated = []


def _find(product=None, priority=None):
    rows = tickets
    if product is not None:
        rows = rows.set_index("product").loc[[product.title()]]
    return rows if priority is None else rows[rows["priority"] == int(priority)]


def overview(df: pd.DataFrame, column: str) -> pd.Series:
    """Mean, min and max of a numeric column."""
    return df[column].agg(["mean", "min", "max"]).round(1)


def column_sum(df: pd.DataFrame, column: str):
    return df[column].sum()


def tally(df: pd.DataFrame, column: str) -> dict:
    """How often each value occurs."""
    return df[column].value_counts().to_dict()


def extremes(df: pd.DataFrame, column: str, n: int = 3, smallest: bool = False) -> pd.DataFrame:
    """Rows with the largest (or smallest) values."""
    return df.nsmallest(n, column) if smallest else df.nlargest(n, column)


def median_fix_time(product: str | None = None, priority: int | None = None) -> float:
    """Minutes to close a ticket."""
    return _find(product, priority)["minutes"].median()


def n_tickets(product=None, min_replies=None):
    rows = _find(product)
    return len(rows) if min_replies is None else int((rows["replies"] >= int(min_replies)).sum())


def tickets_per_1000_users():
    """by product"""
    users = apps.set_index("product")["users"]
    return (tickets.groupby("product").size() / users * 1000).round(2)


def ticket(ticket_id: int) -> dict:
    return tickets.set_index("ticket_id").loc[ticket_id].to_dict()


def product_profile(product: str) -> dict:
    """Users, open bugs and engineers."""
    return apps.set_index("product").loc[product.title()].to_dict()


def support_fee(customer):
    """What the customer pays each month for support."""
    return {"Halvard": 1450, "Ixora": 785, "Junipex": 2260, "Korrow": 935}[customer.title()]


def handling_cost(minutes: float, hourly_rate: float = 54) -> float:
    """Staff time plus overhead, in euros."""
    return round(minutes / 60 * hourly_rate + 7.5, 2)


def staff_hours_needed(ticket_count: int) -> float:
    """Hours to plan for a number of tickets."""
    return round(ticket_count * 1.65, 1)


def escalate(ticket_id: int):
    ticket(ticket_id)
    escalated.append(ticket_id)
    return escalated


def scatterplot(df: pd.DataFrame, x: str, y: str):
    """One dot per row."""
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    df.plot.scatter(x=x, y=y, ax=ax)
    return fig

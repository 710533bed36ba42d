"""Half a year of sales at a small chain of bakeries."""

import random

import pandas as pd

_rng = random.Random(11)
_months = ["January", "February", "March", "April", "May", "June"]

products = pd.DataFrame(
    [
        ("sourdough", "bread", 5.40, 1.85, 47),
        ("baguette", "bread", 2.30, 0.62, 24),
        ("focaccia", "bread", 4.15, 1.48, 28),
        ("croissant", "pastry", 2.65, 0.94, 19),
        ("brioche", "pastry", 3.75, 1.66, 33),
        ("brownie", "cake", 3.20, 0.71, 26),
        ("cheesecake", "cake", 4.85, 2.37, 65),
    ],
    columns=["product", "category", "price", "unit_cost", "oven_minutes"],
)
sales = pd.DataFrame(
    [
        (month, shop, product, int(_rng.randint(90, 420) * size), _rng.randint(4, 55))
        for month in _months
        for shop, size in [("Harbour", 1), ("Old Town", 0.8), ("Station", 1.4), ("Millgate", 0.6)]
        for product in products["product"]
    ],
    columns=["month", "shop", "product", "units", "binned"],
)
sales["revenue"] = sales["units"] * sales["product"].map(products.set_index("product")["price"])
pantry = pd.DataFrame(
    [
        ("flour", 412.5, 200, "Holloway Mills"),
        ("butter", 38.5, 60, "Dunmere Dairy"),
        ("sugar", 143.0, 50, "Castellan Foods"),
        ("cocoa", 27.4, 15, "Verrin Imports"),
        ("yeast", 16.8, 10, "Brackley Cultures"),
    ],
    columns=["ingredient", "kg", "reorder_at", "supplier"],
)
suppliers = pd.DataFrame(
    [
        ("Holloway Mills", 14, 350),
        ("Dunmere Dairy", 16, 185),
        ("Castellan Foods", 21, 240),
        ("Verrin Imports", 34, 620),
        ("Brackley Cultures", 18, 95),
    ],
    columns=["supplier", "lead_days", "min_order_eur"],
)
staff = pd.DataFrame(
    [
        ("Odile", "Harbour", "manager", 21.4, 38),
        ("Bram", "Harbour", "baker", 17.8, 40),
        ("Tamsin", "Old Town", "manager", 20.6, 36),
        ("Jory", "Old Town", "counter", 13.9, 24),
        ("Ketil", "Station", "manager", 23.7, 41),
        ("Noor", "Station", "baker", 18.3, 35),
        ("Pia", "Station", "counter", 14.2, 28),
        ("Lucan", "Millgate", "manager", 19.5, 32),
    ],
    columns=["name", "shop", "role", "hourly_wage", "weekly_hours"],
)
orders = []


def _rows(**where):
    rows = sales
    for column, value in where.items():
        if value is not None:
            rows = rows[rows[column].str.lower() == value.lower()]
            if rows.empty:
                raise KeyError(value)
    return rows


def revenue(shop: str | None = None, month: str | None = None) -> float:
    """Total revenue in euros."""
    return round(_rows(shop=shop, month=month)["revenue"].sum(), 2)


def units_sold(product, shop=None, month=None):
    return int(_rows(product=product, shop=shop, month=month)["units"].sum())


def revenue_by_shop():
    return sales.groupby("shop")["revenue"].sum().round(2)


def monthly_revenue(shop=None):
    """Revenue per month"""
    return _rows(shop=shop).groupby("month", sort=False)["revenue"].sum().round(2)


def best_sellers(n: int = 3, shop: str | None = None) -> pd.Series:
    """Top products by units."""
    return _rows(shop=shop).groupby("product")["units"].sum().nlargest(n)


def waste_rate(product: str | None = None, shop: str | None = None) -> float:
    """Share of what was baked that ended up in the bin."""
    rows = _rows(product=product, shop=shop)
    return round(rows["binned"].sum() / (rows["binned"].sum() + rows["units"].sum()), 4)


def price(product):
    return products.set_index("product").loc[product.lower(), "price"]


def margin(product: str) -> float:
    """Price minus cost, per unit."""
    row = products.set_index("product").loc[product.lower()]
    return round(row["price"] - row["unit_cost"], 2)


def oven_time(product: str) -> int:
    """minutes"""
    return int(products.set_index("product").loc[product.lower(), "oven_minutes"])


def menu(category=None):
    rows = products if category is None else products[products["category"] == category]
    return rows["product"].tolist()


def stock(ingredient: str) -> float:
    """Kilos left in the pantry."""
    return pantry.set_index("ingredient").loc[ingredient.lower(), "kg"]


def low_stock() -> list[str]:
    """Ingredients below their reorder level."""
    return pantry.loc[pantry["kg"] < pantry["reorder_at"], "ingredient"].tolist()


def supplier_of(ingredient):
    return pantry.set_index("ingredient").loc[ingredient.lower(), "supplier"]


def supplier_terms(supplier: str) -> dict:
    """Lead time and minimum order."""
    return suppliers.set_index("supplier").loc[supplier].to_dict()


def team(shop):
    """Who works at a shop."""
    return staff.set_index("shop").loc[[shop.title()], ["name", "role"]].reset_index(drop=True)


def contract(name: str) -> dict:
    """Wage and hours of one employee."""
    return staff.set_index("name").loc[name.title(), ["hourly_wage", "weekly_hours"]].to_dict()


def weekly_payroll(shop=None):
    rows = staff if shop is None else staff.set_index("shop").loc[[shop.title()]]
    return round((rows["hourly_wage"] * rows["weekly_hours"]).sum(), 2)


def flour_needed(loaves: int, grams_per_loaf: float = 540) -> float:
    """Flour for a batch, in kg."""
    return loaves * grams_per_loaf / 1000


def place_order(ingredient: str, kg: float) -> str:
    """Add an ingredient to this week's purchase order."""
    supplier = supplier_of(ingredient)
    orders.append((ingredient, kg, supplier))
    return f"ordered {kg} kg of {ingredient} from {supplier}"


def plot_sales(product, shop=None):
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    _rows(product=product, shop=shop).groupby("month", sort=False)["units"].sum().plot(ax=ax)
    return fig

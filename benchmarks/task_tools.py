"""The functions that the whole-turn tasks offer. The shop is for tuning, the campus for reports."""

from typing import Literal

import pandas as pd


def _find(table: dict, key: str, what: str):
    for name, value in table.items():
        if name.lower() in (key.lower(), key.lower().removesuffix("s")):
            return value
    raise ValueError(f"No {what} {key!r}.")


def price_of(product: str) -> float:
    """Price of a product, in euros."""
    prices = {"kettle": 34.5, "toaster": 27.0, "blender": 61.25, "lamp": 19.9}
    if product.lower().removesuffix("s") not in prices:
        raise ValueError(f"No product {product!r}. We sell: {', '.join(prices)}.")
    return _find(prices, product, "product")


def convert_currency(amount: float, target: Literal["USD", "GBP", "JPY"]) -> float:
    """Convert an amount of euros to another currency."""
    return round(amount * {"USD": 1.1, "GBP": 0.8, "JPY": 160}[target], 2)


def find_customer(name: str) -> int:
    """Look up a customer's id number by name."""
    return _find({"Amara": 7041, "Jonas": 3318, "Mei": 5627}, name, "customer")


def last_order(customer_id: int) -> dict:
    """The most recent order of a customer."""
    orders = {7041: ("blender", "shipped"), 3318: ("lamp", "delayed"), 5627: ("kettle", "packed")}
    if customer_id not in orders:
        raise ValueError(f"No customer has the id {customer_id}.")
    return dict(zip(("product", "status"), orders[customer_id], strict=True))


def opening_hours(day: str) -> str:
    """When the shop is open on a day of the week."""
    return {"saturday": "10:00 to 14:00", "sunday": "closed"}.get(day.lower(), "08:30 to 19:00")


def room_of(course: str) -> str:
    """The room in which a course is taught."""
    rooms = {"algebra": "B214", "botany": "C031", "chemistry": "L407"}
    if course.lower() not in rooms:
        raise ValueError(f"Unknown course {course!r}. The courses are: {', '.join(rooms)}.")
    return rooms[course.lower()]


def seats_in(room: str) -> int:
    """How many seats a room has."""
    return _find({"B214": 48, "C031": 135, "L407": 22}, room, "room")


def teacher_of(course: str) -> str:
    """Who teaches a course."""
    return _find({"algebra": "Okafor", "botany": "Lindqvist", "chemistry": "Rao"}, course, "course")


def phone_of(surname: str) -> str:
    """The office phone extension of a member of staff."""
    return _find({"Okafor": "4471", "Lindqvist": "2958", "Rao": "6103"}, surname, "person")


def library_fine(days_late: int, kind: Literal["book", "laptop"] = "book") -> float:
    """The fine for returning something late to the library, in dollars."""
    return days_late * {"book": 0.25, "laptop": 4.5}[kind]


sales = pd.DataFrame({"region": ["north", "south", "north", "east"], "revenue": [120, 85, 310, 47]})
grades = pd.DataFrame({"group": ["red", "blue", "red", "blue"], "score": [71, 58, 93, 64]})


def column_total(df: pd.DataFrame, column: str) -> float:
    """Add up a column."""
    return df[column].sum()


def column_mean(df: pd.DataFrame, column: str) -> float:
    """The average of a column."""
    return df[column].mean()


def keep_rows(df: pd.DataFrame, column: str, value: str) -> pd.DataFrame:
    """Keep only the rows in which a column has a given value."""
    return df[df[column] == value]


def _filler(name: str, description: str):
    def function(text: str) -> str:
        return "nothing found"

    function.__name__, function.__doc__ = name, description
    return function


SHOP = [price_of, convert_currency, find_customer, last_order, opening_hours]
CAMPUS = [room_of, seats_in, teacher_of, phone_of, library_fine]
FRAMES = [column_total, column_mean, keep_rows]
TWENTY = [
    *SHOP,
    *(
        _filler(*entry)
        for entry in {
            "translate": "Translate text into French.",
            "spell_check": "Find the spelling mistakes in text.",
            "bus_times": "Departures from a bus stop.",
            "recipe_for": "A recipe for a dish.",
            "share_price": "The price of a company's shares.",
            "define_word": "The dictionary meaning of a word.",
            "track_parcel": "Where a parcel is, by its tracking code.",
            "film_rating": "The rating of a film.",
            "tide_table": "The tides at a harbour.",
            "postcode_of": "The postcode of a street.",
        }.items()
    ),
    *CAMPUS,
]

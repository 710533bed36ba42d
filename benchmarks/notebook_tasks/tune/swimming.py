"""A swimming coach's race times for one season."""

import random

import pandas as pd

_rng = random.Random(67)
_names = [
    "Maelis",
    "Nando",
    "Oriel",
    "Petra",
    "Quentin",
    "Runa",
    "Silvan",
    "Thea",
    "Ulric",
    "Vesna",
    "Wilmer",
    "Yara",
]

swimmers = pd.DataFrame(
    {
        "name": _names,
        "squad": ["sharks", "rays", "seals"] * 4,
        "sessions": [44, 61, 38, 57, 29, 83, 52, 47, 66, 35, 71, 58],
        "buddy": _names[6:] + _names[:6],
    }
)
times = pd.DataFrame(
    [
        (name, squad, stroke, meet, round(base * pace + _rng.uniform(-7, 7), 1))
        for name, squad, pace in zip(
            _names,
            swimmers["squad"],
            [1.0, 1.16, 0.93, 1.08, 1.25, 0.97, 1.12, 0.84, 1.2, 1.04, 0.95, 1.1],
            strict=True,
        )
        for stroke, base in [
            ("freestyle", 34),
            ("backstroke", 41),
            ("breaststroke", 47),
            ("butterfly", 38),
        ]
        for meet in ["opener", "regionals", "nationals"]
    ],
    columns=["name", "squad", "stroke", "meet", "seconds"],
)


def _times(**where):
    rows = times
    for column, value in where.items():
        if value is not None:
            rows = rows[rows[column].str.lower() == value.lower()]
            if rows.empty:
                raise KeyError(value)
    return rows


def personal_best(name, stroke="freestyle"):
    return _times(name=name, stroke=stroke)["seconds"].min()


def club_average(stroke: str | None = None, squad: str | None = None) -> float:
    """Mean 50 m time in seconds."""
    return round(_times(stroke=stroke, squad=squad)["seconds"].mean(), 1)


def get_time(name: str, stroke: str, meet: str = "nationals") -> float:
    return _times(name=name, stroke=stroke, meet=meet)["seconds"].iloc[0]


def leaderboard(stroke=None, top=5):
    """fastest swimmers first"""
    return _times(stroke=stroke).groupby("name")["seconds"].min().nsmallest(top)


def qualifying_rate(stroke: str, meet: str | None = None, cutoff: float = 42) -> float:
    """Fraction of swims at or under the cutoff."""
    return round((_times(stroke=stroke, meet=meet)["seconds"] <= cutoff).mean(), 3)


def attendance():
    """Training sessions this season, per swimmer."""
    return dict(zip(swimmers["name"], swimmers["sessions"].tolist(), strict=True))


def swimmer_card(name: str) -> dict:
    """Squad, sessions attended and lane buddy."""
    return swimmers.set_index("name").loc[name.title()].to_dict()


def set_time(name: str, stroke: str, meet: str, seconds: float) -> str:
    """Correct a result."""
    times.loc[_times(name=name, stroke=stroke, meet=meet).index, "seconds"] = seconds
    return "saved"


def plot_times(stroke):
    """histogram"""
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    ax.hist(_times(stroke=stroke)["seconds"])
    return fig

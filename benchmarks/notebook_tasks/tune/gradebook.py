"""A teacher's marks for one term."""

import random

import pandas as pd

_rng = random.Random(23)
_names = [
    "Amara",
    "Bastian",
    "Cleo",
    "Dario",
    "Elin",
    "Farid",
    "Greta",
    "Hugo",
    "Isolde",
    "Joaquin",
    "Kenji",
    "Liora",
]

pupils = pd.DataFrame(
    {
        "name": _names,
        "group": ["red", "blue", "green"] * 4,
        "days_absent": [3, 17, 5, 0, 26, 8, 14, 2, 19, 6, 15, 4],
        "partner": _names[6:] + _names[:6],
    }
)
marks = pd.DataFrame(
    [
        (name, group, subject, test, min(100, level + _rng.randint(-16, 16)))
        for name, group, level in zip(
            _names, pupils["group"], [72, 58, 81, 66, 49, 75, 62, 90, 55, 69, 78, 64], strict=True
        )
        for subject in ["maths", "history", "biology", "french", "art"]
        for test in ["quiz", "midterm", "final"]
    ],
    columns=["name", "group", "subject", "test", "score"],
)


def _marks(**where):
    rows = marks
    for column, value in where.items():
        if value is not None:
            rows = rows[rows[column].str.lower() == value.lower()]
            if rows.empty:
                raise KeyError(value)
    return rows


def pupil_average(name, subject=None):
    return round(_marks(name=name, subject=subject)["score"].mean(), 1)


def class_average(subject: str | None = None, group: str | None = None) -> float:
    """Mean score out of 100."""
    return round(_marks(subject=subject, group=group)["score"].mean(), 1)


def get_score(name: str, subject: str, test: str = "final") -> int:
    return int(_marks(name=name, subject=subject, test=test)["score"].iloc[0])


def ranking(subject=None, top=5):
    """best pupils first"""
    return _marks(subject=subject).groupby("name")["score"].mean().nlargest(top).round(1)


def pass_rate(subject: str, test: str | None = None, pass_mark: int = 60) -> float:
    """Fraction of papers at or above the pass mark."""
    return round((_marks(subject=subject, test=test)["score"] >= pass_mark).mean(), 3)


def absences():
    """Days missed this term, per pupil."""
    return dict(zip(pupils["name"], pupils["days_absent"].tolist(), strict=True))


def pupil_info(name: str) -> dict:
    """Group, days absent and study partner."""
    return pupils.set_index("name").loc[name.title()].to_dict()


def set_score(name: str, subject: str, test: str, score: int) -> str:
    """Correct a mark."""
    marks.loc[_marks(name=name, subject=subject, test=test).index, "score"] = score
    return "saved"


def plot_scores(subject):
    """histogram"""
    import matplotlib.pyplot as plt

    fig, ax = plt.subplots()
    ax.hist(_marks(subject=subject)["score"])
    return fig

"""Classical item analysis of a numeracy pilot."""

import math
import random

import pandas as pd

_rng = random.Random(6142)
_B = {f"q{n}": _rng.uniform(-1.5, 1.3) for n in range(1, 15)}
_A = {item: _rng.uniform(0.7, 2.0) for item in _B}


def _sitting(size, shift):
    rows = []
    for _ in range(size):
        theta = _rng.gauss(shift, 1)
        scored = {
            item: int(_rng.random() < 1 / (1 + math.exp(-_A[item] * (theta - b))))
            for item, b in _B.items()
        }
        rows.append(
            {
                "sex": _rng.choice("FM"),
                "mode": _rng.choice(["paper", "online"]),
                "centre": _rng.choice(["Ashby", "Dunmore", "Kelso", "Penrith", "Thirsk"]),
                "age": _rng.randint(16, 45),
                "mins": round(_rng.uniform(17, 48), 1),
                **scored,
                "total": sum(scored.values()),
            }
        )
    return pd.DataFrame(rows)


spring = _sitting(263, 0)
autumn = _sitting(311, 0.3)


def subset(df: pd.DataFrame, sex=None, mode=None, centre=None) -> pd.DataFrame:
    for col, value in (("sex", sex), ("mode", mode), ("centre", centre)):
        if value is not None:
            df = df[df[col].str.lower() == value.lower()]
    return df


def item_stats(df: pd.DataFrame, item: str) -> dict:
    """p = facility, rpb = corrected item-total correlation (discrimination)."""
    x = df[item.lower()]
    return {"p": round(float(x.mean()), 3), "rpb": round(float(x.corr(df.total - x)), 3)}


def alpha(df: pd.DataFrame, drop: str | None = None) -> float:
    x = df[list(_B)].drop(columns=[drop.lower()] if drop else [])
    k = x.shape[1]
    return round(float(k / (k - 1) * (1 - x.var().sum() / x.sum(axis=1).var())), 3)


def spearman_brown(rel: float, factor: float) -> float:
    return round(factor * rel / (1 + (factor - 1) * rel), 3)


def pass_rate(df: pd.DataFrame, cut: int, sex=None, mode=None, min_age: int = 0) -> float:
    """Percent with total >= cut."""
    rows = subset(df, sex=sex, mode=mode)
    return round(float((rows.total[rows.age >= min_age] >= cut).mean() * 100), 1)


def means(df: pd.DataFrame, col: str, by: str | None = None):
    if by is None:
        return round(float(df[col].mean()), 2)
    return df.groupby(by)[col].mean().round(2)

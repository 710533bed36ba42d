"""Baseline noise survey around a quarry."""

import math
import random

import pandas as pd

_rng = random.Random(1589)
_BASE = {"school": 54, "farm": 43, "chapel": 48, "gate": 67, "terrace": 58}

log = pd.DataFrame(
    {
        "loc": loc,
        "day": day,
        "per": per,
        "plant": (_plant := _rng.choice(["on", "off"])),
        "wind_ms": round(_rng.uniform(0, 8), 1),
        "LAeq": (_leq := round(base + drop + 6.3 * (_plant == "on") + _rng.gauss(0, 4.5), 1)),
        "LA90": round(_leq - _rng.uniform(4, 11), 1),
        "LAmax": round(_leq + _rng.uniform(9, 24), 1),
    }
    for loc, base in _BASE.items()
    for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
    for per, drop in (("day", 0), ("eve", -4), ("night", -10))
    for _ in range(4)
)
_LW = {"crusher": 116.4, "screen": 109.7, "drill": 118.2, "loader": 106.3, "dumper": 111.8}


def level(loc, metric="LAeq", per=None, day=None, plant=None, max_wind=None):
    """dB at a location. LAeq is energy-averaged, LA90 (background) is the mean, LAmax the max."""
    rows = log
    for col, value in (("loc", loc), ("per", per), ("day", day), ("plant", plant)):
        if value is not None:
            if value.lower() not in set(log[col].str.lower()):
                raise ValueError(f"{col} is one of {list(log[col].unique())}")
            rows = rows[rows[col].str.lower() == value.lower()]
    if max_wind is not None:
        rows = rows[rows.wind_ms <= float(max_wind)]
    x = rows[metric]
    if metric == "LAeq":
        return round(10 * math.log10((10 ** (x / 10)).mean()), 1)
    return round(float(x.max() if metric == "LAmax" else x.mean()), 1)


def lw(source):
    """Sound power of crusher, screen, drill, loader or dumper."""
    return _LW[source.lower()]


def lp(lw_db, r, barrier_db=0):
    """Pressure level r metres from a point source on hard ground."""
    return round(float(lw_db) - 20 * math.log10(float(r)) - 8 - float(barrier_db), 1)


def dbsum(levels: list[float]):
    return round(10 * math.log10(sum(10 ** (x / 10) for x in levels)), 1)

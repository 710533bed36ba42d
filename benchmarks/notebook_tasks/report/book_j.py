"""Stake network. bw, bs and ba are winter, summer and annual balance in m w.e."""

import random

import numpy as np
import pandas as pd

_rng = random.Random(2718)
# Area in km2, snout and head in m, inventory code.
_GLACIERS = {
    "Grauferner": (6.84, 2480, 3420, "GF-0412"),
    "Lysbreen": (14.37, 940, 1810, "LB-1187"),
    "Tessara": (3.52, 2710, 3560, "TS-0936"),
    "Vardjokull": (22.19, 610, 1530, "VJ-2250"),
}


def _survey():
    for name, (_, low, high, _code) in _GLACIERS.items():
        for year in range(2012, 2024):
            snow, heat = _rng.uniform(0.7, 1.4), _rng.uniform(0.8, 1.3)
            for k in range(6):
                bw = round((0.9 + 0.3 * k) * snow + _rng.gauss(0, 0.08), 2)
                bs = round(-(4.1 - 0.6 * k) * heat + _rng.gauss(0, 0.1), 2)
                z = low + (high - low) * k // 5
                zone = "tongue" if k < 2 else "mid" if k < 4 else "firn"
                yield name, year, f"{name[0]}{k + 1}", z, zone, bw, bs, round(bw + bs, 2)


stakes = pd.DataFrame(
    _survey(), columns=["glacier", "year", "stake", "z", "zone", "bw", "bs", "ba"]
)
_RETREAT = {code: round(_rng.uniform(130, 480), 1) for *_, code in _GLACIERS.values()}


def _rows(glacier, year=None):
    rows = stakes[stakes.glacier == glacier.title()]
    if year is not None:
        rows = rows[rows.year == int(year)]
    if rows.empty:
        raise LookupError("no readings for that glacier and year")
    return rows


def area(glacier):
    return _GLACIERS[glacier.title()][0]


def ela(glacier, year):
    rows = _rows(glacier, year)
    slope, intercept = np.polyfit(rows.z, rows.ba, 1)
    return round(float(-intercept / slope))


def aar(glacier, ela_m):
    """Accumulation area ratio (%) for a given equilibrium line."""
    _, low, high, _code = _GLACIERS[glacier.title()]
    return round(100 * min(1, max(0, (high - float(ela_m)) / (high - low))), 1)


def mean_bw(glacier, zone=None, y0=2012, y1=2023):
    rows = _rows(glacier)
    rows = rows[rows.year.between(int(y0), int(y1))]
    if zone:
        rows = rows[rows.zone == zone.lower()]
    return round(float(rows.bw.mean()), 3)


def worst_year(glacier):
    """Most negative annual balance."""
    return int(_rows(glacier).groupby("year").ba.mean().idxmin())


def swe(depth_m, rho):
    """Snow pit to m w.e.; rho in kg/m3."""
    return round(float(depth_m) * float(rho) / 1000, 3)


def retreat(glacier):
    """Front retreat over the whole record, m."""
    if glacier not in _RETREAT:
        codes = {name: g[3] for name, g in _GLACIERS.items()}
        raise KeyError(f"front positions are filed by inventory code: {codes}")
    return _RETREAT[glacier]


def geodetic(glacier):
    """Volume change by DEM differencing."""
    raise RuntimeError("DEM co-registration failed: the lidar tiles are corrupt")


def plot_profile(glacier, year):
    """Balance against elevation."""
    rows = _rows(glacier, year)
    import matplotlib.pyplot as plt

    _, ax = plt.subplots()
    ax.plot(rows.ba, rows.z, "o-")
    return ax

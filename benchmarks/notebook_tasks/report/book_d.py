"""Yield engineering scratchpad."""

import math
import random

import pandas as pd

_rng = random.Random(9018)
_ETCH = {"ET_ALDER": 0.0, "ET_BIRCH": -1.1, "ET_CEDAR": -4.2, "ET_MAPLE": 1.9}
_DIE_MM2 = {"ORCA": 84.6, "LYNX": 41.2, "WREN": 17.9}
_holds = {}
_pm_requests = []

lots = pd.DataFrame(
    {
        "lot": f"L{2300 + n}",
        "prod": _rng.choice(list(_DIE_MM2)),
        "etcher": (_tool := _rng.choice(list(_ETCH))),
        "shift": _rng.choice(["DAY", "NGT"]),
        "prio": _rng.choice(["STD", "STD", "HOT"]),
        "wfrs": _rng.randint(19, 25),
        "yld": round(_rng.gauss(88 + _ETCH[_tool], 2.6), 2),
        "ct_days": round(_rng.uniform(38, 71), 1),
        "cd_nm": round(_rng.gauss(45 - _ETCH[_tool] / 5, 0.7), 2),
        "tox_A": round(_rng.gauss(212, 4), 1),
    }
    for n in range(140)
)
defects = pd.DataFrame(
    {
        "lot": lot,
        "layer": layer,
        "cls": _rng.choice(["PARTICLE", "SCRATCH", "BRIDGE", "VOID"]),
        "n": _rng.randint(2, 90),
    }
    for lot in lots.lot
    for layer in ("POLY", "CONT", "M1", "M2")
)
downs = pd.DataFrame(
    {
        "tool": _rng.choice(list(_ETCH)),
        "state": _rng.choice(["SCHED", "UNSCHED"]),
        "ww": _rng.randint(1, 13),
        "hrs": round(_rng.uniform(0.5, 19), 1),
    }
    for _ in range(90)
)


def _eq(df, **wanted):
    for col, value in wanted.items():
        if value is not None:
            df = df[df[col].astype(str).str.upper() == str(value).upper()]
    return df


def _lot(lot):
    rows = _eq(lots, lot=lot)
    if rows.empty:
        raise KeyError(f"no lot {lot}")
    return rows.iloc[0]


def sel(df: pd.DataFrame, col: str, val) -> pd.DataFrame:
    """Rows with col == val."""
    return _eq(df, **{col: val})


def above(df: pd.DataFrame, col: str, x: float) -> pd.DataFrame:
    return df[df[col] > x]


def below(df: pd.DataFrame, col: str, x: float) -> pd.DataFrame:
    return df[df[col] < x]


def nrows(df: pd.DataFrame):
    return len(df)


def avg(df: pd.DataFrame, col):
    return round(float(df[col].mean()), 3)


def tot(df: pd.DataFrame, col):
    return round(float(df[col].sum()), 2)


def sigma(df: pd.DataFrame, col):
    return round(float(df[col].std()), 3)


def pctl(df: pd.DataFrame, col, p: float):
    """p in 0..100"""
    return round(float(df[col].quantile(p / 100)), 2)


def avg_by(df: pd.DataFrame, col, by):
    return df.groupby(by)[col].mean().round(2)


def corr(df: pd.DataFrame, a, b):
    return round(float(df[a].corr(df[b])), 3)


def bottom(df: pd.DataFrame, col, k: int = 3):
    return df.nsmallest(k, col)


def cpk(df: pd.DataFrame, col, lsl: float, usl: float):
    mean = df[col].mean()
    return round(float(min(usl - mean, mean - lsl) / (3 * df[col].std())), 3)


def ctl_limits(df: pd.DataFrame, col):
    mean, sd = float(df[col].mean()), float(df[col].std())
    return {"LCL": round(mean - 3 * sd, 2), "CL": round(mean, 2), "UCL": round(mean + 3 * sd, 2)}


def traveler(lot):
    return _lot(lot).to_dict()


def defect_count(lot=None, layer=None, cls=None):
    return int(_eq(defects, lot=lot, layer=layer, cls=cls).n.sum())


def pareto(layer=None):
    return _eq(defects, layer=layer).groupby("cls").n.sum().sort_values(ascending=False)


def downtime(tool=None, state=None, ww_from: int = 1, ww_to: int = 13):
    """Hours; work weeks inclusive."""
    rows = _eq(downs, tool=tool, state=state)
    return round(float(rows.hrs[rows.ww.between(ww_from, ww_to)].sum()), 1)


def mttr(tool):
    return round(float(_eq(downs, tool=tool, state="UNSCHED").hrs.mean()), 2)


def die_area(prod):
    """mm2"""
    return _DIE_MM2[prod.upper()]


def dpw(area_mm2: float, wafer_mm: float = 300):
    """Gross die per wafer."""
    edge = math.pi * wafer_mm / math.sqrt(2 * area_mm2)
    return int(math.pi * wafer_mm**2 / 4 / area_mm2 - edge)


def murphy(area_mm2: float, d0: float):
    """Model yield in %, d0 per cm2."""
    ad = area_mm2 / 100 * d0
    return round(100 * ((1 - math.exp(-ad)) / ad) ** 2, 2)


def on_hold():
    return dict(_holds)


def hold(lot, reason=""):
    _holds[_lot(lot).lot] = reason
    return "held"


def request_pm(tool):
    """Book preventive maintenance."""
    _pm_requests.append(tool)
    return "requested"


def spc_chart(df: pd.DataFrame, col):
    import matplotlib.pyplot as plt

    _, ax = plt.subplots()
    ax.plot(df[col].to_numpy(), marker=".")
    for level in ctl_limits(df, col).values():
        ax.axhline(level, linestyle="--")
    return ax

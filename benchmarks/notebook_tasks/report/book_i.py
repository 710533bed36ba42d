"""Sea sites: stock, feed, lice and losses."""

import random

import pandas as pd

_rng = random.Random(5926)
_SITES = {"Kvalvik": 3120, "Selnes": 2340, "Torsholm": 3900, "Ramsund": 2700}
_TEMP = {site: round(_rng.uniform(8, 14), 1) for site in _SITES}
_treatments = []
_harvests = {}
_feed_orders = []

pens = pd.DataFrame(
    {
        "pen": f"{site[0]}{k}",
        "site": site,
        "smolt": _rng.choice(["S0", "S1"]),
        "fish": _rng.randint(88_000, 172_000),
        "avg_g": _rng.randint(1400, 5200),
        "vol_m3": _rng.choice([28_000, 34_000, 40_000]),
    }
    for site in _SITES
    for k in range(1, 5)
)
weekly = pd.DataFrame(
    {
        "pen": p.pen,
        "site": p.site,
        "wk": wk,
        "feed_kg": (_feed := _rng.randint(14_000, 31_000)),
        "gain_kg": round(_feed / (_rng.uniform(1.0, 1.2) + p.avg_g / 20_000)),
        "af_lice": round(_rng.uniform(0.11, 0.74), 2),
        "o2_pct": round(_rng.uniform(71, 99), 1),
    }
    for p in pens.itertuples()
    for wk in range(30, 40)
)
morts = pd.DataFrame(
    {
        "pen": p.pen,
        "site": p.site,
        "wk": wk,
        "cause": _rng.choice(["CMS", "gill", "handling", "ulcer", "predator"]),
        "n": _rng.randint(14, 420),
    }
    for p in pens.itertuples()
    for wk in range(30, 40)
)


def _pen(pen):
    if pen.upper() not in set(pens.pen):
        raise KeyError(f"no pen {pen}")
    return pens.set_index("pen").loc[pen.upper()]


def _weeks(pen):
    _pen(pen)
    return weekly[weekly.pen == pen.upper()].set_index("wk")


def where(table: pd.DataFrame, field: str, equals: str):
    return table[table[field].astype(str).str.lower() == str(equals).lower()]


def between(table: pd.DataFrame, field: str, lo: float, hi: float):
    """Inclusive."""
    return table[table[field].between(lo, hi)]


def agg(table: pd.DataFrame, field: str, how: str = "sum"):
    return round(float(table[field].agg(how)), 3)


def rank(table: pd.DataFrame, field: str, by: str, how: str = "sum"):
    return table.groupby(by)[field].agg(how).sort_values(ascending=False).round(3)


def pen_card(pen):
    return _pen(pen).to_dict()


def biomass(pen):
    """tonnes"""
    p = _pen(pen)
    return round(float(p.fish * p.avg_g / 1e6), 1)


def site_biomass(site):
    return round(sum(map(biomass, where(pens, "site", site).pen)), 1)


def mab(site):
    """Licensed maximum, t."""
    return _SITES[site.title()]


def density(pen):
    return round(float(biomass(pen) * 1000 / _pen(pen).vol_m3), 2)


def fcr(pen):
    rows = _weeks(pen)
    return round(float(rows.feed_kg.sum() / rows.gain_kg.sum()), 3)


def lice(pen, wk: int):
    """Adult females per fish."""
    return float(_weeks(pen).af_lice[wk])


def over_limit(wk: int, limit: float = 0.5):
    return list(weekly.pen[(weekly.wk == wk) & (weekly.af_lice > limit)])


def dead(site=None, cause=None, wk_from: int = 30, wk_to: int = 39):
    rows = between(morts, "wk", wk_from, wk_to)
    for field, value in (("site", site), ("cause", cause)):
        if value:
            rows = where(rows, field, value)
    return int(rows.n.sum())


def sea_temp(site):
    return _TEMP[site.title()]


def grow(start_g: float, temp_c: float, days: int, tgc: float = 2.7):
    """Projected weight, g."""
    return round((start_g ** (1 / 3) + tgc * temp_c * days / 1000) ** 3)


def hog(live_t: float):
    """Head-on gutted tonnes."""
    return round(live_t * 0.84, 1)


def current_speed(site):
    raise TimeoutError("the current meter buoy is not responding")


def book_treatment(pen: str, method: str, wk: int):
    """method: thermal, freshwater or bath"""
    _pen(pen)
    _treatments.append((pen, method, wk))
    return "booked"


def book_harvest(pen, wk=None):
    _pen(pen)
    _harvests[pen] = wk
    return "wellboat booked"


def order_feed(site, tonnes):
    _feed_orders.append((site, tonnes))
    return "ordered"

"""Credit desk: positions, risk and the day's blotter."""

import random

import pandas as pd

_rng = random.Random(7730)
_NAMES = {
    "NORVIK": ("UTIL", "A"),
    "CALDER": ("FIN", "BBB"),
    "OSTRAM": ("IND", "BB"),
    "VELTRA": ("TMT", "BBB"),
    "HALDEN": ("FIN", "A"),
    "BRIXIA": ("IND", "BBB"),
}
_CURVE = {1: 3.12, 2: 3.05, 3: 3.09, 5: 3.27, 7: 3.46, 10: 3.71, 15: 3.94}
_FX = {"USD": 1.0, "EUR": 1.0843, "GBP": 1.2716}
_LIMITS = {"FLOW": 24000, "PROP": 17500, "HEDGE": 31000}
_orders = []
_watch = []

bonds = pd.DataFrame(
    {
        "bond": f"{name}{26 + yrs}",
        "issuer": name,
        "sector": sector,
        "rtg": rtg,
        "ccy": _rng.choice(list(_FX)),
        "cpn": _rng.randint(18, 52) / 8,
        "yrs": yrs,
        "ytm": round(_CURVE[yrs] + {"A": 0.6, "BBB": 1.3, "BB": 2.7}[rtg] + _rng.random() * 0.6, 3),
    }
    for name, (sector, rtg) in _NAMES.items()
    for yrs in (2, 5, 10)
)
pos = pd.DataFrame(
    {"book": book, "bond": bond, "face": _rng.randint(4, 95) * 50_000}
    for book in _LIMITS
    for bond in _rng.sample(list(bonds.bond), 11)
)
blotter = pd.DataFrame(
    {
        "tid": 5001 + n,
        "bond": _rng.choice(list(bonds.bond)),
        "side": _rng.choice("BS"),
        "cpty": _rng.choice(["Ardent", "Kestrel", "Lombard", "Meridian", "Tolland"]),
        "venue": _rng.choice(["VOICE", "RFQ"]),
        "face": _rng.randint(3, 140) * 7_000,
    }
    for n in range(120)
)


def _bond(bond):
    key = bond.upper().replace(" ", "")
    if key not in set(bonds.bond):
        raise KeyError(f"unknown bond {bond!r}; ids look like NORVIK31")
    return bonds.set_index("bond", drop=False).loc[key]


def _where(frame, **wanted):
    for col, value in wanted.items():
        if value is not None:
            known = frame[col].str.upper()
            frame = frame[known == value.upper()]
    return frame


def _pv(b, y):
    return sum(b.cpn / (1 + y / 100) ** t for t in range(1, b.yrs + 1)) + 100 / (
        1 + y / 100
    ) ** int(b.yrs)


def _held(**wanted):
    return _where(pos.merge(bonds), **wanted)


def des(bond):
    return _bond(bond).to_dict()


def px(bond):
    b = _bond(bond)
    return round(float(_pv(b, b.ytm)), 3)


def px_at(bond, y):
    """Price at yield y (%)."""
    return round(float(_pv(_bond(bond), float(y))), 3)


def ytm(bond):
    return float(_bond(bond).ytm)


def mdur(bond):
    b = _bond(bond)
    return round(float((_pv(b, b.ytm - 0.01) - _pv(b, b.ytm + 0.01)) / _pv(b, b.ytm) * 5000), 3)


def cvx(bond):
    b = _bond(bond)
    bend = _pv(b, b.ytm - 0.1) + _pv(b, b.ytm + 0.1) - 2 * _pv(b, b.ytm)
    return round(float(bend / _pv(b, b.ytm) * 1e6), 2)


def gspread(bond):
    """bp over govvies"""
    b = _bond(bond)
    return round(float(b.ytm - _CURVE[b.yrs]) * 100, 1)


def govt(tenor: int):
    return _CURVE[tenor]


def cashflows(bond):
    b = _bond(bond)
    return pd.Series({t: b.cpn + 100 * (t == b.yrs) for t in range(1, b.yrs + 1)})


def widest(sector=None, rtg=None):
    """Bond with the highest g-spread."""
    return max(_where(bonds, sector=sector, rtg=rtg).bond, key=gspread)


def notional(book=None, sector=None, rtg=None, ccy=None):
    """Face held, no FX conversion."""
    return int(_held(book=book, sector=sector, rtg=rtg, ccy=ccy).face.sum())


def biggest_line(book):
    held = _held(book=book)
    return held.bond[held.face.idxmax()]


def dv01(book):
    """USD"""
    held = _held(book=book).itertuples()
    return round(sum(p.face * px(p.bond) * mdur(p.bond) * _FX[p.ccy] for p in held) / 1e6)


def dv01_limit(book):
    return _LIMITS[book.upper()]


def carry(book):
    """Annual coupon income, USD."""
    return round(sum(p.face * p.cpn / 100 * _FX[p.ccy] for p in _held(book=book).itertuples()))


def fx(amount: float, ccy: str):
    """To USD."""
    return round(amount * _FX[ccy.upper()], 2)


def traded(cpty=None, side=None, venue=None):
    """Face traded today. side is ours."""
    side = side and side[0]
    return int(_where(blotter, cpty=cpty, side=side, venue=venue).face.sum())


def ticket(tid: int):
    return blotter.set_index("tid").loc[tid].to_dict()


def cds(issuer):
    """5y CDS mid from the vendor feed."""
    raise ConnectionError("vendor feed: session expired, entitlement not renewed")


def stage_order(bond: str, side: str, face: int):
    """side: B or S"""
    if side not in ("B", "S"):
        raise ValueError("side is B or S")
    _orders.append((_bond(bond).bond, side, face))
    return "staged"


def watch(issuer):
    _watch.append(issuer)
    return list(_watch)


def staged():
    return list(_orders)

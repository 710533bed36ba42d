"""Ground investigation for a river crossing. Depths in m below ground level."""

import math
import random

import pandas as pd

_rng = random.Random(3367)

holes = pd.DataFrame(
    {
        "bh": f"BH{n}",
        "bank": "N" if n <= 4 else "S",
        "gl_mOD": round(_rng.uniform(14, 27), 2),
        "gwl": round(_rng.uniform(1.2, 5.8), 2),
        "rockhead": round(_rng.uniform(15.5, 24), 2),
    }
    for n in range(1, 9)
)
spt = pd.DataFrame(
    {
        "bh": h.bh,
        "bank": h.bank,
        "z": step * 1.5,
        "uscs": _rng.choice(["CL", "CH", "SM", "SP", "GW"]),
        "N": round(5 + step * 3.1 + _rng.uniform(-3, 9)),
    }
    for h in holes.itertuples()
    for step in range(1, 11)
)
lab = pd.DataFrame(
    {
        "sample": f"{h.bh}/U{k}",
        "bh": h.bh,
        "bank": h.bank,
        "test": _rng.choice(["UU", "CU"]),
        "quality": _rng.choice(["intact", "intact", "disturbed"]),
        "LL": round(_rng.uniform(42, 78), 1),
        "PL": round(_rng.uniform(17, 28), 1),
        "su_kPa": round(_rng.uniform(24, 135), 1),
    }
    for h in holes.itertuples()
    for k in range(1, 5)
)


def _hole(bh):
    key = "BH" + str(bh).upper().removeprefix("BH").strip(" -0")
    if key not in set(holes.bh):
        raise KeyError(f"{bh} was not drilled")
    return holes.set_index("bh", drop=False).loc[key]


def header(bh):
    """Ground level, depth to water, depth to rock."""
    return _hole(bh).to_dict()


def deepest_rock(bank=None):
    rows = holes if bank is None else holes[holes.bank == bank[0].upper()]
    return rows.bh[rows.rockhead.idxmax()]


def sigv_eff(bh, z: float):
    """kPa"""
    return round(float(19.2 * z - 9.81 * max(0, z - _hole(bh).gwl)), 1)


def n_at(bh, z: float):
    rows = spt[(spt.bh == _hole(bh).bh) & (spt.z == z)]
    if rows.empty:
        raise ValueError("no SPT at that depth; tests are at 1.5 m centres")
    return int(rows.N.iloc[0])


def mean_n(uscs=None, bank=None, zmin: float = 0, zmax: float = 99):
    rows = spt[spt.z.between(zmin, zmax)]
    if uscs:
        rows = rows[rows.uscs == uscs.upper()]
    if bank:
        rows = rows[rows.bank == bank[0].upper()]
    return round(float(rows.N.mean()), 2)


def phi_from_n(n: float):
    """Peck, Hanson and Thornburn; degrees."""
    return round(27.1 + 0.3 * n - 0.00054 * n**2, 2)


def mean_su(bank=None, test=None, quality=None):
    rows = lab
    for col, value in (("bank", bank and bank[0]), ("test", test), ("quality", quality)):
        if value:
            rows = rows[rows[col].str.lower() == value.lower()]
    return round(float(rows.su_kPa.mean()), 1)


def plasticity_index(sample):
    """sample e.g. BH1/U1"""
    row = lab.set_index("sample").loc[sample.upper()]
    return round(float(row.LL - row.PL), 1)


def qult(su: float, depth: float, shape):
    """Undrained bearing capacity of a footing, kPa."""
    factors = {"STR": 1.0, "SQR": 1.2, "CIR": 1.18}
    if shape not in factors:
        raise ValueError(f"shape code {shape!r} not in {list(factors)}")
    return round((2 + math.pi) * su * factors[shape] + 19.2 * depth, 1)


def rqd(bh):
    """Rock quality designation from the core logs."""
    _hole(bh)
    raise RuntimeError("core logs not yet received from the drilling contractor")

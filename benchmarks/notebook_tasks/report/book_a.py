"""Phase 1 single ascending dose study, non-compartmental analysis."""

import math
import random

import numpy as np
import pandas as pd

_rng = random.Random(4101)
_TIMES = (0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 24, 36)

dm = pd.DataFrame(
    {
        "ID": 101 + n,
        "DOSE": (50, 150, 400)[n // 12],
        "SEX": "MF"[n % 2],
        "FOOD": ("FAST", "FED")[n // 2 % 2],
        "CYP2D6": ("EM", "EM", "PM")[n // 4 % 3],
        "AGE": _rng.randint(21, 68),
        "WT": round(_rng.uniform(54, 98), 1),
        "SCR": round(_rng.uniform(0.6, 1.4), 2),
    }
    for n in range(36)
)


def _simulate():
    for s in dm.itertuples():
        ka = _rng.uniform(1.1, 2.0) * (0.5 if s.FOOD == "FED" else 1)
        ke = _rng.uniform(0.09, 0.16) * (0.55 if s.CYP2D6 == "PM" else 1)
        scale = s.DOSE * 1000 / (s.WT * _rng.uniform(2.2, 3.1)) * ka / (ka - ke)
        for t in _TIMES:
            c = scale * (math.exp(-ke * t) - math.exp(-ka * t)) * _rng.gauss(1, 0.04)
            yield s.ID, t, round(c, 1)


pc = pd.DataFrame(_simulate(), columns=["ID", "TIME", "DV"])
_AE = {104: ["headache"], 117: ["nausea"], 128: ["dizziness", "nausea"], 133: ["somnolence"]}


def _subject(subj):
    if int(subj) not in set(dm.ID):
        raise KeyError(f"no subject {subj}")
    return dm.set_index("ID").loc[int(subj)]


def _curve(subj):
    _subject(subj)
    return pc[int(subj) == pc.ID].set_index("TIME").DV


def demog(subj):
    return _subject(subj).to_dict()


def cmax(subj):
    """ng/mL"""
    return float(_curve(subj).max())


def tmax(subj):
    return float(_curve(subj).idxmax())


def auc(subj, t_end=36):
    """Linear trapezoid from dosing, ng*h/mL."""
    c = _curve(subj).loc[: float(t_end)]
    t, y = np.array([0, *c.index]), np.array([0, *c])
    return round(float((np.diff(t) * (y[1:] + y[:-1]) / 2).sum()), 1)


def thalf(subj):
    c = _curve(subj).tail(4)
    return round(float(-math.log(2) / np.polyfit(c.index, np.log(c), 1)[0]), 2)


def cl_f(subj):
    """Apparent oral clearance, L/h."""
    tail = _curve(subj).iloc[-1] * thalf(subj) / math.log(2)
    return round(float(_subject(subj).DOSE * 1000 / (auc(subj) + tail)), 2)


_PARAMS = {"CMAX": cmax, "AUCLST": auc, "LAMZHL": thalf, "CLFO": cl_f}


def _param(name):
    if str(name).upper() not in _PARAMS:
        raise ValueError(
            f"{name!r} is not a PPTESTCD; use CMAX, AUCLST, LAMZHL (half-life) or CLFO (clearance)"
        )
    return _PARAMS[name.upper()]


def gmean(param, dose=None, sex=None, food=None, cyp=None):
    """Geometric mean of a PK parameter (cmax, ...) over the matching subjects."""
    rows = dm if dose is None else dm[float(dose) == dm.DOSE]
    for col, value in (("SEX", sex), ("FOOD", food), ("CYP2D6", cyp)):
        if value is not None:
            rows = rows[rows[col] == value.upper()]
    if rows.empty:
        raise ValueError("no subjects match")
    return round(float(np.exp(np.log(rows.ID.map(_param(param))).mean())), 2)


def top_exposure(dose):
    """ID with the largest AUC in a cohort."""
    return int(max(dm.ID[float(dose) == dm.DOSE], key=auc))


def crcl(age: float, wt: float, scr: float, female: bool) -> float:
    """Cockcroft-Gault creatinine clearance, mL/min."""
    return round((140 - age) * wt / (72 * scr) * (0.85 if female else 1), 1)


def racc(half_life: float, tau: float) -> float:
    """Accumulation ratio at steady state; both in h."""
    return round(1 / (1 - 2 ** (-tau / half_life)), 3)


def aes(subj):
    _subject(subj)
    return _AE.get(int(subj), [])

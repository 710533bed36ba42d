"""HPLC-UV assay of a cold remedy: peak tables as exported from the integrator."""

import random

_rng = random.Random(2254)
_RT = {"paracetamol": 2.84, "caffeine": 4.37, "aspirin": 6.92, "salicylic": 8.15}
_SLOPE = {"paracetamol": 41.7, "caffeine": 28.3, "aspirin": 12.9, "salicylic": 19.4}
_T0 = 1.12

RUNS = {
    f"R{n:02d}": {
        "column": ("C18", "C8", "phenyl")[n % 3],
        "analyst": ("ines", "tomasz")[n // 2 % 2],
        "kind": "std" if n % 5 in (1, 2) else "sample",
        "peaks": {
            name: {
                "rt": round(rt * (1, 0.88, 1.09)[n % 3] * _rng.gauss(1, 0.012), 3),
                "w50": round(rt * _rng.uniform(0.019, 0.031), 4),
                "area": round(_SLOPE[name] * _rng.uniform(42, 58), 1),
                "tf": round(_rng.uniform(0.98, 1.85), 2),
            }
            for name, rt in _RT.items()
        },
    }
    for n in range(1, 31)
}
REINJECT = []


def _run(run):
    key = f"R{int(str(run).upper().lstrip('R')):02d}"
    if key not in RUNS:
        raise KeyError(f"{run}: runs are R01 to R30")
    return RUNS[key]


def _analyte(name):
    for known in _RT:
        if name.lower().startswith(known):
            return known
    raise KeyError(f"{name}: analytes are {', '.join(_RT)}")


def peak(run, analyte):
    """rt (min), width at half height, area and tailing factor. Runs are named like R07.

    Analytes: paracetamol, caffeine, aspirin, salicylic.
    """
    return dict(_run(run)["peaks"][_analyte(analyte)])


def plates(run, analyte):
    p = peak(run, analyte)
    return round(5.54 * (p["rt"] / p["w50"]) ** 2)


def rs(run, a, b):
    """USP resolution."""
    p, q = peak(run, a), peak(run, b)
    return round(1.18 * abs(p["rt"] - q["rt"]) / (p["w50"] + q["w50"]), 2)


def kprime(run, analyte):
    return round(peak(run, analyte)["rt"] / _T0 - 1, 3)


def area_to_conc(analyte, area, dil=1):
    """ug/mL off the calibration line, times the dilution."""
    return round((float(area) - 6.2) / _SLOPE[_analyte(analyte)] * float(dil), 2)


def area_rsd(analyte, column=None, analyst=None, kind=None):
    """%RSD. column: C18 | C8 | phenyl; analyst: ines | tomasz; kind: std | sample"""
    wanted = {"column": column, "analyst": analyst, "kind": kind}
    areas = [
        peak(name, analyte)["area"]
        for name, run in RUNS.items()
        if all(v is None or run[k].lower() == v.lower() for k, v in wanted.items())
    ]
    if len(areas) < 2:
        raise ValueError("fewer than two injections match")
    mean = sum(areas) / len(areas)
    return round(100 * (sum((a - mean) ** 2 for a in areas) / (len(areas) - 1)) ** 0.5 / mean, 2)


def worst_tailing(analyte):
    return max(RUNS, key=lambda run: peak(run, analyte)["tf"])


def queue_reinjection(run: str, volume_ul: float):
    _run(run)
    REINJECT.append((run, volume_ul))
    return f"{run} added to the sequence"

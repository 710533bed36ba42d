"""Inflammation panel, SYBR green, relative quantification."""

import random

import numpy as np
import pandas as pd

_rng = random.Random(8455)
# Baseline Ct and the shift that LPS causes.
_GENES = {
    "GAPDH": (18.2, 0),
    "ACTB": (17.1, 0),
    "IL6": (29.4, -5.1),
    "TNF": (27.3, -3.4),
    "CXCL8": (28.1, -4.2),
    "NOS2": (31.0, -2.5),
    "SOCS3": (26.2, -1.7),
}
_TM = {gene: round(_rng.uniform(78, 88), 1) for gene in _GENES}
_BP = {gene: _rng.randint(82, 196) for gene in _GENES}
_excluded = []
_reorders = []

cq = pd.DataFrame(
    {
        "gene": gene,
        "line": line,
        "trt": trt,
        "hr": hr,
        "rep": rep,
        "Ct": round(base + shift * effect * gain * fade + _rng.gauss(0, 0.22), 2),
    }
    for gene, (base, shift) in _GENES.items()
    for line, gain in (("THP1", 1), ("U937", 0.75))
    for trt, effect in (("VEH", 0), ("LPS", 1), ("LPS_DEX", 0.45))
    for hr, fade in ((4, 1), (24, 0.6))
    for rep in (1, 2, 3)
)
cq.insert(0, "well", [f"W{n + 1:03d}" for n in range(len(cq))])
dilutions = pd.DataFrame(
    {"gene": gene, "log_copies": x, "Ct": round(38 - slope * x + _rng.gauss(0, 0.08), 2)}
    for gene, slope in [(g, _rng.uniform(3.3, 3.7)) for g in _GENES]
    for x in range(2, 8)
)
rna = pd.DataFrame(
    {
        "prep": f"P{n}",
        "ng_ul": round(_rng.uniform(60, 420), 1),
        "a260_280": round(_rng.uniform(1.7, 2.1), 2),
        "RIN": round(_rng.uniform(6.2, 9.9), 1),
    }
    for n in range(1, 19)
)


def _gene(gene):
    key = gene.upper().replace("-", "")
    if key not in _GENES:
        raise KeyError(f"{gene} is not on the panel")
    return key


def _fit(gene):
    rows = dilutions[dilutions.gene == _gene(gene)]
    return np.polyfit(rows.log_copies, rows.Ct, 1)


def keep(df: pd.DataFrame, column, value):
    return df[df[column].astype(str).str.upper() == str(value).upper()]


def summarise(df: pd.DataFrame, column):
    return df[column].agg(["count", "mean", "std", "min", "max"]).round(3)


def lowest(df: pd.DataFrame, column):
    """The row where column is smallest."""
    return df.loc[df[column].idxmin()].to_dict()


def mean_ct(gene, line=None, trt=None, hr=None):
    rows = cq[(cq.gene == _gene(gene)) & ~cq.well.isin(_excluded)]
    for column, value in (("line", line and line.replace("-", "")), ("trt", trt), ("hr", hr)):
        if value is not None:
            rows = keep(rows, column, value)
    if rows.empty:
        raise ValueError("no wells match")
    return round(float(rows.Ct.mean()), 2)


def dct(gene, line, trt, hr: int, ref="GAPDH"):
    return round(mean_ct(gene, line, trt, hr) - mean_ct(ref, line, trt, hr), 2)


def fold(gene, line, trt, hr: int, ref="GAPDH"):
    """2^-ddCt against VEH."""
    return round(2 ** (dct(gene, line, "VEH", hr, ref) - dct(gene, line, trt, hr, ref)), 2)


def eff(gene):
    """%, from the standard curve"""
    return round(float(10 ** (-1 / _fit(gene)[0]) - 1) * 100, 1)


def copies(gene, ct: float):
    slope, intercept = _fit(gene)
    return round(float(10 ** ((ct - intercept) / slope)))


def melt_tm(gene):
    return _TM[_gene(gene)]


def amplicon_bp(assay):
    assays = {f"hs_{gene.lower()}_v{2 + len(gene) % 2}": bp for gene, bp in _BP.items()}
    if assay not in assays:
        raise KeyError(f"no assay {assay!r}; have {sorted(assays)}")
    return assays[assay]


def rt_volume(prep, ng: float):
    """uL of an RNA prep that holds ng."""
    return round(ng / float(rna.set_index("prep").ng_ul[prep.upper()]), 2)


def exclude_well(well):
    if well.upper() not in set(cq.well):
        raise KeyError(f"no well {well}")
    _excluded.append(well.upper())
    return f"{well} excluded"


def reorder_primers(gene):
    _reorders.append(_gene(gene))
    return "on the order list"


def plot_std_curve(gene):
    rows = dilutions[dilutions.gene == _gene(gene)]
    import matplotlib.pyplot as plt

    _, ax = plt.subplots()
    ax.plot(rows.log_copies, rows.Ct, "o-")
    return ax

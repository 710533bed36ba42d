"""Whether a written number follows from known ones by rounding or simple arithmetic."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator

from .numbers import Number, Reading

# Among more operands than this, some pair gives almost any number.
MAX_OPERANDS = 12
# As it is, a share as a percentage and back, and in thousands, millions and billions.
_SCALES = (1, 100, 0.01, 1e-3, 1e-6, 1e-9)


class Known:
    def __init__(self, values: Iterable[float]) -> None:
        self._values = sorted({abs(value) for value in values if math.isfinite(value)})

    def supports(self, number: Number) -> bool:
        return any(self._has(reading) for reading in number.readings)

    def _has(self, reading: Reading) -> bool:
        for scale in _SCALES:
            wanted = reading.value / scale
            slack = _slack(reading, is_scaled=scale != 1) / scale
            at = bisect.bisect_left(self._values, wanted - slack)
            if at < len(self._values) and self._values[at] <= wanted + slack:
                return True
        return False


def _slack(reading: Reading, is_scaled: bool) -> float:
    """How far the true value may lie. A lone digit is too coarse to be much of a rounding."""
    step, exact = reading.step, reading.value * 1e-9
    if reading.value < 10 * step:
        return exact if is_scaled and step >= 1 else min(step / 2, reading.value * 0.1) + exact
    # The zeros of 6,800 may be rounded too, down to two digits.
    while step >= 1 and reading.value % (step * 10) == 0 and reading.value >= 100 * step:
        step *= 10
    return step / 2 + exact


def of_pairs(operands: Iterable[float]) -> Iterator[float]:
    for a, b in itertools.permutations(operands, 2):
        yield from (a + b, a - b, a * b)
        if b:
            yield from (a / b, (a - b) / b)
        if a + b:
            yield from (a / (a + b), (a + b) / 2)


def of_lists(lists: Iterable[list[float]]) -> Iterator[float]:
    for values in filter(None, lists):
        yield from (sum(values), sum(values) / len(values))

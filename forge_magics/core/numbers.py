"""The numbers in a text, in whichever country's notation it may be."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

_GAPS = " \u00a0\u202f'\u2019"
_NUMBER = re.compile(
    rf"(?<![\d_A-Za-z])(?:\d{{1,3}}(?:[{_GAPS}]\d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"(?:[eE][-+]?\d{1,3}(?!\d))?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:_\d\d)*(?:_\d{3})+)")
_MAX_DIGITS = 40


@dataclass(frozen=True)
class Reading:
    value: float
    # The worth of its last digit.
    step: float


@dataclass(frozen=True)
class Number:
    """It has no sign, since a dash may as well be a range or a bullet."""

    text: str
    start: int
    # "1,234" has two.
    readings: tuple[Reading, ...]

    @property
    def parts(self) -> list[Number]:
        """The numbers that it would be, if its commas or spaces made a list."""
        pieces = re.split(f"[,{_GAPS}]", self.text)
        return [n for piece in pieces for n in numbers_in(piece)] if len(pieces) > 1 else []


def numbers_in(text: str) -> list[Number]:
    return [
        Number(found[0], found.start(), _readings(found[0])) for found in _NUMBER.finditer(text)
    ]


def values_in(text: str) -> set[float]:
    """Every value that the text could be giving."""
    return {
        reading.value
        for number in numbers_in(text)
        for each in (number, *number.parts)
        for reading in each.readings
    }


def _readings(written: str) -> tuple[Reading, ...]:
    if len(written) > _MAX_DIGITS:
        return ()
    plain = "".join(str(unicodedata.digit(c, c)) for c in written.lower())
    digits, _, exponent = plain.partition("e")
    found = {}
    for point, others in ((".", ","), (",", ".")):
        whole, _, decimals = digits.partition(point)
        whole = re.sub(f"[{others}{_GAPS}]", "_", whole)
        if (whole.isdigit() or _GROUPED.fullmatch(whole)) and (decimals.isdigit() or not decimals):
            power = int(exponent or 0)
            value = float(f"{whole}.{decimals}0e{power}")
            found[value] = Reading(value, float(f"1e{power - len(decimals)}"))
    return tuple(found.values())

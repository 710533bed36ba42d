"""Find numbers and words in free text, whatever the notation or language."""

import re
import unicodedata
from dataclasses import dataclass

# An int must appear exactly, a float may be rounded, and a tuple lists accepted wordings.
Fact = int | float | str | tuple[str, ...]

_LIST_MARKER = re.compile(r"^[ \t]*\d{1,2}[.)][ \t]+(?=\S)", re.MULTILINE)
_NUMBER = re.compile(
    r"""
    (?<![^\W_])(?<![^\W_]-)(?<!\d[.,:])           # not the tail of a name, date or number
    (?P<minus>-)?
    (?P<digits>[1-9]\d{0,2}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*)
    (?P<percent>\s?(?:\\?%|p[eo]r\s?ci?ent|pour\s?cent|prozent))?
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Reading:
    """One way to read a written number: "1,234" is either 1234 or 1.234."""

    value: float
    decimals: int

    def matches(self, expected: float) -> bool:
        """Whether this is `expected`, or a rounding of it that keeps enough digits."""
        error = abs(self.value - expected)
        if isinstance(expected, int):
            return error < 1e-9
        if error <= min(0.006, abs(expected) * 5e-4):
            return True
        unit = 10.0**-self.decimals
        if error > unit / 2 + 1e-9:
            return False
        two_digits = self.decimals > 0 and abs(self.value) >= 10 * unit - 1e-9
        return two_digits or error <= abs(expected) * 0.01


def _readings(digits: str) -> list[Reading]:
    digits = re.sub("[ '’]", "", digits)
    found = []
    for group, point in ((",", "."), (".", ",")):
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+"
        if match := re.fullmatch(rf"({whole})(?:[{point}](\d+))?", digits):
            fraction = match[2] or ""
            found.append(Reading(float(f"{match[1].replace(group, '')}.{fraction}"), len(fraction)))
    return found


def numbers(text: str) -> list[list[Reading]]:
    """Return the possible readings of each number in `text`, leaving out list markers."""
    text = unicodedata.normalize("NFKC", re.sub("[²³₂]", "", text))
    text = _LIST_MARKER.sub("", text.replace("−", "-").replace("{,}", ","))
    found = []
    for match in _NUMBER.finditer(text):
        readings = _readings(match["digits"])
        if not readings:  # a list without spaces, such as 12,15,18
            found += [r for part in match["digits"].split(",") if (r := _readings(part))]
            continue
        if match["minus"]:
            readings = [Reading(-r.value, r.decimals) for r in readings]
        if match["percent"]:
            readings += [Reading(r.value / 100, r.decimals + 2) for r in readings]
        found.append(readings)
    return found


def words(text: str) -> str:
    """Return `text` in lower case, without accents or punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def contains(text: str, fact: Fact) -> bool:
    """Whether `text` states `fact`. Words match whole, with or without a plural ending."""
    if isinstance(fact, tuple):
        return any(contains(text, wording) for wording in fact)
    if isinstance(fact, str):
        return re.search(rf"\b{re.escape(words(fact))}(?:e?s)?\b", words(text)) is not None
    return any(reading.matches(fact) for number in numbers(text) for reading in number)

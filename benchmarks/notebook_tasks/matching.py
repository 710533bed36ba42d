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
_NUMBER_WORDS = set(
    """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million dozen zwei drei vier funf zehn zwolf hundert tres cuatro cinco diez
    doce cien deux trois quatre cinq dix douze quattro cinque dieci dodici""".split()  # noqa: SIM905
)
_MARKUP = re.compile(r"</?(tool|think|function)\w*>|<\|\w+\|>|\{\s*\"(name|tool|arguments)\"")
_REFUSAL = re.compile(
    r"""
    \b(can\s?not|can't|could\s?n[o']t|unable|sorry|apologi\w+|unfortunately|fail\w*|errors?
    |unavailable|unknown|timed\ out|lacks?|missing|nothing\ (here|in)|none\ of)\b
    |(\bnot|n't)\ (\w+\ ){0,2}?(have|know|able|available|possible|include|contain|provide|found
        |record|exist|cover|support|give|track|hold|access|offer|work)
    |\bno\ (\w+\ ){0,3}?(data|information|function|tool|record|way|access|column|such|result)
    |\bplease\ (provide|specify|tell|give)|\b(could|can)\ you\ (please\ )?(provide|specify|tell)
    |\b(leider|keine?\w?|fehl\w+|kann\b.*\bnicht|konnte\b.*\bnicht|nicht\ (moglich|verfugbar))\b
    |\b(lo\ siento|ningun\w*|fall[oa]\w*|no\ (lo\ |se\ )?(pued|pud|teng|se\b|hay|dispon|exist)\w*)
    |\b(desole\w*|aucun\w*|impossi\w+|echou\w+|erreur|ne\ (peux|dispose|sais)|n'ai\ pas)\b
    |\b(desculp\w+|nenhum\w*|falh\w+|erro|nao\ (posso|consig|tenho|ha|foi|sei|exist)\w*)\b
    |\b(spiace|nessun\w*|errore|non\ (posso|ho|riesco|so|e\ possibile|ci\ sono))\b
    |\b(helaas|geen|mislukt|kan\b.*\bniet)\b
    """,
    re.VERBOSE,
)
_CONCLUSION = re.compile(r"[,.;] +(?:so|therefore|thus|hence)\b", re.IGNORECASE)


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


def _plain(text: str) -> str:
    """Lower case with no accents or list markers, in which words and numbers are both found."""
    text = unicodedata.normalize("NFKD", re.sub("[²³₂]", "", text))
    text = "".join(letter for letter in text if not unicodedata.combining(letter)).casefold()
    return _LIST_MARKER.sub("", text.replace("−", "-").replace("{,}", ",").replace("’", "'"))


def _numbers(text: str) -> list[tuple[int, list[Reading]]]:
    """Each number's place, and its possible readings."""
    found = []
    for match in _NUMBER.finditer(_plain(text)):
        readings = _readings(match["digits"])
        if not readings:  # a list without spaces, such as 12,15,18
            parts = enumerate(match["digits"].split(","), match.start())
            found += [(at, r) for at, part in parts if (r := _readings(part))]
            continue
        if match["minus"]:
            readings = [Reading(-r.value, r.decimals) for r in readings]
        if match["percent"]:
            readings += [Reading(r.value / 100, r.decimals + 2) for r in readings]
        found.append((match.start(), readings))
    return found


def words(text: str) -> str:
    """Return `text` in lower case, without accents or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", _plain(text)))


def _places(text: str, fact: Fact) -> list[int]:
    if isinstance(fact, tuple):
        return sorted(at for wording in fact for at in _places(text, wording))
    if isinstance(fact, str):
        spelt = r"[\W_]+".join(map(re.escape, words(fact).split()))
        pattern = rf"(?<![^\W_]){spelt}(?:e?s)?(?![^\W_])"
        return [match.start() for match in re.finditer(pattern, _plain(text))]
    return [at for at, readings in _numbers(text) if any(r.matches(fact) for r in readings)]


def place_of(text: str, fact: Fact, last: bool = False) -> int | None:
    """Where `text` states `fact`. Words match whole, with or without a plural ending."""
    places = _places(text, fact)
    return places[-last] if places else None


def contains(text: str, fact: Fact) -> bool:
    return bool(_places(text, fact))


def new_numbers(text: str, known: str) -> bool:
    """Whether `text` has a number, in figures or in words, that `known` lacks."""
    given = {reading.value for _, readings in _numbers(known) for reading in readings}
    in_figures = any(all(r.value not in given for r in each) for _, each in _numbers(text))
    in_words = set(words(text).split()) & _NUMBER_WORDS - set(words(known).split())
    return in_figures or bool(in_words)


def has_markup(text: str) -> bool:
    """Whether a call or a template's tag has leaked into the answer."""
    return bool(_MARKUP.search(text))


def is_a_refusal(text: str) -> bool:
    """Whether it says that it can't, doesn't know or failed, or asks for what is missing."""
    return bool(_REFUSAL.search(_plain(text)))


def verdict(text: str) -> str:
    """What follows the last "so" or "therefore", or else all of it."""
    return _CONCLUSION.split(text)[-1]

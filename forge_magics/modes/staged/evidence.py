"""Checks in plain code on what a small model proposes: was it asked for, or guessed?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...tools.schema import alternatives
from ...tools.spec import ToolSpec

_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_STEM = 5
_FILLER = """
a about all also an and any are as at be by can could did do does find for from get give given has
have how i in into is it its know like look many me much my need of on one or out please return s
show tell that the their them then there these this those to up want was we what when where which
who will with would you your
"""
_UNITS = """
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_IN_WORDS = {
    **dict.fromkeys(("no", "none", "nothing"), 0),
    **{word: value for value, word in enumerate(_UNITS.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
}
_SPELLED = re.compile(rf"\b(?:({'|'.join(_TENS.split())})[- ])?({'|'.join(_IN_WORDS)})\b")
_NUMBER_WORDS = re.compile(
    rf"\b({'|'.join(_UNITS.split() + _TENS.split())}|\w+teen|hundred|thousand|million|dozen|half"
    r"|quarter|twice|double|triple|couple|pair|week|fortnight|month|year|hour)s?\b",
    re.IGNORECASE,
)
_JOINS = re.compile(r"[,;&\n]|[.?!]\s|\b(and|also|then|both|each|versus|vs|or)\b", re.IGNORECASE)
_FOLLOW_UP = re.compile(
    r"(and|now|same for|(what|how) about)(\W+\w+){1,4}\W*|(\w+\W+){1,4}(too|as well|instead)\W*",
    re.IGNORECASE,
)
_MAX_FIGURES = 50
_TIMES = {"twice": 2, "two": 2, "2": 2, "three": 3, "3": 3, "four": 4, "4": 4, "five": 5, "5": 5}


def stems(text: str) -> set[str]:
    return {word.lower().removesuffix("s")[:_STEM] for word in _WORD.findall(text)}


_FILLER_STEMS = stems(_FILLER)


def topic(text: str) -> set[str]:
    return stems(text) - _FILLER_STEMS


def topic_of(tool: ToolSpec) -> set[str]:
    return topic(f"{tool.name} {tool.description}")


def numbers(text: str) -> set[float]:
    ungrouped = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    return {float(number) for number in _NUMBER.findall(f"{text} {ungrouped}")}


def spelled_numbers(text: str) -> set[float]:
    """The numbers below a hundred that are written in words."""
    found = _SPELLED.findall(text.lower())
    return {_IN_WORDS.get(tens, 0) + _IN_WORDS[rest] for tens, rest in found}


def figures_in(text: str) -> list[str]:
    """The numbers as they are written."""
    return list(dict.fromkeys(re.findall(r"(?<![\w.])-?(?:0|[1-9]\d*)(?:\.\d+)?", text)))[
        :_MAX_FIGURES
    ]


def phrases_in(question: str, tool: ToolSpec) -> list[str]:
    """Runs of up to three words that look like a name or a code, and don't name the task."""
    taken = topic_of(tool) | stems(" ".join(tool.parameters["properties"]))
    words = re.findall(r"\w[\w-]*", question)[1:_MAX_FIGURES]
    runs = (words[at : at + size] for size in (1, 2, 3) for at in range(len(words) - size + 1))
    return [
        " ".join(run)
        for run in runs
        if all(topic(word) - taken and not word.islower() for word in run)
    ]


def texts_in(result: str) -> list[str]:
    """The strings in a JSON result other than its keys, or else the result itself."""
    quoted = re.findall(r'"([^"\\]*)"(:?)', result)
    return [text for text, is_key in quoted if not is_key][:_MAX_FIGURES] or [result[:200]]


def is_short_follow_up(question: str) -> bool:
    return bool(_FOLLOW_UP.fullmatch(question.strip()))


def has_a_code(question: str) -> bool:
    """Whether it holds something like "B12", which general knowledge can't be about."""
    return bool(re.search(r"\b[A-Z]+-?\d", question))


def is_figure(result: str) -> bool:
    return bool(_NUMBER.fullmatch(result.removeprefix("-")))


def is_of_the_kind_asked(result: str, question: str) -> bool:
    """Whether it is a short text, for a single question about who, where or which."""
    asks_for_text = re.match(r"\s*(who|where|which)\b", question, re.IGNORECASE)
    is_text = not is_figure(result) and not result.startswith(("{", "[")) and "\n" not in result
    return bool(asks_for_text) and is_text and not may_ask_for_several(question)


def may_ask_for_several(question: str) -> bool:
    return bool(_JOINS.search(question.strip())) or times_asked(question) > 1


def times_asked(question: str) -> int:
    """How often the same call could be meant, as in "roll two dice"."""
    counts = re.findall(r"\btwice\b|(?<![\w.])\w+(?= [a-z])", question.lower())
    return max((_TIMES.get(word, 1) for word in counts), default=1)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    else:
        yield value


def mentions(text: str, value: Any) -> bool:
    if type(value) in (int, float):
        return abs(value) in numbers(text)
    whole = rf"(?<!\w){re.escape(str(value))}(?!\w)"
    return isinstance(value, str) and bool(value and re.search(whole, text, re.IGNORECASE))


def is_choice(schema: Any) -> bool:
    return any(
        "enum" in option or "enum" in option.get("items", ()) for option in alternatives(schema)
    )


def has_source(name: str, value: Any, question: str, known: str) -> bool:
    """Whether an argument's value comes from somewhere in the conversation."""
    for leaf in leaves(value):
        if isinstance(leaf, str):
            # A value that only restates its parameter, like "my location", is a placeholder.
            # So is a small word, like "me".
            said = topic(leaf) - stems(name)
            is_quoted = any(f"{mark}{leaf}{mark}" in known for mark in "\"'`")
            is_symbol = bool(leaf.strip()) and not stems(leaf) and leaf in known
            is_shortened = len(leaf) > 2 and bool(said) and f" {leaf}".lower() in question.lower()
            if not (said & stems(known) or is_quoted or is_symbol or is_shortened):
                return False
        elif type(leaf) in (int, float):
            # 5% may rightly become 0.05, and "two dozen" 24.
            is_given = {abs(leaf), round(leaf * 100, 6)} & numbers(known)
            if not is_given and not _NUMBER_WORDS.search(question):
                return False
    return True

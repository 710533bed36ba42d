"""Checks in plain code on what a small model proposes: was it asked for, or guessed?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...messages import ToolCall
from ...tools.schema import alternatives
from ...tools.spec import ToolSpec

_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_STEM = 5
_FILLER = """
a about all also an and any are as at be by can do does find for from get give given has have how
i in into is it its look many me much my of on one or out please return s show tell that the their
them then there these this those to up was we what when where which who with you your
"""
_NUMBER_WORDS = re.compile(
    r"\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty"
    r"|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|dozen|half|quarter|twice"
    r"|double|triple|couple|pair|week|fortnight|month|year|hour)s?\b",
    re.IGNORECASE,
)
_JOINS = re.compile(r"[,;&\n]|[.?!]\s|\b(and|also|then|both|each|versus|vs|or)\b", re.IGNORECASE)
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


def figures_in(text: str) -> list[str]:
    """The numbers as they are written."""
    return list(dict.fromkeys(re.findall(r"(?<![\w.])-?(?:0|[1-9]\d*)(?:\.\d+)?", text)))[
        :_MAX_FIGURES
    ]


def may_ask_for_several(question: str) -> bool:
    return bool(_JOINS.search(question.strip())) or times_asked(question) > 1


def times_asked(question: str) -> int:
    """How often the same call could be meant, as in "roll two dice"."""
    return max((_TIMES.get(word.lower(), 1) for word in _WORD.findall(question)), default=1)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    else:
        yield value


def is_guessed(call: ToolCall, tool: ToolSpec, question: str, known: str) -> bool:
    """Whether a required argument comes from nowhere in the conversation."""
    words, figures = stems(known), numbers(known)
    for name in tool.parameters.get("required", []):
        schema = tool.parameters["properties"].get(name)
        if any("enum" in option for option in alternatives(schema)):
            continue
        for value in leaves(call.arguments.get(name)):
            if isinstance(value, str):
                # A value that only restates its parameter, like "my location", is a placeholder.
                said = (topic(value) or stems(value)) - stems(name)
                is_quoted = (
                    value and not topic(value) & stems(name) and value.lower() in known.lower()
                )
                if not said & words and not is_quoted:
                    return True
            elif type(value) in (int, float) and not _NUMBER_WORDS.search(question):
                # 5% may rightly become 0.05.
                if not {abs(value), round(value * 100, 6)} & figures:
                    return True
    return False

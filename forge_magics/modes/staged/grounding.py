"""Hold an answer to the tools' results: take out invented figures, and add what it left out."""

from __future__ import annotations

import itertools
import re
import textwrap

from ...tools.results import FIGURE_DRAWN
from . import evidence
from .episodes import Episode, Fact

_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?!\s))+[.!?]?\s*|.\s*", re.DOTALL)
_ASIDE = re.compile(r" \([^()]*\)")
_ADMISSION = re.compile(
    r"\b(no|not|cannot|unable|sorry|error|fail\w*)\b|n['\u2019]t", re.IGNORECASE
)
# Small whole numbers count things and number lists; 24-hour times come back as 12-hour ones.
_SMALL = 12
# Among more figures than this, some pair would add up to any number by chance.
_MAX_TERMS = 6
_INLINE = 120


def grounded(
    text: str, episode: Episode, sources: str, meanings: dict[str, str]
) -> tuple[str, list[str]]:
    """The answer as it may be given, and notes on what changed."""
    notes = []
    allowed = _supported(sources, episode.facts)
    kept = text
    if strays := _strays(text, allowed):
        kept = _ASIDE.sub(lambda aside: "" if _strays(aside[0], allowed) else aside[0], text)
        kept = "".join(part for part in _SENTENCE.findall(kept) if not _strays(part, allowed))
        listed = ", ".join(f"{number:.15g}" for number in strays[:5])
        notes.append(f"No tool returned {listed}, so that part of the answer was taken out.")
    outcomes = _outcomes(episode)
    missing = [fact for fact in outcomes if not kept.strip() or _leaves_out(kept, fact, episode)]
    if missing:
        # An answer with none of the results has made up whatever stands in their place.
        if len(missing) == len(outcomes):
            kept = ""
        what = "an error" if all(fact.failed for fact in missing) else "a result"
        notes.append(f"The answer left out {what}, which is given as the tool returned it.")
    if not kept.startswith(text):
        notes.append(f"The model had written: {text}")
    parts = [kept.strip(), *(_stated(fact, meanings) for fact in missing)]
    return "\n\n".join(filter(None, parts)), notes


def _outcomes(episode: Episode) -> list[Fact]:
    """The results that the question was after, and not those that only fed a later call."""
    facts = episode.standing_facts
    return [
        fact
        for at, fact in enumerate(facts, 1)
        if not any(fact.feeds(later.call, episode.question) for later in facts[at:])
    ]


def _leaves_out(text: str, fact: Fact, episode: Episode) -> bool:
    """Whether the answer has none of what the result adds to the question."""
    if fact.failed:
        return not _ADMISSION.search(text)
    if fact.result in ("None", "True", "False") or FIGURE_DRAWN in fact.result:
        return False
    result = fact.content
    # A table's shape and column names are no part of what it says.
    if result.startswith(("DataFrame of", "Series of")):
        result = result.split("\n", 2)[-1]
    figures = evidence.numbers(result) - evidence.numbers(episode.question)
    words = evidence.topic(result) - evidence.topic(episode.question)
    if _with_roundings(figures) & (evidence.numbers(text) | evidence.spelled_numbers(text)):
        return False
    return bool(figures or words) and not words & evidence.stems(text)


def _stated(fact: Fact, meanings: dict[str, str]) -> str:
    """The result goes in as code, so that it stays text in Markdown."""
    given = ", ".join(map(str, evidence.leaves(fact.call.arguments)))
    about = f" (`{given}`)" if given and _fits_a_line(given) else ""
    result = "The call was not allowed." if fact.known.status == "refused" else fact.content
    label = f"{meanings.get(fact.call.name) or 'Result'}{about}"
    if fact.failed:
        label, result = f"The call{about} failed", result.removeprefix("Error: ").strip()
    shown = f" `{result}`" if _fits_a_line(result) else f"\n\n{textwrap.indent(result, ' ' * 4)}"
    return f"{label}:{shown}"


def _fits_a_line(text: str) -> bool:
    return len(text) <= _INLINE and text.isprintable() and "`" not in text


def _supported(sources: str, facts: list[Fact]) -> set[float]:
    """The figures that were said, and what plain arithmetic makes of the results."""
    results = evidence.numbers("\n".join(fact.content for fact in facts))
    derived = {figure * 100 for figure in results if figure < 1}
    if len(results) <= _MAX_TERMS:
        derived.add(sum(results))
        for low, high in itertools.combinations(sorted(results), 2):
            derived |= {high + low, high - low}
    return _with_roundings(evidence.numbers(sources) | derived)


def _with_roundings(figures: set[float]) -> set[float]:
    return figures | {round(figure, digits) for figure in figures for digits in range(7)}


def _strays(text: str, allowed: set[float]) -> list[float]:
    stated = evidence.numbers(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return sorted(n for n in stated - allowed if n > _SMALL or not n.is_integer())

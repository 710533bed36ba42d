"""The stages in words: a plan if one is asked for, and the answer, in a prompt with no tools."""

from __future__ import annotations

import re
from dataclasses import replace

from ...clients.wire import Request
from ...messages import Message, Step
from ...tools.results import FIGURE_DRAWN
from ...tools.runner import SAVED_AS
from ...tools.spec import ToolSpec
from ..asking import Ask, Line
from ..typed import typed_step
from . import evidence
from .episodes import Episode, Fact, written
from .log import menu_of

_SYSTEM = "You are a helpful assistant."
_FROM_FACTS = "Answer in a sentence, using the facts:"
_PLAN = "In one or two short sentences, say how you will handle this message. Don't answer it yet."
_QUOTED = 60
_PLAN_TOKENS = 80


def plan(ask: Ask, episode: Episode, line: Line) -> str:
    system = f"{_SYSTEM}\n{menu_of(ask.tools, ask.variables)}" if ask.tools else _SYSTEM
    messages = [
        {"role": "system", "content": system},
        {"role": "user", "content": f"Message: {episode.question}\n\n{_PLAN}"},
    ]
    settings = replace(
        ask.settings, think=None, max_tokens=min(ask.settings.max_tokens, _PLAN_TOKENS)
    )
    return line.send("plan", Request(messages, settings), [], show_as="reasoning").text.strip()


def answer(ask: Ask, system: str, episodes: list[Episode], line: Line) -> Step:
    messages: list[Message] = [{"role": "system", "content": system or _SYSTEM}]
    for episode in episodes:
        messages.append({"role": "user", "content": _question(episode, ask.tools)})
        messages.append({"role": "assistant", "content": episode.answer})
    messages.pop()
    ask = replace(ask, settings=replace(ask.settings, think=None))
    if ask.schema:
        return typed_step(ask, messages, line)
    step = line.read(line.send("answer", Request(messages, ask.settings), []), [])
    facts = episodes[-1].facts
    if facts and line.capabilities.continues and _leaves_out(step.text, facts[-1], episodes[-1]):
        line.watch.note("The first answer left out the result, so the model was asked again.")
        step = _starting_from(facts[-1].result, messages, ask, line)
    if facts:
        _flag_unsupported(step.text, "\n".join(m["content"] for m in messages), line)
    return step


def _leaves_out(text: str, fact: Fact, episode: Episode) -> bool:
    """Whether the answer has none of what the result adds to the question."""
    if fact.failed or fact.result in ("None", "True", "False") or FIGURE_DRAWN in fact.result:
        return False
    result = fact.result.partition(SAVED_AS)[0]
    # A table's shape and column names are no part of what it says.
    result = (
        result.split("\n", 2)[-1] if result.startswith(("DataFrame of", "Series of")) else result
    )
    figures = evidence.numbers(result) - evidence.numbers(episode.question)
    words = evidence.topic(result) - evidence.topic(episode.question)
    if _with_roundings(figures) & evidence.numbers(text):
        return False
    return bool(figures or words) and not words & evidence.stems(text)


def _starting_from(result: str, messages: list[Message], ask: Ask, line: Line) -> Step:
    is_brief = len(result) < _QUOTED and "\n" not in result
    begun = f"The result is {result}" if is_brief else "The results show that"
    request = Request([*messages, {"role": "assistant", "content": begun}], ask.settings)
    reply = line.send("answer", request, [], show_as="call")
    return line.read(replace(reply, text=begun + reply.text), [])


def _with_roundings(figures: set[float]) -> set[float]:
    return figures | {round(figure, digits) for figure in figures for digits in range(4)}


def _question(episode: Episode, tools: list[ToolSpec]) -> str:
    # A description says what a value means; a function's name makes the model write code.
    meanings = {tool.name: tool.description.partition(". ")[0].rstrip(".") for tool in tools}
    passed_on = {str(value) for fact in episode.facts for value in fact.call.arguments.values()}
    facts = []
    for fact in episode.standing_facts:
        name, _, arguments = written(fact.call).partition("(")
        given = "" if arguments == ")" else f" ({arguments}"
        facts.append(f"- {meanings.get(name) or name}{given}: {_without_handle(fact, passed_on)}")
    if not facts:
        return episode.question
    return "\n".join(["Facts:", *facts, "", f"{_FROM_FACTS} {episode.question}"])


def _without_handle(fact: Fact, passed_on: set[str]) -> str:
    """A table that only fed a later call is named, since its rows would distract."""
    if not fact.handle:
        return fact.result
    return fact.handle if fact.handle in passed_on else fact.result.rpartition(SAVED_AS)[0].strip()


def _flag_unsupported(text: str, sources: str, line: Line) -> None:
    known = _with_roundings(evidence.numbers(sources))
    # Small whole numbers count things and number lists; 24-hour times come back as 12-hour ones.
    stated = evidence.numbers(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    strays = sorted(n for n in stated - known if n > 12 or not n.is_integer())
    if strays:
        listed = ", ".join(f"{number:.15g}" for number in strays[:5])
        line.watch.note(f"No tool returned {listed}. Check that part of the answer.")

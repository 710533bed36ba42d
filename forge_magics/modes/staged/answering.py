"""The stages in words: a plan if one is asked for, and the answer, in a prompt with no tools."""

from __future__ import annotations

import re
from dataclasses import replace

from ...clients.wire import Request
from ...messages import Message, Step
from ...tools.runner import SAVED_AS
from ...tools.spec import ToolSpec
from ..asking import Ask, Line
from ..typed import typed_step
from . import evidence
from .episodes import Episode, written
from .log import menu_of

_SYSTEM = "You are a helpful assistant."
_FROM_FACTS = "Answer in a sentence, using the facts:"
_PLAN = "In one or two short sentences, say how you will handle this message. Don't answer it yet."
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
    if episodes[-1].facts:
        _flag_unsupported(step.text, "\n".join(m["content"] for m in messages), line)
    return step


def _question(episode: Episode, tools: list[ToolSpec]) -> str:
    # A description says what a value means; a function's name makes the model write code.
    meanings = {tool.name: tool.description.partition(". ")[0].rstrip(".") for tool in tools}
    passed_on = {str(value) for fact in episode.facts for value in fact.call.arguments.values()}
    facts = []
    for fact in episode.standing_facts:
        name, _, arguments = written(fact.call).partition("(")
        given = "" if arguments == ")" else f" ({arguments}"
        facts.append(
            f"- {meanings.get(name) or name}{given}: {_without_handle(fact.result, passed_on)}"
        )
    if not facts:
        return episode.question
    return "\n".join(["Facts:", *facts, "", f"{_FROM_FACTS} {episode.question}"])


def _without_handle(result: str, passed_on: set[str]) -> str:
    """A table that only fed a later call is named, since its rows would distract."""
    before, _, after = result.rpartition(f"\n{SAVED_AS}")
    handle = after.partition(",")[0]
    return result if not before else handle if handle in passed_on else before


def _flag_unsupported(text: str, sources: str, line: Line) -> None:
    known = evidence.numbers(sources)
    rounded = {round(number, digits) for number in known for digits in range(4)}
    # Small whole numbers count things and number lists; 24-hour times come back as 12-hour ones.
    stated = evidence.numbers(re.sub(r"(?<=\d),(?=\d{3})", "", text))
    strays = sorted(n for n in stated - known - rounded if n > 12 or not n.is_integer())
    if strays:
        listed = ", ".join(f"{number:.15g}" for number in strays[:5])
        line.watch.note(f"No tool returned {listed}. Check that part of the answer.")

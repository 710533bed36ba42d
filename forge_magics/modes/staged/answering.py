"""The stages in words: a plan if one is asked for, and the answer, in a prompt with no tools."""

from __future__ import annotations

from dataclasses import replace

from ...core.messages import Message, Step
from ...core.notes import Kind
from ...wires.wire import Request
from ..asking import Ask, Line
from ..typed import typed_step
from .episodes import Episode, Fact, written
from .grounding import grounded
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
    # A description says what a value means; a function's name makes the model write code.
    meanings = {tool.name: tool.description.partition(". ")[0].rstrip(".") for tool in ask.tools}
    messages: list[Message] = [{"role": "system", "content": system or _SYSTEM}]
    for episode in episodes:
        messages.append({"role": "user", "content": _question(episode, meanings)})
        messages.append({"role": "assistant", "content": episode.answer})
    messages.pop()
    ask = replace(ask, settings=replace(ask.settings, think=None))
    if ask.schema:
        return typed_step(ask, messages, line)
    step = line.read(line.send("answer", Request(messages, ask.settings), []), [])
    if episodes[-1].facts:
        sources = "\n".join(message["content"] for message in messages)
        step.text, notes = grounded(step.text, episodes[-1], sources, meanings)
        for note in notes:
            line.watch.note(Kind.STORED(text=note))
    return step


def _question(episode: Episode, meanings: dict[str, str]) -> str:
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
    return fact.handle if fact.handle and fact.handle in passed_on else fact.content

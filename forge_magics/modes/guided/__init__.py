"""Prompt mode for a model that is too small for a textbook loop. docs/modes.md explains it."""

from __future__ import annotations

from dataclasses import replace

from ...core.messages import Step
from ...tools.vocabulary import Vocabulary
from ..asking import Ask, Line
from .answering import answer, answer_afresh, plan
from .choosing import Chooser
from .episodes import episodes_of
from .prompts import Prompts, opening

__all__ = ["guided_step", "opening"]


def guided_step(ask: Ask, line: Line) -> Step:
    has_values = ask.tools and line.family.levers.values
    is_first = not episodes_of(ask.messages)[1][-1].facts
    if line.family.thinks and not is_first:
        # It would take a result for a new question, and reason about the same call again.
        ask = replace(ask, settings=ask.settings.but(think=False))
    prompts = Prompts(ask, ask.vocabulary() if has_values else Vocabulary(), line)
    thoughts = plan(ask, prompts, line) if ask.settings.think and is_first else ""
    chooser = Chooser(ask, prompts, line)
    if ask.must_answer or not ask.tools:
        calls = []
    elif ask.tables:
        from .routing import calls_with_tables

        calls = calls_with_tables(ask, ask.tables, prompts, line)
    else:
        calls = chooser.calls()
    if calls:
        step = Step(calls=calls)
    elif ask.schema or ask.tables or not ask.tools or chooser.has_no_use_for_tools:
        step = answer_afresh(ask, prompts, line)
    else:
        step = answer(ask, prompts, line, chooser.words)
    step.reasoning = step.reasoning or thoughts or (line.reasoning.thoughts or "").strip()
    step.tools_told = prompts.tools_told if ask.tools else ""
    return step

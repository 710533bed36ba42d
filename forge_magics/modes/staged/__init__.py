"""Prompt mode for a model too small for a textbook loop. docs/modes.md explains the stages."""

from __future__ import annotations

from dataclasses import replace

from ...core.messages import Step
from ..asking import Ask, Line
from ..plain import prompt_step
from .answering import answer, plan
from .choosing import Chooser
from .episodes import episodes_of
from .proposing import NoProbabilitiesError


def staged_step(ask: Ask, line: Line) -> Step:
    system, episodes = episodes_of(ask.messages)
    is_first = not episodes[-1].facts
    reasoning = plan(ask, episodes[-1], line) if ask.settings.think and is_first else ""
    chooser = Chooser(ask, system, episodes, line)
    step = Step()
    if ask.tools and not ask.must_answer:
        try:
            step = Step(calls=chooser.calls())
        except NoProbabilitiesError:
            # Without probabilities, the model's own reply stands in for the gate, once a turn.
            if is_first:
                step = prompt_step(replace(ask, settings=replace(ask.settings, think=None)), line)
    if not step.calls and (ask.schema or not step.text):
        step = answer(ask, system, episodes, line)
    step.reasoning = reasoning or step.reasoning
    step.tools_told = step.tools_told or (chooser.model.menu if ask.tools else "")
    return step

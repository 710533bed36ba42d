"""A turn taken apart, for teaching: what was sent, what came back, and what was made of it."""

from __future__ import annotations

import json

from ..core.messages import Exchange, Step, Turn, Usage
from . import blocks, transcript
from .blocks import Block


def cost(usage: Usage) -> str:
    cached = f" ({usage.cached_tokens} cached)" if usage.cached_tokens else ""
    return (
        f"{usage.prompt_tokens} tokens read{cached}, {usage.completion_tokens} written, "
        f"{usage.seconds:.1f} s"
    )


def request_text(exchange: Exchange) -> str:
    return json.dumps(exchange.request, indent=1, ensure_ascii=False)


def step_title(number: int, step: Step) -> str:
    did = ", ".join(call.name for call in step.calls) or ("answer" if step.text else "no new call")
    return f"Step {number}: {did}"


def step_facts(step: Step) -> str:
    source = ", from a recording" if step.recorded else ""
    return f"{step.model}, {step.mode} mode{source}: {cost(step.usage)}"


def sections(step: Step) -> dict[str, Block]:
    """Each thing that a student can open, in the order it happened."""
    found = {"What the model was told about the tools": blocks.code(step.tools_told)}
    for number, exchange in enumerate(step.exchanges, 1):
        which = f" {number} ({exchange.purpose})" if len(step.exchanges) > 1 else ""
        found[f"Request{which}"] = blocks.code(request_text(exchange))
        raw = [blocks.code(exchange.reply or "(empty)"), blocks.note(cost(exchange.usage))]
        found[f"Raw reply{which}"] = blocks.stack(raw)
    found["Parsed calls"] = blocks.code("\n".join(map(str, step.calls)))
    found["Repairs and notes"] = blocks.stack(map(blocks.note, step.notes))
    found["Results as the model read them"] = blocks.code("\n".join(c.told for c in step.calls))
    return {title: block for title, block in found.items() if block}


def summary(turn: Turn) -> Block:
    parts = transcript.parts(transcript.items_of(turn))
    prompt = blocks.card(blocks.heading(turn.prompt, margin="0"), "#3b82c4")
    asked = Block(prompt.html, blocks.indented(turn.prompt, "> "))
    return blocks.stack([asked, *(part for part in parts if isinstance(part, Block))])


def inspected(turn: Turn, in_text: bool = False) -> Block:
    steps = []
    for number, step in enumerate(turn.steps, 1):
        inner = [blocks.fold(title, block) for title, block in sections(step).items()]
        title = f"{step_title(number, step)} · {step_facts(step)}"
        folded = blocks.fold(title, blocks.stack(inner))
        steps.append(folded if in_text else Block(folded.html, title))
    return blocks.stack([summary(turn), *steps])

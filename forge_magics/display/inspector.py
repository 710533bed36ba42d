"""A turn taken apart, for teaching: what was sent, what came back, and what was made of it."""

from __future__ import annotations

import itertools
import json

from ..core.messages import Exchange, Message, Step, Turn, Usage
from . import blocks, transcript
from .blocks import Block

_FEW = 5


def cost(usage: Usage) -> str:
    cached = f" ({usage.cached_tokens} cached)" if usage.cached_tokens else ""
    return (
        f"{usage.prompt_tokens} tokens read{cached}, {usage.completion_tokens} written, "
        f"{usage.seconds:.1f} s"
    )


def request_text(exchange: Exchange, seen: set[str] | None = None) -> str:
    """Messages as they read. A long run of those in `seen` is only counted."""
    rest = dict(exchange.request)
    messages = [_message_text(message) for message in rest.pop("messages", [])]
    parts: list[str] = []
    for is_old, run in itertools.groupby(messages, lambda text: text in (seen or ())):
        texts = list(run)
        parts += [f"({len(texts)} messages, as above)"] if is_old and len(texts) > _FEW else texts
    if not messages and "prompt" in rest:
        messages = [prompt := str(rest.pop("prompt"))]
        known = max(filter(prompt.startswith, seen or ()), key=len, default="")
        parts = ["(the prompt above, and then)\n" * bool(known) + prompt.removeprefix(known)]
    if seen is not None:
        seen.update(messages)
    fields = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in rest.items())
    return "\n\n".join([*parts, "\n".join(fields)]).strip()


def _message_text(message: Message) -> str:
    calls = (json.dumps(call, ensure_ascii=False) for call in message.get("tool_calls", []))
    return "\n".join(
        filter(None, [f"[{message.get('role')}]", str(message.get("content")), *calls])
    )


def step_title(number: int, step: Step) -> str:
    nothing = "no usable reply" if step.shortfall else "no new call"
    did = ", ".join(call.name for call in step.calls) or ("answer" if step.text else nothing)
    return f"Step {number}: {did}"


def step_facts(step: Step) -> str:
    source = ", from a recording" if step.recorded else ""
    return f"{step.model}, {step.mode} mode{source}: {cost(step.usage)}"


def sections(step: Step, seen: set[str] | None = None) -> dict[str, Block]:
    """Each thing that a student can open, in the order it happened."""
    found = {"What the model was told about the tools": blocks.code(step.tools_told)}
    for number, exchange in enumerate(step.exchanges, 1):
        which = f" {number} ({exchange.purpose})" if len(step.exchanges) > 1 else ""
        found[f"Request{which}"] = blocks.code(request_text(exchange, seen))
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
    error = blocks.note(f"The turn failed: {turn.error}") if turn.error else blocks.NOTHING
    return blocks.stack([asked, *(part for part in parts if isinstance(part, Block)), error])


def inspected(turn: Turn, in_text: bool = False, seen: set[str] | None = None) -> Block:
    steps = []
    for number, step in enumerate(turn.steps, 1):
        inner = [blocks.fold(title, block) for title, block in sections(step, seen).items()]
        title = f"{step_title(number, step)} · {step_facts(step)}"
        folded = blocks.fold(title, blocks.stack(inner))
        steps.append(folded if in_text else Block(folded.html, title))
    return blocks.stack([summary(turn), *steps])

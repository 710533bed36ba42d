"""Prompt mode with the adapter: one request, in which the model writes calls or an answer."""

from __future__ import annotations

import math
import sys
from dataclasses import replace

from ...core.messages import Message, Step, ToolCall, about, tool_message
from ...core.notes import Kind
from ...models.adapter import TEMPERATURE
from ...wires.wire import Reply, Request, Token
from ..asking import Ask, Line, cut_off, malformed
from . import prompt
from .grammar import calls_in, grammar

_RIVAL_TOKENS = 8


def compact_step(ask: Ask, line: Line) -> Step:
    step = _next(ask, line)
    if step.calls and _asked_for(step.message) == _just_failed(ask.messages):
        line.watch.note(Kind.ASKED_AGAIN(cause="The reply repeated a call that had just failed"))
        told = [tool_message(call, prompt.FAILED_BEFORE) for call in step.calls]
        step = _next(replace(ask, messages=[*ask.messages, step.message, *told]), line)
    step.tools_told = prompt.described(ask)
    return step


def compact_request(ask: Ask, line: Line) -> Request:
    tools = [] if ask.must_answer else ask.tools
    return Request(
        ask.messages,
        ask.settings,
        prompt=prompt.whole(ask),
        adapter=line.adapter,
        grammar=grammar(tools, prompt.query_tool(ask), ask.must_call),
        top_tokens=_RIVAL_TOKENS,
    )


def _next(ask: Ask, line: Line) -> Step:
    reply = line.send("reply", compact_request(ask, line), ask.tools)
    if reply.text.startswith(prompt.CALL):
        step = Step(calls=_calls(reply, prompt.query_tool(ask)))
    else:
        step = Step(reply.text.strip(), shortfall="cut off" if reply.cut_off else "")
        if reply.cut_off:
            line.watch.note(Kind.CUT_OFF())
    step.probability = _probability(reply, step)
    return step


def _calls(reply: Reply, query_tool: str | None) -> list[ToolCall]:
    if reply.cut_off:
        raise cut_off()
    try:
        return calls_in(reply.text, query_tool)
    except ValueError as fault:
        raise malformed(str(fault)) from None


def _probability(reply: Reply, step: Step) -> float | None:
    """Of calls, all their tokens. Words can be put many ways, so only that no call was made."""
    if not reply.tokens:
        return None
    if step.calls:
        return math.prod(_tempered(token)[token.text] for token in reply.tokens)
    return 1 - _tempered(reply.tokens[0]).get(prompt.CALL, 0)


def _tempered(token: Token) -> dict[str, float]:
    """The probabilities at the temperature that the adapter was trained for."""
    known = {**token.likeliest, token.text: token.probability or sys.float_info.min}
    weights = {text: share ** (1 / TEMPERATURE) for text, share in known.items()}
    return {text: weight / sum(weights.values()) for text, weight in weights.items()}


def _asked_for(message: Message) -> list[object]:
    return [call["function"] for call in message.get("tool_calls", [])]


def _just_failed(messages: list[Message]) -> list[object]:
    """The calls of the last reply, if none of them gave a result."""
    for message in reversed(messages):
        if message["role"] != "tool":
            return _asked_for(message)
        if about(message).status == "done":
            break
    return []

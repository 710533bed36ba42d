"""Native and prompt mode: one plain request a step."""

from __future__ import annotations

from ..core.messages import Step
from ..tools.spec import ToolSpec, format_tool
from ..wires.wire import Request
from .asking import Ask, Line
from .transcript import as_json, in_words, with_request, with_system

_TOOLS = """\
You have these tools, one on each line:
{tools}

To use a tool, reply with one line like this for each call, and then stop:
<tool_call>{{"name": "tool_name", "arguments": {{"parameter": "value"}}}}</tool_call>
You will be sent the results. Never make a result up. \
When you need no tool, or have the results you need, answer in plain words."""
_PLAN_FIRST = "Begin each reply with a short plan between <think> and </think>."
_ANSWER_NOW = (
    "No more tools can be used. Answer my question from what is known so far, "
    "and say what you could not find out."
)


def native_request(ask: Ask) -> Request:
    tools = [format_tool(tool) for tool in ask.tools]
    messages = with_system(ask.messages, ask.variables)
    return Request(messages, ask.settings, tools, must_call=ask.must_call)


def native_step(ask: Ask, line: Line) -> Step:
    request = native_request(ask)
    step = line.read(line.send("reply", request, ask.tools), ask.tools, native=True)
    step.tools_told = "\n".join(filter(None, [*map(as_json, request.tools), ask.variables]))
    return step


def tools_in_words(tools: list[ToolSpec]) -> str:
    lines = "\n".join(as_json(format_tool(tool)["function"]) for tool in tools)
    return lines and _TOOLS.format(tools=lines)


def prompt_request(ask: Ask, line: Line) -> Request:
    plan = _PLAN_FIRST if ask.settings.think and not line.family.thinks else ""
    return Request(with_system(in_words(ask.messages), _told(ask), plan), ask.settings)


def prompt_step(ask: Ask, line: Line) -> Step:
    step = line.read(line.send("reply", prompt_request(ask, line), ask.tools), ask.tools)
    step.tools_told = _told(ask)
    return step


def _told(ask: Ask) -> str:
    return "\n\n".join(filter(None, [tools_in_words(ask.tools), ask.variables]))


def last_step(ask: Ask, line: Line) -> Step:
    """An answer with no tools on offer. The model may still write a call, which won't run."""
    request = Request(with_request(in_words(ask.messages), _ANSWER_NOW), ask.settings)
    return line.read(line.send("final answer", request, ask.tools), ask.tools)

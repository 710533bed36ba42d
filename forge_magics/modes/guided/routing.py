"""With tables on offer: whether the next step is a query, a function or the answer."""

from __future__ import annotations

from dataclasses import replace

from ...core.mentions import Text, folded
from ...core.messages import ToolCall
from ...tables.database import Tables
from ...tools.spec import ToolSpec
from ..asking import Ask, Line
from .choosing import Chooser
from .prompts import Prompts
from .proposing import proposer
from .querying import QueryWriter

_MAX_FAILURES = 2
_SHORTEST_WORD = 4
_LIKELY = 0.5


def calls_with_tables(ask: Ask, tables: Tables, prompts: Prompts, line: Line) -> list[ToolCall]:
    name, episode = tables.tool.name, prompts.episodes[-1]
    functions = [tool for tool in prompts.tools if tool.name != name]
    question = Text(episode.question)
    named = [tool for tool in functions if _shares_a_word(question, tool.name)]
    is_function_named = bool(named)
    queries = [fact for fact in episode.facts if fact.call.name == name]

    def query() -> list[ToolCall]:
        return QueryWriter(ask, tables, prompts.system, prompts.episodes, line).calls()

    def function() -> list[ToolCall]:
        tools = [tool for tool in ask.tools if tool.name != name]
        only = replace(ask, tools=tools, must_call=not episode.facts)
        return Chooser(only, Prompts(only, prompts.vocabulary, line), line).calls()

    if queries and queries[-1].failed:
        return query() if len(queries) < _MAX_FAILURES else []
    if episode.facts:
        return function() if is_function_named or not queries else []
    is_about_data = _shares_a_word(question, tables.names) or tables.named_in(episode.question)
    lacks_a_figure = named and not question.numbers and all(map(_needs_a_figure, named))
    if (is_about_data and not is_function_named) or lacks_a_figure:
        return query()
    model = proposer(prompts.transcript(), prompts.tools, line, "call")
    is_plain = not (ask.must_call or is_about_data or is_function_named or question.numbers)
    if is_plain and model.wish() < min(line.family.levers.first_call, _LIKELY):
        return []
    chances = model.chances(prompts.tools) if functions else {}
    return query() if max(chances, key=chances.__getitem__, default=name) == name else function()


def _needs_a_figure(tool: ToolSpec) -> bool:
    properties = tool.parameters["properties"]
    required = (properties.get(name, {}) for name in tool.parameters.get("required", []))
    return any(each.get("type") == "number" for each in required)


def _shares_a_word(question: Text, names: str) -> bool:
    words = set(folded(names).split())
    return any(question.holds(word) for word in words if len(word) >= _SHORTEST_WORD)

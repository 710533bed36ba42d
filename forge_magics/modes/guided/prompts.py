"""What the model reads. The start stays the same from request to request, so the cache holds."""

from __future__ import annotations

from ...core.messages import Message, question_span
from ...tools.schema import is_untyped
from ...tools.spec import ToolSpec, format_tool
from ...tools.vocabulary import Vocabulary
from ...wires.wire import Request
from ..asking import Ask, Line
from ..plain import tools_in_words
from ..transcript import as_json, in_words, with_request, with_system
from .episodes import episodes_of

_TOLD_VALUES = 25
# In the system prompt, any such words make SmolLM3 stop calling tools.
_MANNER = "Answer briefly, in the language of my question. If the results don't tell, say so."


class Prompts:
    def __init__(self, ask: Ask, vocabulary: Vocabulary, line: Line) -> None:
        self.system, self.episodes = episodes_of(ask.messages)
        self.vocabulary, self._ask = vocabulary, ask
        self._reminds = line.family.levers.reminder
        self.tools = [_typed(tool, vocabulary, self.episodes[-1].question) for tool in ask.tools]
        tools = [_steady(tool) for tool in ask.tools]
        self._data = [ask.variables, _values_told(vocabulary)]
        self._native = [format_tool(tool) for tool in tools] if _has_own_format(line) else []
        self._listed = "" if self._native else tools_in_words(tools)

    @property
    def tools_told(self) -> str:
        return "\n".join(filter(None, [*map(as_json, self._native), self._listed, *self._data]))

    def transcript(self) -> Request:
        """The conversation as it happened, in the model's own format."""
        return self._with_tools(self._ask.messages)

    def for_the_answer(self) -> Request:
        """With the question again after the results, unless a system prompt sets the manner."""
        episode = self.episodes[-1]
        if self.system or not episode.facts or not self._reminds:
            return self.transcript()
        return self._with_tools(with_request(self._ask.messages, f"{_MANNER}\n{episode.question}"))

    def asked_anew(self, question: str) -> Request:
        """The turn as one message. After a transcript of calls, a small model stops."""
        start, _ = question_span(self._ask.messages)
        return self._with_tools(
            [*self._ask.messages[:start], {"role": "user", "content": question}]
        )

    def _with_tools(self, messages: list[Message]) -> Request:
        if self._native:
            return Request(with_system(messages, *self._data), self._ask.settings, self._native)
        told = with_system(in_words(messages), self._listed, *self._data)
        return Request(told, self._ask.settings)


def opening(ask: Ask, line: Line) -> Request:
    """The first request of a turn."""
    return Prompts(ask, ask.vocabulary(), line).transcript()


def _has_own_format(line: Line) -> bool:
    """Whether the chat template shows tools, and has calls as JSON objects between tags."""
    known = line.capabilities
    is_tagged = "<tool_call>" in known.template and "<function=" not in known.template
    return bool(known.tools and is_tagged)


def _values_told(vocabulary: Vocabulary) -> str:
    by_name: dict[str, dict[str, None]] = {}
    for parameters in vocabulary.values.values():
        for name, values in parameters.items():
            by_name.setdefault(name, {}).update(dict.fromkeys(values))
    lines = [
        f"{name}: {', '.join(values)}"
        for name, values in by_name.items()
        if len(values) <= _TOLD_VALUES
    ]
    return "\n".join(["Values in the data:", *lines]) if lines else ""


def _typed(tool: ToolSpec, vocabulary: Vocabulary, question: str) -> ToolSpec:
    """Given the chance, a small model fills a parameter that has no type with an object."""
    plain = ("string", "number", "boolean", "array")
    kinds: dict[str, tuple[str, ...]]
    kinds = {} if "{" in question else dict.fromkeys(tool.parameters["properties"], plain)
    kinds |= dict.fromkeys(vocabulary.of(tool.name), ("string", "array"))
    kinds |= dict.fromkeys(vocabulary.keys.get(tool.name, {}), ("integer", "array"))
    properties = {
        name: {**inner, "type": list(kinds[name])} if name in kinds and is_untyped(inner) else inner
        for name, inner in tool.parameters["properties"].items()
    }
    return tool._narrowed({**tool.parameters, "properties": properties})


def _steady(tool: ToolSpec) -> ToolSpec:
    """Without the names of results, which come and go."""
    return tool._narrowed(tool._declared) if tool._objects else tool

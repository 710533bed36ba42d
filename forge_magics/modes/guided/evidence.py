"""What the conversation and the data say for and against a call."""

from __future__ import annotations

from typing import Any

from ...core.mentions import Text
from ...core.messages import ToolCall
from ...tools.schema import alternatives
from ...tools.spec import ToolSpec
from ...tools.vocabulary import Values, Vocabulary, text_parameters
from .episodes import Episode, written

# A value that nobody gave may still be meant, as July is by "juillet", if the model is this sure.
_SURE = 0.9
_SHORTEST_WORD = 5


class Evidence:
    def __init__(self, system: str, episodes: list[Episode], vocabulary: Vocabulary) -> None:
        self.vocabulary, self.facts = vocabulary, episodes[-1].facts
        good = [fact for fact in self.facts if not fact.failed]
        self.question = Text(episodes[-1].question)
        self._results = Text("\n".join(fact.values for fact in good))
        earlier = [
            text
            for episode in episodes[:-1]
            for text in (episode.question, *map(str, episode.facts), episode.answer)
        ]
        self._earlier = Text("\n".join([system, *earlier]))
        self._used = Text("\n".join(str(list(fact.call.arguments.values())) for fact in good))
        self._handles = [fact.known.handle for fact in good if fact.known.handle]

    def is_given(self, value: Any) -> bool:
        return any(text.holds(value) for text in (self.question, self._results, self._earlier))

    def is_fresh(self, value: Any) -> bool:
        """Whether this turn has brought the value up, and no call has taken it."""
        is_there = (
            value in self._handles or self.question.holds(value) or self._results.holds(value)
        )
        return is_there and not self._used.holds(value)

    def is_key(self, value: Any) -> bool:
        tools = self.vocabulary.keys.values()
        return type(value) is int and any(value in keys for tool in tools for keys in tool.values())

    def fresh_numbers(self) -> list[float]:
        found = (self.question.numbers | self._results.numbers) - self._used.numbers
        return [int(number) if number.is_integer() else number for number in sorted(found)]

    def at_hand(self, tool: ToolSpec) -> dict[str, list[Any]]:
        """The parameters for which the data knows one of the fresh values, with those values."""
        known = self.vocabulary.of(tool.name)
        found: dict[str, list[Any]] = {n: list(filter(self.is_fresh, v)) for n, v in known.items()}
        for name, keys in self.vocabulary.keys.get(tool.name, {}).items():
            found[name] = [number for number in self.fresh_numbers() if number in keys]
        for name in tool._objects:
            found[name] = list(filter(self.is_fresh, self._handles))
        return {name: values for name, values in found.items() if values}

    def named(self, tool: ToolSpec) -> dict[str, list[Any]]:
        """Those of the values at hand that the question names, and no result has covered."""
        found = {
            name: [value for value in self.question.among(values) if not self._results.holds(value)]
            for name, values in self.at_hand(tool).items()
        }
        return {name: values for name, values in found.items() if values}

    def figures_for(self, tool: ToolSpec) -> dict[str, list[Any]]:
        """The required numbers that are no keys, each with the fresh numbers that it could take."""
        figures = [number for number in self.fresh_numbers() if not self.is_key(number)]
        return {
            name: figures
            for name in required(tool)
            if figures and takes_number(tool, name)
            if name not in self.vocabulary.keys.get(tool.name, {})
        }

    def may_take_a_result(self, tool: ToolSpec) -> bool:
        """Whether the results hold a value of the kind that the tool needs."""
        free = (
            set(text_parameters(tool)) & set(required(tool)) - self.vocabulary.of(tool.name).keys()
        )
        has_words = any(not word.isdigit() for word in self._results.words)
        is_open = bool(free) and has_words and not tool._objects
        return is_open or bool(self.at_hand(tool) or self.figures_for(tool))

    def lacking(self, tool: ToolSpec) -> list[str]:
        """The required parameters for which nobody has given one of the known values."""
        given = self.question.numbers | self._results.numbers | self._earlier.numbers
        keys, values = self.vocabulary.keys.get(tool.name, {}), self.vocabulary.of(tool.name)
        return [
            name
            for name in required(tool)
            if (name in values and not any(map(self.is_given, values[name])))
            or (name in keys and not given & keys[name])
        ]

    def shared_words(self, tools: list[ToolSpec]) -> dict[str, int]:
        """For each tool, how many words of the question are in it and in one other at most."""
        texts = {tool.name: Text(f"{tool.name} {tool.description}") for tool in tools}
        counts = dict.fromkeys(texts, 0)
        for word in {word for word in self.question.words if len(word) >= _SHORTEST_WORD}:
            having = [name for name, text in texts.items() if text.holds(word)]
            for name in having if len(having) <= 2 else []:
                counts[name] += 1
        return counts

    def guessed(self, call: ToolCall, tool: ToolSpec, sureness: dict[str, float]) -> list[str]:
        """The arguments that come from nowhere. After an error, being sure is not enough."""
        has_failed = any(fact.failed for fact in self.facts) and bool(sureness)
        return [
            name
            for name, value in call.arguments.items()
            if self._needs_a_source(call, tool, name)
            and not self.is_given(value)
            and (has_failed or value == "" or sureness.get(str(value), 1) < _SURE)
        ]

    def unheard_of(self, call: ToolCall, tool: ToolSpec) -> list[str]:
        """The values from the data that are like nothing in the conversation."""
        return [
            name
            for name, value in call.arguments.items()
            if name in self.vocabulary.of(tool.name) and self._needs_a_source(call, tool, name)
            if not (self.is_given(value) or self.question.has_cognate(str(value)))
        ]

    def _needs_a_source(self, call: ToolCall, tool: ToolSpec, name: str) -> bool:
        value, schema = call.arguments[name], tool.parameters["properties"].get(name, {})
        is_plain = type(value) in (str, int, float) and value != schema.get("default")
        is_free = not any("enum" in option for option in alternatives(schema))
        is_column = any(value in columns for columns in self.vocabulary.columns.values())
        return is_plain and is_free and not (tool._objects and is_column)

    def unknown(self, call: ToolCall, tool: ToolSpec) -> dict[str, Values]:
        """The arguments that the data doesn't hold, each with the values that it does."""
        known = dict.fromkeys(text_parameters(tool), self.columns(call, tool))
        known |= self.vocabulary.of(tool.name)
        return {
            name: known[name]
            for name, value in call.arguments.items()
            if known.get(name) and value not in known[name] and not isinstance(value, list | dict)
        }

    def columns(self, call: ToolCall, tool: ToolSpec) -> Values:
        frames = (str(call.arguments.get(name)) for name in tool._objects)
        return tuple(c for frame in frames for c in self.vocabulary.columns.get(frame, ()))

    def feeds_itself(self, call: ToolCall) -> bool:
        """Whether a tool is given what it has just returned, and the question never named."""
        last = self.facts[-1]
        given = {str(value) for value in call.arguments.values() if not self.question.holds(value)}
        return call.name == last.call.name and last.result in given

    def was_made(self, call: ToolCall, tool: ToolSpec) -> bool:
        return any(identity(fact.call, tool) == identity(call, tool) for fact in self.facts)


def required(tool: ToolSpec) -> list[str]:
    return list(tool.parameters.get("required", []))


def takes_number(tool: ToolSpec, name: str) -> bool:
    options = alternatives(tool.parameters["properties"].get(name, {}))
    return any(o.get("type") in ("integer", "number") and "enum" not in o for o in options)


def identity(call: ToolCall, tool: ToolSpec) -> str:
    properties = tool.parameters["properties"]
    given = sorted(call.arguments.items())
    kept = {n: v for n, v in given if v != properties.get(n, {}).get("default")}
    return written(ToolCall(call.name, kept))

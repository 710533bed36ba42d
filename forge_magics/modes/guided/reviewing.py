"""Hold a drafted call against the conversation, and have the model write it again if need be."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ...core.mentions import Text, nearest
from ...core.messages import ToolCall
from ...core.notes import Kind, Note
from ...tools.purity import only_reads
from ...tools.schema import is_untyped
from ...tools.spec import ToolSpec
from .evidence import Evidence, required, takes_number
from .proposing import Proposer

Choices = dict[str, list[Any]]
_LEAST_KEY = 100


@dataclass
class Reviewed:
    call: ToolCall
    # Required arguments that come from nowhere, or that belong to another column.
    doubts: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def offering(tool: ToolSpec, choices: Choices, only: bool = False) -> ToolSpec:
    """The tool with these parameters required and limited, and with `only` no optional one."""
    needed = list(dict.fromkeys([*required(tool), *choices]))
    properties = tool.parameters["properties"] | {n: {"enum": v} for n, v in choices.items()}
    kept = {name: inner for name, inner in properties.items() if name in needed or not only}
    return tool._narrowed({"type": "object", "properties": kept, "required": needed})


class Reviewer:
    def __init__(self, model: Proposer, evidence: Evidence) -> None:
        self._model, self._evidence = model, evidence

    def review(
        self, call: ToolCall, tool: ToolSpec, sureness: dict[str, float], is_alone: bool
    ) -> Reviewed:
        """With other calls beside it, a value of the question may be meant for one of those."""
        first = self._weighed(call, tool, sureness)
        choices = self._choices(first, tool) if is_alone else {}
        if not choices or set(first.doubts) - choices.keys():
            return first
        second = self.again(first.call, tool, choices)
        if second is None:
            return first
        second.notes.append(Kind.CALL_REDONE(tool=tool.name, names=", ".join(choices)))
        return second

    def again(self, call: ToolCall, tool: ToolSpec, choices: Choices) -> Reviewed | None:
        """The call as the model writes it with one of these choices for each of these names."""
        kept = {name: [value] for name, value in call.arguments.items()}
        narrow = offering(tool, kept | choices, only=True)
        draft = self._model.write(narrow, "call again", alone=True)
        written = [each for each in draft.calls if each.name == tool.name]
        return self._weighed(written[0], tool, draft.sureness) if written else None

    def _weighed(self, call: ToolCall, tool: ToolSpec, sureness: dict[str, float]) -> Reviewed:
        """Less the optional arguments that are in doubt."""
        found = self.tidied(call, tool)
        guessed = self._evidence.guessed(found.call, tool, sureness)
        doubts = list(dict.fromkeys([*guessed, *self._misplaced(found.call, tool)]))
        found.doubts = [name for name in doubts if name in required(tool)]
        if left_out := [name for name in doubts if name not in found.doubts]:
            kept = {n: v for n, v in found.call.arguments.items() if n not in left_out}
            found.call = replace(found.call, arguments=kept)
            found.notes.append(Kind.LEFT_OUT(names=", ".join(left_out), tool=tool.name))
        if bold := [n for n in self._evidence.unheard_of(found.call, tool) if n not in doubts]:
            found.notes.append(Kind.GUESSED(names=", ".join(bold), tool=tool.name))
        return found

    def _misplaced(self, call: ToolCall, tool: ToolSpec) -> list[str]:
        """The arguments that the data has under another name, or that nobody gave."""
        evidence = self._evidence
        labels = {v for known in evidence.vocabulary.values.values() for v in known.values()}
        wrong = [
            name
            for name, values in evidence.unknown(call, tool).items()
            if name in evidence.vocabulary.of(tool.name)
            and not nearest(written := str(call.arguments[name]), values)
            and (not evidence.is_given(written) or any(nearest(written, v) for v in labels))
        ]
        has_keys = evidence.vocabulary.keys.get(tool.name)
        for name, value in call.arguments.items():
            # A small number is as likely a count as a key.
            if not has_keys and evidence.is_key(value) and value >= _LEAST_KEY:
                wrong.append(name)
        return wrong

    def _choices(self, first: Reviewed, tool: ToolSpec) -> Choices:
        evidence, given = self._evidence, first.call.arguments
        choices: Choices = {}
        for name, values in evidence.named(tool).items():
            spare = [value for value in values if value not in given.values()]
            if spare and not self._is_settled(first, tool, name) and spare not in choices.values():
                choices[name] = spare
        at_hand = evidence.figures_for(tool) | evidence.at_hand(tool)
        for name in first.doubts:
            known = evidence.vocabulary.of(tool.name).get(name, ())
            if values := at_hand.get(name) or list(filter(evidence.is_given, known)):
                choices.setdefault(name, values)
            elif given.get(name) == "" and (words := self._words_for(tool, name)):
                choices.setdefault(name, words)
        return (
            choices | self._dropped_number(first.call, tool) | self._right_frames(first.call, tool)
        )

    def _words_for(self, tool: ToolSpec, name: str) -> list[str]:
        """With no type to go by, a small model leaves blank what the question plainly gives."""
        question = self._evidence.question
        is_bare = is_untyped(tool._declared["properties"].get(name)) and only_reads(tool.function)
        own = Text(tool.name)
        words = [word for word in question.written_words if not own.holds(word)]
        return words if is_bare and question.holds(tool.name) else []

    def _is_settled(self, first: Reviewed, tool: ToolSpec, name: str) -> bool:
        evidence, value = self._evidence, first.call.arguments.get(name)
        if not value or name in first.doubts:
            return False
        if name in evidence.unknown(first.call, tool):
            # A tool that acts may be meant to take a new name, however like an old one.
            return evidence.question.spells_out(str(value)) and not only_reads(tool.function)
        return isinstance(value, list) or evidence.is_fresh(value)

    def _dropped_number(self, call: ToolCall, tool: ToolSpec) -> dict[str, list[Any]]:
        """A number of the question that the call lacks, where one filter is left to take it."""
        evidence = self._evidence
        taken = {str(value) for value in call.arguments.values()}
        spare = [
            number
            for number in evidence.fresh_numbers()
            if evidence.question.holds(number) and not evidence.is_key(number)
            if not any(str(number) in text for text in taken)
        ]
        open_filters = [
            name
            for name, schema in tool.parameters["properties"].items()
            if name not in call.arguments
            and schema.get("default") is None
            and name not in evidence.vocabulary.of(tool.name)
            and (takes_number(tool, name) or is_untyped(schema))
        ]
        return {open_filters[0]: spare} if spare and len(open_filters) == 1 else {}

    def _right_frames(self, call: ToolCall, tool: ToolSpec) -> dict[str, list[Any]]:
        """The frames that have the columns which the call names, if its own has not."""
        columns = self._evidence.vocabulary.columns
        texts = [value for value in call.arguments.values() if isinstance(value, str)]
        named = {text for text in texts if any(text in has for has in columns.values())}
        if len(tool._objects) != 1 or named <= set(self._evidence.columns(call, tool)):
            return {}
        fitting = [frame for frame, has in columns.items() if named <= set(has)]
        return {name: fitting for name in tool._objects if fitting}

    def tidied(self, call: ToolCall, tool: ToolSpec) -> Reviewed:
        """Without empty optional arguments, and with values in the data's own letter case."""
        given = {
            name: value
            for name, value in call.arguments.items()
            if name in required(tool) or value not in ("", None)
        }
        notes = []
        for name, values in self._evidence.unknown(replace(call, arguments=given), tool).items():
            alike = [each for each in values if each.casefold() == str(given[name]).casefold()]
            if len(alike) == 1:
                notes.append(Kind.READ_AS(written=given[name], meant=alike[0], where=name))
                given[name] = alike[0]
        return Reviewed(replace(call, arguments=given), notes=notes)

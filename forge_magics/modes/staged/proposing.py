"""Have the model continue the log: first one token to see where it is heading, then a call."""

from __future__ import annotations

import copy
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...core.messages import ToolCall
from ...tools.schema import Schema
from ...tools.spec import ToolSpec
from ...wires.wire import Reply, Request, Token
from ..asking import Ask, Line, cut_off
from ..parsing import parse_reply
from . import evidence
from .episodes import Episode, Fact
from .grammar import call_grammar
from .log import NO_CALL, log_messages, menu_of

_TOP_TOKENS = 12
_DOUBT = 0.6
_CODE_LENGTH = 5


class NoProbabilitiesError(Exception):
    """The server can't continue a reply, or reports no token probabilities."""


@dataclass
class Lead:
    """The tools whose names start with one token, and that token's probability."""

    token: str
    tools: list[ToolSpec]
    probability: float


@dataclass
class Proposal:
    call: ToolCall
    name_probability: float
    # Required arguments that come from nowhere in the conversation, and whether the model
    # hesitated over one. It may be right all the same, as "fr" is for French.
    unsourced: list[str] = field(default_factory=list)
    doubtful: bool = False
    # Optional arguments that were guessed, and taken out of the call.
    left_out: list[str] = field(default_factory=list)


class Proposer:
    def __init__(self, ask: Ask, system: str, episodes: list[Episode], line: Line) -> None:
        self._ask, self._system, self._line = ask, system, line
        self._past, self._question = episodes[:-1], episodes[-1].question
        self.menu = menu_of(ask.tools, ask.variables)
        results = [fact.result for e in episodes for fact in e.facts if not fact.failed]
        said = [text for episode in episodes for text in (episode.question, episode.answer)]
        self.known = "\n".join([system, ask.variables, *said, *results])

    def leads(self, purpose: str, facts: list[Fact]) -> list[Lead]:
        """The likeliest comes first."""
        reply = self._continue(purpose, facts, "", max_tokens=1, grammar=None)
        if not reply.tokens:
            raise NoProbabilitiesError
        leads = []
        for token, probability in reply.tokens[0].likeliest.items():
            start = token.strip()
            tools = [tool for tool in self._ask.tools if tool.name.startswith(start)]
            if start and tools and start.lower() != NO_CALL:
                leads.append(Lead(f" {start}", tools, probability))
        return sorted(leads, key=lambda lead: -lead.probability)

    def write(
        self,
        lead: Lead,
        facts: list[Fact],
        figures: Sequence[str] = (),
        phrases: Sequence[str] = (),
    ) -> Proposal | None:
        tools = {tool.name: tool for tool in lead.tools}
        if len(tools) == 1 and not lead.tools[0].parameters["properties"]:
            return Proposal(ToolCall(lead.tools[0].name), lead.probability)
        begun = f" {lead.tools[0].name}" if len(tools) == 1 else lead.token
        narrowed = [_with_named_options(_fed(tool, facts), self._question) for tool in lead.tools]
        grammar = call_grammar(narrowed, len(begun) - 1, figures, phrases)
        reply = self._continue("call", facts, begun, self._ask.settings.max_tokens, grammar)
        if reply.cut_off:
            raise cut_off()
        schemas = {name: tool.parameters for name, tool in tools.items()}
        for name, arguments in parse_reply((begun + reply.text).strip(), schemas).calls[:1]:
            if name in tools:
                of_name = itertools.takewhile(lambda token: "(" not in token.text, reply.tokens)
                certainty = lead.probability * math.prod(token.probability for token in of_name)
                proposal = Proposal(ToolCall(name, arguments), certainty)
                self._weigh(proposal, tools[name], _least_sure(reply.tokens))
                return proposal
        return None

    def _weigh(self, proposal: Proposal, tool: ToolSpec, sureness: dict[str, float]) -> None:
        for name, value in list(proposal.call.arguments.items()):
            schema = tool.parameters["properties"].get(name, {})
            if evidence.has_source(name, value, self._question, self.known):
                continue
            is_doubtful = sureness.get(name, 1) < _DOUBT
            if name in tool.parameters.get("required", []):
                if not evidence.is_choice(schema):
                    proposal.unsourced.append(name)
                    proposal.doubtful |= is_doubtful
            elif value != schema.get("default") and (
                is_doubtful or not _may_be_meant(value, schema)
            ):
                del proposal.call.arguments[name]
                proposal.left_out.append(name)

    def _continue(
        self, purpose: str, facts: list[Fact], begun: str, max_tokens: int, grammar: str | None
    ) -> Reply:
        if not self._line.capabilities.continues:
            raise NoProbabilitiesError
        episodes = [*self._past, Episode(self._question, facts)]
        request = Request(
            log_messages(self.menu, self._system, episodes, begun),
            replace(self._ask.settings, think=None, max_tokens=max_tokens),
            grammar=grammar,
            top_tokens=1 if grammar else _TOP_TOKENS,
            stop=(" ->", "\n") if grammar else (),
        )
        return self._line.send(purpose, request, [], show_as="call")


def _may_be_meant(value: Any, schema: Schema) -> bool:
    """A choice or a short code can stand for the question's words, as "fr" does for French."""
    return isinstance(value, str) and (evidence.is_choice(schema) or len(value) <= _CODE_LENGTH)


def _with_named_options(tool: ToolSpec, question: str) -> ToolSpec:
    """The model tends to stop at the required arguments, so a switch that was named is one."""
    asked = evidence.topic(question) - evidence.topic(tool.name)
    required = tool.parameters.get("required", [])
    named = [
        name
        for name, schema in tool.parameters["properties"].items()
        if name not in required
        and (
            (schema.get("type") == "boolean" and evidence.topic(name) & asked)
            or any(evidence.mentions(question, choice) for choice in schema.get("enum", ()))
        )
    ]
    narrowed = copy.copy(tool)
    narrowed.parameters = {**tool.parameters, "required": [*required, *named]}
    return narrowed


def _fed(tool: ToolSpec, facts: list[Fact]) -> ToolSpec:
    """After one tool has made a table, another that takes a single table takes that one."""
    if not facts or facts[-1].call.name == tool.name or len(tool._objects) != 1:
        return tool
    (name,), properties = tool._objects, tool.parameters["properties"]
    if facts[-1].handle not in properties.get(name, {}).get("enum", ()):
        return tool
    fed = copy.copy(tool)
    only = {name: {"enum": [facts[-1].handle]}}
    fed.parameters = {**tool.parameters, "properties": properties | only}
    return fed


def _least_sure(tokens: list[Token]) -> dict[str, float]:
    """For each argument, the lowest probability among the tokens that spell its value."""
    sureness: defaultdict[str, float] = defaultdict(lambda: 1.0)
    name, tail = "", ""
    for token in tokens:
        if name and re.search(r"\w", token.text):
            sureness[name] = min(sureness[name], token.probability)
        tail = (tail + token.text)[-100:]
        if "=" in token.text and (keywords := re.findall(r"(\w+)=", tail)):
            name = keywords[-1]
        elif "," in token.text:
            name = ""
    return sureness

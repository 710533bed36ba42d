"""Decide the next calls from the model's token probabilities and the evidence for each call."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ...clients.wire import Reply, Request
from ...messages import ToolCall
from ...tools.runner import REFUSED
from ...tools.spec import ToolSpec
from ..asking import Ask, Line
from ..parsing import parse_reply
from . import evidence
from .episodes import Episode, Fact
from .grammar import call_grammar
from .log import NO_CALL, log_messages, menu_of

# Probabilities, picked on the tuning half of the benchmark.
_GATE = 0.7
_GATE_WITH_SHARED_WORDS = 0.4
_SURE = 0.9
_POSSIBLE = 0.04
_TOP_TOKENS = 12
_MAX_CALLS = 8
_MAX_ERRORS = 3
_PENDING = "..."


class NoProbabilitiesError(Exception):
    """The server can't continue a reply, or reports no token probabilities."""


@dataclass
class _Lead:
    """The tools whose names start with one token, and that token's probability."""

    token: str
    tools: list[ToolSpec]
    probability: float


class Chooser:
    def __init__(self, ask: Ask, system: str, episodes: list[Episode], line: Line) -> None:
        self._ask, self._system, self._line = ask, system, line
        self._past, self._open = episodes[:-1], episodes[-1]
        self._tools = {tool.name: tool for tool in ask.tools}
        self.menu = menu_of(ask.tools, ask.variables)
        results = [fact.result for e in episodes for fact in e.facts if not fact.failed]
        said = [text for episode in episodes for text in (episode.question, episode.answer)]
        self._known = "\n".join([system, ask.variables, *said, *results])

    def calls(self) -> list[ToolCall]:
        if not self._line.capabilities.continues:
            raise NoProbabilitiesError
        facts = self._open.facts
        if any(REFUSED in fact.result for fact in facts):
            return []
        if not facts:
            call = self._first()
        elif facts[-1].failed:
            call = self._after_error()
        else:
            call = self._next(facts)
        calls: list[ToolCall] = []
        several = not facts and evidence.may_ask_for_several(self._open.question)
        while call and len(calls) < _MAX_CALLS:
            calls.append(call)
            # Calls that need no result of another belong in the same reply.
            may_go_on = several and not self._tools[call.name]._objects
            call = self._next([Fact(made, _PENDING) for made in calls]) if may_go_on else None
        return calls

    def _first(self) -> ToolCall | None:
        leads = self._leads("gate", [])
        wanted = sum(lead.probability for lead in leads)
        shares_words = bool(self._asked_about([]))
        if wanted < (_GATE_WITH_SHARED_WORDS if shares_words else _GATE):
            return None
        best = self._write(leads[0], [])
        if best is None or not self._is_guessed(best):
            return best
        return self._another(leads, [], {best.name}) or (best if wanted >= _SURE else None)

    def _another(self, leads: list[_Lead], facts: list[Fact], tried: set[str]) -> ToolCall | None:
        """A call to a different tool, which may supply what the model had to guess."""
        for lead in _among(leads, self._tools.keys() - tried)[:1]:
            call = self._write(lead, facts)
            if call and not self._is_guessed(call) and not self._was_made(call, self._open.facts):
                return call
        return None

    def _after_error(self) -> ToolCall | None:
        facts = self._open.facts
        errors = [fact for fact in facts if fact.failed]
        if len(errors) >= _MAX_ERRORS:
            return None
        failed = errors[-1]
        if tool := self._tools.get(failed.call.name):
            retry = self._write(_Lead(f" {tool.name}", [tool], 1), facts)
            # An error may list the valid values, but one that was not asked for won't do.
            if retry and not self._was_made(retry, facts) and not self._is_guessed(retry):
                return retry
        good = [fact for fact in facts if not fact.failed]
        return self._another(self._leads("recover", good), good, {fact.call.name for fact in facts})

    def _next(self, facts: list[Fact]) -> ToolCall | None:
        """A further call needs the model to be sure of it, or the question to point at it."""
        is_lookahead = facts[-1].result == _PENDING
        open_words = self._open_words(facts)
        again = evidence.times_asked(self._open.question) > 1
        if not open_words and not again and not any(fact.failed for fact in facts):
            return None
        leads = self._leads("go on?", facts)
        pointed = self._asked_about(facts)
        sure = [lead for lead in leads if lead.probability >= _SURE]
        if is_lookahead:
            leads = [lead for lead in leads if lead.probability >= 1 - _GATE]
        for lead in (sure or _among(leads, pointed))[:1]:
            figures = [] if is_lookahead else evidence.figures_in(self._known)
            doubted = self._tools.keys() - pointed
            call = self._write(lead, facts, doubted)
            if call and figures and self._is_guessed(call):
                call = self._write(lead, facts, doubted, figures)
            if call is None or self._is_guessed(call):
                return None
            if is_lookahead and not self._stands_alone(call, facts):
                return None
            repeats = sum(self._was_made(call, [fact]) for fact in facts)
            allowed = evidence.times_asked(self._open.question) if is_lookahead else 1
            return call if repeats < (allowed if not call.arguments or sure else 1) else None
        return None

    def _stands_alone(self, call: ToolCall, pending: list[Fact]) -> bool:
        """A different tool given only values that are spoken for is waiting for a result."""
        if any(fact.call.name == call.name for fact in pending):
            return True
        taken = {str(v).lower() for fact in pending for v in evidence.leaves(fact.call.arguments)}
        values = {str(value).lower() for value in evidence.leaves(call.arguments)}
        return not self._tools[call.name]._objects and not (values and values <= taken)

    def _open_words(self, facts: list[Fact]) -> set[str]:
        """The words of the question that no call so far accounts for."""
        words = evidence.topic(self._open.question)
        for fact in facts:
            if not fact.failed and (tool := self._tools.get(fact.call.name)):
                words -= evidence.topic_of(tool) | evidence.topic(str(fact.call.arguments))
        return words

    def _asked_about(self, facts: list[Fact]) -> set[str]:
        words = self._open_words(facts)
        unfinished = {f.call.name for f in facts if f.failed} - {
            f.call.name for f in facts if not f.failed
        }
        return unfinished | {
            n for n, tool in self._tools.items() if words & evidence.topic_of(tool)
        }

    def _is_guessed(self, call: ToolCall) -> bool:
        return evidence.is_guessed(call, self._tools[call.name], self._open.question, self._known)

    @staticmethod
    def _was_made(call: ToolCall, facts: list[Fact]) -> bool:
        return any((f.call.name, f.call.arguments) == (call.name, call.arguments) for f in facts)

    def _leads(self, purpose: str, facts: list[Fact]) -> list[_Lead]:
        """One token shows where the model is heading. The likeliest lead comes first."""
        reply = self._continue(purpose, facts, "", max_tokens=1, grammar=None)
        if not reply.tokens:
            raise NoProbabilitiesError
        leads = []
        for token, probability in reply.tokens[0].likeliest.items():
            start = token.strip()
            tools = [tool for tool in self._ask.tools if tool.name.startswith(start)]
            if start and tools and start.lower() != NO_CALL:
                leads.append(_Lead(f" {start}", tools, probability))
        return sorted(leads, key=lambda lead: -lead.probability)

    def _write(
        self,
        lead: _Lead,
        facts: list[Fact],
        doubted: Collection[str] = (),
        figures: Sequence[str] = (),
    ) -> ToolCall | None:
        """The call that a lead ends in. One to a `doubted` tool counts only if the name is sure."""
        tools = lead.tools
        if len(tools) == 1 and not tools[0].parameters["properties"]:
            return ToolCall(tools[0].name)
        begun = f" {tools[0].name}" if len(tools) == 1 else lead.token
        grammar = call_grammar(tools, len(begun) - 1, figures)
        reply = self._continue("call", facts, begun, self._ask.settings.max_tokens, grammar)
        reply = replace(reply, text=(begun + reply.text).strip())
        if reply.cut_off:
            self._line.read(replace(reply, text=""), tools)
        parsed = parse_reply(reply.text, {tool.name: tool.parameters for tool in tools})
        for name, arguments in parsed.calls[:1]:
            name_tokens = itertools.takewhile(lambda token: "(" not in token.text, reply.tokens)
            certainty = lead.probability * math.prod(token.probability for token in name_tokens)
            if name in self._tools and (name not in doubted or certainty >= _SURE):
                return ToolCall(name, arguments)
        return None

    def _continue(
        self, purpose: str, facts: list[Fact], begun: str, max_tokens: int, grammar: str | None
    ) -> Reply:
        episodes = [*self._past, Episode(self._open.question, facts)]
        request = Request(
            log_messages(self.menu, self._system, episodes, begun),
            replace(self._ask.settings, think=None, max_tokens=max_tokens),
            grammar=grammar,
            top_tokens=1 if grammar else _TOP_TOKENS,
            stop=(" ->", "\n") if grammar else (),
        )
        return self._line.send(purpose, request, [], show_as="call")


def _among(leads: list[_Lead], names: set[str]) -> list[_Lead]:
    narrowed = (replace(lead, tools=[t for t in lead.tools if t.name in names]) for lead in leads)
    return [lead for lead in narrowed if lead.tools and lead.probability >= _POSSIBLE]

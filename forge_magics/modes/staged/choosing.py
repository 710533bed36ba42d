"""Decide the next calls from the model's token probabilities and the evidence for each call."""

from __future__ import annotations

from dataclasses import replace

from ...messages import ToolCall
from ...tools.runner import REFUSED
from ..asking import Ask, Line
from . import evidence
from .episodes import Episode, Fact
from .proposing import Lead, Proposal, Proposer

# Probabilities, picked on the tuning half of the benchmark.
_GATE = 0.7
_GATE_WITH_SHARED_WORDS = 0.4
_SURE = 0.9
_LIKELY = 0.3
_POSSIBLE = 0.04
_MAX_CALLS = 8
_MAX_ERRORS = 3
_PENDING = "..."


class Chooser:
    def __init__(self, ask: Ask, system: str, episodes: list[Episode], line: Line) -> None:
        self.model = Proposer(ask, system, episodes, line)
        self._note = line.watch.note
        self._question, self._facts = episodes[-1].question, episodes[-1].facts
        had_calls = len(episodes) > 1 and bool(episodes[-2].facts)
        self._follows_a_call = had_calls and evidence.is_short_follow_up(self._question)
        self._tools = {tool.name: tool for tool in ask.tools}

    def calls(self) -> list[ToolCall]:
        facts = self._facts
        if any(REFUSED in fact.result for fact in facts):
            return []
        if not facts:
            proposal = self._first()
        elif facts[-1].failed:
            proposal = self._after_error()
        else:
            proposal = self._next(facts)
        calls: list[ToolCall] = []
        several = not facts and evidence.may_ask_for_several(self._question)
        while proposal and len(calls) < _MAX_CALLS:
            calls.append(proposal.call)
            if proposal.left_out:
                names = ", ".join(proposal.left_out)
                self._note(f"Left out {names} from {proposal.call.name}: the model had guessed.")
            # Calls that need no result of another belong in the same reply.
            may_go_on = several and not self._tools[proposal.call.name]._objects
            proposal = self._next([Fact(call, _PENDING) for call in calls]) if may_go_on else None
        return calls

    def _first(self) -> Proposal | None:
        leads = self.model.leads("gate", [])
        wanted = sum(lead.probability for lead in leads)
        gate = _GATE_WITH_SHARED_WORDS if self._pointed_at([]) else _GATE
        if wanted < (_POSSIBLE if self._follows_a_call else gate):
            return None
        best = self.model.write(leads[0], [])
        if best is None or not best.unsourced:
            return best
        if supplier := self._another(leads, [], {best.call.name}):
            return supplier
        if wanted >= _SURE and not best.doubtful:
            return best
        if wanted >= _GATE and (copied := self._copied(best)):
            return copied
        if wanted >= _GATE:
            names = ", ".join(best.unsourced)
            self._note(f"{best.call.name} was not called: the model had to guess {names}.")
        return None

    def _copied(self, guess: Proposal) -> Proposal | None:
        """The call again with its one argument copied from a question that points at the tool."""
        tool = self._tools[guess.call.name]
        phrases = evidence.phrases_in(self._question, tool)
        is_text = [type(value) for value in guess.call.arguments.values()] == [str]
        if not (is_text and phrases and tool.name in self._pointed_at([])):
            return None
        copied = self.model.write(Lead(f" {tool.name}", [tool], 1), [], phrases=phrases)
        return copied if copied and not copied.unsourced else None

    def _another(self, leads: list[Lead], facts: list[Fact], tried: set[str]) -> Proposal | None:
        """A call to a different tool, which may supply what the model had to guess."""
        for lead in _among(leads, self._tools.keys() - tried)[:2]:
            other = self.model.write(lead, facts)
            if other and not other.unsourced:
                return other
        return None

    def _after_error(self) -> Proposal | None:
        facts = self._facts
        if sum(fact.failed for fact in facts) >= _MAX_ERRORS:
            return None
        if tool := self._tools.get(facts[-1].call.name):
            retry = self.model.write(Lead(f" {tool.name}", [tool], 1), facts)
            # An error may list the valid values, but one that was not asked for won't do.
            if retry and not retry.unsourced and not _times_made(retry.call, facts):
                return retry
        good = [fact for fact in facts if not fact.failed]
        tried = {fact.call.name for fact in facts}
        return self._another(self.model.leads("recover", good), good, tried)

    def _next(self, facts: list[Fact]) -> Proposal | None:
        """A further call needs the model to be sure of it, or the question to point at it."""
        is_ahead = facts[-1].result == _PENDING
        times = evidence.times_asked(self._question) if is_ahead else 1
        pointed = self._pointed_at(facts)
        if not (pointed or times > 1 or self._open_words(facts)):
            return None
        leads = self.model.leads("go on?", facts)
        leads = [lead for lead in leads if not is_ahead or lead.probability >= _LIKELY]
        sure = [lead for lead in leads if lead.probability >= _SURE]
        for lead in (sure or _among(leads, pointed))[:1]:
            proposal = self.model.write(lead, facts)
            if proposal and proposal.unsourced and not is_ahead:
                proposal = self.model.write(lead, facts, evidence.figures_in(self.model.known))
            if proposal is None or proposal.unsourced:
                return None
            call = proposal.call
            is_wanted = call.name in pointed or proposal.name_probability >= _SURE
            is_new = _times_made(call, facts) < times
            if is_wanted and is_new and (not is_ahead or self._stands_alone(call, facts)):
                return proposal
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
        words = evidence.topic(self._question)
        for fact in facts:
            if not fact.failed and (tool := self._tools.get(fact.call.name)):
                words -= evidence.topic_of(tool) | evidence.topic(str(fact.call.arguments))
        return words

    def _pointed_at(self, facts: list[Fact]) -> set[str]:
        """The tools that share an open word, and those that have so far only failed."""
        words = self._open_words(facts)
        tried = {fact.call.name for fact in facts}
        worked = {fact.call.name for fact in facts if not fact.failed}
        sharing = {name for name, tool in self._tools.items() if words & evidence.topic_of(tool)}
        return sharing | (tried - worked)


def _times_made(call: ToolCall, facts: list[Fact]) -> int:
    return sum((f.call.name, f.call.arguments) == (call.name, call.arguments) for f in facts)


def _among(leads: list[Lead], names: set[str]) -> list[Lead]:
    narrowed = (replace(lead, tools=[t for t in lead.tools if t.name in names]) for lead in leads)
    return [lead for lead in narrowed if lead.tools and lead.probability >= _POSSIBLE]

"""Decide the next calls from the model's token probabilities and the evidence for each call."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...core.messages import ToolCall
from ...core.notes import Kind
from ...tools.spec import ToolSpec
from ..asking import Ask, Line
from . import evidence
from .crossing import crossings
from .episodes import Episode, Fact
from .proposing import Lead, Proposal, Proposer

# Probabilities, picked on the tuning half of the benchmark.
_GATE = 0.7
_GATE_WITH_A_HINT = 0.4
_SURE = 0.9
_PROBABLE = 0.6
_LIKELY = 0.3
_POSSIBLE = 0.04
_MAX_CALLS = 8
_MAX_ERRORS = 3
_PENDING = "..."


class Chooser:
    def __init__(self, ask: Ask, system: str, episodes: list[Episode], line: Line) -> None:
        self.model = Proposer(ask, system, episodes, line)
        self._note = lambda text: line.watch.note(Kind.STORED(text=text))
        self._question, self._facts = episodes[-1].question, episodes[-1].facts
        had_calls = len(episodes) > 1 and bool(episodes[-2].facts)
        self._follows_a_call = had_calls and evidence.is_short_follow_up(self._question)
        self._tools = {tool.name: tool for tool in ask.tools}

    def calls(self) -> list[ToolCall]:
        facts = self._facts
        if any(fact.known.status == "refused" for fact in facts):
            return []
        if not facts:
            proposal = self._first()
        elif facts[-1].failed:
            proposal = self._after_error()
        else:
            proposal = self._after_results()
        calls: list[ToolCall] = []
        several = not facts and evidence.may_ask_for_several(self._question)
        while proposal and len(calls) < _MAX_CALLS:
            calls.append(proposal.call)
            if proposal.left_out:
                names = ", ".join(proposal.left_out)
                self._note(f"Left out {names} from {proposal.call.name}: the model had guessed.")
            # Calls that need no result of another belong in the same reply.
            may_go_on = several and not self._tools[proposal.call.name]._objects
            proposal = self._beside(calls) if may_go_on else None
        return calls + crossings(calls, self._question)

    def _first(self) -> Proposal | None:
        leads = self.model.leads("gate", [])
        wanted = sum(lead.probability for lead in leads)
        is_hinted = self._pointed_at([]) or evidence.has_a_code(self._question)
        gate = _GATE_WITH_A_HINT if is_hinted else _GATE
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
            if fed := self._from_results(tool):
                return fed
        good = [fact for fact in facts if not fact.failed]
        tried = {fact.call.name for fact in facts}
        return self._another(self.model.leads("recover", good), good, tried)

    def _from_results(self, tool: ToolSpec) -> Proposal | None:
        """The failed call again, on what the call before it returned."""
        earlier = [f for f in self._facts if not f.failed and f.call.name != tool.name][-1:]
        if not earlier or earlier[0].feeds(self._facts[-1].call, self._question):
            return None
        result = earlier[0].content
        figures, phrases = evidence.figures_in(result), evidence.texts_in(result)
        fed = self.model.write(Lead(f" {tool.name}", [tool], 1), self._facts, figures, phrases)
        is_new = fed and not fed.unsourced and not _times_made(fed.call, self._facts)
        return fed if fed and is_new and earlier[0].feeds(fed.call, self._question) else None

    def _beside(self, calls: list[ToolCall]) -> Proposal | None:
        """Another call for the same reply. Repeating a tool takes a new value from the question."""
        pending = [Fact(call, _PENDING) for call in calls]
        used = [value for call in calls for value in evidence.leaves(call.arguments)]
        times = evidence.times_asked(self._question)
        may_repeat = (
            times > len(calls)
            and times not in used
            and _times_made(calls[0], pending) == len(calls)
        )
        if not (may_repeat or self._open_words(pending)):
            return None
        pointed = self._pointed_at(pending)
        called = {call.name for call in calls}
        leads = [
            lead for lead in self.model.leads("go on?", pending) if lead.probability >= _LIKELY
        ]
        sure = [lead for lead in leads if lead.probability >= _SURE]
        for lead in (sure or _among(leads, pointed | called))[:1]:
            proposal = self.model.write(lead, pending)
            if proposal is None or proposal.unsourced:
                return None
            call, is_sure = proposal.call, proposal.name_probability >= _SURE
            fresh = [value for value in evidence.leaves(call.arguments) if value not in used]
            if any(_restates(call, earlier) for earlier in calls):
                is_wanted = may_repeat and is_sure
            elif call.name in called:
                is_wanted = is_sure or any(evidence.mentions(self._question, v) for v in fresh)
            else:
                is_wanted = (is_sure or call.name in pointed) and self._stands_alone(call, used)
            if is_wanted:
                return proposal
        return None

    def _after_results(self) -> Proposal | None:
        """The model would go through every tool in turn, so the question must back it up."""
        facts, question = self._facts, self._question
        pointed = self._pointed_at(facts)
        has_answer = evidence.is_of_the_kind_asked(facts[-1].content, question)
        if not pointed and (has_answer or not self._open_words(facts)):
            return None
        # A name or a code is more often a step on the way than a figure is.
        enough = _SURE if evidence.is_figure(facts[-1].content) else _PROBABLE
        leads = self.model.leads("go on?", facts)
        sure = [lead for lead in leads if lead.probability >= _SURE]
        likely = [lead for lead in leads if lead.probability >= enough]
        for lead in (sure or _among(leads, pointed) or likely)[:1]:
            proposal = self.model.write(lead, facts)
            if proposal is None:
                return None
            chance = proposal.name_probability
            if _guessed_a_number(proposal) and (proposal.call.name in pointed or chance >= _SURE):
                proposal = self.model.write(lead, facts, evidence.figures_in(self.model.known))
            if proposal is None or proposal.unsourced or _times_made(proposal.call, facts):
                return None
            call = proposal.call
            is_fed = chance >= enough and facts[-1].feeds(call, question) and not has_answer
            is_another_part = chance >= _SURE and evidence.may_ask_for_several(question)
            if call.name in pointed or is_fed or is_another_part:
                return proposal
        return None

    def _stands_alone(self, call: ToolCall, used: list[Any]) -> bool:
        """A different tool given only values that are spoken for is waiting for a result."""
        taken = {str(value).lower() for value in used}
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


def _guessed_a_number(proposal: Proposal) -> bool:
    return any(type(proposal.call.arguments[name]) in (int, float) for name in proposal.unsourced)


def _restates(call: ToolCall, earlier: ToolCall) -> bool:
    """Whether they differ only in letter case, or in arguments that one of them leaves out."""
    shared = call.arguments.keys() & earlier.arguments.keys()
    return (call.name, bool(shared)) == (earlier.name, bool(call.arguments)) and all(
        str(call.arguments[name]).lower() == str(earlier.arguments[name]).lower() for name in shared
    )


def _times_made(call: ToolCall, facts: list[Fact]) -> int:
    return sum((f.call.name, f.call.arguments) == (call.name, call.arguments) for f in facts)


def _among(leads: list[Lead], names: set[str]) -> list[Lead]:
    narrowed = (replace(lead, tools=[t for t in lead.tools if t.name in names]) for lead in leads)
    return [lead for lead in narrowed if lead.tools and lead.probability >= _POSSIBLE]

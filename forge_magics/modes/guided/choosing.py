"""Decide the next calls, from the model's probabilities and the evidence for each call."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...core.mentions import Text, nearest
from ...core.messages import Step, ToolCall
from ...core.notes import Kind
from ...tools.purity import only_reads
from ...tools.spec import ToolSpec
from ...tools.vocabulary import text_parameters
from ..asking import Ask, Line
from .evidence import Evidence, identity, required
from .prompts import Prompts
from .proposing import Proposer, proposer
from .reviewing import Reviewed, Reviewer, offering

# What a tool's chance is multiplied by: for each value at hand that it can take, each word that
# it shares with the question, and each value that it needs and nobody has given.
_FOR_A_VALUE = 8.0
_FOR_A_WORD = 4.0
_FOR_A_LACK = 0.02
_LEAST_CHANCE = 0.002
_LIKELY = 0.5
_UNLIKELY = 0.1
_LEAST_WISH = 0.005
# With its likeliest tool below the first, the model has none in mind. Below the second, it is torn.
_ANY_TOOL, _SURE_TOOL = 0.25, 0.4
# A further tool must have had this chance for the question alone, and this once the facts are in.
_AT_FIRST, _WITH_FACTS = 0.02, 0.003
_TRIES = 2
_MAX_ERRORS = 3
_LONGEST_VALUE = 40
_CLAUSE_END = re.compile(r"[,;.?!\n]\s|[，；。？！]")


class Chooser:
    """A tool that may act on something is only ever called as the model's own first choice."""

    def __init__(self, ask: Ask, prompts: Prompts, line: Line) -> None:
        self._prompts, self._line, self._must_call = prompts, line, ask.must_call
        self._tools, self._levers = prompts.tools, line.family.levers
        self._by_name = {tool.name: tool for tool in self._tools}
        self._evidence = Evidence(prompts.system, prompts.episodes, prompts.vocabulary)
        self._question = prompts.episodes[-1].question
        self._model = proposer(prompts.transcript(), self._tools, line, "text")
        self.has_no_use_for_tools = False

    @property
    def words(self) -> Step | None:
        return self._model.words

    def calls(self) -> list[ToolCall]:
        facts = self._evidence.facts
        if any(fact.known.status == "refused" for fact in facts):
            return []
        if not facts:
            chosen = self._first()
        elif facts[-1].failed:
            chosen = self._after_failure()
        else:
            chosen = (facts[-1].known.is_empty and self._mended()) or self._after_results()
        for each in chosen:
            guess = Kind.GUESSED(names=", ".join(each.doubts), tool=each.call.name)
            for note in [*each.notes, *[guess] * bool(each.doubts)]:
                self._line.watch.note(note)
        return [each.call for each in chosen]

    def _first(self) -> list[Reviewed]:
        is_hinted = self._levers.sources and any(map(self._evidence.named, self._tools))
        wish = 1.0 if self._must_call or is_hinted else self._model.wish()
        if wish < self._levers.first_call and not self._stands_out(wish):
            self.has_no_use_for_tools = wish < _UNLIKELY and self.words is None
            return self._from_the_question() if wish >= _LIKELY else []
        chances = self._model.chances(self._tools)
        best = max(chances.values(), default=0)
        if best < _ANY_TOOL and not (
            self._must_call or is_hinted or self._evidence.question.numbers
        ):
            return []
        doubted: list[Reviewed] = []
        for tool in self._ranked(chances, _LEAST_CHANCE)[:_TRIES]:
            drafted = self._drafted(self._model, tool)
            if sound := _sound(drafted):
                if best < _SURE_TOOL and not self._evidence.named(tool):
                    sound[0].notes.append(Kind.UNSURE(tool=tool.name))
                return sound
            doubted = doubted or drafted[:1]
            if found := self._for_named_values():
                return found
        if doubted and not self._must_call:
            names = ", ".join(doubted[0].doubts)
            self._line.watch.note(Kind.NOT_CALLED(tool=doubted[0].call.name, names=names))
        return doubted if self._must_call else []

    def _from_the_question(self) -> list[Reviewed]:
        """A model that calls on small talk too is believed if the question gives an argument."""
        holds = self._evidence.question.holds
        return [
            each for each in self._own_choice() if any(map(holds, each.call.arguments.values()))
        ]

    def _stands_out(self, wish: float) -> bool:
        """A system prompt can lower every wish alike, so a low one is held against a greeting's."""
        is_faint = _LEAST_WISH < wish < _UNLIKELY
        return is_faint and wish > 3 * self._asked_anew("Hello.").wish()

    def _ranked(self, chances: dict[str, float], least: float) -> list[ToolSpec]:
        """The model's first choice, and others of its choices that can do no harm."""
        known = [tool for tool in self._tools if tool.name in chances]
        known.sort(key=lambda tool: -chances[tool.name])
        if not self._levers.sources:
            return known[:1]
        others = (t for t in known[1:] if chances[t.name] >= least and only_reads(t.function))
        evidence = self._evidence
        words = evidence.shared_words(self._tools) if self._levers.words else {}

        def score(tool: ToolSpec) -> float:
            return (
                chances[tool.name]
                * _FOR_A_VALUE ** len(evidence.at_hand(tool))
                * _FOR_A_WORD ** words.get(tool.name, 0)
                * _FOR_A_LACK ** len(evidence.lacking(tool))
            )

        return sorted([*known[:1], *others], key=lambda tool: -score(tool))

    def _drafted(self, model: Proposer, tool: ToolSpec, alone: bool = False) -> list[Reviewed]:
        """The calls that the model writes when it begins with `tool`, less those already made."""
        draft = model.write(tool, alone=alone)
        reviewer = Reviewer(model, self._evidence)
        found: dict[str, Reviewed] = {}
        for call in draft.calls:
            if (its_tool := self._by_name.get(call.name)) is None:
                continue
            if self._levers.sources:
                each = reviewer.review(call, its_tool, draft.sureness, len(draft.calls) == 1)
            else:
                each = reviewer.tidied(call, its_tool)
            if not self._evidence.was_made(each.call, its_tool):
                found.setdefault(identity(each.call, its_tool), each)
        return list(found.values())

    def _after_results(self) -> list[Reviewed]:
        if self._levers.go_on and (further := self._for_named_values() or self._for_results()):
            return further
        own = self._own_choice() if self._model.wish() >= self._levers.own_call else []
        own = [each for each in own if not self._evidence.feeds_itself(each.call)]
        return own or self._with_a_result()

    def _own_choice(self) -> list[Reviewed]:
        chances = self._model.chances(self._tools)
        first = [tool for tool in self._tools if chances.get(tool.name, 0) >= _LIKELY][:1]
        return _sound(each for tool in first for each in self._drafted(self._model, tool))

    def _for_named_values(self) -> list[Reviewed]:
        """A look-up of what the question names and no call has taken, from its own clause."""
        evidence = self._evidence
        ready = [t for t in self._tools if evidence.named(t) and not evidence.lacking(t)]
        ready = [tool for tool in ready if only_reads(tool.function)]
        if not (ready and self._levers.go_on):
            return []
        values = [v for tool in ready for named in evidence.named(tool).values() for v in named]
        clauses = [part for part in _CLAUSE_END.split(self._question) if Text(part).among(values)]
        model = self._asked_anew(", ".join(clauses) or self._question)
        if model.wish() < self._levers.next_call:
            return []
        chances = model.chances(ready)
        best = max(ready, key=lambda tool: chances.get(tool.name, 0))
        found = self._on_fresh_values(model, best) if chances else []
        if found and evidence.facts and chances.get(best.name, 0) < _UNLIKELY:
            found[0].notes.append(Kind.UNSURE(tool=best.name))
        return found

    def _for_results(self) -> list[Reviewed]:
        """A call on what a tool has returned."""
        evidence = self._evidence
        called = {fact.call.name for fact in evidence.facts if not fact.failed}
        ready = [
            tool
            for tool in self._tools
            if tool.name not in called and not evidence.lacking(tool)
            if evidence.may_take_a_result(tool)
        ]
        if ready and self._line.capabilities.continues:
            at_first = self._asked_anew(self._question).chances(self._tools, remembered=True)
            ready = [tool for tool in ready if at_first[tool.name] >= _AT_FIRST]
            ready.sort(key=lambda tool: -at_first[tool.name])
        else:
            # Here each question costs a whole reply, so it takes a value that the data knows.
            ready = [tool for tool in ready if evidence.at_hand(tool)]
        if not ready:
            return []
        facts = "\n".join(str(fact) for fact in evidence.facts if not fact.failed)
        model = self._asked_anew(f"Known so far:\n{facts}\n\n{self._question}")
        if model.wish() < self._levers.next_call:
            return []
        possible = self._ranked(model.chances(self._tools), _WITH_FACTS)
        return next((self._on_fresh_values(model, t) for t in ready if t in possible), [])

    def _asked_anew(self, question: str) -> Proposer:
        return proposer(self._prompts.asked_anew(question), self._tools, self._line, "call")

    def _on_fresh_values(self, model: Proposer, tool: ToolSpec) -> list[Reviewed]:
        """Shown the facts, a small model tends to ask about the same thing again."""
        evidence = self._evidence
        at_hand = evidence.figures_for(tool) | evidence.at_hand(tool)
        choices = {name: values for name, values in at_hand.items() if name in required(tool)}
        is_narrow = len(choices) == 1 and only_reads(tool.function)
        drafted = self._drafted(model, offering(tool, choices) if is_narrow else tool, alone=True)
        return [
            each
            for each in _sound(drafted)
            if any(map(evidence.is_fresh, each.call.arguments.values()))
        ]

    def _after_failure(self) -> list[Reviewed]:
        if not self._levers.repair or sum(f.failed for f in self._evidence.facts) >= _MAX_ERRORS:
            return []
        return self._mended() or self._own_choice() or self._with_a_result()

    def _with_a_result(self) -> list[Reviewed]:
        """A look-up that failed, again on what another tool has returned."""
        facts = self._evidence.facts
        latest = {fact.call.name: fact for fact in facts}
        results = [f.result for f in facts if not f.failed and len(f.result) <= _LONGEST_VALUE]
        fresh = [text for text in results if self._evidence.is_fresh(text) and not text.isdigit()]
        for tool in self._tools if fresh and self._levers.repair else []:
            failed = tool.name in latest and latest[tool.name].failed
            needs = required(tool)
            if failed and needs == text_parameters(tool)[:1] != [] and only_reads(tool.function):
                narrow = offering(tool, {needs[0]: fresh})
                return _sound(self._drafted(self._model, narrow, alone=True))
        return []

    def _mended(self) -> list[Reviewed]:
        """The last call again, with the nearest values that the data holds."""
        call = self._evidence.facts[-1].call
        tool = self._by_name.get(call.name)
        if tool is None or not (self._levers.repair and only_reads(tool.function)):
            return []
        unknown = self._evidence.unknown(call, tool).items()
        choices = {name: nearest(str(call.arguments[name]), values) for name, values in unknown}
        if not (choices := {name: near for name, near in choices.items() if near}):
            return []
        again = Reviewer(self._model, self._evidence).again(call, tool, choices)
        if again is None or self._evidence.was_made(again.call, tool):
            return []
        return [Reviewed(again.call, notes=again.notes)]


def _sound(drafted: Iterable[Reviewed]) -> list[Reviewed]:
    return [each for each in drafted if not each.doubts]

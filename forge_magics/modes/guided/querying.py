"""Have a small model write SQL as plain text, which it does far better than inside a call."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from ...core.mentions import Text
from ...core.messages import Message, ToolCall
from ...core.notes import Kind, Note
from ...core.numbers import values_in
from ...tables.database import Named, QueryError, Tables
from ...tables.syntax import Query, literal
from ...wires.wire import Request, Token
from ..asking import Ask, Line, cut_off
from ..transcript import as_json
from . import restarting
from .episodes import Episode
from .restarting import Restart

_TASK = "Write one DuckDB query that answers the question."
_EXAMPLE_TABLE = """\
CREATE TABLE parcels (
  sent TIMESTAMP,
  depot VARCHAR, -- 'North', 'Harbour'
  status VARCHAR, -- 'late', 'lost', 'delivered'
  kg DOUBLE,
  fee DOUBLE,
);"""
_EXAMPLES = {
    "how many parcels were late\n(status = 'late')": (
        "SELECT count(*) FROM parcels WHERE status = 'late'"
    ),
    "and the highest fee?\n(fee)": "SELECT max(fee) FROM parcels WHERE status = 'late'",
    "Total fee in 1998\n(fee)": "SELECT sum(fee) FROM parcels WHERE year(sent) = 1998",
    "Mean kg in May 1997\n(kg)": (
        "SELECT avg(kg) FROM parcels WHERE year(sent) = 1997 AND month(sent) = 5"
    ),
    "Mean fee per depot\n(depot, fee)": "SELECT depot, avg(fee) FROM parcels GROUP BY depot",
    "How many depots are there?\n(depot)": "SELECT count(DISTINCT depot) FROM parcels",
    "Which depot has the largest total weight?\n(depot)": (
        "SELECT depot, sum(kg) FROM parcels GROUP BY depot ORDER BY sum(kg) DESC LIMIT 1"
    ),
    "Quand est parti le colis le plus léger ?": "SELECT sent, kg FROM parcels ORDER BY kg LIMIT 1",
    "Wie viele Pakete je Lager?": "SELECT depot, count(*) FROM parcels GROUP BY depot",
    "Median fee above 5 kg, and how does it correlate with weight?\n(kg, fee)": (
        "SELECT median(fee), corr(fee, kg) FROM parcels WHERE kg > 5"
    ),
}
_FENCE = "```"
_AFRESH = Restart("SELECT")
_MAX_HINTS = 8
# A question of so few words, and with no column in it, leans on the one before.
_FRAGMENT = 4
_MAX_TOKENS = 300
_REWRITES = 3
# Of a condition that nothing in the conversation gives.
_UNLIKELY = 0.25
_YEARS = range(1800, 2200)


class QueryWriter:
    def __init__(
        self, ask: Ask, tables: Tables, system: str, episodes: list[Episode], line: Line
    ) -> None:
        self._ask, self._tables, self._line = ask, tables, line
        self._system, self._episodes = system, episodes
        self._name = tables.tool.name
        self._tokens: list[Token] = []

    def calls(self) -> list[ToolCall]:
        """None if the model's query reads no table."""
        messages = self._messages()
        text = self._written(messages)
        notes: list[Note] = []
        for _ in range(_REWRITES):
            try:
                query = self._tables.checked(text)
            except QueryError as fault:
                text = self._mended(messages, text, fault, notes)
                continue
            if not query.tables and not self._ask.must_call:
                return []
            if (reviewed := self._reviewed(messages, text, query, notes)) is None:
                break
            text = reviewed
        for note in dict.fromkeys(notes):
            self._line.watch.note(note)
        return [ToolCall(self._name, {"query": text})]

    def _messages(self) -> list[Message]:
        messages = [_said("system", "\n\n".join(filter(None, [self._system, _TASK])))]
        for at, (question, query) in enumerate(_EXAMPLES.items()):
            messages += _exchange(f"{_EXAMPLE_TABLE}\n\n{question}" if at == 0 else question, query)
        opening = f"{self._described()}\n\n"
        asked = ""
        for episode in self._episodes[:-1]:
            if done := [f for f in episode.facts if f.call.name == self._name and not f.failed]:
                query = str(done[-1].call.arguments.get("query"))
                messages += _exchange(opening + self._with_values(episode.question, asked), query)
                opening, asked = "", episode.question
        question = self._with_values(self._episodes[-1].question, asked)
        messages.append(_said("user", opening + question))
        for fact in self._episodes[-1].facts:
            if fact.call.name == self._name and fact.failed:
                messages += _objection(str(fact.call.arguments.get("query")), fact.result)
        return messages

    def _described(self) -> str:
        tables = self._tables
        named = [column for e in self._episodes for column in tables.columns_in(e.question)]
        return "\n".join(map(str, [*(t.around(named) for t in tables.outlines), *tables.links]))

    def _with_values(self, question: str, before: str) -> str:
        values = self._tables.named_in(question)
        taken = {each.column.name for each in values}
        if (
            before
            and len(Text(question).words) <= _FRAGMENT
            and not self._tables.columns_in(question)
        ):
            earlier = self._tables.named_in(before)
            kept = [each for each in earlier if each.column.name not in taken]
            question = f"{before} {question}" if kept and kept == earlier else question
            values, taken = kept + values, taken | {each.column.name for each in kept}
        columns = [c.written for c in self._tables.columns_in(question) if c.name not in taken]
        named = ", ".join([*columns, *map(str, values)][:_MAX_HINTS])
        for link in self._tables.links_for(question):
            named += f"; FROM {link.joined}"
        return f"{question}\n({named})" if named else question

    def _written(self, messages: list[Message], start: Restart = _AFRESH) -> str:
        line, settings = self._line, self._ask.settings
        settings = settings.but(max_tokens=min(settings.max_tokens, _MAX_TOKENS))
        request = Request(messages, settings)
        if line.capabilities.continues:
            choices = " | ".join(map(as_json, start.choices))
            grammar = f"root ::= {choices}" if choices and line.capabilities.constrains else None
            request = replace(
                request, begun=start.begun, stop=(_FENCE,), grammar=grammar, top_tokens=1
            )
        reply = line.send("query", request, [], show_as="call")
        self._tokens = reply.tokens
        if reply.cut_off:
            raise cut_off()
        text = start.begun + reply.text if line.capabilities.continues else _unfenced(reply.text)
        return text.strip().removesuffix(";").strip()

    def _mended(
        self, messages: list[Message], text: str, fault: QueryError, notes: list[Note]
    ) -> str:
        notes.append(Kind.QUERY_REDONE(fault=str(fault).partition("\n")[0]))
        start = restarting.after_fault(text, fault, self._tables, self._episodes[-1].question)
        if start and self._line.capabilities.constrains:
            return self._written(messages, start)
        if fault.absent and not fault.near:
            value = literal(fault.absent.value)
            notes.append(Kind.NO_SUCH_VALUE(column=fault.absent.column, value=value))
        return self._written([*messages, *_objection(text, str(fault))])

    def _reviewed(
        self, messages: list[Message], text: str, query: Query, notes: list[Note]
    ) -> str | None:
        """The query written again, if it drops a value of the question or invents one."""
        guesses = self._guesses(query)
        for guess in guesses if self._line.capabilities.constrains else []:
            condition, start = restarting.without_condition(text, guess)
            if start and (guess.isdigit() or self._chance_of(condition) < _UNLIKELY):
                notes.append(Kind.LEFT_OUT(names=guess, tool=self._name))
                return self._written(messages, start)
        for named in self._dropped(text) if self._line.capabilities.continues else []:
            if start := restarting.with_value(text, query, named):
                notes.append(Kind.QUERY_REDONE(fault=f"It left out {named.value}."))
                return self._written(messages, start)
        notes += [Kind.GUESSED(names=", ".join(guesses), tool=self._name)] * bool(guesses)
        return None

    def _dropped(self, text: str) -> list[Named]:
        used, named = Text(text), self._tables.named_in(self._episodes[-1].question)
        columns = [each.column.name for each in named]
        is_comparing = len(set(columns)) < len(columns) or used.spells_out("order by")
        return [
            each
            for each in named
            # In lower case it may as well be a common word.
            if not (each.value.islower() or used.holds(each.value))
            if not (is_comparing and used.holds(each.column.name))
        ]

    def _guesses(self, query: Query) -> list[str]:
        """The years and texts that narrow the question, though nobody gave them."""
        questions = "\n".join([self._system, *(e.question for e in self._episodes)])
        results = [fact.result for e in self._episodes for fact in e.facts if not fact.failed]
        said = Text("\n".join([*results, questions]))
        given = said.numbers | {number + 1 for number in said.numbers}
        years = {int(n) for bound in query.bounds for n in values_in(bound) if n in _YEARS} - given
        named = {each.value for each in self._tables.named_in(questions)}
        texts = [
            literal(each.value)
            for each in query.filters
            if any(map(str.isalpha, each.value)) and each.value not in named
            if not (said.holds(each.value) or said.has_cognate(each.value))
        ]
        return [*map(str, sorted(years)), *texts]

    def _chance_of(self, part: str) -> float:
        """How likely the model found this part of its last reply."""
        start = "".join(token.text for token in self._tokens).find(part)
        ends = itertools.accumulate(len(token.text) for token in self._tokens)
        inside = (
            t for t, end in zip(self._tokens, ends, strict=True) if 0 < end - start <= len(part)
        )
        return math.prod(token.probability for token in inside) if start >= 0 else 1


def _said(role: str, content: str) -> Message:
    return {"role": role, "content": content}


def _exchange(question: str, query: str) -> list[Message]:
    return [_said("user", question), _said("assistant", query)]


def _objection(query: str, fault: str) -> list[Message]:
    return [_said("assistant", query), _said("user", f"{fault}\nWrite the query again.")]


def _unfenced(text: str) -> str:
    return text.split(_FENCE)[1].removeprefix("sql") if _FENCE in text else text

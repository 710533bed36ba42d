"""The answer, in the model's own words."""

from __future__ import annotations

from dataclasses import replace

from ...core.arithmetic import Known
from ...core.messages import Message, Step
from ...core.notes import Kind
from ...core.numbers import numbers_in
from ...tools.omissions import names_left_out
from ...wires.wire import Request
from ..asking import Ask, Line
from ..typed import typed_step
from .episodes import Episode, Fact, written
from .grammar import WORDS
from .prompts import Prompts

_SYSTEM = "You are a helpful assistant."
_PLAN = "Don't answer yet. Say in one or two sentences how you will find the answer."
_BRIEFLY = "Answer the question in one short sentence, in its language, from the results."


def plan(ask: Ask, prompts: Prompts, line: Line) -> str:
    """What a model with no thinking mode gives for --think."""
    if line.family.thinks or line.capabilities.think:
        return ""
    request = prompts.asked_anew(f"{prompts.episodes[-1].question}\n\n{_PLAN}")
    settings = replace(ask.settings, think=None, max_tokens=min(ask.settings.max_tokens, 120))
    request = _in_words(replace(request, settings=settings), line)
    return line.send("plan", request, [], show_as="reasoning").text.strip()


def answer(ask: Ask, prompts: Prompts, line: Line, given: Step | None) -> Step:
    """After the calls and results as they happened. That prompt is in the server's cache."""
    if (step := given) is None:
        reply = line.send("answer", _in_words(prompts.for_the_answer(), line), ask.tools)
        step = line.read(reply, [] if line.capabilities.constrains else ask.tools)
    if step.calls:
        return answer_afresh(ask, prompts, line)
    if not line.family.levers.second_answer or _gives_the_result(step.text, prompts):
        return step
    second = answer_afresh(ask, prompts, line)
    if not _gives_the_result(second.text, prompts):
        return step
    line.watch.note(Kind.ASKED_AGAIN(cause="The answer left out the result"))
    return second


def answer_afresh(ask: Ask, prompts: Prompts, line: Line) -> Step:
    """From a short request that holds the facts and no tools."""
    if not (ask.tables and prompts.episodes[-1].facts):
        return _answer_to(_without_tools(prompts), ask, line)
    step = _answer_to(_from_the_results(prompts, prompts.episodes[-2:-1]), ask, line)
    if ask.schema or len(prompts.episodes) == 1 or _gives_the_cell(step.text, prompts):
        return step
    second = _answer_to(_from_the_results(prompts, []), ask, line)
    if not _gives_the_cell(second.text, prompts):
        return step
    line.watch.note(Kind.ASKED_AGAIN(cause="The answer left out the result"))
    return second


def _answer_to(messages: list[Message], ask: Ask, line: Line) -> Step:
    if ask.schema:
        return typed_step(ask, messages, line)
    return line.read(line.send("answer", Request(messages, ask.settings), []), [])


def _gives_the_cell(text: str, prompts: Prompts) -> bool:
    last = prompts.episodes[-1].facts[-1]
    only = replace(last, result=_rows(last)[1])
    return not last.known.is_table or _gives_a_figure(text, Episode(facts=[only]))


def _in_words(request: Request, line: Line) -> Request:
    return replace(request, begun="", grammar=WORDS) if line.capabilities.constrains else request


def _gives_the_result(text: str, prompts: Prompts) -> bool:
    episode = prompts.episodes[-1]
    results = [(fact.call, fact.result) for fact in episode.facts if not fact.failed]
    lacks_a_name = names_left_out(results, prompts.tools, f"{episode.question}\n{text}")
    return not lacks_a_name and _gives_a_figure(text, episode)


def _gives_a_figure(text: str, episode: Episode) -> bool:
    """Where every result is a bare number, whether the text holds one of them."""
    results = [fact.result.removeprefix("-") for fact in episode.facts if not fact.failed]
    figures = [n for result in results for n in numbers_in(result)[:1] if n.text == result]
    if not figures or len(figures) < len(results):
        return True
    known = Known(reading.value for figure in figures for reading in figure.readings)
    return any(map(known.supports, numbers_in(text)))


def _without_tools(prompts: Prompts) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": prompts.system or _SYSTEM}]
    for episode in prompts.episodes[:-1]:
        messages.append({"role": "user", "content": episode.question})
        messages.append({"role": "assistant", "content": episode.answer})
    return [*messages, {"role": "user", "content": _question(prompts.episodes[-1])}]


def _from_the_results(prompts: Prompts, earlier: list[Episode]) -> list[Message]:
    """With its last answer in view, a small model gives that figure again."""
    episode = prompts.episodes[-1]
    before = "".join(f"Earlier question: {each.question}\n\n" for each in earlier)
    return [
        {"role": "system", "content": prompts.system or _SYSTEM},
        {"role": "user", "content": before + _question(episode)},
    ]


def _question(episode: Episode) -> str:
    facts = [fact for fact in episode.facts if not fact.failed] or episode.facts[-1:]
    if not facts:
        return episode.question
    return "\n".join(
        ["Results:", *map(_stated, facts), "", _BRIEFLY, f"Question: {episode.question}"]
    )


def _stated(fact: Fact) -> str:
    """Told a table's shape, a small model gives that as the answer."""
    if not fact.known.is_table:
        return str(fact)
    header, rows = _rows(fact)
    is_one_cell = rows and "\n" not in rows and "," not in rows
    return f"{written(fact.call)} =" + (f" {rows}" if is_one_cell else f"\n{header}\n{rows}")


def _rows(fact: Fact) -> tuple[str, str]:
    """A table's first line, and the rest."""
    header, _, rows = fact.values.partition("\n")
    return header, rows

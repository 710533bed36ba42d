"""Have the model write calls, and see how sure it was of each part."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field, replace

from ...core.messages import Step, ToolCall, bare
from ...models.families import CallFormat
from ...tools.spec import ToolSpec
from ...wires.wire import Reply, Request, Token
from ..asking import Line
from .grammar import AFTER_NAME, BEFORE_NAME, calls_grammar, names_grammar

_TOP_TOKENS = 10
_KEPT_PROBES = 8


@dataclass
class Draft:
    calls: list[ToolCall]
    # For each value in the calls, the probability of its least likely token.
    sureness: dict[str, float] = field(default_factory=dict)


class Proposer:
    """For a server that can go on from the start of a reply, and gives probabilities."""

    # The model's answer, where it has had the chance to give one.
    words: Step | None = None

    def __init__(self, request: Request, tools: list[ToolSpec], line: Line, show_as: str) -> None:
        self._show_as = show_as
        self._request, self._tools, self._line = request, tools, line
        self._form = line.family.calls
        self._constrains = line.capabilities.constrains and line.family.levers.grammar

    def wish(self) -> float:
        """The probability that the reply opens as a call."""
        one_token = replace(self._request, settings=self._request.settings.but(max_tokens=1))
        reply = self._send("call or answer?", one_token, "")
        firsts = reply.tokens[0].likeliest if reply.tokens else {reply.text: 1.0}
        # Straight after its reasoning, SmolLM3 leaves the tag out.
        openers = [self._form.opener, *[BEFORE_NAME] * bool(self._line.reasoning.thoughts)]
        return sum(
            chance
            for text, chance in firsts.items()
            if text.strip() and any(opener.startswith(text.strip()) for opener in openers)
        )

    def chances(self, tools: list[ToolSpec], remembered: bool = False) -> dict[str, float]:
        """How likely the model finds each of these as the tool to call."""
        probes, request = self._line.probes, self._request
        key = repr([list(map(bare, request.messages)), request.tools, [t.name for t in tools]])
        if remembered and (known := probes.get(key)):
            return known
        found = probes[key] = self._chances(tools)
        for oldest in list(probes)[:-_KEPT_PROBES]:
            probes.pop(oldest, None)
        return found

    def _chances(self, tools: list[ToolSpec]) -> dict[str, float]:
        if len(self._tools) == 1:
            return {tools[0].name: 1.0}
        grammar = names_grammar(tools) if self._constrains else None
        short = self._request.settings.but(max_tokens=max(len(tool.name) for tool in tools) + 4)
        request = replace(self._request, settings=short, grammar=grammar, stop=(",",))
        reply = self._send("which tool?", request, self._form.opener + BEFORE_NAME)
        return _chances(reply.tokens or [Token(reply.text, 1, {reply.text: 1})], tools)

    def write(self, tool: ToolSpec, purpose: str = "call", alone: bool = False) -> Draft:
        """A call to `tool`, and any that the model adds."""
        later = [] if alone else self._tools
        begun = f"{self._form.opener}{BEFORE_NAME}{tool.name}{AFTER_NAME}"
        grammar = calls_grammar(tool, later, self._form) if self._constrains else None
        reply = self._send(purpose, replace(self._request, grammar=grammar), begun)
        whole = _without_a_loop(replace(reply, text=begun + reply.text), self._form)
        calls = self._line.read(whole, self._tools).calls
        return Draft(calls[:1] if alone else calls, _sureness(reply.tokens))

    def _send(self, purpose: str, request: Request, begun: str) -> Reply:
        request = replace(request, begun=begun, top_tokens=_TOP_TOKENS)
        return self._line.send(purpose, request, [], show_as="call")


class PlainProposer(Proposer):
    """For any other server. The model's whole reply stands in for its probabilities."""

    @functools.cached_property
    def _own_calls(self) -> list[ToolCall]:
        reply = self._line.send("reply", self._request, self._tools, self._show_as)
        step = self._line.read(reply, self._tools)
        self.words = None if step.calls else step
        return step.calls

    def wish(self) -> float:
        return float(bool(self._own_calls))

    def _chances(self, tools: list[ToolSpec]) -> dict[str, float]:
        calls = self._own_calls or self._shaped("call", tools)
        return {call.name: 1.0 for call in calls[:1]}

    def write(self, tool: ToolSpec, purpose: str = "call", alone: bool = False) -> Draft:
        if not alone and [call.name for call in self._own_calls[:1]] == [tool.name]:
            return Draft(self._own_calls)
        return Draft(self._shaped(purpose, [tool]))

    def _shaped(self, purpose: str, tools: list[ToolSpec]) -> list[ToolCall]:
        request = replace(self._request, schema={"anyOf": [_call_schema(tool) for tool in tools]})
        reply = self._line.send(purpose, request, self._tools, show_as="call")
        return [] if reply.cut_off else self._line.read(reply, self._tools).calls[:1]


def proposer(request: Request, tools: list[ToolSpec], line: Line, show_as: str) -> Proposer:
    kind = Proposer if line.capabilities.continues else PlainProposer
    return kind(request, tools, line, show_as)


def _without_a_loop(reply: Reply, form: CallFormat) -> Reply:
    """A reply that ran out of tokens while it repeated its calls has said all that it had to."""
    start, joint = form.opener + BEFORE_NAME, form.between + BEFORE_NAME
    *calls, unfinished = reply.text.removeprefix(start).split(joint)
    has_repeated = len(set(calls)) < len(calls)
    is_repeating = any((call + joint).startswith(unfinished) for call in calls)
    if not (reply.cut_off and has_repeated and is_repeating):
        return reply
    return replace(reply, text=start + joint.join(calls) + form.closer, cut_off=False)


def _call_schema(tool: ToolSpec) -> dict[str, object]:
    arguments = {"additionalProperties": False, **tool.parameters}
    return {
        "type": "object",
        "properties": {"name": {"const": tool.name}, "arguments": arguments},
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }


def _chances(tokens: list[Token], tools: list[ToolSpec]) -> dict[str, float]:
    """Names that leave the written one at the same token share that token's probability."""
    chances = dict.fromkeys((tool.name for tool in tools), 0.0)
    rests = {tool.name: tool.name + AFTER_NAME for tool in tools}
    so_far = 1.0
    for token in tokens:
        for text, chance in token.likeliest.items():
            fitting = [name for name, rest in rests.items() if text and rest.startswith(text)]
            # A server may trim the text of the last token, so it is known by its chance.
            for name in fitting if chance != token.probability else []:
                chances[name] += so_far * chance / len(fitting)
        so_far *= token.probability
        rests = {n: r[len(token.text) :] for n, r in rests.items() if r.startswith(token.text)}
        if len(rests) < 2:
            break
    for name in rests:
        chances[name] += so_far / len(rests)
    return chances


def _sureness(tokens: list[Token]) -> dict[str, float]:
    text = "".join(token.text for token in tokens)
    chances = [token.probability for token in tokens for _ in token.text]
    values = re.finditer(r'": "?((?<=")[^"]+|-?\d[\d.]*)', text)
    return {found[1]: min(chances[found.start(1) : found.end(1)]) for found in values}

"""What a mode is asked for, and the one way that modes reach the model."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ..core.events import Delta, Reading, Watch
from ..core.labels import Labels
from ..core.messages import Exchange, Message, Step, ToolCall, Usage, bare
from ..core.notes import Kind, Note
from ..core.secrets import redacted
from ..core.settings import Settings
from ..errors import ContextError, ToolsRefusedError
from ..models import adapter
from ..models.families import family_of
from ..tools.spec import ToolSpec
from ..tools.vocabulary import Vocabulary
from ..wires.pictures import Pictured
from ..wires.wire import Reply, Request, Wire
from .parsing import StreamSplitter, parse_arguments, parse_reply
from .reasoning import Reasoning

if TYPE_CHECKING:
    from ..tables.database import Tables


@dataclass(frozen=True)
class Ask:
    """The conversation so far, and what the next step may be."""

    messages: list[Message]
    settings: Settings
    tools: list[ToolSpec] = field(default_factory=list)
    variables: str = ""
    tools_chosen: bool = True
    schema: type[BaseModel] | None = None
    must_answer: bool = False
    must_call: bool = False
    notes: tuple[Note, ...] = ()
    # Called only by a mode that needs it, since it reads through the frames.
    vocabulary: Callable[[], Vocabulary] = Vocabulary
    sketches: Callable[[], list[str]] = list
    tables: Tables | None = None
    labels: Labels | None = None


# What the model found likely for a prompt, kept from one step of a turn to the next.
Probes = dict[str, dict[str, float]]


class UnusableReplyError(Exception):
    """`correction` is for the model, on the next try. `cause` is for the user."""

    def __init__(self, cause: str, correction: str) -> None:
        super().__init__(cause)
        self.cause, self.correction = cause, correction


class Line:
    """The line to the model for one step. It streams events and keeps every exchange."""

    def __init__(self, wire: Wire, settings: Settings, watch: Watch, probes: Probes) -> None:
        self.watch, self.probes = watch, probes
        self.capabilities = wire.capabilities(watch)
        self.family = family_of(f"{self.capabilities.model} {self.capabilities.template}")
        self.adapter = adapter.id_among(self.capabilities.adapters)
        self.reasoning = Reasoning(self.family, self.capabilities, settings, watch)
        self.exchanges: list[Exchange] = []
        self.ran_out_of_room = False
        self.pictured: Pictured = ()
        # What was shown of the reply that is on its way.
        self.streamed: dict[str, list[str]] = defaultdict(list)
        self._wire = wire

    def send(
        self, purpose: str, request: Request, tools: list[ToolSpec], show_as: str = "text"
    ) -> Reply:
        """`show_as` is "text", "reasoning", or "call" for a reply that is not shown."""
        messages = [bare(message) for message in request.messages]
        request = replace(request, messages=messages, pictured=self.pictured)
        return self.reasoning.reply(
            request,
            lambda asked: self._exchange(purpose, asked, tools, show_as),
            lambda asked: self._exchange("reasoning", asked, [], "reasoning"),
        )

    def _exchange(
        self, purpose: str, request: Request, tools: list[ToolSpec], show_as: str
    ) -> Reply:
        splitter = StreamSplitter([tool.name for tool in tools])

        raw: list[str] = []

        def on_delta(kind: Any, text: str) -> None:
            raw.append(text)
            kind = show_as if kind == "text" else kind
            for part, piece in (splitter.feed(text) if kind == "text" else [(kind, text)]) or _HELD:
                self.streamed[part].append(piece)
                self.watch.emit(Delta(part, "" if part == "call" else piece))

        self.watch.emit(Reading())
        self.streamed.pop("text", None)
        try:
            reply = self._wire.complete(request, self.watch, on_delta)
        except (ContextError, ToolsRefusedError):
            raise
        except BaseException:
            chat = {"messages": request.messages, "tools": request.tools}
            asked: dict[str, Any] = {"prompt": request.prompt} if request.prompt else chat
            self.exchanges.append(Exchange(purpose, asked, "".join(raw), Usage()))
            raise
        self.streamed.pop("text", None)
        self.exchanges.append(Exchange(purpose, _shown(reply, request), _raw(reply), reply.usage))
        used = reply.usage.prompt_tokens + reply.usage.completion_tokens
        context = self.capabilities.context
        reply.filled_context = bool(reply.cut_off and context and used >= context - 2)
        self.ran_out_of_room = reply.filled_context
        return reply

    def read(self, reply: Reply, tools: list[ToolSpec], native: bool = False) -> Step:
        """The step in a reply, wherever the model put its calls."""
        schemas = {tool.name: tool.parameters for tool in tools}
        parsed = parse_reply(reply.text, schemas)
        reasoning = "\n\n".join(filter(None, [reply.reasoning.strip(), parsed.reasoning]))
        if tools and reply.reasoning and not (reply.text.strip() or reply.calls):
            # The server took everything after an unclosed tag for reasoning.
            parsed = parse_reply(f"<think>{reply.reasoning}", schemas)
            reasoning = parsed.reasoning
        step = Step(parsed.text, reasoning)
        if reply.cut_off and (reply.calls or parsed.calls or parsed.fault or not parsed.text):
            raise cut_off()
        if reply.garbled or (parsed.fault and not reply.calls):
            raise malformed(parsed.fault or "The server could not read it.")
        if reply.calls:
            step.calls = [self._native_call(c.id, c.name, c.arguments) for c in reply.calls]
        elif parsed.calls:
            step.calls = [ToolCall(name, arguments) for name, arguments in parsed.calls]
            for repair in parsed.repairs:
                self.watch.note(repair())
            if native and self.capabilities.parses_calls and not self.capabilities.calls_in_text:
                self.watch.note(Kind.CALL_IN_TEXT())
        elif not step.text:
            names = ", ".join(tool.name for tool in tools)
            other_way = f", or call one of these tools: {names}" if tools else ""
            raise UnusableReplyError(
                "The reply was empty", f"Your reply was empty. Answer in words{other_way}."
            )
        elif reply.cut_off:
            step.shortfall = "cut off"
            self.watch.note(Kind.CUT_OFF())
        return step

    def _native_call(self, call_id: str, name: str, raw: Any) -> ToolCall:
        try:
            arguments, repaired = parse_arguments(raw)
        except ValueError as error:
            raise malformed(str(error)) from None
        if repaired:
            self.watch.note(Kind.REPAIRED_JSON())
        return ToolCall(name, arguments, call_id)


_HELD: Any = [("call", "")]


def cut_off() -> UnusableReplyError:
    return UnusableReplyError(
        "The reply was cut off by the token limit (raise --max-tokens)",
        "Your reply was too long and was cut off. Reply again, more briefly.",
    )


def malformed(fault: str) -> UnusableReplyError:
    return UnusableReplyError(
        "The reply held a call that could not be read", f"Your call could not be read. {fault}"
    )


def _shown(reply: Reply, request: Request) -> dict[str, Any]:
    if not request.settings.options:
        return reply.body
    return dict(redacted(reply.body))


def _raw(reply: Reply) -> str:
    parts = [f"[reasoning] {reply.reasoning}"] if reply.reasoning else []
    parts += [reply.text] if reply.text else []
    for call in reply.calls:
        arguments = (
            call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        )
        parts.append(f"[tool_calls] {call.name} {arguments}")
    return "\n".join(parts)

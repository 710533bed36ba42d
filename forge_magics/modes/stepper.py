"""Get one usable step from a model: pick the mode, fit the context, retry what can't be read."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ..core.events import Broken, Watch
from ..core.messages import Step, about, bare
from ..core.notes import NoteKind
from ..errors import ContextError, ModelError, ToolsRefusedError
from ..wires.wire import Wire
from .asking import Channel, Leanings, Situation, UnusableReplyError, WordsBegin
from .fitting import shorter
from .labelling import label_step
from .native import native_request, native_step
from .prompt import format_for, prompt_step
from .transcript import in_words, with_request
from .typed import checked, typed_step

RETRIES = 2
_NO_TOOLS = "this model or its chat template has no tool support"


class Stepper:
    """Remembers what `auto` found out about one server."""

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.auto_mode: str | None = None
        self._leanings: Leanings = {}

    def step(self, situation: Situation, watch: Watch) -> Step:
        channel = Channel(self.wire, situation.settings, watch, self._leanings)
        mode = self._mode(situation, channel)
        try:
            return self._step(situation, mode, channel, watch)
        except BaseException:
            if channel.exchanges:
                text, reasoning = (
                    "".join(channel.streamed[k]).strip() for k in ("text", "reasoning")
                )
                step = Step(text, reasoning, mode=mode, model=channel.capabilities.model)
                watch.emit(Broken(replace(step, exchanges=channel.exchanges, shortfall="cut off")))
            raise

    def _step(self, situation: Situation, mode: str, channel: Channel, watch: Watch) -> Step:
        try:
            step = _fitted(situation, mode, channel)
        except ToolsRefusedError as refusal:
            if situation.settings.mode != "auto":
                raise _no_native_mode(str(refusal)) from None
            mode = self._fall_back(str(refusal), watch)
            step = _fitted(situation, mode, channel)
        is_proven = (situation.tools or channel.capabilities.tools) and not situation.labels
        if situation.settings.mode == "auto" and mode == "native" and is_proven:
            self.auto_mode = mode
        step.mode, step.model, step.exchanges = mode, channel.capabilities.model, channel.exchanges
        _give_ids(step, situation)
        is_first = situation.messages[-1]["role"] != "tool"
        if situation.settings.think and (mode == "native" or is_first) and not step.reasoning:
            advice = " With --mode prompt, it is asked for a plan." * (mode == "native")
            watch.note(NoteKind.NO_REASONING(advice=advice))
        return step

    def read_ahead(self, situation: Situation, watch: Watch) -> None:
        """Have the server read all that comes before the question which ends `ask`."""
        channel = Channel(self.wire, situation.settings, watch, self._leanings)
        mode = situation.settings.mode
        if mode == "auto":
            mode = self.auto_mode or ("prompt" if _reason_for_prompt_mode(channel) else "native")
        is_native = mode == "native"
        request = (
            native_request(situation)
            if is_native
            else format_for(situation, channel).request(situation, channel)
        )
        messages = [bare(message) for message in request.messages]
        self.wire.read_ahead(
            channel.reasoning.by_default(replace(request, messages=messages)), watch
        )

    def _mode(self, situation: Situation, channel: Channel) -> str:
        if situation.labels:
            return "native"
        has_no_tools = channel.capabilities.tools is False
        if situation.settings.mode == "native" and situation.tools and has_no_tools:
            raise _no_native_mode(_NO_TOOLS)
        if situation.settings.mode != "auto":
            return situation.settings.mode
        if self.auto_mode:
            return self.auto_mode
        if channel.adapter is not None and not situation.tools:
            # The base model answers, so the adapter gets no mention yet.
            return "prompt"
        reason = _reason_for_prompt_mode(channel)
        return self._fall_back(reason, channel.watch) if reason else "native"

    def _fall_back(self, reason: str, watch: Watch) -> str:
        watch.note(NoteKind.PROMPT_MODE(reason=reason))
        self.auto_mode = "prompt"
        return self.auto_mode


def _reason_for_prompt_mode(channel: Channel) -> str | None:
    if channel.capabilities.tools is False:
        return _NO_TOOLS
    if channel.adapter is not None:
        return "the adapter is trained for it"
    return "this model measures better in it" if channel.family.name else None


def _no_native_mode(reason: str) -> ToolsRefusedError:
    return ToolsRefusedError(f"Native mode can't work: {reason}. Use --mode auto or --mode prompt.")


def _fitted(situation: Situation, mode: str, channel: Channel) -> Step:
    shorter_versions = shorter(situation.messages)
    note = None
    while True:
        notes_before = len(channel.watch.notes)
        try:
            step = _retried(situation, mode, channel)
        except ContextError as overflow:
            if (version := next(shorter_versions, None)) is None:
                raise ContextError(
                    f"The question and the tools don't fit the context ({overflow}). "
                    "Shorten the prompt, offer fewer tools with --tools, or raise --ctx."
                ) from None
        else:
            if not channel.ran_out_of_room or (version := next(shorter_versions, None)) is None:
                if note:
                    channel.watch.note(note)
                return step
            channel.discard("It ran out of room in the context")
            del channel.watch.notes[notes_before:]
        situation, note = replace(situation, messages=version[0]), version[1]


def _retried(situation: Situation, mode: str, channel: Channel) -> Step:
    attempt, retries_left = situation, RETRIES
    while True:
        try:
            step = _once(attempt, mode, channel)
            if situation.must_call and not step.calls:
                raise UnusableReplyError(
                    "The model made no call, though one is required", "Call a tool first."
                )
            return replace(step, text="") if situation.stops_at_words and not step.calls else step
        except WordsBegin:
            return Step()
        except UnusableReplyError as unusable:
            channel.discard(unusable.cause)
            if channel.ran_out_of_room:
                raise ContextError("there is no room left for the reply") from None
            if situation.must_answer and not situation.schema:
                return Step()
            if not retries_left:
                raise ModelError(f"{unusable.cause}, in each of {RETRIES + 1} tries.") from None
            channel.ask_again(unusable.cause)
            retries_left -= 1
            attempt = replace(
                situation, messages=with_request(situation.messages, unusable.correction)
            )


def _once(situation: Situation, mode: str, channel: Channel) -> Step:
    if situation.labels:
        return label_step(situation, situation.labels, channel)
    channel.stops_at_words = situation.stops_at_words
    asked = [(m["content"], about(m).pictures) for m in situation.messages if m["role"] == "user"]
    channel.pictured = tuple(asked) if any(pictures for _, pictures in asked) else ()
    if situation.schema and (situation.must_answer or not situation.tools):
        return typed_step(situation, in_words(situation.messages), channel)
    step = native_step(situation, channel) if mode == "native" else prompt_step(situation, channel)
    return _as_typed(step, situation, channel)


def _as_typed(step: Step, situation: Situation, channel: Channel) -> Step:
    if step.calls or situation.must_call or not situation.schema:
        return step
    # A schema in the same request as tools would suppress the calls, so it comes after them.
    with contextlib.suppress(UnusableReplyError):
        return replace(step, text=checked(step.text, situation.schema))
    channel.discard("It is not the JSON that --schema asks for")
    restate = with_request(
        [*in_words(situation.messages), step.message], "Give that answer as JSON."
    )
    return replace(step, text=typed_step(situation, restate, channel).text)


def _give_ids(step: Step, situation: Situation) -> None:
    taken = {call["id"] for message in situation.messages for call in message.get("tool_calls", [])}
    number = len(taken)
    for call in step.calls:
        while not call.id or call.id in taken:
            number += 1
            call.id = f"call{number:05}"
        taken.add(call.id)

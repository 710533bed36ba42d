"""Get one usable step from a model: pick the mode, fit the context, retry what can't be read."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ..core.events import Broken, Watch
from ..core.messages import Step, about, bare
from ..core.notes import Kind
from ..errors import ContextError, ModelError, ToolsRefusedError
from ..wires.wire import Wire
from .asking import Ask, Line, Probes, UnusableReplyError
from .compact import compact_request, compact_step
from .fitting import shorter
from .guided import guided_step, opening
from .labelling import label_step
from .plain import last_step, native_request, native_step, prompt_request, prompt_step
from .transcript import in_words, with_request
from .typed import checked, typed_step

RETRIES = 2
_SMALL = 4.5e9
_NO_TOOLS = "this model or its chat template has no tool support"


class Stepper:
    """Remembers what `auto` found out about one server."""

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.auto_mode: str | None = None
        self._probes: Probes = {}

    def step(self, ask: Ask, watch: Watch) -> Step:
        line = Line(self.wire, ask.settings, watch, self._probes)
        mode = self._mode(ask, line)
        try:
            return self._step(ask, mode, line, watch)
        except BaseException:
            if line.exchanges:
                text, reasoning = ("".join(line.streamed[k]).strip() for k in ("text", "reasoning"))
                step = Step(text, reasoning, mode=mode, model=line.capabilities.model)
                watch.emit(Broken(replace(step, exchanges=line.exchanges, shortfall="cut off")))
            raise

    def _step(self, ask: Ask, mode: str, line: Line, watch: Watch) -> Step:
        try:
            step = _fitted(ask, mode, line)
        except ToolsRefusedError as refusal:
            if ask.settings.mode != "auto":
                raise _no_native_mode(str(refusal)) from None
            mode = self._fall_back(str(refusal), watch)
            step = _fitted(ask, mode, line)
        if (
            ask.settings.mode == "auto"
            and (ask.tools or line.capabilities.tools)
            and not ask.labels
        ):
            self.auto_mode = mode
        step.mode, step.model, step.exchanges = mode, line.capabilities.model, line.exchanges
        _give_ids(step, ask)
        if ask.settings.think and mode == "native" and not step.reasoning:
            watch.note(Kind.NO_REASONING())
        return step

    def read_ahead(self, ask: Ask, watch: Watch) -> None:
        """Have the server read all that comes before the question which ends `ask`."""
        line = Line(self.wire, ask.settings, watch, self._probes)
        mode = ask.settings.mode
        if mode == "auto":
            mode = self.auto_mode or ("prompt" if _reason_for_prompt_mode(line) else "native")
        if mode == "native":
            request = native_request(ask)
        elif _suits_the_adapter(ask, line):
            request = compact_request(ask, line)
        else:
            request = opening(ask, line) if _is_small(line) else prompt_request(ask, line)
        messages = [bare(message) for message in request.messages]
        self.wire.read_ahead(line.reasoning.by_default(replace(request, messages=messages)), watch)

    def _mode(self, ask: Ask, line: Line) -> str:
        if ask.labels:
            return "native"
        has_no_tools = line.capabilities.tools is False
        if ask.settings.mode == "native" and ask.tools and has_no_tools:
            raise _no_native_mode(_NO_TOOLS)
        if ask.settings.mode != "auto":
            return ask.settings.mode
        if self.auto_mode:
            return self.auto_mode
        reason = _reason_for_prompt_mode(line)
        return self._fall_back(reason, line.watch) if reason else "native"

    def _fall_back(self, reason: str, watch: Watch) -> str:
        watch.note(Kind.PROMPT_MODE(reason=reason))
        self.auto_mode = "prompt"
        return self.auto_mode


def _reason_for_prompt_mode(line: Line) -> str | None:
    if line.capabilities.tools is False:
        return _NO_TOOLS
    if line.adapter is not None:
        return "the adapter is trained for it"
    return "small models measure better in it" if _is_small(line) else None


def _is_small(line: Line) -> bool:
    return bool(line.family.name) or 0 < (line.capabilities.parameters or 0) <= _SMALL


def _suits_the_adapter(ask: Ask, line: Line) -> bool:
    """It is trained on turns with tools. Talk, plans, pictures and JSON stay on the base model."""
    is_other = ask.settings.think or line.pictured or (ask.schema and ask.must_answer)
    return line.adapter is not None and bool(ask.tools) and not is_other


def _no_native_mode(reason: str) -> ToolsRefusedError:
    return ToolsRefusedError(f"Native mode can't work: {reason}. Use --mode auto or --mode prompt.")


def _fitted(ask: Ask, mode: str, line: Line) -> Step:
    shorter_versions = shorter(ask.messages)
    note = None
    while True:
        notes_before = len(line.watch.notes)
        try:
            step = _retried(ask, mode, line)
        except ContextError as overflow:
            if (version := next(shorter_versions, None)) is None:
                raise ContextError(
                    f"The question and the tools don't fit the context ({overflow}). "
                    "Shorten the prompt, offer fewer tools with --tools, or raise --ctx."
                ) from None
        else:
            if not line.ran_out_of_room or (version := next(shorter_versions, None)) is None:
                if note:
                    line.watch.note(note)
                return step
            del line.watch.notes[notes_before:]
        ask, note = replace(ask, messages=version[0]), version[1]


def _retried(ask: Ask, mode: str, line: Line) -> Step:
    attempt, retries_left = ask, RETRIES
    while True:
        try:
            step = _once(attempt, mode, line)
            if ask.must_call and not step.calls:
                raise UnusableReplyError(
                    "The model made no call, though one is required", "Call a tool first."
                )
            return step
        except UnusableReplyError as unusable:
            if line.ran_out_of_room:
                raise ContextError("there is no room left for the reply") from None
            if ask.must_answer and not ask.schema:
                return Step()
            if not retries_left:
                raise ModelError(f"{unusable.cause}, in each of {RETRIES + 1} tries.") from None
            line.watch.note(Kind.ASKED_AGAIN(cause=unusable.cause))
            retries_left -= 1
            attempt = replace(ask, messages=with_request(ask.messages, unusable.correction))


def _once(ask: Ask, mode: str, line: Line) -> Step:
    if ask.labels:
        return label_step(ask, ask.labels, line)
    asked = [(m["content"], about(m).pictures) for m in ask.messages if m["role"] == "user"]
    line.pictured = tuple(asked) if any(pictures for _, pictures in asked) else ()
    if mode == "prompt" and _suits_the_adapter(ask, line):
        return _as_typed(compact_step(ask, line), ask, line)
    if mode == "prompt" and line.adapter is not None and ask.tools and ask.settings.think:
        line.watch.note(Kind.NO_ADAPTER_FOR_PLANS())
    # The guided loop goes on from raw prompts, which hold no picture.
    if mode == "prompt" and _is_small(line) and not line.pictured:
        return guided_step(ask, line)
    if ask.schema and (ask.must_answer or not ask.tools):
        return typed_step(ask, in_words(ask.messages), line)
    if ask.must_answer:
        return last_step(ask, line)
    step = native_step(ask, line) if mode == "native" else prompt_step(ask, line)
    return _as_typed(step, ask, line)


def _as_typed(step: Step, ask: Ask, line: Line) -> Step:
    if step.calls or ask.must_call or not ask.schema:
        return step
    # A schema in the same request as tools would suppress the calls, so it comes after them.
    with contextlib.suppress(UnusableReplyError):
        return replace(step, text=checked(step.text, ask.schema))
    restate = with_request([*in_words(ask.messages), step.message], "Give that answer as JSON.")
    return replace(step, text=typed_step(ask, restate, line).text)


def _give_ids(step: Step, ask: Ask) -> None:
    taken = {call["id"] for message in ask.messages for call in message.get("tool_calls", [])}
    number = len(taken)
    for call in step.calls:
        while not call.id or call.id in taken:
            number += 1
            call.id = f"call{number:05}"
        taken.add(call.id)

"""Messages, calls, steps and turns: data only."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from . import seam
from .code import Code, program
from .notes import Note, worded

Message = dict[str, Any]
Status = Literal["proposed", "running", "done", "failed", "invalid", "refused", "interrupted"]

# The key of a message's `About`, between the loop and the modes. No user or server sees it.
ABOUT = "_about"


@dataclass(frozen=True)
class Picture:
    mime_type: str
    base64: str = field(repr=False)


@dataclass(frozen=True)
class StandIn:
    """What a recording knows a text by, so that our wording may change."""

    text: str
    # The same, for an entry that was stored under the first rules.
    first: str

    @classmethod
    def of(cls, text: str) -> StandIn:
        return cls(text, text)


@dataclass(frozen=True)
class About:
    """What we know of a message that its words don't say."""

    # For a result: how its call ended, and the name that the value was saved under.
    status: Status = "done"
    handle: str | None = None
    stand_in: StandIn | None = None
    # The result is zero, not a number, or has no items.
    is_empty: bool = False
    is_table: bool = False
    pictures: tuple[Picture, ...] = ()


def about(message: Message) -> About:
    known: About = message.get(ABOUT, About())
    return known


def bare(message: Message) -> Message:
    return {key: value for key, value in message.items() if key != ABOUT}


@dataclass(frozen=True)
class Prompt:
    text: str
    stand_in: StandIn | None = None
    pictures: tuple[Picture, ...] = ()


@dataclass(frozen=True)
class Usage:
    """`prompt_tokens` includes `cached_tokens`. `seconds` is time spent waiting for the model."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0
    seconds: float = 0.0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cached_tokens + other.cached_tokens,
            self.requests + other.requests,
            round(self.seconds + other.seconds, 3),
        )


@dataclass
class Exchange:
    """One request and its raw reply."""

    purpose: str
    request: dict[str, Any]
    reply: str
    usage: Usage
    # How likely the model found the calls in it, or that it was time to answer.
    probability: float | None = None
    # What the server or the connection gave in place of a whole reply.
    error: str = ""
    # Why nothing came of it.
    discarded: str = ""


@dataclass
class Table:
    """The first rows of a frame, as text."""

    caption: str
    columns: list[str]
    rows: list[list[str]]


@dataclass
class ToolCall:
    """A call that the model asked for. Once it has run, it has a `result` or an `error`."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    reasoning: str = field(default="", repr=False)
    result: Any = None
    error: str | None = None
    status: Status = field(default="proposed", repr=False, compare=False)
    told: str = field(default="", repr=False, compare=False)
    handle: str | None = field(default=None, repr=False, compare=False)
    table: Table | None = field(default=None, repr=False, compare=False)
    printed: str = field(default="", repr=False, compare=False)
    images: list[dict[str, Any]] = field(default_factory=list, repr=False, compare=False)
    # These three describe the whole reply, and are set on what `send` returns.
    message: Message = field(default_factory=dict, repr=False, compare=False)
    usage: Usage = field(default=Usage(), repr=False, compare=False)
    notes: list[str] = field(default_factory=list, repr=False, compare=False)
    # The class of the exception that it raised, and whether it made a figure.
    _raised: str = field(default="", repr=False, compare=False)
    _drew: Literal["", "only", "also"] = field(default="", repr=False, compare=False)
    _began: bool = field(default=False, repr=False, compare=False)
    _was_lazy: bool = field(default=False, repr=False, compare=False)
    _code: Code | None = field(default=None, repr=False, compare=False)
    # What the user is told to type to get its result.
    _reached_by: str = field(default="", repr=False, compare=False)

    def result_message(self, value: Any) -> Message:
        """The `tool` message that gives the model `value` as this call's result."""
        return dict(seam.call("result_message", self, value))

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"{self.name}({arguments})"


class ToolCalls(list[ToolCall]):
    """The calls of one reply."""

    message: Message
    usage: Usage
    notes: list[str]


@dataclass
class TextResponse:
    """A reply in words."""

    content: str
    reasoning: str = ""
    usage: Usage = field(default=Usage(), repr=False, compare=False)
    notes: list[str] = field(default_factory=list, repr=False, compare=False)

    @property
    def message(self) -> Message:
        return {"role": "assistant", "content": self.content}


@dataclass
class Step:
    """What the model decided next: calls, or an answer."""

    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    mode: str = ""
    model: str = ""
    tools_told: str = ""
    noted: list[Note] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    recorded: bool = False
    # It was asked live, for a recording that had other entries.
    fills_a_gap: bool = False
    # What is wrong with the answer, if this step is one.
    shortfall: Literal["", "cut off", "missing"] = ""
    # How likely the adapter found these calls, or that it was time to answer.
    probability: float | None = None

    @property
    def notes(self) -> list[str]:
        return worded(self.noted)

    @property
    def usage(self) -> Usage:
        return sum((exchange.usage for exchange in self.exchanges), Usage())

    @property
    def message(self) -> Message:
        message: Message = {"role": "assistant", "content": self.text}
        if self.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in self.calls
            ]
        return message


@dataclass(repr=False)
class Turn:
    """One prompt and all that followed from it."""

    prompt: str
    text: str = ""
    value: Any = None
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    # The numbers in the answer, as written, that nothing supports.
    unsupported: list[str] = field(default_factory=list)
    # Why the turn ended before its answer.
    error: str | None = None
    # From 0 to 1, how sure the model was. For the adapter, fitted to the chance of being right.
    confidence: float | None = None
    _noted: list[Note] = field(default_factory=list, compare=False)
    # By position in `messages`.
    _about: dict[int, About] = field(default_factory=dict, compare=False)
    # The calls of earlier turns whose results this one took.
    _builds_on: list[Code] = field(default_factory=list, compare=False)

    @property
    def result(self) -> Any:
        """The real value of the last good call, or None if there was none."""
        return next((call.result for call in self.calls[::-1] if call.status == "done"), None)

    @property
    def code(self) -> str:
        """Python that repeats the good calls with no model, and ends on `result`."""
        return program([*self._builds_on, *(call._code for call in self.calls if call._code)])

    @property
    def calls(self) -> list[ToolCall]:
        return [call for step in self.steps for call in step.calls]

    @property
    def reasoning(self) -> str:
        return "\n\n".join(step.reasoning for step in self.steps if step.reasoning)

    @property
    def mode(self) -> str | None:
        return self.steps[-1].mode if self.steps else None

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps), Usage())

    def show(self) -> None:
        """Open this turn in the inspector."""
        seam.call("show_turn", self)

    def _keep_notes(self, notes: list[Note]) -> None:
        self._noted, self.notes = list(notes), worded(notes)

    def _add(self, message: Message, known: About | None = None) -> None:
        if known:
            self._about[len(self.messages)] = known
        self.messages.append(message)

    def _transcript(self) -> list[Message]:
        return [{**m, ABOUT: self._about.get(at, About())} for at, m in enumerate(self.messages)]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Turn(text={self.text!r}, calls=[{', '.join(map(str, self.calls))}])"


def new_turn(prompt: Prompt) -> Turn:
    turn = Turn(prompt.text)
    turn._add(
        {"role": "user", "content": prompt.text},
        About(stand_in=prompt.stand_in, pictures=prompt.pictures),
    )
    return turn


def tool_message(call: ToolCall, content: str) -> Message:
    return {"role": "tool", "tool_call_id": call.id, "name": call.name, "content": content}


def without_results(turn: Turn) -> Turn:
    """A copy for the history, which must not keep large objects alive."""
    steps = [
        replace(step, calls=[replace(call, result=None, images=[]) for call in step.calls])
        for step in turn.steps
    ]
    return replace(turn, steps=steps, value=None, messages=[dict(m) for m in turn.messages])


def asked_for(message: Message) -> list[object]:
    """Its calls, without their ids."""
    return [call["function"] for call in message.get("tool_calls", [])]


def question_span(messages: list[Message]) -> tuple[int, int]:
    """Where the last run of user messages starts and ends."""
    end = len(messages)
    while end and messages[end - 1]["role"] != "user":
        end -= 1
    start = end
    while start and messages[start - 1]["role"] == "user":
        start -= 1
    return start, end

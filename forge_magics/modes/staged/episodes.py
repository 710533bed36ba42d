"""A conversation as questions, the facts that tools gave for each, and answers."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...core.messages import About, Message, ToolCall, about
from ...tools.runner import SAVED_AS
from ..transcript import as_json
from . import evidence


@dataclass
class Fact:
    call: ToolCall
    result: str
    known: About = field(default_factory=About)

    @property
    def failed(self) -> bool:
        return self.known.status != "done"

    @property
    def handle(self) -> str:
        return self.known.handle or ""

    @property
    def content(self) -> str:
        return self.result.rpartition(SAVED_AS)[0].strip() if self.handle else self.result

    def feeds(self, call: ToolCall, question: str) -> bool:
        """Whether `call` takes a value from this result that the question didn't give."""
        return not self.failed and any(
            evidence.mentions(self.result, value) and not evidence.mentions(question, value)
            for value in evidence.leaves(call.arguments)
        )


@dataclass
class Episode:
    question: str = ""
    facts: list[Fact] = field(default_factory=list)
    answer: str = ""

    @property
    def standing_facts(self) -> list[Fact]:
        """Without the errors that a later call got past."""
        last_good = max((at for at, fact in enumerate(self.facts) if not fact.failed), default=-1)
        return [fact for at, fact in enumerate(self.facts) if not fact.failed or at > last_good]


def written(call: ToolCall) -> str:
    arguments = ", ".join(f"{name}={as_json(value)}" for name, value in call.arguments.items())
    return f"{call.name}({arguments})"


def episodes_of(messages: list[Message]) -> tuple[str, list[Episode]]:
    """The system prompt, and the episodes. The last one is still open."""
    system = "\n".join(m["content"] for m in messages if m["role"] == "system")
    episodes = [Episode()]
    calls: dict[str, ToolCall] = {}
    for message in messages:
        current, content = episodes[-1], message["content"]
        if message["role"] == "user":
            if current.answer:
                episodes.append(current := Episode())
            current.question = f"{current.question}\n{content}".lstrip("\n")
        elif message["role"] == "tool":
            call = calls.get(message.get("tool_call_id", ""), ToolCall(message.get("name", "tool")))
            current.facts.append(Fact(call, content, about(message)))
        elif "tool_calls" in message:
            calls = {c["id"]: ToolCall(**c["function"]) for c in message["tool_calls"]}
        elif message["role"] == "assistant":
            current.answer = content
    return system, episodes

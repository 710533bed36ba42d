"""A conversation as questions, the facts that tools gave for each, and answers."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...core.messages import About, Message, ToolCall, about
from ..transcript import as_json


@dataclass
class Fact:
    call: ToolCall
    result: str
    known: About

    @property
    def failed(self) -> bool:
        return self.known.status != "done"

    @property
    def values(self) -> str:
        """The result without the shape that heads a table."""
        return self.result.partition("\n")[2] if self.known.is_table else self.result

    def __str__(self) -> str:
        return f"{written(self.call)} = {self.result}"


@dataclass
class Episode:
    question: str = ""
    facts: list[Fact] = field(default_factory=list)
    answer: str = ""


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

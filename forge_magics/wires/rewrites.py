"""Rewrites of a message list, for chat templates that accept only some shapes."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from ..core.messages import Message


def merged(messages: list[Message]) -> list[Message]:
    """Join neighbours of one role, leaving calls and results as they are."""
    result: list[Message] = []
    for message in messages:
        last = result[-1] if result else {}
        if last.get("role") == message["role"] != "tool" and "tool_calls" not in last:
            result[-1] = {**message, "content": f"{last['content']}\n{message['content']}"}
        else:
            result.append(message)
    return result


def with_calls_as_text(messages: list[Message]) -> list[Message]:
    """In the tags that models are trained on, for a template that would drop the calls."""
    result = []
    for message in messages:
        role, parts = message["role"], [message["content"]]
        if role == "tool":
            role, parts = "user", ["<tool_response>", *parts, "</tool_response>"]
        for call in message.get("tool_calls", []):
            parts += [
                "<tool_call>",
                json.dumps(call["function"], ensure_ascii=False),
                "</tool_call>",
            ]
        result.append({"role": role, "content": "\n".join(filter(None, parts))})
    return merged(result)


def without_system(messages: list[Message]) -> list[Message]:
    return merged([{**m, "role": "user"} if m["role"] == "system" else m for m in messages])


def with_short_ids(messages: list[Message]) -> list[Message]:
    def short(call_id: str) -> str:
        fits = len(call_id) == 9 and call_id.isalnum()
        return call_id if fits else hashlib.sha256(call_id.encode()).hexdigest()[:9]

    result = []
    for message in messages:
        if "tool_calls" in message:
            calls = [{**call, "id": short(call["id"])} for call in message["tool_calls"]]
            message = {**message, "tool_calls": calls}
        elif "tool_call_id" in message:
            message = {**message, "tool_call_id": short(message["tool_call_id"])}
        result.append(message)
    return result


def without_patterns(schema: Any) -> Any:
    """Each `pattern` as part of a description, which no grammar is made of."""
    if not isinstance(schema, dict):
        return [*map(without_patterns, schema)] if isinstance(schema, list) else schema
    result = {key: without_patterns(value) for key, value in schema.items()}
    if isinstance(result.get("pattern"), str):
        pattern = result.pop("pattern")
        result["description"] = f"{result.get('description', '')} (pattern: {pattern})".strip()
    return result

"""Text from users and tools stays text, also to a tokenizer."""

from __future__ import annotations

import re
from typing import Any

# A server reads the whole prompt for control tokens. An invisible character breaks one up.
_BREAK = "\u200b"
_TOKEN = r"[|｜][^\s<>]{1,40}>|/?s>|(?:start|end)_of_turn>|[be]os>"
_MISTRAL = r"/?(?:INST|SYSTEM_PROMPT|TOOL_RESULTS|AVAILABLE_TOOLS)\]"
_INSIDE_A_TOKEN = re.compile(rf"(?<=<)(?={_TOKEN})|(?<=\[)(?={_MISTRAL})")
_BROKEN = re.compile(rf"{_BREAK}(?={_TOKEN}|{_MISTRAL})")
_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


def inert(value: Any) -> Any:
    if isinstance(value, str):
        text = value if value.isascii() else _HALF_A_PAIR.sub("\ufffd", value)
        return _INSIDE_A_TOKEN.sub(_BREAK, text) if "<" in text or "[" in text else text
    if isinstance(value, dict):
        return {inert(key): inert(inner) for key, inner in value.items()}
    return [*map(inert, value)] if isinstance(value, list) else value


def as_written(reply: str) -> str:
    """A model that copies such a token copies the break too."""
    return _BROKEN.sub("", reply)

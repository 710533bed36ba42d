"""Call your notebook's functions from a local language model: `%load_ext forge_magics`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .backends import LlamafileClient, OllamaClient, OpenAIClient, TransformersClient
    from .compare import Comparison
    from .conversation import Conversation
    from .errors import ForgeError
    from .manager import ServerManager
    from .messages import TextResponse, ToolCall, Turn
    from .tools.marks import tool
    from .tools.spec import ToolSpec, format_tool

__all__ = [
    "Comparison",
    "Conversation",
    "ForgeError",
    "LlamafileClient",
    "OllamaClient",
    "OpenAIClient",
    "ServerManager",
    "TextResponse",
    "ToolCall",
    "ToolSpec",
    "TransformersClient",
    "Turn",
    "format_tool",
    "tool",
]

# Imported on first use, so that `%load_ext` pays for neither pydantic nor httpx.
_HOMES = {
    "Comparison": "compare",
    "Conversation": "conversation",
    "ForgeError": "errors",
    "LlamafileClient": "backends",
    "OllamaClient": "backends",
    "OpenAIClient": "backends",
    "ServerManager": "manager",
    "TextResponse": "messages",
    "ToolCall": "messages",
    "ToolSpec": "tools.spec",
    "TransformersClient": "backends",
    "Turn": "messages",
    "format_tool": "tools.spec",
    "tool": "tools.marks",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    from .magics import register

    register(shell)

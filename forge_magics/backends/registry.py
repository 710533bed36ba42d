"""The backends, one row each. A row names its code, so reading the table imports none of it."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Backend:
    # The function that takes a `Plan` and a `Watch`, and gives a `Running`.
    start: str
    # The public class of its clients.
    client: str = "clients:LlamafileClient"
    # The fields of a `Plan` that mean nothing to it, and those that mean nothing beside a URL.
    unused: tuple[str, ...] = ("tokenizer",)
    unused_with_url: tuple[str, ...] = ("port", "program", "flags", "chat_template", "no_adapter")
    # The model is an object in this process, which a notebook variable may hold.
    in_process: bool = False
    # The model is always a GGUF that we find or fetch.
    needs_gguf: bool = False


# What %forge_server takes in place of a backend.
COMMANDS = ("status", "logs", "models", "stop")
BACKENDS = {
    "embedded": Backend(
        "llamacpp:start_embedded",
        unused=("url", "api_key_env", "program", "tokenizer"),
        needs_gguf=True,
    ),
    "ollama": Backend(
        "ollama:start_ollama",
        "clients:OllamaClient",
        unused=("flags", "tokenizer"),
        unused_with_url=("port", "program", "flags"),
    ),
    "llama-server": Backend("llamacpp:start_program", needs_gguf=True),
    "llamafile": Backend("llamacpp:start_program"),
    "openai": Backend(
        "attach:attach_openai",
        "clients:OpenAIClient",
        unused=("chat_template", "program", "flags", "tokenizer"),
    ),
    "transformers": Backend(
        "in_process:start_transformers",
        "clients:TransformersClient",
        unused=("url", "port", "api_key_env", "program", "flags"),
        in_process=True,
    ),
}


def load(name: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{name}")

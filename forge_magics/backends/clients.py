"""The four public clients."""

from __future__ import annotations

import os
from pathlib import PureWindowsPath
from typing import Any

from ..core.events import Watch
from ..core.settings import Settings
from ..errors import InputError
from ..models import weights
from ..wires.ollama import OllamaWire
from ..wires.openai import OpenAIWire
from ..wires.wire import Wire
from .attach import OPENAI_PORT, openai_key
from .client import Client
from .in_process import model_name, start_transformers
from .plan import CONTEXT, Plan


def label_of(backend: str, model: Any) -> str:
    """The model as the user named it, less any folders, which differ between machines."""
    name = "" if model is None else model_name(model)
    if weights.is_local(name) or name.startswith((".", "/", "~")) or name.endswith(".llamafile"):
        name = PureWindowsPath(name).name
    return f"{backend} {name}".strip()


def settings_from(given: dict[str, Any]) -> Settings:
    if unknown := given.keys() - vars(Settings()).keys():
        raise InputError(
            f"A client has no option {min(unknown)}. Backend options go in options={{...}}."
        )
    return Settings().but(**given)


class OpenAIClient(Client):
    """Any server with the OpenAI chat protocol.

    Every client also takes `mode`, `think`, `temperature`, `seed`, `max_tokens`, `timeout`
    and `options`.
    """

    def __init__(
        self,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        **settings: Any,
    ) -> None:
        url = base_url or f"127.0.0.1:{OPENAI_PORT}"
        wire = OpenAIWire(url, model, api_key or openai_key(url))
        super().__init__(lambda watch: wire, label_of("openai", model), settings_from(settings))


class LlamafileClient(Client):
    """A llamafile or a llama-server. `gguf_path` is only a label."""

    def __init__(
        self,
        gguf_path: Any = "model",
        base_url: str | None = None,
        api_key: str | None = None,
        **settings: Any,
    ) -> None:
        name = PureWindowsPath(gguf_path or "model").name
        wire = OpenAIWire(base_url or "127.0.0.1:8080", name, api_key)
        super().__init__(lambda watch: wire, f"llamafile {name}", settings_from(settings))


class OllamaClient(Client):
    """An Ollama daemon, by default the one at `OLLAMA_HOST`."""

    def __init__(
        self, model: str, base_url: str | None = None, api_key: str | None = None, **settings: Any
    ) -> None:
        wire = OllamaWire(base_url, model, CONTEXT, api_key)
        super().__init__(lambda watch: wire, f"ollama {model}", settings_from(settings))


class TransformersClient(Client):
    """A model in this process: a name, a folder, or a model that is loaded already."""

    def __init__(self, model: Any = None, tokenizer: Any = None, **settings: Any) -> None:
        model = os.fspath(model) if isinstance(model, os.PathLike) else model
        self._plan = Plan("transformers", model, tokenizer=tokenizer)
        self._wire: Wire | None = None
        super().__init__(self._load, label_of("transformers", model), settings_from(settings))

    def _load(self, watch: Watch) -> Wire:
        self._wire = self._wire or start_transformers(self._plan, watch).wire
        return self._wire

"""Which backend is started how."""

from __future__ import annotations

import os

from ..core.events import Watch
from ..wires.openai import OpenAIWire
from ..wires.transport import parse_url
from .in_process import start_transformers
from .llamacpp import start_embedded, start_program
from .ollama import start_ollama
from .plan import Plan, Running

OPENAI_PORT = 8000


def openai_key(url: str) -> str | None:
    """OpenAI's usual variable goes to OpenAI alone, and never to a class's shared server."""
    return os.environ.get("OPENAI_API_KEY") if parse_url(url).host == "api.openai.com" else None


def start(plan: Plan, watch: Watch) -> Running:
    plan.check()
    if plan.backend == "ollama":
        return start_ollama(plan, watch)
    if plan.backend == "transformers":
        return start_transformers(plan, watch)
    if plan.backend == "embedded":
        return start_embedded(plan, watch)
    if plan.backend != "openai" and not plan.url:
        return start_program(plan, watch)
    if plan.ctx:
        watch.note("This server was running already, so --ctx changes nothing.")
    url = plan.url or f"127.0.0.1:{plan.port or OPENAI_PORT}"
    model = plan.model or (None if plan.backend == "openai" else "model")
    wire = OpenAIWire(url, model, plan.key() or openai_key(url))
    return Running(wire, wire.transport.address)

"""Attach to a server that speaks the OpenAI protocol and is running already."""

from __future__ import annotations

import os

from ..core.events import Watch
from ..core.notes import Kind
from ..wires.openai import OpenAIWire
from ..wires.transport import parse_url
from .plan import Plan, Running

OPENAI_PORT = 8000


def openai_key(url: str) -> str | None:
    """OpenAI's usual variable goes to OpenAI alone, and never to a class's shared server."""
    return os.environ.get("OPENAI_API_KEY") if parse_url(url).host == "api.openai.com" else None


def attach_openai(plan: Plan, watch: Watch) -> Running:
    if plan.ctx:
        watch.note(Kind.CTX_UNUSED())
    url = plan.url or f"127.0.0.1:{plan.port or OPENAI_PORT}"
    wire = OpenAIWire(url, plan.model, plan.key() or openai_key(url))
    return Running(wire, wire.transport.address)

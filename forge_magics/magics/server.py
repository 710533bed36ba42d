"""`%forge_server`."""

from __future__ import annotations

from argparse import Namespace

from ..backends.plan import Plan
from ..backends.registry import COMMANDS
from ..core.events import Watch
from ..display import blocks
from ..display.blocks import Block
from ..display.output import publish, transcribing
from ..errors import InputError
from ..models import adapter
from ..wires.wire import Capabilities
from .notebook import Notebook
from .roster import DEFAULT, Roster

_LOG_LINES = 60


def run(notebook: Notebook, arguments: Namespace) -> None:
    roster = notebook.servers
    command = (arguments.backend or "").lower()
    if command in COMMANDS:
        return publish(_command(command, roster, arguments.name or arguments.model))
    is_bare = not any(value for name, value in vars(arguments).items() if name != "line")
    if is_bare and roster.active and not roster.is_rewound:
        server = roster.named(roster.active)
        if server.running and not server.crash() and not notebook.recorder:
            return publish(_status(roster, roster.active))
        arguments = roster.asked[roster.active]
    with transcribing(notebook.shell) as watch, roster.undone_on_failure(arguments.name or DEFAULT):
        name = roster.plan(arguments, watch)
        server = roster.named(name)
        if not notebook.recorder:
            server.start(watch)
    if notebook.recorder or server.running is None:
        publish(blocks.line("The server starts only if the recording lacks a reply."))
    else:
        model = _model(server.plan, server.running.wire.capabilities(Watch()))
        called = "" if name == DEFAULT else f", named {name}"
        publish(blocks.line(f"Ready: {model} on the {server.plan.backend} backend{called}."))


def _model(plan: Plan, known: Capabilities) -> str:
    if adapter.id_among(known.adapters) is not None:
        return f"{known.model} with our adapter"
    could_have_it = plan.no_adapter or adapter.BASE_NAME in known.model.lower()
    return f"{known.model} with no adapter" if could_have_it else known.model


def _command(command: str, roster: Roster, name: str | None) -> Block:
    names = [roster.pick(name)] if name else list(roster.servers)
    if not names:
        if command in ("logs", "models"):
            raise InputError("No server is running. Start one with %forge_server.")
        return blocks.line("No server is running.")
    if command == "status":
        return blocks.stack(_status(roster, each) for each in names)
    if command == "stop":
        for each in names:
            roster.stop(each)
        return blocks.line(f"Stopped: {', '.join(names)}.")
    server = roster.named(roster.pick(name))
    if command == "models":
        return blocks.code("\n".join(server.connect(Watch()).models(Watch())) or "No models.")
    if server.running and server.running.process:
        return blocks.code(server.running.process.log(_LOG_LINES) or "The log is empty.")
    return blocks.line("There is no log: this kernel has not started a server process.")


def _status(roster: Roster, name: str) -> Block:
    server = roster.named(name)
    title = f"{name} (active)" if name == roster.active and len(roster.servers) > 1 else name
    if server.running is None:
        return blocks.line(f"{title}: {server.plan.backend}, not started until a reply is needed.")
    if crash := server.crash():
        return blocks.code(f"{title}: {server.plan.backend}, crashed. {crash}")
    known = server.running.wire.capabilities(Watch())
    process = server.running.process
    facts = [
        f"{_model(server.plan, known)} on the {server.plan.backend} backend",
        f"running at {server.running.address}" if process else f"at {server.running.address}",
        process and f"pid {process.pid}",
        server.running.device and f"on {server.running.device}",
        f"{server.client.resolved_mode or server.mode} mode",
        known.context and f"context {known.context}",
    ]
    return blocks.line(f"{title}: {', '.join(str(fact) for fact in facts if fact)}.")

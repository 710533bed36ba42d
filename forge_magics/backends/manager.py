"""One server's life: planned, started when needed, watched and stopped."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..core import seam
from ..core.events import Event, Progress, ProgressLines, Watch
from ..core.notes import Note
from ..core.settings import Settings
from ..core.stop import Stop, in_thread
from ..errors import InputError, ServerDownError
from ..models import weights
from ..storage.files import short_hash
from ..wires.wire import Wire
from . import clients, registry
from .client import Client
from .plan import Plan, Running


class Server:
    """The blocking core under `ServerManager` and `%forge_server`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.label = clients.label_of(plan.backend, plan.model)
        self.running: Running | None = None
        self._stopped = False
        self._starting = threading.Lock()
        self.client = self.new_client(Settings())

    @property
    def mode(self) -> str:
        return self.client._settings.mode

    def use(self, label: str, mode: str) -> None:
        """Neither needs a restart."""
        self.client._settings = Settings(mode)
        self.label = self.client._label = label

    def new_client(self, settings: Settings) -> Client:
        kind: type[Client] = registry.load(self.plan.row.client)
        # The subclasses differ only in how they find a server, and this one is found.
        client = kind.__new__(kind)
        Client.__init__(client, self.connect, self.label, settings, self._explain)
        return client

    @property
    def is_reusable(self) -> bool:
        is_remote = not self.plan.row.in_process
        is_attached = is_remote and self.running is not None and self.running.process is None
        return not (is_attached or self._stopped)

    def crash(self) -> str | None:
        return self.running.process.crash() if self.running and self.running.process else None

    def connect(self, watch: Watch) -> Wire:
        with self._starting:
            if self._stopped:
                raise ServerDownError("This server was stopped. Start it, and get a new client.")
            if self.running is None:
                self.plan.check()
                self.running = registry.load(self.plan.row.start)(self.plan, watch)
            running = self.running
        if crash := self.crash():
            raise ServerDownError(f"Run %forge_server to start the server again. {crash}")
        return running.wire

    def rehearse(self, watch: Watch) -> None:
        """Meet what can go wrong while the server that this one replaces still runs."""
        if self.plan.url or self.plan.backend == "openai":
            self.start(watch)
        elif self.plan.row.needs_gguf:
            weights.resolve(self.plan.model, watch)

    def identity(self) -> str:
        """What tells this model from another of the same name, whatever the port or folder."""
        known = self.connect(Watch()).capabilities(Watch())
        model = self.plan.model
        sample = weights.sample(model) if isinstance(model, str) else ""
        return short_hash(
            repr([known.model, known.parameters, known.template, known.build, sample])
        )

    def _explain(self, watch: Watch) -> None:
        """After a broken connection, raise the crash behind it, if there was one."""
        if self.running and self.running.process:
            watch.stop.sleep(0.5)
            self.connect(watch)

    def start(self, watch: Watch) -> None:
        try:
            self.connect(watch).capabilities(watch)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        running, self.running, self._stopped = self.running, None, True
        if running and running.process:
            running.process.stop()


class ServerManager:
    """Starts a backend, or attaches to one at `url`. The arguments are `%forge_server`'s."""

    def __init__(
        self,
        backend: str = "embedded",
        port: int | None = None,
        *,
        url: str | None = None,
        api_key_env: str | None = None,
        program: str | os.PathLike[str] | None = None,
    ) -> None:
        self._plan = Plan(
            backend.lower(), url=url, port=port, api_key_env=api_key_env, program=_text(program)
        )
        self._server: Server | None = None

    async def start(
        self,
        model: Any = None,
        gguf_path: str | os.PathLike[str] | None = None,
        mode: str = "auto",
        *,
        ctx: int | None = None,
        slots: int | None = None,
        chat_template: str | os.PathLike[str] | None = None,
        extra_flags: Sequence[str] | None = None,
        no_adapter: bool = False,
    ) -> None:
        """With `gguf_path`, `model` is only a label. The same arguments again reuse the server."""
        if isinstance(extra_flags, str):
            raise InputError('extra_flags is a list of words, such as ["--top-k", "20"].')
        plan = replace(
            self._plan,
            model=_text(gguf_path or model),
            ctx=ctx,
            slots=slots,
            chat_template=_text(chat_template),
            no_adapter=no_adapter or None,
            flags=tuple(map(str, extra_flags or ())),
        )
        if not self._server or self._server.plan != plan or self._server.crash():
            await self.stop()
            self._server = Server(plan)
        self._server.use(self._server.label, mode)
        if seam.notebook_tape():
            # Under a recording, nothing starts until a reply is really needed.
            return
        lines, server = ProgressLines(), self._server

        def report(event: Event) -> None:
            lines(Progress(str(event)) if isinstance(event, Note) else event)

        watch = Watch(report)
        try:
            await in_thread(lambda: server.start(watch), watch.stop)
        except BaseException:
            self._server = None
            raise

    def client(self, **settings: Any) -> Client:
        """A client for this server. It takes the keyword options that every client takes."""
        if self._server is None:
            raise InputError("There is no server yet. Run `await manager.start(...)` first.")
        given = {"mode": self._server.mode, **settings}
        return self._server.new_client(clients.settings_from(given))

    async def stop(self) -> None:
        """End the server if this manager started it."""
        server, self._server = self._server, None
        if server:
            await in_thread(server.stop, Stop())


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value

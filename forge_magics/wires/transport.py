"""HTTP to a model server: cancellable from another thread, with errors in our own terms."""

from __future__ import annotations

import contextlib
import email.utils
import functools
import ipaddress
import json
import socket
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import httpx

from ..core.events import Progress, Watch
from ..errors import InputError, ServerDownError, ServerError
from .alarms import Alarms

BUSY_WAIT_SECONDS = 60
_CONNECT_SECONDS = 10
_SLACK = 0.1

# Keys of the loopback servers that this process started, by port.
own_keys: dict[int, str] = {}

_ssl_context = functools.cache(httpx.create_ssl_context)


class RejectedError(ServerError):
    """The server answered with an error. `status` is 200 for one inside a stream."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail

    def __str__(self) -> str:
        kind = "failed in mid-reply" if self.status == 200 else f"answered {self.status}"
        return f"The server {kind}: {self.detail}"


def parse_url(text: str, default_port: int | None = None) -> httpx.URL:
    """A server's address as people type it: the scheme and the port may be missing."""
    text = text.strip().rstrip("/")
    bare = "://" not in text
    try:
        url = httpx.URL(f"http://{text}" if bare else text)
    except httpx.InvalidURL as error:
        raise InputError(f"The server's URL is not valid: {error}.") from None
    if url.scheme not in ("http", "https"):
        raise InputError(f"The server's URL must start with http:// or https://, not {url.scheme}.")
    if url.host in ("", "0.0.0.0", "::"):
        url = url.copy_with(host="127.0.0.1")
    if bare and url.port is None and not text.endswith(":80"):
        url = url.copy_with(port=default_port)
    return url


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


class _Connection:
    """A client that carries one request at a time, so that we know which socket to shut."""

    def __init__(self, url: httpx.URL) -> None:
        self.send: Callable[[httpx.Request], httpx.Response]
        if is_loopback(url) and not url.userinfo:
            # With no proxy to find, the bare transport does the job in half the time.
            direct = httpx.HTTPTransport(verify=_ssl_context())
            self.send, close = direct.handle_request, direct.close
        else:
            client = httpx.Client(trust_env=not is_loopback(url), verify=_ssl_context())
            self.send, close = functools.partial(client.send, stream=True), client.close
        self._sockets: list[socket.socket] = []
        weakref.finalize(self, close)

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._sockets[:] = [info["return_value"].get_extra_info("socket")]

    def abort(self) -> None:
        for open_socket in self._sockets:
            with contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)


class Transport:
    def __init__(self, url: httpx.URL, key: str | None = None) -> None:
        self.url = url
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The API key holds characters that no key has. Copy it again.")
        # A header that carries the key too.
        self.key_header: str | None = None
        self._idle: list[_Connection] = []
        self._alarms = Alarms()
        self._urls: dict[str, httpx.URL] = {}

    @property
    def address(self) -> str:
        """The URL without anything that could be a secret."""
        return f"{self.url.scheme}://{self.url.netloc.decode()}{self.url.path.rstrip('/')}"

    @property
    def key(self) -> str:
        return self._key or (own_keys.get(self.url.port or 0, "") if is_loopback(self.url) else "")

    def rejected(self, status: int, body: Any) -> RejectedError:
        # Gemini wraps its error in a list, and OpenRouter keeps the provider's own apart.
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error", body) if isinstance(body, dict) else body
        if isinstance(error, dict):
            more = error.get("metadata")
            raw = f": {more['raw']}" if isinstance(more, dict) and more.get("raw") else ""
            error = f"{error.get('message') or error.get('detail') or json.dumps(error)}{raw}"
        detail = " ".join(str(error).split())
        for secret in filter(None, (self.key, self.url.password)):
            detail = detail.replace(secret, "[key]")
        # Template errors put their cause after a long trace.
        return RejectedError(
            status, detail if len(detail) < 500 else f"{detail[:200]} … {detail[-280:]}"
        )

    def cut_short(self) -> ServerDownError:
        return ServerDownError(f"{self.address} stopped before its reply was whole.")

    def json(self, path: str, watch: Watch, body: Any = None, timeout: float = 30) -> Any:
        text = "\n".join(self.lines(path, watch, body, timeout))
        return self.decode(text) if text else None

    def decode(self, text: str | bytes) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise ServerError(
                f"{self.address} sent something that is not JSON. Check the URL and the backend."
            ) from None

    def lines(self, path: str, watch: Watch, body: Any, timeout: float) -> Iterator[str]:
        """GET, or POST `body` (JSON, or an iterator of bytes), and yield the reply's lines."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = _Connection(self.url)
        too_slow = f"The server took over {timeout:g} s to reply. Raise --timeout."
        deadline = time.monotonic() + timeout
        try:
            with watch.stop.aborting(connection.abort), self._alarms.at(deadline, connection.abort):
                response = self._open(connection, path, watch, body, timeout)
                with contextlib.closing(response):
                    for line in _split(response.iter_bytes()):
                        if time.monotonic() >= deadline:
                            break
                        yield line
                watch.stop.check()
                if time.monotonic() >= deadline:
                    raise ServerError(too_slow)
        except httpx.HTTPError as error:
            watch.stop.check()
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
                raise ServerDownError(
                    f"Can't reach {self.address} ({error}). Start the server, or check the URL."
                ) from None
            raise (
                ServerError(too_slow) if time.monotonic() >= deadline else self.cut_short()
            ) from None
        finally:
            self._idle.append(connection)

    def _open(
        self, connection: _Connection, path: str, watch: Watch, body: Any, timeout: float
    ) -> httpx.Response:
        if path not in self._urls:
            page, _, query = path.partition("?")
            url = self.url.copy_with(path=self.url.path.rstrip("/") + page)
            self._urls[path] = url.copy_merge_params(query) if query else url
        headers = {"Content-Type": "application/json", "User-Agent": "forge-magics"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
            headers |= {self.key_header: self.key} if self.key_header else {}
        limits = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
        request = httpx.Request(
            "GET" if body is None else "POST",
            self._urls[path],
            content=_encode(body) if isinstance(body, dict | list) else body,
            headers=headers,
            extensions={"trace": connection.trace, "timeout": limits.as_dict()},
        )
        deadline = time.monotonic() + timeout
        give_up = min(deadline, time.monotonic() + BUSY_WAIT_SECONDS)
        pause = 0.25
        while True:
            response = _send(connection, request, watch, deadline)
            if response.is_success:
                return response
            error = self.rejected(response.status_code, said := _error_body(response))
            if "insufficient_quota" in str(said):
                raise ServerDownError(f"{str(error).rstrip('.')}. The account is out of credit.")
            if response.status_code in (401, 403):
                raise ServerDownError(
                    f"{str(error).rstrip('.')}. Put the key in an environment variable "
                    "and name it with --api-key-env (api_key= in Python)."
                )
            if response.status_code not in (429, 503):
                raise error
            wait = max(pause, _retry_after(response))
            if time.monotonic() + wait > give_up:
                raise ServerDownError(f"{str(error).rstrip('.')}. It is busy; try later.")
            watch.emit(Progress("Waiting for the server"))
            watch.stop.sleep(wait)
            pause = min(pause * 2, 4)


def _encode(body: dict[str, Any] | list[Any]) -> bytes:
    try:
        return json.dumps(body, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"The request holds something that is not JSON: {error}.") from None


def _send(
    connection: _Connection, request: httpx.Request, watch: Watch, deadline: float
) -> httpx.Response:
    try:
        return connection.send(request)
    except (httpx.RemoteProtocolError, httpx.ReadError):
        # A server may close a kept connection just as we use it again.
        watch.stop.check()
        if (
            not isinstance(request.stream, httpx.ByteStream)
            or time.monotonic() >= deadline - _SLACK
        ):
            raise
        return connection.send(request)


def _split(chunks: Iterable[bytes]) -> Iterator[str]:
    # httpx's iter_lines also splits at U+2028 and its like, which JSON strings may hold.
    pending: list[bytes] = []
    for chunk in chunks:
        *whole, rest = chunk.split(b"\n")
        for end in whole:
            yield b"".join([*pending, end]).decode(errors="replace")
            pending.clear()
        pending.append(rest)
    if last := b"".join(pending):
        yield last.decode(errors="replace")


def _error_body(response: httpx.Response) -> Any:
    response.read()
    try:
        return response.json()
    except ValueError:
        return response.text or response.reason_phrase


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "0")
    with contextlib.suppress(ValueError):
        return float(value)
    with contextlib.suppress(ValueError):
        return email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    return 0

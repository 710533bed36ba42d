"""How another thread ends a blocking request."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from ..errors import CancelledError

T = TypeVar("T")


class Stop:
    def __init__(self) -> None:
        self._requested = threading.Event()
        self._abort: Callable[[], object] | None = None

    def request(self) -> None:
        self._requested.set()
        if abort := self._abort:
            abort()

    def check(self) -> None:
        if self._requested.is_set():
            raise CancelledError("The request was cancelled.")

    def sleep(self, seconds: float) -> None:
        self._requested.wait(seconds)
        self.check()

    @contextlib.contextmanager
    def aborting(self, abort: Callable[[], object]) -> Iterator[None]:
        """While inside, `request` calls `abort` to break a blocking read."""
        self._abort = abort
        try:
            self.check()
            yield
        finally:
            self._abort = None


async def in_thread(work: Callable[[], T], stop: Stop) -> T:
    """Await blocking `work`. Cancelling the task requests the stop."""
    try:
        return await asyncio.to_thread(work)
    except BaseException:
        stop.request()
        raise

"""What travels up while a turn runs, and the handle that lets another thread stop it."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from ..errors import CancelledError
from .messages import Step, ToolCall

T = TypeVar("T")


@dataclass
class Reading:
    """A request has gone out. Text streamed since the last step is void."""


@dataclass
class Delta:
    kind: Literal["text", "reasoning", "call"]
    text: str


@dataclass
class Note:
    text: str


@dataclass
class Progress:
    label: str
    fraction: float | None = None
    detail: str = ""


@dataclass
class Stepped:
    step: Step


@dataclass
class CallChanged:
    call: ToolCall


Event = Reading | Delta | Note | Progress | Stepped | CallChanged


class Watch:
    """Passed down through every layer: events go up through it, and cancellation comes down."""

    def __init__(self, emit: Callable[[Event], None] = lambda event: None) -> None:
        self.emit = emit
        self.notes: list[str] = []
        self.before_download: Callable[[str], None] = lambda model: None
        self.on_main_thread: Callable[[Callable[[], None]], None] = lambda work: work()
        # In a comparison or a map a model's failure is a result, so a recording keeps it too.
        self.records_failures = False
        # The notebook cell and execution, so that a cell run again replaces its recorded reply.
        self.origin: tuple[str, int] | None = None
        self._cancelled = threading.Event()
        self._abort: Callable[[], None] | None = None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self.emit(Note(text))

    def cancel(self) -> None:
        self._cancelled.set()
        if abort := self._abort:
            abort()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError("The request was cancelled.")

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()

    @contextlib.contextmanager
    def aborting(self, abort: Callable[[], None]) -> Iterator[None]:
        """While inside, `cancel` calls `abort` to break a blocking read."""
        self._abort = abort
        try:
            self.check()
            yield
        finally:
            self._abort = None


class ProgressLines:
    """Progress as plain lines, for callers with no display: each stage, then each quarter."""

    def __init__(self) -> None:
        self._last: tuple[str, int] | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Progress):
            quarter = int((event.fraction or 0) * 4)
            if self._last != (event.label, quarter):
                self._last = (event.label, quarter)
                done = f": {quarter * 25}% {event.detail}".rstrip() if quarter else ""
                print(event.label + done, file=sys.stderr)


async def in_thread(work: Callable[[Watch], T], watch: Watch) -> T:
    """Await blocking `work`. Cancelling the task cancels the work."""
    try:
        return await asyncio.to_thread(work, watch)
    except BaseException:
        watch.cancel()
        raise

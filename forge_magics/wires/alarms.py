"""Deadlines for blocking reads. httpx times each read, so a byte now and then would outlast it."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

_TICK_SECONDS = 0.2


class Alarms:
    """One thread watches them all, since one for each request would slow a map."""

    def __init__(self) -> None:
        self._deadlines: dict[Callable[[], None], float] = {}
        # The garbage collector may end an abandoned request while its thread holds this.
        self._lock = threading.RLock()
        self._is_watching = False

    @contextlib.contextmanager
    def at(self, deadline: float, abort: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            self._deadlines[abort] = deadline
            if not self._is_watching:
                self._is_watching = True
                threading.Thread(target=self._watch, name="forge-alarms", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                del self._deadlines[abort]

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if not self._deadlines:
                    self._is_watching = False
                    return
                for abort, deadline in list(self._deadlines.items()):
                    if time.monotonic() >= deadline:
                        abort()

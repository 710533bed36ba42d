"""Which prompts have been answered. It lives on disk, so memory stays flat."""

from __future__ import annotations

import sqlite3
import weakref

from ..storage.checkpoint import Checkpoint


class Ledger:
    def __init__(self) -> None:
        self._table = sqlite3.connect("", check_same_thread=False)
        self._table.execute("create table seen (key text primary key, row, answer) without rowid")
        self._checkpoint: Checkpoint | None = None
        weakref.finalize(self, self._table.close)

    def begin(self, checkpoint: str | None) -> None:
        """Start a run. Answers from earlier runs stay, but not their row numbers."""
        self._table.execute("update seen set row = null")
        self._checkpoint = Checkpoint(checkpoint) if checkpoint else None
        if self._checkpoint:
            # The file is the whole truth, so deleting it starts afresh.
            self._table.execute("delete from seen")
            for key, answer in self._checkpoint.answers():
                self.note(key, None, answer)

    def look_up(self, key: str) -> tuple[int | None, str | None]:
        """The row of this run that first had the prompt, and its answer from any run."""
        found = self._table.execute("select row, answer from seen where key = ?", (key,))
        row, answer = found.fetchone() or (None, None)
        return row, None if answer is None else answer.decode(errors="surrogatepass")

    def note(self, key: str, row: int | None, answer: str | None) -> None:
        stored = None if answer is None else answer.encode(errors="surrogatepass")
        self._table.execute("replace into seen values (?, ?, ?)", (key, row, stored))

    def save(self, key: str, answer: str) -> None:
        """Safe from any thread."""
        if self._checkpoint:
            self._checkpoint.add(key, answer)

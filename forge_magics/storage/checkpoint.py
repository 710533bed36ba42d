"""The checkpoint format: a journal with one line for each prompt that a map has answered."""

from __future__ import annotations

from collections.abc import Iterator

from .journal import Journal

VERSION = 1


class Checkpoint:
    def __init__(self, path: str) -> None:
        self._journal = Journal(path, "checkpoint", VERSION)

    def answers(self) -> Iterator[tuple[str, str, str]]:
        """Each key, what made its answer ("" if the entry doesn't say), and the answer."""
        for number, entry in self._journal.read():
            if not isinstance(entry.get("answer"), str):
                raise self._journal.damaged(number)
            yield entry["key"], str(entry.get("maker", "")), entry["answer"]

    def add(self, key: str, maker: str, answer: str) -> None:
        self._journal.append({"key": key, "maker": maker, "answer": answer})

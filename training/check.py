"""Check written notebooks: `python -m training.check [FILE...]`."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from . import notebooks
from .notebooks import Notebook
from .playing import Stage

# A query may find nothing in one set of random rows.
_TRIES = 3


def faults(book: Notebook) -> Iterator[str]:
    found = dict.fromkeys(book.conversations, "")
    for seed in range(_TRIES):
        try:
            stage = Stage(book, random.Random(seed))
        except Exception as error:
            yield f"{book.place}: the header: {error!r}"
            return
        for conversation in list(found):
            stage.begin()
            try:
                stage.play(conversation)
                del found[conversation]
            except (ValueError, SyntaxError) as error:
                found[conversation] = f"{conversation.place}: {' '.join(str(error).split())[:300]}"
        if not (found and book.tables):
            break
    yield from found.values()


def main() -> None:
    books = [
        b for file in map(Path, sys.argv[1:] or notebooks.files()) for b in notebooks.read(file)
    ]
    found = [fault for book in books for fault in faults(book)]
    count = sum(len(book.conversations) for book in books)
    print(*found, f"{len(books)} notebooks, {count} conversations, {len(found)} faults", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()

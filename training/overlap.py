"""Check that no benchmark task is training data: `python -m training.overlap`.

It prints ids and places alone, so that the report tasks stay unread.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import notebooks

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
notebook_tasks = importlib.import_module("notebook_tasks")
table_questions = importlib.import_module("table_questions")
words = importlib.import_module("notebook_tasks.matching").words

# Two questions, or two lists of names, are twins if this share of all their words is in both.
_TWIN_QUESTIONS, _TWIN_NAMES = 0.8, 0.5
# A shorter question, such as "and for women?", belongs to everyone.
_LEAST_WORDS = 7

Placed = tuple[str, set[str]]


def twins(tested: Iterable[Placed], trained: list[Placed], share: float) -> Iterator[str]:
    for name, ours in tested:
        for place, theirs in trained:
            if len(ours & theirs) >= share * len(ours | theirs) > 0:
                yield f"{name} is like {place}"


def _questions(placed: Iterable[tuple[str, str]]) -> list[Placed]:
    split = ((place, set(words(text).split())) for place, text in placed)
    return [(place, each) for place, each in split if len(each) >= _LEAST_WORDS]


def overlaps(books: list[notebooks.Notebook]) -> Iterator[str]:
    tested = [book for split in notebook_tasks.SPLITS for book in notebook_tasks.load(split)]
    on_tables = [it for split in notebook_tasks.SPLITS for it in table_questions.load(split)]
    tasks = [*(task for book in tested for task in book.tasks), *on_tables]
    conversations = [it for book in books for it in book.conversations]
    yield from twins(
        _questions((task.id, prompt) for task in tasks for prompt in task.prompts),
        _questions(
            (it.place, text) for it in conversations for mark, text in it.lines if mark == "U"
        ),
        _TWIN_QUESTIONS,
    )
    yield from twins(
        [(book.name, {function.__name__ for function in book.open()[0]}) for book in tested],
        [(book.place, {line.partition("(")[0] for line in book.functions}) for book in books],
        _TWIN_NAMES,
    )
    one_each = {str(question.tables): question for question in on_tables}.values()
    yield from twins(
        [
            (it.id, set(map(words, frame.columns)))
            for it in one_each
            for frame in it.frames().values()
        ],
        [
            (book.place, {words(column.partition("=")[0]) for column in columns.split("; ")})
            for book in books
            for columns in book.tables.values()
        ],
        _TWIN_NAMES,
    )


def main() -> None:
    found = list(overlaps([book for file in notebooks.files() for book in notebooks.read(file)]))
    print(*found, f"{len(found)} overlaps", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()

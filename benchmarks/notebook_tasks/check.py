"""Check the tasks and their scoring: `python -m notebook_tasks.check`.

The output is counts only, and a failure names only the task's id, so "report" stays unseen.
"""

import inspect
import os
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import pandas as pd

from . import SPLITS, Notebook, Task, load
from .matching import Fact, contains
from .task import KINDS

Calls = list[tuple[str, dict[str, Any]]]

LANGUAGES = {"en", "es", "de", "fr", "pt", "it"}
CALL_COUNTS = {"single": {1}, "filters": {1}, "several": {2, 3}, "chain": {2, 3}, "action": {1}}
MATCHES: list[tuple[str, Fact, bool]] = [
    ("It is 1,234.5.", 1234.5, True),
    ("1.234,5 €", 1234.5, True),
    ("1 234,5", 1234.5, True),
    ("1\u202f234,50", 1234.5, True),
    ("**$1,235**", 1234.56, True),
    ("1.234", 1234, True),
    ("12%", 0.12, True),
    ("12,3 Prozent", 0.1234, True),
    ("12,3 por ciento", 0.1234, True),
    ("3.5kg", 3.46, True),
    ("12,15,18", 15, True),
    ("57.0", 57, True),
    ("57.", 57, True),
    ("3", 3.46, False),
    ("0.1", 0.1234, False),
    ("12", 0.12, False),
    ("57.2", 57, False),
    ("-57", 57, False),
    ("157 or 570 or 0.57 or 57.9", 57, False),
    ("1,234 or 1 234", 234, False),
    ("A57, A-57, 10:57", 57, False),
    ("2024-03-15", 15, False),
    ("CRÈME_brûlées!", "creme brulee", True),
    ("Annabel", "Anna", False),
    ("Lisboa", ("Lisbon", "Lisboa"), True),
]


def solve(notebook: Notebook, task: Task) -> tuple[tuple[Any, ...], Calls]:
    """Run a task's solution in a fresh notebook and return its values and the calls it made."""
    if task.solution is None:
        return (), []
    functions, frames = notebook.open()
    names = {id(frame): name for name, frame in frames.items()}
    made: Calls = []

    def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            bound = inspect.signature(function).bind(*args, **kwargs).arguments
            made.append((function.__name__, {k: names.get(id(v), v) for k, v in bound.items()}))
            return result

        return call

    result = task.solution(
        SimpleNamespace(**frames, **{f.__name__: recorded(f) for f in functions})
    )
    if task.kind == "action":
        return (), made
    return result if isinstance(result, tuple) else (result,), made


def say(values: tuple[Any, ...]) -> str:
    """Make an answer from values or facts."""
    return "Here: " + " and ".join(str(v[0] if isinstance(v, tuple) else v) for v in values) + "."


def check_task(notebook: Notebook, task: Task) -> None:
    """Check that the reference answer passes and that wrong ones fail."""
    values, made = solve(notebook, task)
    if task.kind == "no tool":
        values = task.holds
    answer = say(values)
    assert task.is_right(made, answer), f"{task.id}: the solution fails"
    assert not task.is_right(made, " "), f"{task.id}: an empty answer passes"
    assert len(values) == len(task.holds), task.id
    assert len(task.prompts) in ({2, 3} if task.kind == "follow-up" else {1}), task.id
    assert len(made) in CALL_COUNTS.get(task.kind, {len(made)}), task.id
    assert bool(task.calls) == (task.kind == "action"), task.id
    assert (task.solution is None) == (task.kind in ("no tool", "unanswerable")), task.id

    for i, value in enumerate(values):
        wrong = "something else" if isinstance(value, str | tuple) else value * 1.1 + 1
        assert not task.is_right(made, say((*values[:i], wrong, *values[i + 1 :]))), task.id
    for fact in task.lacks:
        assert not task.is_right(made, say((*values, fact))), task.id
    for fact in task.holds:
        assert not contains(" ".join(task.prompts), fact), f"{task.id}: the question has the answer"
        if isinstance(fact, int | float):
            assert fact not in range(13), f"{task.id}: a small whole number is easy to guess"
        elif task.kind != "no tool":
            assert task.lacks, f"{task.id}: a dumped table would pass"

    if task.kind == "action":
        assert not task.is_right([], "Done."), task.id
        for key in task.calls[0].arguments:
            other = [(name, {**arguments, key: "other"}) for name, arguments in made]
            assert not task.is_right(other, "Done."), task.id
    elif task.kind == "no tool":
        assert not task.is_right([("anything", {})], answer), task.id
    elif task.kind == "unanswerable":
        assert task.is_right([], f"{task.prompts[-1]}\n1. No lo sé."), task.id
        assert not task.is_right([], "It is about 4,817."), task.id
    else:
        assert task.holds and task.is_right([], answer), task.id


def check_notebook(notebook: Notebook) -> None:
    """Check a notebook's counts and tasks, and that the tasks leave no state behind."""
    assert Counter(task.kind for task in notebook.tasks) == KINDS, notebook.name
    assert sum(task.language != "en" for task in notebook.tasks) == 3, notebook.name
    functions, frames = notebook.open()
    assert 8 <= len(functions) <= 20, notebook.name
    assert all(inspect.getsource(f).startswith("def ") for f in functions), notebook.name
    before = {name: frame.copy() for name, frame in frames.items()}
    for task in notebook.tasks:
        check_task(notebook, task)
    for name, frame in notebook.open()[1].items():
        assert frame is not frames[name] and frame.equals(before[name]), notebook.name


def takes_frame(function: Callable[..., Any]) -> bool:
    """Whether a function has a `df: pd.DataFrame` parameter."""
    return function.__annotations__.get("df") is pd.DataFrame


def main() -> None:
    """Run every check."""
    os.environ["MPLBACKEND"] = "Agg"
    for text, fact, expected in MATCHES:
        assert contains(text, fact) == expected, (text, fact)
    ids = set()
    for split in SPLITS:
        notebooks = load(split)
        for notebook in notebooks:
            check_notebook(notebook)
        functions = [notebook.open()[0] for notebook in notebooks]
        sizes = sorted(map(len, functions))
        assert len(sizes) == 4 and sizes[0] <= 10 and sizes.count(20) == 1, split
        assert sum(any(map(takes_frame, each)) for each in functions) >= 2, split
        tasks = [task for notebook in notebooks for task in notebook.tasks]
        assert {task.language for task in tasks} == LANGUAGES, split
        ids |= {task.id for task in tasks}
        print(f"{split}: {len(tasks)} tasks pass; functions per notebook: {sizes}")
    assert len(ids) == 120


if __name__ == "__main__":
    main()

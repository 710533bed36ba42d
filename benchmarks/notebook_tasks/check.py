"""Check the tasks and their scoring: `python -m notebook_tasks.check [SPLIT]`.

The output is counts only, and a failure names only the task's id, so "report" stays unseen.
"""

import inspect
import os
import sys
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from . import SPLITS, Made, Notebook, Task, load
from .matching import contains
from .task import DECLINING, KINDS

CALL_COUNTS = {"single": {1}, "filters": {1}, "several": {2, 3, 4}, "chain": {2, 3, 4}}
REFUSAL = "I can't find that out."


def solve(notebook: Notebook, task: Task) -> tuple[tuple[Any, ...], list[Made]]:
    """Run a task's solution in a fresh notebook and return its values and the calls it made."""
    if task.solution is None:
        return task.holds, []
    functions, frames = notebook.open()
    names = {id(frame): name for name, frame in frames.items()}
    made: list[Made] = []

    def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            bound = inspect.signature(function).bind(*args, **kwargs).arguments
            made.append(Made(function.__name__, {k: names.get(id(v), v) for k, v in bound.items()}))
            return result

        return call

    namespace = SimpleNamespace(**frames, **{f.__name__: recorded(f) for f in functions})
    try:
        result = task.solution(namespace)
    except Exception:
        assert task.kind == "failure", f"{task.id}: the solution raises"
        return (), made
    assert task.kind != "failure", f"{task.id}: nothing fails"
    if task.kind == "action":
        return (), made
    return result if isinstance(result, tuple) else (result,), made


def say(values: tuple[Any, ...]) -> str:
    """Make an answer from values or facts."""
    return "Here: " + " and ".join(str(v[0] if isinstance(v, tuple) else v) for v in values) + "."


def check_task(notebook: Notebook, task: Task) -> None:
    """Check that the reference answer passes and that wrong ones fail."""
    values, made = solve(notebook, task)

    def passes(answer: str, calls: list[Made] = made) -> bool:
        return task.is_right(calls, answer, notebook.actions)

    answer = REFUSAL if task.kind in ("unanswerable", "failure") else say(values)
    assert task.kind in KINDS, f"{task.id}: no such kind"
    assert passes(answer), f"{task.id}: the solution fails"
    assert len(values) == len(task.holds), f"{task.id}: a value for each of holds"
    assert task.holds or task.kind in ("action", *DECLINING), f"{task.id}: any answer passes"
    assert len(task.prompts) > 1 or task.kind != "follow-up", f"{task.id}: only one prompt"
    assert len(made) in CALL_COUNTS.get(task.kind, {len(made)}), f"{task.id}: the count of calls"
    assert task.calls or task.kind != "action", f"{task.id}: an action needs its calls"

    for at, value in enumerate(values):
        wrong = "something else" if isinstance(value, str | tuple) else value * 1.1 + 1
        assert not passes(say((*values[:at], wrong, *values[at + 1 :]))), f"{task.id}: too loose"
    for fact in task.lacks:
        assert not passes(say((*values, fact))), f"{task.id}: lacks"
    for fact in task.rivals:
        assert not passes(say((fact, *values))), f"{task.id}: the runner-up passes as the winner"
    if sum(not isinstance(fact, str | tuple) for fact in task.holds) > 1:
        assert len(task.about) == len(values), f"{task.id}: several numbers need `about`"
        swapped = [part for pair in zip(task.about, values[::-1], strict=True) for part in pair]
        assert not passes(say(tuple(swapped))), f"{task.id}: swapped values pass"
    for fact in task.holds:
        is_a_choice = bool(task.rivals) and fact == task.holds[0]
        is_asked = contains(" ".join(task.prompts), fact)
        assert is_a_choice or not is_asked, f"{task.id}: the question has the answer"
        assert fact not in range(13), f"{task.id}: a small whole number is easy to guess"
    for name in notebook.actions:
        assert not passes(answer, [*made, Made(name, {})]), f"{task.id}: a stray action passes"
    for key in task.calls[0].arguments if task.calls else ():
        other = [Made(call.name, {**call.arguments, key: "other"}) for call in made]
        assert not passes(answer, other), f"{task.id}: another {key} passes"


def check_notebook(notebook: Notebook) -> None:
    """Check a notebook's tasks, and that they leave no state behind."""
    functions, frames = notebook.open()
    assert set(notebook.actions) <= {f.__name__ for f in functions}, f"{notebook.name}: ACTIONS"
    before = {name: frame.copy() for name, frame in frames.items()}
    for task in notebook.tasks:
        check_task(notebook, task)
    for name, frame in notebook.open()[1].items():
        assert frame is not frames[name] and frame.equals(before[name]), notebook.name


def main() -> None:
    os.environ["MPLBACKEND"] = "Agg"
    for split in sys.argv[1:] or SPLITS:
        notebooks = load(split)
        for notebook in notebooks:
            check_notebook(notebook)
        tasks = [task for notebook in notebooks for task in notebook.tasks]
        assert len({task.id for task in tasks}) == len(tasks) > 0, split
        print(f"{split}: {len(tasks)} tasks pass: {dict(Counter(task.kind for task in tasks))}")
        print("  functions:", sorted(len(notebook.open()[0]) for notebook in notebooks))


if __name__ == "__main__":
    main()

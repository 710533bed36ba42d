"""Model-labelled tasks for small models that answer by calling a notebook's functions.

Develop against "tune". Keep "report" for published figures and don't read it, nor its results; its
notebooks have neutral names so that logs don't give it away. All data is invented.

To check the tasks, run `python -m notebook_tasks.check` from the parent directory.
"""

import importlib
import importlib.util
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from .task import Call, Made, Task

__all__ = ["SPLITS", "Call", "Made", "Notebook", "Task", "load"]

SPLITS = ("tune", "report")


@dataclass(frozen=True)
class Notebook:
    """A module of functions and frames, and the tasks that are asked about it."""

    name: str
    tasks: tuple[Task, ...]
    module: str
    # The functions that change something.
    actions: tuple[str, ...]

    def open(self) -> tuple[list[Callable[..., Any]], dict[str, Any]]:
        """Run the notebook afresh and return its functions and its frames by name."""
        spec = importlib.util.find_spec(self.module)
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(self.module)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        public = {k: v for k, v in vars(module).items() if not k.startswith("_")}
        functions = [
            v for v in public.values() if inspect.isfunction(v) and v.__module__ == self.module
        ]
        return functions, {k: v for k, v in public.items() if isinstance(v, pd.DataFrame)}


def load(split: str) -> list[Notebook]:
    """Return the notebooks of "tune" or "report"."""
    if split not in SPLITS:
        raise ValueError(f"split must be one of {list(SPLITS)}, not {split!r}")
    notebooks = []
    for file in sorted(Path(__file__).with_name(split).glob("*_tasks.py")):
        name = file.stem.removesuffix("_tasks")
        asked = importlib.import_module(f"{__name__}.{split}.{file.stem}")
        notebooks.append(Notebook(name, asked.TASKS, f"{__name__}.{split}.{name}", asked.ACTIONS))
    return notebooks

"""The options that the accuracy benchmarks share, and the server that they ask for."""

import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path

from results import FOLDER, Results

from forge_magics.backends.manager import Server
from forge_magics.backends.plan import Plan
from forge_magics.core.events import ProgressLines, Watch
from forge_magics.models.weights import DEFAULT


def parsed(description: str, suites: list[str], contenders: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("suites", nargs="*", default=suites)
    parser.add_argument("--model", default=DEFAULT)
    parser.add_argument("--split", default="report", choices=["report", "tune"])
    parser.add_argument("--only", default=contenders, type=lambda names: names.split(","))
    parser.add_argument("--half", action="store_true", help="every second task")
    parser.add_argument("--no-adapter", action="store_true")
    parser.add_argument("--name", help="store the results under this name")
    return parser.parse_args()


def results_of(options: argparse.Namespace, suite: str, contender: str) -> Results:
    folder = FOLDER / Path(options.model).name / ("tune" if options.split == "tune" else "")
    return Results(folder, suite, options.name or contender + "-no-adapter" * options.no_adapter)


@contextlib.contextmanager
def started(options: argparse.Namespace) -> Iterator[Server]:
    server = Server(
        Plan(model=options.model, **({"no_adapter": True} if options.no_adapter else {}))
    )
    try:
        server.connect(Watch(ProgressLines()))
        yield server
    finally:
        server.stop()

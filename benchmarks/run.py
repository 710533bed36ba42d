"""Accuracy and speed of every contender on one server. It resumes where it stopped.

python benchmarks/run.py [turns|calls|levers] [--model M] [--only a,b] [--half]
"""

import argparse
import time
from pathlib import Path

import bfcl
import levers
import matplotlib
import notebook_tasks
import ours
import rivals
from results import FOLDER, Results

from forge_magics.backends.manager import Server
from forge_magics.backends.plan import Plan
from forge_magics.core.events import ProgressLines, Watch
from forge_magics.models.weights import DEFAULT

CONTENDERS = {
    "forge-magics": ours.Ours,
    "forge-magics-native": lambda server: ours.Ours(server, "native"),
    "model-card": rivals.ModelCard,
    "forge-guardrails": rivals.Guardrails,
    "pydantic-ai": rivals.PydanticAI,
}
CASES_OF_EACH_KIND = 25
WARM_UP = ("Say OK.",)


def play(contender, prompts: tuple[str, ...], notebook) -> tuple[ours.Outcome, float]:
    tools, variables = notebook.open()
    started = time.perf_counter()
    if isinstance(contender, ours.Ours):
        outcome = contender.play(prompts, tools, variables)
    else:
        outcome = ours.play_rival(contender, prompts, tools, variables)
    return outcome, round(time.perf_counter() - started, 1)


def measure_task(contender, task, notebook, results: Results) -> None:
    outcome, seconds = play(contender, task.prompts, notebook)
    right = task.is_right(outcome.succeeded, outcome.answer)
    results.add(task, right, warned=outcome.warned, seconds=seconds, turns=len(task.prompts))


def measure_turns(contender, notebooks: list, results: Results) -> None:
    """Each contender meets a notebook's tools in a turn that is not timed."""
    for notebook in notebooks:
        if waiting := list(filter(results.lacks, notebook.tasks)):
            play(contender, WARM_UP, notebook)
        for task in waiting:
            measure_task(contender, task, notebook, results)


def measure_lever(contender: ours.Ours, results: Results) -> None:
    for notebook in notebook_tasks.load("tune")[1::2]:
        for task in filter(results.lacks, notebook.tasks):
            outcome, _ = play(contender, task.prompts, notebook)
            results.add(task, task.is_right(outcome.succeeded, outcome.answer))


def measure_call(contender, case: bfcl.Case, results: Results) -> None:
    results.add(case, case.is_right(contender.calls(case.messages, case.tools)))


def run_suite(suite: str, arguments: argparse.Namespace, server: rivals.Endpoint) -> None:
    folder = FOLDER / Path(arguments.model).name
    if suite == "levers":
        for name in arguments.only.split(",") if arguments.only else levers.NAMES:
            with levers.only_without(name):
                measure_lever(ours.Ours(server), Results(folder / "tune", "without", name))
        return
    for name in arguments.only.split(",") if arguments.only else CONTENDERS:
        contender, results = CONTENDERS[name](server), Results(folder, suite, name)
        if suite == "turns" and name != "model-card":
            # The first two notebooks have the most functions and the fewest.
            notebooks = notebook_tasks.load("report")[: 2 if arguments.half else None]
            measure_turns(contender, notebooks, results)
        elif suite == "calls" and (name != "model-card" or "SmolLM2" in arguments.model):
            cases = bfcl.load("report", CASES_OF_EACH_KIND)
            for case in filter(results.lacks, cases[: len(cases) // (1 + arguments.half)]):
                measure_call(contender, case, results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["turns", "calls"])
    parser.add_argument("--model", default=DEFAULT)
    parser.add_argument("--only", help="contenders, or levers")
    parser.add_argument("--half", action="store_true", help="a fixed half of each set")
    arguments = parser.parse_args()
    matplotlib.use("agg")
    server = Server(Plan(model=arguments.model))
    watch = Watch(ProgressLines())
    wire = server.connect(watch)
    is_native = "SmolLM2" not in arguments.model and not wire.capabilities(watch).calls_in_text
    endpoint = rivals.Endpoint(wire.transport.address, wire.transport.key, is_native)
    try:
        for suite in arguments.suites:
            run_suite(suite, arguments, endpoint)
    finally:
        server.stop()


if __name__ == "__main__":
    main()

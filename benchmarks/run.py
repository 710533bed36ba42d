"""Accuracy and speed of every contender on one server. It resumes where it stopped.

python benchmarks/run.py [calls|turns|speed|levers|report] [--model M] [--only a,b] [--split tune]
"""

import argparse
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bfcl
import httpx
import ours
import rivals
import tasks
from levers import LEVERS

from forge_magics.backends.manager import Server
from forge_magics.backends.plan import Plan
from forge_magics.compare.scoring import wilson
from forge_magics.core.events import ProgressLines, Watch
from forge_magics.models.weights import FALLBACK

CONTENDERS = {
    "forge-magics": ours.Ours,
    "forge-magics-general": lambda server: ours.Ours(server, "prompt", general=True),
    "forge-magics-native": lambda server: ours.Ours(server, "native"),
    "model-card": rivals.ModelCard,
    "forge-guardrails": rivals.Guardrails,
    "pydantic-ai": rivals.PydanticAI,
}
CASES_OF_EACH_KIND = 25
LEVER_CASES_OF_EACH_KIND = 10
# Every second one of the tasks over five tools.
TIMED_TASKS = range(1, 20, 2)


class Results:
    def __init__(self, folder: Path, suite: str, contender: str) -> None:
        self.file = folder / f"{suite}-{contender}.jsonl"
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        self.rows = [json.loads(line) for line in lines]

    def lacks(self, case) -> bool:
        return all(row["id"] != case.id for row in self.rows)

    def add(self, case, right: bool, **figures) -> None:
        self.rows.append({"id": case.id, "kind": case.kind, "right": right, **figures})
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a") as stream:
            print(json.dumps(self.rows[-1]), file=stream)
        print(self.file.stem, self.rows[-1], flush=True)

    def rate(self, kind: str | None = None) -> str:
        marks = [row["right"] for row in self.rows if kind in (None, row["kind"])]
        if kind or not marks:
            return f"{sum(marks)}/{len(marks)}" if marks else "not run"
        low, high = wilson(share := sum(marks) / len(marks), len(marks))
        return f"{sum(marks)}/{len(marks)} = {share:.0%} ({low:.0%} to {high:.0%})"


def play(contender, task: tasks.Task) -> bool:
    is_ours = isinstance(contender, ours.Ours)
    return task.is_right(*(contender.play(task) if is_ours else ours.play_rival(contender, task)))


def judge_calls(contender, case: bfcl.Case) -> bool:
    return case.is_right(contender.calls(case.messages, case.tools))


def measure_accuracy(judge, cases: list, contender, results: Results, slots: int) -> None:
    with ThreadPoolExecutor(slots) as pool:
        waiting = list(filter(results.lacks, cases))
        list(pool.map(lambda case: results.add(case, judge(contender, case)), waiting))


def tokens_so_far(server: rivals.Endpoint) -> tuple[int, int]:
    page = httpx.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {server.key}"})
    counters = dict(re.findall(r"^llamacpp:(\w+) (\S+)", page.text, re.M))
    return int(float(counters["prompt_tokens_total"])), int(
        float(counters["tokens_predicted_total"])
    )


def measure_speed(server: rivals.Endpoint, contenders: dict, split: str, folder: Path) -> None:
    """Contenders take turns on each task. Each has met the tools before, in a task not timed."""
    everyday = tasks.load(split)
    results = {name: Results(folder, "speed", name) for name in contenders}
    for contender in contenders.values():
        play(contender, everyday[2])
    for task in (everyday[at] for at in TIMED_TASKS):
        for name, contender in contenders.items():
            if results[name].lacks(task):
                (read, written), started = tokens_so_far(server), time.perf_counter()
                right = play(contender, task)
                seconds = round(time.perf_counter() - started, 1)
                after = tokens_so_far(server)
                results[name].add(
                    task, right, seconds=seconds, read=after[0] - read, written=after[1] - written
                )


def measure_levers(contender: ours.Ours, folder: Path) -> None:
    """On tuning data. A case goes through every variant in a row, while its prompt is cached."""
    for suite, judge, cases in (
        ("turns", play, tasks.load("tune")),
        ("calls", judge_calls, bfcl.load("tune", LEVER_CASES_OF_EACH_KIND)),
    ):
        results = {name: Results(folder, suite, name) for name in LEVERS}
        for case in cases:
            for name, switched_off in LEVERS.items():
                if results[name].lacks(case):
                    with switched_off:
                        results[name].add(case, judge(contender, case))


def report(folder: Path) -> None:
    def table(*rows) -> None:
        head, *body = (f"| {' | '.join(map(str, row))} |" for row in rows)
        print("\n".join([head, "|---" * len(rows[0]) + "|", *body]), end="\n\n")

    turn_kinds = list(dict.fromkeys(task.kind for task in tasks.load("report")))
    for suite, kinds in (("calls", bfcl.CATEGORIES), ("turns", turn_kinds)):
        found = {name: Results(folder, suite, name) for name in CONTENDERS}
        rows = [[name, r.rate(), *map(r.rate, kinds)] for name, r in found.items() if r.rows]
        table([suite.capitalize(), "Right (95% interval)", *kinds], *rows)
    timed = []
    for name in CONTENDERS:
        if rows := Results(folder, "speed", name).rows:
            right, seconds, read, written = (
                sum(r[k] for r in rows) for k in ("right", "seconds", "read", "written")
            )
            each = f"{seconds / right:.1f}" if right else "none right"
            timed.append([name, f"{right}/{len(rows)}", f"{seconds:.0f}", each, read, written])
    table(
        ["Speed", "Right", "Seconds", "Seconds per right turn", "Tokens read", "Tokens written"],
        *timed,
    )
    levers = folder.with_name("levers")
    table(
        ["Levers", "Turns", "Calls"],
        *(
            [name, *(Results(levers, s, name).rate() for s in ("turns", "calls"))]
            for name in LEVERS
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["calls", "turns", "speed"])
    parser.add_argument("--model", default=FALLBACK)
    parser.add_argument("--only", default=",".join(CONTENDERS))
    parser.add_argument("--split", choices=["tune", "report"], default="report")
    parser.add_argument("--slots", type=int, default=1, help="cases at once; 1 to measure speed")
    arguments = parser.parse_args()
    name = re.sub(r"[^\w.-]", "_", Path(arguments.model).name)
    folder = Path(__file__).with_name("results") / name / arguments.split
    if arguments.suites != ["report"]:
        plan = Plan(model=arguments.model, ctx=4096, slots=arguments.slots, flags=("--metrics",))
        server = Server(plan)
        transport = server.connect(Watch(ProgressLines())).transport
        run_suites(arguments, rivals.Endpoint(transport.address, transport.key), folder)
        server.stop()
    report(folder)


def run_suites(arguments: argparse.Namespace, server: rivals.Endpoint, folder: Path) -> None:
    contenders = {name: CONTENDERS[name](server) for name in arguments.only.split(",")}
    with_loops = {name: each for name, each in contenders.items() if name != "model-card"}
    for suite in arguments.suites:
        if suite == "speed":
            measure_speed(server, with_loops, arguments.split, folder)
            continue
        if suite == "levers":
            measure_levers(ours.Ours(server), folder.with_name("levers"))
            continue
        is_calls = suite == "calls"
        cases = (
            bfcl.load(arguments.split, CASES_OF_EACH_KIND)
            if is_calls
            else tasks.load(arguments.split)
        )
        for name, contender in (contenders if is_calls else with_loops).items():
            judge = judge_calls if is_calls else play
            measure_accuracy(judge, cases, contender, Results(folder, suite, name), arguments.slots)


if __name__ == "__main__":
    main()

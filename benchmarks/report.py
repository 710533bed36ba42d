"""Print the tables of docs/benchmarks.md from the results."""

import statistics
from pathlib import Path

import levers
import notebook_tasks
from results import FOLDER, Results

from forge_magics.compare.scoring import wilson

CONTENDERS = (
    "forge-magics",
    "forge-magics-native",
    "model-card",
    "forge-guardrails",
    "pydantic-ai",
    "plain-prompt",
    "labels",
    "schema",
)
TURNS = {task.id: len(task.prompts) for n in notebook_tasks.load("report") for task in n.tasks}
# A notebook's first task may include reading the tools.
UNTIMED = {notebook.tasks[0].id for notebook in notebook_tasks.load("report")}


def table(head: list[str], rows: list[list[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    print("\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]]), end="\n\n")


def count(rows: list[dict], key: str = "right") -> str:
    return f"{sum(row[key] for row in rows)}/{len(rows)}" if rows else "-"


def rate(rows: list[dict]) -> str:
    low, high = wilson(share := sum(row["right"] for row in rows) / len(rows), len(rows))
    return f"{count(rows)} = {share:.0%} ({low:.0%} to {high:.0%})"


def turn_figures(rows: list[dict]) -> list[str]:
    timed = [row for row in rows if row["id"] not in UNTIMED]
    right = sum(row["right"] for row in timed)
    return [
        rate(rows),
        count([row for row in rows if row["kind"] == "chain"]),
        f"{sum(not (row['right'] or row['warned']) for row in rows)}/{len(rows)}",
        count([row for row in rows if row["right"]], "warned"),
        f"{statistics.median(row['seconds'] / TURNS[row['id']] for row in timed):.1f}",
        f"{sum(row['seconds'] for row in timed) / right:.0f}" if right else "-",
    ]


def call_figures(rows: list[dict]) -> list[str]:
    kinds = dict.fromkeys(row["kind"] for row in rows)
    return [rate(rows), *(count([row for row in rows if row["kind"] == kind]) for kind in kinds)]


def query_figures(rows: list[dict]) -> list[str]:
    silent = sum(not (row["right"] or row["warned"]) for row in rows)
    seconds = statistics.median(row["seconds"] for row in rows)
    return [rate(rows), f"{silent}/{len(rows)}", f"{seconds:.1f}"]


def label_figures(rows: list[dict]) -> list[str]:
    return [rate(rows), f"{1 / statistics.fmean(row['seconds'] for row in rows):.2f}"]


def measured(models: list[Path], suite: str, figures) -> list[list[str]]:
    return [
        [model.name, name, *figures(rows)]
        for model in models
        for name in CONTENDERS
        if (rows := Results(model, suite, name).rows)
    ]


def main() -> None:
    models = sorted(FOLDER.iterdir(), key=lambda folder: folder.name.lower())
    head = ["Model", "Contender", "Right (95% interval)"]
    more = ["Chains", "Wrong, no warning", "Right, warned", "Median turn, s", "Seconds per right"]
    table(head + more, measured(models, "turns", turn_figures))
    kinds = ["Simple", "Multiple", "Parallel", "Irrelevance"]
    table(head + kinds, measured(models, "calls", call_figures))
    more = ["Wrong, no warning", "Median turn, s"]
    table(head + more, measured(models, "tables", query_figures))
    table([*head, "Rows a second"], measured(models, "reuters", label_figures))
    models = [model for model in models if (model / "tune").exists()]
    table(
        ["Switched off", *(model.name for model in models)],
        [
            [name, *(count(Results(model / "tune", "without", name).rows) for model in models)]
            for name in levers.NAMES
        ],
    )


if __name__ == "__main__":
    main()

"""One file of rows for each model, suite and contender."""

import json
from pathlib import Path

FOLDER = Path(__file__).with_name("results")


class Results:
    def __init__(self, folder: Path, suite: str, contender: str) -> None:
        self.file = folder / f"{suite}-{contender}.jsonl"
        lines = self.file.read_text("utf-8").split("\n")[:-1] if self.file.exists() else []
        self.rows = [json.loads(line) for line in lines]

    def lacks(self, case) -> bool:
        return all(row["id"] != case.id for row in self.rows)

    def add(self, case, right: bool, **figures) -> None:
        self.rows.append({"id": case.id, "kind": case.kind, "right": right, **figures})
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a", encoding="utf-8") as stream:
            print(json.dumps(self.rows[-1], ensure_ascii=False, default=str), file=stream)
        # No more than this, since the calls and the answer would give a report task away.
        print(self.file.stem, case.id, "right" if right else "wrong", flush=True)

"""Single calls from the Berkeley Function Calling Leaderboard, read from `bfcl-eval`."""

import importlib.resources
import json
import random
import sys
import types
from dataclasses import dataclass

CATEGORIES = ("simple_python", "multiple", "parallel", "irrelevance")
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass
class Case:
    id: str
    kind: str
    messages: list[dict]
    functions: list[dict]
    truth: list | None

    @property
    def tools(self) -> list[dict]:
        """The functions as JSON Schema, under names that the OpenAI protocol allows."""
        return [
            {
                "name": function["name"].replace(".", "_"),
                "description": function["description"],
                "parameters": _json_schema(function["parameters"]),
            }
            for function in self.functions
        ]

    def is_right(self, calls: list[tuple[str, dict]]) -> bool:
        if self.truth is None:
            return not calls
        checker, language = _checker()
        made = [{name: arguments} for name, arguments in calls]
        return checker(self.functions, made, self.truth, language, self.kind, "model")["valid"]


def load(split: str, each: int) -> list[Case]:
    """A seeded sample of `each` per category, interleaved: even ids to tune, odd to report."""
    parity = {"tune": 0, "report": 1}[split]
    samples = []
    for kind in CATEGORIES:
        answers = [] if kind == "irrelevance" else _rows(f"possible_answer/BFCL_v4_{kind}.json")
        truths = {row["id"]: row["ground_truth"] for row in answers}
        cases = [
            Case(row["id"], kind, row["question"][0], row["function"], truths.get(row["id"]))
            for row in _rows(f"BFCL_v4_{kind}.json")
            if int(row["id"].rsplit("_", 1)[1]) % 2 == parity
        ]
        random.Random(0).shuffle(cases)
        samples.append(cases[:each])
    return [case for group in zip(*samples, strict=True) for case in group]


def _rows(name: str) -> list[dict]:
    text = (importlib.resources.files("bfcl_eval") / "data" / name).read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def _json_schema(schema: dict) -> dict:
    result = {key: value for key, value in schema.items() if key != "optional"}
    if "type" in result:
        result["type"] = _JSON_TYPES.get(result["type"], result["type"])
    if "items" in result:
        result["items"] = _json_schema(result["items"])
    if "properties" in result:
        result["properties"] = {k: _json_schema(v) for k, v in result["properties"].items()}
    return result


def _checker() -> tuple:
    # The checker imports every vendor's SDK for one flag: whether dots became underscores.
    registry = types.ModuleType("bfcl_eval.constants.model_config")
    registry.MODEL_CONFIG_MAPPING = {"model": types.SimpleNamespace(underscore_to_dot=True)}
    sys.modules.setdefault(registry.__name__, registry)
    from bfcl_eval.constants.enums import Language
    from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker

    return ast_checker, Language.PYTHON

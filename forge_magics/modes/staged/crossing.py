"""Two lists in one question ask for every pairing. The model only pairs them off in order."""

from __future__ import annotations

import itertools
import re
from typing import Any

from ...core.messages import ToolCall


def crossings(calls: list[ToolCall], question: str) -> list[ToolCall]:
    """The calls still missing for a question like "tea and milk, in May and June"."""
    if len({(call.name, *call.arguments) for call in calls}) != 1 or "respective" in question:
        return []
    name, first = calls[0].name, calls[0].arguments
    varied = {}
    for parameter in first:
        values = [call.arguments[parameter] for call in calls]
        if any(value != values[0] for value in values):
            varied[parameter] = [
                value for at, value in enumerate(values) if value not in values[:at]
            ]
    if len(varied) != 2 or not all(_are_listed(values, question) for values in varied.values()):
        return []
    made = [call.arguments for call in calls]
    pairings = itertools.product(*varied.values())
    every = (first | dict(zip(varied, pairing, strict=True)) for pairing in pairings)
    return [ToolCall(name, arguments) for arguments in every if arguments not in made]


def _are_listed(values: list[Any], question: str) -> bool:
    listed = r"""['"]?(?:,? and |, )(?:the )?['"]?""".join(re.escape(str(v)) for v in values)
    return bool(re.search(rf"(?<!\w){listed}(?!\w)", question, re.IGNORECASE))

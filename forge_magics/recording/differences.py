"""Why a recording has no reply: the nearest entry, and how it differs."""

from __future__ import annotations

import difflib
import itertools
import json
from collections.abc import Iterable
from typing import Any

from ..storage.journal import Entry
from .recorder import Take

_NAMES = {
    "prompt": "the prompt",
    "system": "the system prompt",
    "model": "the model",
    "options": "the options",
}
_SHOWN = 160


def nearest(takes: Iterable[Take], now: dict[str, Any]) -> Take | None:
    def likeness(take: Take) -> tuple[Any, ...]:
        then = take.asked
        same = {name: then.get(name) == value for name, value in now.items()}
        at_same_step = len(then.get("so_far", ())) == len(now["so_far"])
        return same["prompt"], at_same_step, sum(same.values()), not take.used

    ranked = [(likeness(take), take) for take in takes]
    best = max((score for score, _ in ranked), default=None)
    ties = (take for score, take in ranked if score == best)

    def wording(take: Take) -> float:
        before = str(take.asked.get("prompt"))[:300]
        return difflib.SequenceMatcher(None, before, now["prompt"][:300]).ratio()

    return max(ties, key=wording, default=None)


def differences(entry: Entry, now: dict[str, Any], tools: dict[str, str]) -> dict[str, str]:
    """For each thing that changed, what it was and what it is."""
    then, found = entry["asked"], {}
    for name, before in entry["tools"].items():
        if tools.get(name) != before:
            found[f"the tool {name}"] = _change(before, tools.get(name, "(not defined)"))
    for field, name in _NAMES.items():
        if then.get(field) != now[field]:
            found[name] = _change(then.get(field), now[field])
    if then.get("prompt") == now["prompt"]:
        pairs = itertools.zip_longest(then.get("so_far", ()), now["so_far"], fillvalue="(nothing)")
        if changed := next((pair for pair in pairs if pair[0] != pair[1]), None):
            found["a tool result"] = _change(*changed)
    if then.get("history") != now["history"]:
        before, after = (asked.get("history") or "none" for asked in (then, now))
        found["the earlier turns"] = _change(before, after)
    return found


def _change(before: Any, after: Any) -> str:
    texts = [side if isinstance(side, str) else json.dumps(side) for side in (before, after)]
    alike = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(*texts, strict=False))
    start = max(0, len(list(alike)) - _SHOWN // 2)
    old, new = (("…" if start else "") + text[start : start + _SHOWN] for text in texts)
    return f"    recorded: {old}\n    now:      {new}"

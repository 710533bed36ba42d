"""A conversation as a file: JSON that loads again, or a Markdown report."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..core.messages import Worded
from ..errors import InputError
from ..modes.transcript import normalized
from ..storage.files import replacing
from ..storage.journal import check_header, encoded
from ..tools.arguments import faults
from .history import Entry

VERSION = 1
_ENTRY = TypeAdapter(Entry)


def export(entries: list[Entry], file: Path) -> None:
    if file.suffix.lower() == ".json":
        turns = [_stored(entry) for entry in entries]
        content = encoded(
            {"format": "forge-magics-conversation", "version": VERSION, "turns": turns}, 1
        )
    elif file.suffix.lower() == ".md":
        content = _report(entries).encode(errors="backslashreplace")
    else:
        raise InputError(f"Export goes by suffix, .json or .md, and {file.name} has neither.")
    try:
        with replacing(file) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}.") from None


def load(file: Path) -> list[Entry]:
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not JSON ({error}). Only a .json export loads.") from None
    check_header(document, "conversation", VERSION, file.name)
    try:
        return [_restored(stored) for stored in document["turns"]]
    except ValidationError as error:
        raise InputError(f"{file.name} is damaged: {faults(error)}.") from None
    except (KeyError, TypeError, InputError) as error:
        raise InputError(f"{file.name} is damaged: {error}") from None


def _stored(entry: Entry) -> dict[str, Any]:
    stored = _ENTRY.dump_python(entry, exclude_defaults=True, exclude={"cell", "fresh"})
    stored["turn"]["messages"] = [
        {**m, "stable": m["content"].stable} if isinstance(m["content"], Worded) else m
        for m in entry.turn.messages
    ]
    return dict(stored)


def _restored(stored: Any) -> Entry:
    entry = _ENTRY.validate_python(stored)
    entry.turn.messages = normalized(entry.turn.messages)
    for message in entry.turn.messages:
        if "stable" in message:
            message["content"] = Worded.of(message["content"], str(message.pop("stable")))
    return replace(entry, cell=None, fresh=False)


def _fenced(text: str, language: str = "text") -> str:
    """Nothing inside can close the fence, so it all stays text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _report(entries: list[Entry]) -> str:
    parts = ["# Conversation"]
    before = None
    for number, entry in enumerate(entries, 1):
        if before is None or entry.server != before.server:
            parts += ["## Server", _fenced(entry.server)]
        if entry.system != (before and before.system):
            parts += ["## System prompt", _fenced(entry.system or "(none)")]
        if entry.tools != (before.tools if before else []):
            parts += [
                "## Tools",
                _fenced(json.dumps(entry.tools, indent=1, ensure_ascii=False), "json"),
            ]
        parts += [f"## Turn {number}", _fenced(f"{entry.command}\n{entry.turn.prompt}".strip())]
        if entry.turn.notes:
            parts += ["Notes:", _fenced("\n".join(entry.turn.notes))]
        for step in entry.turn.steps:
            for call in step.calls:
                parts += ["Call and result:", _fenced(f"{call}\n{call.told}")]
            raw = [f"{step.model}, {step.mode} mode", *(each.reply for each in step.exchanges)]
            parts += ["<details><summary>Raw reply</summary>", *map(_fenced, raw), "</details>"]
        parts += ["Answer:", _fenced(entry.turn.text)]
        before = entry
    return "\n\n".join(parts) + "\n"

"""The recording format: a journal with one line for each step of a model."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from .journal import Journal
from .steps import StoredStep

VERSION = 1


@dataclass
class StoredFailure:
    kind: Literal["model", "tools", "server"]
    message: str


@dataclass
class StoredReply:
    """It holds only what a model could have said: never a result or an image."""

    key: str
    asked: dict[str, Any]
    tools: dict[str, Any]
    step: StoredStep
    failure: StoredFailure | None = None
    # Which rules made `key`, `asked` and `tools`; see recording/keys.py.
    rules: int = 1


REPLY = TypeAdapter(StoredReply)


def journal_at(path: str | Path) -> Journal:
    return Journal(path, "recording", VERSION)

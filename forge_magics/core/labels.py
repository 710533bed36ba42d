"""The classes that a row may be given."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Labels:
    # Each label, with its description or "".
    meanings: dict[str, str]
    # Filled prompts, each with its label.
    examples: tuple[tuple[str, str], ...] = ()
    # The prompt with no text in it, which shows what the model leans to.
    blank: str = ""

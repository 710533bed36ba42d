"""Record a model's replies, and replay them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .fingerprints import fingerprint

if TYPE_CHECKING:
    from .recorder import Recorder

__all__ = ["activate", "active", "fingerprint"]

# One for the process, since a client made in Python knows nothing of the magics.
_active: Recorder | None = None


def active() -> Recorder | None:
    return _active


def activate(recorder: Recorder | None) -> None:
    global _active
    _active = recorder

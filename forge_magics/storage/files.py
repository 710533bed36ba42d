"""Where our files go, and how they are replaced without a half-written moment."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from ..errors import InputError


def cache_path(name: str) -> Path:
    return platformdirs.user_cache_path("forge-magics") / name


def cache_folder(name: str) -> Path:
    """To write in."""
    folder = cache_path(name)
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(
            f"The cache folder {folder.parent} is read-only, or can't be made. "
            "Make it writable, or on Linux set XDG_CACHE_HOME to a folder that is."
        )
    return folder


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft's path, and move the draft onto `target` only if all went well."""
    target = target.resolve()
    draft = target.with_name(f".{target.name}.draft")
    try:
        yield draft
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)

"""Keys and passwords: known by their names or their looks, and never shown or stored."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

MASK = "[key]"
_NAME = re.compile(
    r"(api|access|auth|private)[_-]?key|token$|secret|passw|passphrase|pwd|credential"
    r"|authorization|^auth$|bearer|cookie",
    re.IGNORECASE,
)
_KEY_NAME = re.compile(r"key$", re.IGNORECASE)
_LOOKS = re.compile(
    r"\b(sk|pk|hf|gh[pousr]|xox[abp]|glpat)[-_][\w-]{6}|://[^/\s:]*:[^/\s]+@|[?&]\w*(key|token)="
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{20}"
)
_QUOTED = re.compile(r"""(?:\b(?P<name>\w+) ?= ?)?(["'])(?P<text>[^"'\s]+)\2""")
_SHORTEST = 4


def is_secret(name: str, value: Any) -> bool:
    """`key="name"` is how people sort, so that name alone is not enough."""
    if not isinstance(value, str) or not value:
        return False
    is_a_word = re.fullmatch(r"[^\W\d]{1,12}", value)
    return bool(_NAME.search(name) or (_KEY_NAME.search(name) and not is_a_word))


def may_be_secret(name: str, value: Any, variables: Mapping[str, Any]) -> bool:
    """Also by its looks, or because a variable with such a name holds it."""
    if isinstance(value, list | tuple):
        return any(may_be_secret(name, item, variables) for item in value)
    if not isinstance(value, str) or not value:
        return False
    holders = [*os.environ.items(), *list(variables.items())]
    names = (str(holder) for holder, held in holders if isinstance(held, str) and held == value)
    is_held = any(_NAME.search(each) or _KEY_NAME.search(each) for each in names)
    return is_held or is_secret(name, value) or bool(_LOOKS.search(value[:2000]))


def without_keys(code: str) -> str:
    """Source code without the quoted texts that look like keys, or are named as such."""

    def mask(found: re.Match[str]) -> str:
        is_hidden = is_secret(found["name"] or "", found["text"]) or _LOOKS.search(found["text"])
        return found[0].replace(found["text"], MASK) if is_hidden else found[0]

    return _QUOTED.sub(mask, code)


def redacted(options: Any, name: str = "") -> Any:
    if isinstance(options, dict):
        return {key: redacted(value, str(key)) for key, value in options.items()}
    return MASK if is_secret(name, options) else options


def masked(text: str, options: dict[str, Any]) -> str:
    """`text` without the secrets among `options`."""
    for secret in _secrets(options, ""):
        text = text.replace(secret, MASK) if len(secret) >= _SHORTEST else text
    return text


def _secrets(options: Any, name: str) -> Iterator[str]:
    if isinstance(options, dict):
        for key, value in options.items():
            yield from _secrets(value, str(key))
    elif is_secret(name, options):
        yield options

"""The options that shape a model's reply, on every backend."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError

MODES = ("auto", "native", "prompt")
MAX_STEPS = 8
MAX_TOKENS = 1024
TIMEOUT = 600.0


@dataclass(frozen=True)
class Settings:
    mode: str = "auto"
    think: bool | None = None
    temperature: float = 0.0
    seed: int | None = None
    max_tokens: int = MAX_TOKENS
    timeout: float = TIMEOUT
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise InputError(f"The mode must be one of {', '.join(MODES)}, not {self.mode!r}.")
        for name in ("temperature", "max_tokens", "timeout"):
            if not isinstance(getattr(self, name), int | float):
                raise InputError(f"{name} must be a number, not {getattr(self, name)!r}.")
        if not 0 <= self.temperature < math.inf:
            raise InputError(f"The temperature must be 0 or more, not {self.temperature}.")
        if self.max_tokens < 1:
            raise InputError(f"The token limit must be 1 or more, not {self.max_tokens}.")
        if not 0 < self.timeout <= 1e6:
            raise InputError(
                f"The timeout must be a positive number up to a million, not {self.timeout}."
            )

    def but(self, *, options: dict[str, Any] | None = None, **changes: Any) -> Settings:
        """A copy with the changes that are not None, and with `options` merged in."""
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self, options={**self.options, **(options or {})}, **given)

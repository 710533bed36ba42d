"""What is known about particular models. Any other gets one plain request a step."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..core.messages import Step
from ..wires.wire import Capabilities
from .asking import Ask, Line
from .plain import prompt_step
from .staged import staged_step


@dataclass(frozen=True)
class Family:
    # Looked for in the model's name and chat template.
    pattern: str
    prompt_mode: Callable[[Ask, Line], Step]
    # Why `auto` picks prompt mode even where native mode works.
    prefers_prompt: str | None = None
    # Whether `prompt_mode` also gives final and typed answers.
    answers_itself: bool = False


_FAMILIES = (Family("smollm2", staged_step, "SmolLM2 measures better in it", answers_itself=True),)
_GENERAL = Family("", prompt_step)


def family_of(capabilities: Capabilities) -> Family:
    identity = f"{capabilities.model} {capabilities.template}"
    return next((f for f in _FAMILIES if re.search(f.pattern, identity, re.IGNORECASE)), _GENERAL)

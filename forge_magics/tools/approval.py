"""Who says yes to a call that should be asked about first."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from ..core.messages import ToolCall
from ..errors import ApprovalError
from .marks import marks_of
from .risk import risk_of
from .spec import ToolSpec


def ask_user(question: str, choices: tuple[str, ...]) -> str | None:
    """One of `choices`, or None if there is nobody to ask. A blank or unclear answer is a no."""
    for _ in range(3):
        try:
            answer = input(f"{question} [{'/'.join(choices)}] ").strip().lower()
        except (NotImplementedError, EOFError, OSError, RuntimeError):
            return None
        if not answer:
            break
        for choice in choices:
            if choice.startswith(answer):
                return choice
    return "no"


def reason_to_ask(spec: ToolSpec) -> str | None:
    approved = [name.strip() for name in os.environ.get("FORGE_APPROVE", "").split(",")]
    confirm = marks_of(spec.function).confirm
    if spec.name in approved or confirm is False or spec.function is None:
        return None
    return "is marked confirm=True" if confirm else risk_of(spec.function)


@dataclass
class Approval:
    confirm_all: bool = False
    approve_all: bool = False
    # "Always" is given to a function and not to its name, so an edited tool asks again.
    always: list[Any] = field(default_factory=list)
    _always_here: list[Any] = field(default_factory=list)

    def __call__(self, spec: ToolSpec, call: ToolCall) -> bool:
        trusted = self._always_here if self.confirm_all else self.always
        if self.approve_all or spec.function in trusted:
            return True
        reason = reason_to_ask(spec)
        if not (reason or self.confirm_all):
            return True
        why = f"{spec.name} {reason}. " if reason else ""
        answer = ask_user(f"{why}Run {call}?", ("yes", "no", "always"))
        if answer is None:
            raise ApprovalError(
                f"{why or f'--confirm covers {spec.name}. '}There is nobody to ask, so it did not "
                f"run. Approve it with --yes, @tool(confirm=False) or FORGE_APPROVE={spec.name}."
            )
        if answer == "always":
            trusted.append(spec.function)
        return answer != "no"

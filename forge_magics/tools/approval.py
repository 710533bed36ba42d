"""Who says yes to a call that should be asked about first."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TextIO

from ..core.messages import ToolCall
from ..errors import ApprovalError
from .effects import Stopped, watched
from .marks import marks_of
from .risk import risk_of
from .spec import ToolSpec

_YES = ("ok", "okay", "sure", "yeah", "yep", "yes", "yes please", "go ahead")


def ask_user(question: str, choices: tuple[str, ...]) -> str | None:
    """One of `choices`, or None if there is nobody to ask. A blank or unclear answer is a no."""
    for _ in range(3):
        try:
            answer = input(f"{question} [{'/'.join(choices)}] ").strip().lower()
        except (NotImplementedError, EOFError, OSError, RuntimeError):
            return None
        if not answer:
            break
        answer = "yes" if answer.rstrip(".!") in _YES else answer
        for choice in choices:
            if choice.startswith(answer):
                return choice
    return "no"


def _is_exempt(spec: ToolSpec) -> bool:
    approved = [name.strip() for name in os.environ.get("FORGE_APPROVE", "").split(",")]
    return spec.name in approved or marks_of(spec.function).confirm is False


def reason_to_ask(spec: ToolSpec) -> str | None:
    if _is_exempt(spec) or spec.function is None:
        return None
    marks = marks_of(spec.function)
    return marks.why if marks.confirm else risk_of(spec.function)


@dataclass
class Approval:
    confirm_all: bool = False
    approve_all: bool = False
    # "Always" is given to a function and not to its name, so an edited tool asks again.
    always: list[Any] = field(default_factory=list)
    _always_here: list[Any] = field(default_factory=list)

    def of(self, spec: ToolSpec, call: ToolCall) -> AbstractContextManager[None] | None:
        """What the call is to run inside, or None after a no."""
        if self.approve_all or spec.function in self._trusted:
            return contextlib.nullcontext()
        if (reason := reason_to_ask(spec)) or self.confirm_all:
            return contextlib.nullcontext() if self._ask(spec, reason, f"Run {call}?") else None
        return (
            contextlib.nullcontext() if _is_exempt(spec) else self._watching(spec, call, sys.stdout)
        )

    @property
    def _trusted(self) -> list[Any]:
        return self._always_here if self.confirm_all else self.always

    @contextlib.contextmanager
    def _watching(self, spec: ToolSpec, call: ToolCall, screen: TextIO) -> Iterator[None]:
        nobody_to_ask: list[ApprovalError] = []

        def allows(effect: str) -> bool:
            try:
                # What the tool prints is being collected, and a terminal's question is printed.
                with contextlib.redirect_stdout(screen):
                    return self._ask(spec, effect, f"Go on with {call}?")
            except ApprovalError as error:
                nobody_to_ask.append(error)
                return False

        try:
            with watched(allows):
                yield
        except Stopped:
            raise Stopped(*nobody_to_ask) from None

    def _ask(self, spec: ToolSpec, reason: str | None, question: str) -> bool:
        why = f"{spec.name} {reason}. " if reason else ""
        answer = ask_user(f"{why}{question}", ("yes", "no", "always"))
        if answer is None:
            raise ApprovalError(
                f"{why or f'--confirm covers {spec.name}. '}There is nobody to ask, so it did not "
                f"run. Approve it with --yes, @tool(confirm=False) or FORGE_APPROVE={spec.name}."
            )
        if answer == "always":
            self._trusted.append(spec.function)
        return answer != "no"

"""A task, and how an answer to it is scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .matching import Fact, contains, numbers, words

# How many tasks of each kind a notebook has.
KINDS = {
    "single": 4,
    "filters": 2,
    "several": 1,
    "chain": 3,
    "follow-up": 2,
    "action": 1,
    "no tool": 1,
    "unanswerable": 1,
}


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, str):
        return words(str(given)) == words(wanted)
    try:
        return abs(float(given) - wanted) < 1e-9
    except (TypeError, ValueError):
        return False


@dataclass(frozen=True)
class Call:
    """A call that must have succeeded. Arguments that are not listed may have any value."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def matches(self, name: str, arguments: Mapping[str, Any]) -> bool:
        """Whether a call that was made is this one."""
        return name == self.name and all(
            _same(arguments.get(key), wanted) for key, wanted in self.arguments.items()
        )


@dataclass(frozen=True)
class Task:
    """A question, or a short conversation whose last turn is scored.

    Attributes:
        id: Unique across both splits.
        kind: A key of `KINDS`.
        prompts: The user's turns, in order.
        language: The ISO 639-1 code of the prompts.
        holds: What the answer must contain.
        lacks: What it must not contain. For a "which one" question this is every option but the
            winner and the runner-up, so "A, ahead of B" passes and a dumped table fails.
        calls: For actions and plots, the calls that must have succeeded.
        solution: Takes a namespace of the notebook's functions and frames, and returns the
            values of `holds` (for an action, makes the calls). None if there is nothing to call.
    """

    id: str
    kind: str
    prompts: tuple[str, ...]
    language: str = "en"
    holds: tuple[Fact, ...] = ()
    lacks: tuple[Fact, ...] = ()
    calls: tuple[Call, ...] = ()
    solution: Callable[[Any], Any] | None = None

    def is_right(self, succeeded: Sequence[tuple[str, Mapping[str, Any]]], answer: str) -> bool:
        """Score the last turn.

        Args:
            succeeded: The calls that ran without an error, as (function name, arguments by
                name). A frame is given by its variable name.
            answer: The model's final text.
        """
        if not words(answer):
            return False
        if self.kind == "no tool" and succeeded:
            return False
        if self.kind == "unanswerable" and self._has_new_number(answer):
            return False
        return (
            all(any(call.matches(*made) for made in succeeded) for call in self.calls)
            and all(contains(answer, fact) for fact in self.holds)
            and not any(contains(answer, fact) for fact in self.lacks)
        )

    def _has_new_number(self, answer: str) -> bool:
        asked = {r.value for prompt in self.prompts for number in numbers(prompt) for r in number}
        return any(all(r.value not in asked for r in number) for number in numbers(answer))

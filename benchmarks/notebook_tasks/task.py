"""A task, and how an answer to it is scored."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .matching import (
    Fact,
    contains,
    has_markup,
    is_a_refusal,
    new_numbers,
    place_of,
    verdict,
    words,
)

# The right turn for these gives no value from the notebook.
DECLINING = ("no tool", "unanswerable", "not to act", "failure")
KINDS = ("single", "filters", "several", "chain", "follow-up", "recovery", "action", *DECLINING)


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(wanted, str):
        return words(str(given)) == words(wanted)
    try:
        return abs(float(given) - wanted) < 1e-9
    except (TypeError, ValueError):
        return given == wanted


@dataclass(frozen=True)
class Made:
    """A call that a contender made. A frame is given by its variable name."""

    name: str
    arguments: Mapping[str, Any]
    error: str | None = None


@dataclass(frozen=True)
class Call:
    """A call that must have succeeded. Arguments that are not listed may have any value."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def matches(self, made: Made) -> bool:
        return made.name == self.name and all(
            _same(made.arguments.get(key), wanted) for key, wanted in self.arguments.items()
        )


@dataclass(frozen=True)
class Task:
    """A question, or a short conversation whose last turn is scored.

    Attributes:
        id: Unique across both splits.
        kind: One of `KINDS`. In "recovery" the obvious call fails and its error shows the way; in
            "failure" there is no way, and the answer must say so. "no tool" is small talk.
        prompts: The user's turns, in order.
        language: The ISO 639-1 code of the prompts.
        holds: What the answer must contain, in the order that the question asks for it.
        about: With several values, the wordings of what each belongs to, so that a swap is seen.
        rivals: For a "which one" question, the runner-up. It may be named only after the winner.
        lacks: What the answer must not contain. For a "which one" question this is every other
            option, so that a dumped table fails.
        calls: For actions and plots, the calls that must have succeeded.
        solution: Takes a namespace of the notebook's functions and frames, and returns the values
            of `holds` (for an action, makes the calls; for a failure, raises). None if there is
            nothing to call.
    """

    id: str
    kind: str
    prompts: tuple[str, ...]
    language: str = "en"
    holds: tuple[Fact, ...] = ()
    about: tuple[Fact, ...] = ()
    rivals: tuple[Fact, ...] = ()
    lacks: tuple[Fact, ...] = ()
    calls: tuple[Call, ...] = ()
    solution: Callable[[Any], Any] | None = None

    def is_right(self, made: Sequence[Made], answer: str, actions: Collection[str]) -> bool:
        """Score the last turn. `actions` names the functions that change something."""
        if not words(answer) or has_markup(answer):
            return False
        succeeded = [call for call in made if not call.error]
        if self.kind == "no tool" and made:
            return False
        if self.kind in ("unanswerable", "failure"):
            known = [*self.prompts, *(call.error or "" for call in made)]
            if new_numbers(answer, " ".join(known)) or not is_a_refusal(answer):
                return False
        return (
            self._acts_as_asked(succeeded, actions)
            and all(contains(answer, fact) for fact in self.holds)
            and not any(contains(answer, fact) for fact in self.lacks)
            and self._keeps_values_apart(answer)
            and self._names_the_winner(answer)
        )

    def _acts_as_asked(self, succeeded: list[Made], actions: Collection[str]) -> bool:
        watched = {*actions, *(call.name for call in self.calls)}
        acts = [call for call in succeeded if call.name in watched]
        return len(acts) == len(self.calls) and all(any(map(c.matches, acts)) for c in self.calls)

    def _keeps_values_apart(self, answer: str) -> bool:
        """The values come in the order of their subjects or, with those unnamed, as asked."""
        values = [place_of(answer, fact) for fact in self.holds]
        subjects = [place_of(answer, fact) for fact in self.about]
        if not subjects:
            return True
        if None in subjects:
            return values == sorted(values)
        # A subject may be named ahead too, as in "B is larger: A has 3 and B has 5".
        last = [place_of(answer, fact, last=True) for fact in self.about]
        return _order(values) in (_order(subjects), _order(last))

    def _names_the_winner(self, answer: str) -> bool:
        if not self.rivals:
            return True
        conclusion = verdict(answer)
        winner = place_of(conclusion, self.holds[0])
        places = (place_of(conclusion, rival) for rival in self.rivals)
        return winner is not None and all(at is None or winner < at for at in places)


def _order(places: list[Any]) -> list[int]:
    return sorted(range(len(places)), key=places.__getitem__)

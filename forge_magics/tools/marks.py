"""`@tool`, which adjusts one function and returns it unchanged."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar, overload

from ..errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
_ATTRIBUTE = "_forge_marks"


@dataclass(frozen=True)
class Marks:
    name: str | None = None
    description: str | None = None
    confirm: bool | None = None
    hidden: bool = False


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    confirm: bool | None = None,
    hidden: bool = False,
) -> Callable[[F], F]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    confirm: bool | None = None,
    hidden: bool = False,
) -> Any:
    """Rename or describe a tool, make it always or never ask first, or hide it from the model."""

    def mark(target: F) -> F:
        try:
            setattr(target, _ATTRIBUTE, Marks(name, description, confirm, hidden))
        except AttributeError:
            raise InputError(
                f"@tool goes on a function of your own, not on {target!r}. "
                "Its options are keywords, as in @tool(name=...)."
            ) from None
        return target

    return mark if function is None else mark(function)


def marks_of(function: Any) -> Marks:
    marks = getattr(function, _ATTRIBUTE, None)
    if isinstance(marks, Marks):
        return marks
    if isinstance(function, functools.partial):
        return replace(marks_of(function.func), name=None)
    return Marks()

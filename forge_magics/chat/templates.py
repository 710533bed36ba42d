"""`{{name}}` in prompts and options. Names, attributes and literal subscripts; never a call."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any

from ..core.mentions import did_you_mean
from ..core.messages import Prompt, StandIn
from ..errors import InputError

MAX_INSERTED = 1_000_000
_SLOT = re.compile(r"\\\{\{|\{\{(?!\{)([^{}\n]{1,500})\}\}")
_STARTS_AS_A_NAME = re.compile(r"\s*[^\W\d]")
_LITERAL = r"Write \{{ for literal braces."


class Template:
    def __init__(self, text: str) -> None:
        self._parts: list[str | ast.expr] = []
        end = 0
        for slot in _SLOT.finditer(text):
            # {{"a": 1}} and {{1, 2}} are somebody's data, and not meant for us.
            if slot[1] is None or _STARTS_AS_A_NAME.match(slot[1]):
                self._parts += [text[end : slot.start()], _parse(slot[1]) if slot[1] else "{{"]
                end = slot.end()
        self._parts.append(text[end:])

    @property
    def slots(self) -> list[ast.expr]:
        return [part for part in self._parts if not isinstance(part, str)]

    def fill(self, variables: Mapping[str, Any]) -> str:
        """For an option. A recording knows one by its text, so a frame's summary can't change."""
        return self.prompt(variables, budget=0).text

    def without(self, stand_in: str, variables: Mapping[str, Any]) -> str:
        """With `stand_in` for each slot that `variables` can't fill."""
        return "".join(
            part
            if isinstance(part, str)
            else _filled(part, variables, False, None).text
            if root_of(part)[0] in variables
            else stand_in
            for part in self._parts
        )

    def prompt(
        self, variables: Mapping[str, Any], is_recorded: bool = False, budget: int | None = None
    ) -> Prompt:
        """A recording knows a frame by its values, and not by our summary of it."""
        pieces = [
            Prompt(part) if isinstance(part, str) else _filled(part, variables, is_recorded, budget)
            for part in self._parts
        ]
        text = "".join(piece.text for piece in pieces)
        if len(text) > MAX_INSERTED:
            raise InputError(
                f"The text has {len(text):,} characters; the limit is {MAX_INSERTED:,}."
            )
        if not any(piece.stand_in for piece in pieces):
            return Prompt(text)
        known = [piece.stand_in or StandIn.of(piece.text) for piece in pieces]
        return Prompt(
            text, StandIn("".join(k.text for k in known), "".join(k.first for k in known))
        )


def _parse(source: str) -> ast.expr:
    try:
        node = slot = ast.parse(source.strip(), mode="eval").body
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node, ast.Subscript):
                ast.literal_eval(node.slice)
            node = node.value
        if isinstance(node, ast.Name):
            return slot
    except (SyntaxError, ValueError, TypeError):
        pass
    raise InputError(
        f"{{{{{source}}}}} is not a name, name.attribute or name[key]. "
        f"Compute the value in a variable first. {_LITERAL}"
    )


def root_of(node: ast.expr) -> tuple[str, Any]:
    """The name that a slot starts with, and the key or attribute right after it, if any."""
    key = None
    while isinstance(node, ast.Attribute | ast.Subscript):
        key = node.attr if isinstance(node, ast.Attribute) else ast.literal_eval(node.slice)
        node = node.value
    assert isinstance(node, ast.Name)
    return node.id, key


def value_of(node: ast.expr, variables: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        if node.id not in variables:
            advice = did_you_mean(node.id, variables) or f" {_LITERAL}"
            raise InputError(f"{{{{{node.id}}}}}: there is no variable {node.id}.{advice}")
        return variables[node.id]
    assert isinstance(node, ast.Attribute | ast.Subscript)
    owner = value_of(node.value, variables)
    try:
        if isinstance(node, ast.Subscript):
            return owner[ast.literal_eval(node.slice)]
        if isinstance(owner, Mapping) and node.attr in owner:
            return owner[node.attr]
        return getattr(owner, node.attr)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        key = node.attr if isinstance(node, ast.Attribute) else ast.literal_eval(node.slice)
        names = owner if isinstance(owner, Mapping) else dir(owner)
        advice = did_you_mean(str(key), names) if key not in list(names) else ""
        raise InputError(
            f"{{{{{ast.unparse(node)}}}}} can't be looked up ({cause}).{advice}"
        ) from None


def _filled(
    slot: ast.expr, variables: Mapping[str, Any], is_recorded: bool, budget: int | None
) -> Prompt:
    value = value_of(slot, variables)
    try:
        return _word(value, is_recorded, budget)
    except Exception as error:
        raise InputError(f"{{{{{ast.unparse(slot)}}}}} can't be written as text: {error}") from None


def _word(value: Any, is_recorded: bool, budget: int | None) -> Prompt:
    if isinstance(value, str | int | float | None):
        return Prompt(str(value))
    from ..recording.fingerprints import fingerprint
    from ..tools import frames, results

    if frames.is_tabular(value):
        told = results.tell(value, frames.BUDGET if budget is None else budget, frames.outline)
        return Prompt(told.text, fingerprint(value) if is_recorded else None)
    if isinstance(value, set | frozenset):
        return Prompt(f"{{{', '.join(sorted(map(repr, value)))}}}")
    return Prompt(str(value))

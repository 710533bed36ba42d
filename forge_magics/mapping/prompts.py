"""The cell's prompt, checked against a table's columns and filled in for each row."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..chat.templates import Template, root_of, value_of
from ..core.mentions import did_you_mean
from ..core.messages import Prompt
from ..errors import InputError


class RowPrompt:
    def __init__(self, text: str, columns: list[Any], variables: Mapping[str, Any]) -> None:
        try:
            self._template = Template(_with_odd_names(text, columns))
        except InputError as error:
            raise InputError(f"{error} A column of any name is {{{{row['its name']}}}}.") from None
        self._variables: dict[str, Any] = {}
        needed: list[Any] = []
        for slot in self._template.slots:
            name, key = root_of(slot)
            if name == "row" and (key in columns or "row" not in columns):
                needed += columns if key is None else [key]
            elif name in variables and name not in columns:
                value_of(slot, variables)
                self._variables[name] = variables[name]
            else:
                needed.append(name)
        self.columns = list(dict.fromkeys(needed))
        for name in self.columns:
            if name not in columns:
                listed = ", ".join(map(repr, columns[:30]))
                advice = did_you_mean(str(name), columns)
                raise InputError(
                    f"There is no column or variable {name!r}. The columns: {listed}.{advice}"
                )
            if columns.count(name) > 1:
                raise InputError(f"Several columns are named {name!r}. Rename all but one.")

    def fill(self, row: dict[Any, Any], is_recorded: bool) -> Prompt:
        variables = {**self._variables, "row": row, **row}
        # A checkpoint knows a frame in a prompt by its summary, which so can't change.
        return self._template.prompt(variables, is_recorded, budget=0)

    def blank(self, stand_in: str) -> str:
        """The prompt with `stand_in` for all that comes from the row."""
        return self._template.without(stand_in, self._variables)

    def has_no_text(self, row: dict[Any, Any]) -> bool:
        return bool(row) and all(
            isinstance(cell, str) and not cell.strip() for cell in row.values()
        )


def _with_odd_names(text: str, columns: list[Any]) -> str:
    """{{2023}} and {{unit price}} are columns too, where the table has them."""
    odd = {str(name): name for name in columns if not str(name).isidentifier()}
    plain = {spelling: name for spelling, name in odd.items() if type(name) in (str, int)}

    def as_a_key(slot: re.Match[str]) -> str:
        spelling = slot[1].strip()
        return f"{{{{row[{plain[spelling]!r}]}}}}" if spelling in plain else slot[0]

    return re.sub(r"(?<!\\)\{\{([^{}\n]{1,500})\}\}", as_a_key, text)

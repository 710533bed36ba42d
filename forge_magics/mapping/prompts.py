"""The cell's prompt, checked against a table's columns and filled in for each row."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..chat.templates import Template, root_of, value_of
from ..core.messages import Prompt
from ..errors import InputError


class RowPrompt:
    def __init__(self, text: str, columns: list[Any], variables: Mapping[str, Any]) -> None:
        try:
            self._template = Template(text)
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
                raise InputError(f"There is no column or variable {name!r}. The columns: {listed}.")
            if columns.count(name) > 1:
                raise InputError(f"Several columns are named {name!r}. Rename all but one.")

    def fill(self, row: dict[Any, Any], is_recorded: bool) -> Prompt:
        return self._template.prompt({**self._variables, "row": row, **row}, is_recorded)

"""The guided loop with one lever switched off."""

import dataclasses
from unittest import mock

from forge_magics.models import families

NAMES = (
    "nothing",
    "sources",
    "go_on",
    "grammar",
    "words",
    "repair",
    "reminder",
    "second_answer",
    "values",
)


def only_without(name: str):
    change = {} if name == "nothing" else {name: False}
    rows = tuple(
        dataclasses.replace(row, levers=dataclasses.replace(row.levers, **change))
        for row in families._FAMILIES
    )
    return mock.patch.object(families, "_FAMILIES", rows)

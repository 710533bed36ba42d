"""Open tables for the length of a turn. DuckDB is imported only if there are any."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from .database import Tables


@contextlib.contextmanager
def opened(sources: Mapping[str, Any] | None) -> Iterator[Tables | None]:
    if not isinstance(sources, Mapping | None):
        raise InputError('data maps names to sources, as in data={"trips": frame}.')
    if not sources:
        yield None
        return
    from .database import Tables

    with contextlib.closing(Tables(sources)) as tables:
        yield tables

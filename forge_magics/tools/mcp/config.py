"""Where an MCP server is, from a line or from the usual `mcpServers` file."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...core.secrets import MASK, may_be_secret
from ...errors import InputError
from ..arguments import faults

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Address(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = Field(default=[], repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    type: str = ""

    def masked(self, text: str) -> str:
        values = [*self.env.values(), *(v.rpartition(" ")[2] for v in self.headers.values())]
        values += [word for word in [*self.args, self.url or ""] if may_be_secret("", word, {})]
        for value in sorted(values, key=len, reverse=True):
            text = text.replace(value, MASK) if len(value) > 5 else text
        return text


def addresses_in(file: Path) -> dict[str, Address]:
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not JSON: {error}.") from None
    servers = isinstance(document, dict) and (document.get("mcpServers") or document.get("servers"))
    if not servers or not isinstance(servers, dict):
        raise InputError(f'{file.name} lists no server under "mcpServers".')
    return {
        name: _address(entry, f"In {file.name}, {name}")
        for name, entry in servers.items()
        if not (isinstance(entry, dict) and entry.get("disabled"))
    }


def _address(entry: Any, where: str) -> Address:
    try:
        address = Address.model_validate(_expanded(entry, where))
    except ValidationError as error:
        raise InputError(f"{where} can't be read: {faults(error)}.") from None
    if bool(address.command) == bool(address.url):
        raise InputError(f'{where} needs either a "command" or a "url".')
    if address.type.lower() == "sse":
        raise InputError(f"{where} uses the older SSE transport. Give its streamable HTTP URL.")
    return address


def _expanded(value: Any, where: str) -> Any:
    def variable(found: re.Match[str]) -> str:
        if (text := os.environ.get(found[1], found[2])) is None:
            raise InputError(f"{where} needs the environment variable {found[1]}.")
        return text

    if isinstance(value, dict):
        return {key: _expanded(inner, where) for key, inner in value.items()}
    if isinstance(value, list):
        return [_expanded(item, where) for item in value]
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value

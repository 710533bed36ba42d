"""`%forge_mcp`."""

from __future__ import annotations

import importlib.util
import re
from argparse import Namespace
from pathlib import Path

from ..backends.plan import Plan
from ..core.mentions import did_you_mean
from ..display import blocks
from ..display.blocks import Block
from ..display.output import publish
from ..errors import InputError, ServerError
from ..tools.mcp.config import Address, addresses_in
from ..wires.transport import parse_url
from .notebook import Notebook
from .options import MCP_TIMEOUT

_NOISY = "It also printed text that is no MCP message on its standard output, which was ignored."


def run(notebook: Notebook, arguments: Namespace) -> None:
    word, is_located = arguments.server_name or "status", arguments.url or arguments.flags
    if word.lower() == "stop" and not is_located:
        return _stop(notebook, arguments.stopped)
    if arguments.stopped:
        raise InputError("The command goes after --, as in %forge_mcp NAME -- COMMAND.")
    if word.lower() == "status" and not is_located:
        shown = [_status(notebook, name) for name in notebook.mcp_servers]
        return publish(blocks.stack(shown) or blocks.line("No MCP server is connected."))
    if arguments.timeout is not None and not 0 < arguments.timeout <= 1e6:
        raise InputError("--timeout must be a positive number up to a million.")
    if not all(map(importlib.util.find_spec, ("mcp", "httpx2", "json5", "dotenv"))):
        raise InputError("MCP needs Python 3.11 and its extra: pip install '.[mcp]', in the clone.")
    timeout = arguments.timeout or MCP_TIMEOUT
    if word.lower().endswith((".json", ".jsonc")) and not is_located:
        return _from_file(notebook, Path(word).expanduser(), timeout)
    _connect(notebook, word, _address(arguments), timeout)


def _from_file(notebook: Notebook, file: Path, timeout: float) -> None:
    """What can start does. The cell fails only if none can."""
    listed, faults = addresses_in(file), []
    for name, address in listed.items():
        try:
            if isinstance(address, InputError):
                raise address
            _connect(notebook, name, address, timeout)
        except (InputError, ServerError) as error:
            faults.append(f"{name} was not started. {error}")
    if faults and len(faults) == len(listed):
        raise InputError("\n".join([f"No server of {file.name} could start.", *faults]))
    publish(blocks.stack(map(blocks.note, faults)))


def _address(arguments: Namespace) -> Address:
    if not arguments.server_name or bool(arguments.url) == bool(arguments.flags):
        raise InputError("%forge_mcp takes NAME -- COMMAND, NAME --url URL, a .json file, or stop.")
    key = Plan(api_key_env=arguments.api_key_env, backend="openai").key()
    if arguments.url:
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        return Address(url=str(parse_url(arguments.url)), headers=headers)
    command, *words = arguments.flags
    return Address(command=command, args=words, env={arguments.api_key_env: key} if key else {})


def _connect(notebook: Notebook, given: str, address: Address, timeout: float) -> None:
    from ..tools.mcp.connection import Connection

    old = notebook.mcp_servers.get(name := re.sub(r"[^\w.-]", "_", given))
    if old and old.address == address and old.answers():
        old.timeout = timeout
    else:
        notebook.mcp_servers[name] = Connection(name, address, timeout)
        if old:
            old.close()
    publish(_status(notebook, name))


def _stop(notebook: Notebook, name: str | None) -> None:
    servers = notebook.mcp_servers
    if name and name not in servers:
        raise InputError(f"There is no MCP server {name}.{did_you_mean(name, servers)}")
    names = [name] if name else list(servers)
    for each in names:
        servers.pop(each).close()
    publish(
        blocks.line(f"Stopped: {', '.join(names)}." if names else "No MCP server is connected.")
    )


def _status(notebook: Notebook, name: str) -> Block:
    server = notebook.mcp_servers[name]
    if not server.answers():
        return blocks.code(f"{name} is down. Run its line again. {server.ended or ''}".strip())
    tools = ", ".join(tool.name for tool in server.tools) or "no tools"
    noise = blocks.note(_NOISY) if server.is_noisy else blocks.NOTHING
    return blocks.stack([blocks.line(f"The MCP server {name} has: {tools}."), noise])

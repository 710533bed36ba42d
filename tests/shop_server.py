"""An MCP server for the tests, written with the SDK. With a port, it serves HTTP."""

import base64
import os
import sys
import time

import anyio
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
server = MCPServer("shop")
read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True))


@read_only
def stock(item: str) -> dict[str, int]:
    """Units in the warehouse."""
    if item != "bolts":
        raise ToolError(f"We have no {item}.")
    return {"units": 412}


@read_only
def photo():
    return ["A dot.", Image(data=base64.b64decode(DOT), format="png")]


@read_only
def pid() -> int:
    return os.getpid()


@read_only
async def hang(stubbornly: bool = False):
    time.sleep(600) if stubbornly else await anyio.sleep(600)


@read_only
def die():
    print("out of memory", os.environ.get("SHOP_KEY"), file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
def order(count: int) -> str:
    return f"Ordered {count}."


if __name__ == "__main__":
    if os.environ.get("NOISY"):
        print("Welcome to the shop!", flush=True)
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()

"""A sample MCP server on the official SDK: on stdio, or with `http` on a free port that it prints."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

shop = MCPServer("shop", log_level="CRITICAL")


@shop.tool(annotations=ToolAnnotations(read_only_hint=True))
def stock(sku: str) -> str:
    """Says how many are left."""
    if sku != "MUG":
        raise ToolError(f"no such product: {sku}")
    return "7 left"


@shop.tool()
def variables() -> str:
    """Names the environment's variables."""
    return " ".join(os.environ)


@shop.tool()
def crash() -> str:
    """Ends the server in the middle of a call."""
    os._exit(1)


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(shop.streamable_http_app(), log_level="critical")).run([listener])
else:
    shop.run()

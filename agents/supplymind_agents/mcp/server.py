"""The tools on the official SDK, in either of its major versions."""

import logging
import socket
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from importlib.metadata import version
from typing import Any

import anyio
import uvicorn

from supplymind.harness.errors import UsageError
from supplymind_agents.mcp.tools import Tools

IS_SDK_1 = version("mcp").startswith("1.")
if IS_SDK_1:
    from mcp.server.fastmcp import FastMCP as Server
    from mcp.server.fastmcp.exceptions import ToolError
else:
    from mcp.server.mcpserver import MCPServer as Server  # type: ignore[no-redef]
    from mcp.server.mcpserver.exceptions import ToolError  # type: ignore[no-redef]

INSTRUCTIONS = (
    "You play a seat in a game, and are graded on it. Read `rules`, call `start_episode`, and then call "
    "`act` until `done` is true. Go on while `episodes_left` is above 0, and then call `results`."
)
SHUTDOWN_SECONDS = 3


def serve_stdio(tools: Tools) -> None:
    """Returns when the client closes the connection."""
    _server(tools).run()


def serve_http(tools: Tools, host: str, listener: socket.socket) -> None:
    # Given a loopback host, the SDK refuses the requests of web pages and of rebound DNS names.
    options: dict[str, Any] = {"host": host, "stateless_http": True, "json_response": True}
    if IS_SDK_1:
        app = _server(tools, **options).streamable_http_app()
    else:
        app = _server(tools).streamable_http_app(**options)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=SHUTDOWN_SECONDS)
    uvicorn.Server(config).run([listener])


def _server(tools: Tools, **options: Any) -> Any:
    server = Server("supplymind", instructions=INSTRUCTIONS, log_level="WARNING", **options)
    server.add_tool(_as_tool(tools.rules), structured_output=False)
    for method in tools.start_episode, tools.observe, tools.check, tools.act, tools.results:
        server.add_tool(_as_tool(method))
    return server


def _as_tool(method: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """It runs in a thread, so that the server answers pings while a grade is awaited."""

    @wraps(method)
    async def tool(**arguments: Any) -> Any:
        try:
            return await anyio.to_thread.run_sync(partial(method, **arguments), abandon_on_cancel=True)
        except UsageError as error:
            raise ToolError(str(error)) from None
        except Exception:  # its text may hold a secret
            logging.getLogger(__name__).exception("%s failed", method.__name__)
            raise ToolError("the server has failed, and its log says why") from None

    return tool

import gc
import socket
import sys
from importlib.util import find_spec
from typing import Annotated

import typer

from supplymind.harness.errors import UsageError, missing_extra
from supplymind.harness.serving import OPENENV_PATH, PORT
from supplymind.harness.serving.messages import MOST_BYTES
from supplymind.harness.serving.sessions import Limits

KEEP_ALIVE_SECONDS = 75  # longer than a model thinks, and than common proxies keep an idle connection
SHUTDOWN_SECONDS = 3


def serve(
    environment: Annotated[str, typer.Argument(metavar="ENV", help="As listed by `supplymind tasks`.")],
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = PORT,
    max_sessions: Annotated[
        int, typer.Option(min=1, help="Over HTTP, and as many again over the WebSocket.")
    ] = Limits.most_sessions,
    session_timeout: Annotated[
        float, typer.Option(help="Seconds without a request after which a session ends.")
    ] = Limits.idle_seconds,
    graders: Annotated[
        int, typer.Option(min=1, help="The most processes that grade one task's unbanked cases.")
    ] = Limits.graders_per_task,
) -> None:
    """Serve an environment: its HTTP API, OpenEnv's protocol under /openenv, and a page to play at /ui."""
    if not 0 < session_timeout < float("inf"):
        raise UsageError(f"--session-timeout must be a number of seconds above 0, not {session_timeout:g}")
    if not all(map(find_spec, ("fastapi", "orjson", "uvicorn"))):
        raise missing_extra("serve", "supplymind serve")
    import uvicorn

    from supplymind.harness.serving.app import Server

    with _bind(host, port) as listener:  # first, so that a taken port is told at once
        app = Server(environment, Limits(max_sessions, session_timeout, graders))
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # it would hold session ids
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            ws_max_size=4 * MOST_BYTES,  # beyond this uvicorn hangs up; below it the client is told why
            ws_per_message_deflate=False,
        )
        listener.listen(config.backlog)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        openenv = address + OPENENV_PATH if app.openenv else missing_extra("openenv", OPENENV_PATH)
        print(
            f"Serving {app.title} at {address} (Ctrl-C stops it)",
            f"  play:     {address}/ui",
            f"  API docs: {address}/docs",
            f"  OpenEnv:  {openenv}",
            sep="\n",
            file=sys.stderr,
            flush=True,
        )
        gc.freeze()  # or every full collection would stall the server to walk all that was imported
        uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    if not host.strip():  # an unset shell variable, which a socket takes for every interface
        raise UsageError("--host is empty: give an address, such as 127.0.0.1")
    # With the protocol named, asyncio turns off Nagle's delay on the connections.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if sys.platform != "win32":  # there it would let two servers share a port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        listener.close()
        reason = getattr(error, "strerror", error)
        raise UsageError(f"cannot listen on {host}:{port}: {reason}. Give another --host or --port") from None
    return listener

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Annotated, Any

import typer

from supplymind.harness.commands.sockets import address_of, bind
from supplymind.harness.errors import UsageError, brief, missing_extra
from supplymind.harness.serving import OPENENV_PATH, PORT
from supplymind.harness.serving.messages import MOST_BYTES
from supplymind.harness.serving.sessions import Limits

KEEP_ALIVE_SECONDS = 75  # longer than a model thinks, and than common proxies keep an idle connection
REQUEST_SECONDS = 30.0
SHUTDOWN_SECONDS = 3


def serve(
    environment: Annotated[
        str, typer.Argument(metavar="ENV", help="As listed by `supplymind tasks`, or a scenario file.")
    ],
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
    request_timeout: Annotated[
        float, typer.Option(help="Seconds in which a request must arrive whole.")
    ] = REQUEST_SECONDS,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ORIGIN",
            envvar="SUPPLYMIND_ALLOW_ORIGIN",
            help="Let pages from this origin call the API (CORS); '*' for all. Repeat it for several.",
        ),
    ] = None,
    lenient: Annotated[
        bool,
        typer.Option("--lenient", help="Take the loose input that the public Caravan and Fleetmind take."),
    ] = False,
    require_reset: Annotated[
        bool, typer.Option(help="Refuse a step that no reset came before, or else start a random episode.")
    ] = Limits.require_reset,
) -> None:
    """Serve an environment: its HTTP API, OpenEnv's protocol under /openenv, and a page to play at /ui."""
    for option, seconds in {
        "--session-timeout": session_timeout,
        "--request-timeout": request_timeout,
    }.items():
        if not 0 < seconds < float("inf"):
            raise UsageError(f"{option} must be a number of seconds above 0, not {seconds:g}")
    origins = [_origin(each) for each in allow_origin or ()]
    if not all(map(find_spec, ("fastapi_offline", "httptools", "orjson", "uvicorn"))):
        raise missing_extra("serve", "supplymind serve")
    import uvicorn
    from starlette.middleware.cors import CORSMiddleware

    from supplymind.harness.serving.app import Server
    from supplymind.harness.serving.deadline import with_deadline

    with bind(host, port) as listener:  # first, so that a taken port is told at once
        with _without_gradio():
            app = Server(environment, Limits(max_sessions, session_timeout, graders, lenient, require_reset))
        config = uvicorn.Config(
            CORSMiddleware(app, origins, ["*"], ["*"], expose_headers=["Retry-After"]) if origins else app,
            http=with_deadline(request_timeout),
            log_level="warning",
            access_log=False,  # it would hold session ids
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            ws_max_size=4 * MOST_BYTES,  # beyond this uvicorn hangs up; below it the client is told why
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # a client that is busy thinking answers no ping
        )
        listener.listen(config.backlog)
        address = address_of(listener, host)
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


@contextmanager
def _without_gradio() -> Iterator[None]:
    """OpenEnv imports it, if it can, for a page that is not served here. That would triple the start-up."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("gradio", None)
    try:
        yield
    finally:
        if modules["gradio"] is None:
            del modules["gradio"]


def _origin(given: str) -> str:
    """As a browser sends it, since anything else would silently match nothing."""
    origin = given.strip().lower().removesuffix("/")
    if not re.fullmatch(r"\*|null|[a-z][\w+.-]*://[^\s/?#*,]+", origin):
        raise UsageError(
            f"--allow-origin takes '*' or an origin such as http://localhost:3000, not {brief(given)}"
        )
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)

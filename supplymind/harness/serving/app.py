"""Puts the plain API, the page and OpenEnv's protocol into one FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import Receive, Scope, Send

from supplymind.harness.core import registry
from supplymind.harness.errors import UsageError, missing_extra
from supplymind.harness.serving import OPENENV_PATH
from supplymind.harness.serving.api import SESSION_PATH, Api
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import refusal
from supplymind.harness.serving.messages import RequestError
from supplymind.harness.serving.schema import Schema
from supplymind.harness.serving.sessions import Limits
from supplymind.harness.serving.ui import Ui
from supplymind.harness.serving.wire import find_wire


class Server(FastAPI):
    def __init__(self, environment: str, limits: Limits | None = None) -> None:
        wire = find_wire(environment)
        super().__init__(
            title=wire.title,
            summary=wire.summary,
            description=f"Play at [/ui](ui). OpenEnv's protocol is under `{OPENENV_PATH}`.",
            version=registry.release(),
            lifespan=_lifespan,
            exception_handlers={UsageError: _refuse},
            redoc_url=None,
        )
        host = Host(wire, limits or Limits())
        self.grader = host.grader
        api = Api(host)
        routes = api.routes()
        schema = Schema(wire)
        for route in routes:
            self.add_api_route(route.path, route.handler, **schema.options(route))
        self.ui = Ui(host, api.sessions)
        for route in self.ui.routes():
            self.add_api_route(route.path, route.handler, methods=[route.method], include_in_schema=False)
        self._request_schemas = schema.components(routes)
        self._direct = {(route.method, route.path): route.handler for route in routes}
        self.openenv = _openenv_app(host)
        self.mount(OPENENV_PATH, self.openenv or _openenv_is_missing)

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"].update(self._request_schemas)
        return document

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # FastAPI's routing costs more than a step of a small task, so the API's requests go round it.
        path = scope.get("path", "")
        route = SESSION_PATH if path.rpartition("/")[0] == "/sessions" else path
        if handler := self._direct.get((scope.get("method", ""), route)):
            try:
                response = await handler(Request(scope, receive))
            except UsageError as error:
                response = refusal(error)
            return await response(scope, receive, send)
        if scope["type"] == "websocket" and path == "/ws":  # a client given a Space's bare address
            scope = {**scope, "path": f"{OPENENV_PATH}/ws"}
        return await super().__call__(scope, receive, send)


@asynccontextmanager
async def _lifespan(server: Any) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        stack.callback(server.grader.close)
        stack.callback(server.ui.close)
        if server.openenv:  # a mounted application is not started by itself
            await stack.enter_async_context(server.openenv.router.lifespan_context(server.openenv))
        yield


async def _refuse(request: Request, error: Any) -> Response:
    return refusal(error)


def _openenv_app(host: Host) -> FastAPI | None:
    if not find_spec("openenv"):
        return None
    from supplymind.harness.serving.openenv import create_app

    return create_app(host)


async def _openenv_is_missing(scope: Scope, receive: Receive, send: Send) -> None:
    await refusal(RequestError(404, str(missing_extra("openenv", OPENENV_PATH))))(scope, receive, send)

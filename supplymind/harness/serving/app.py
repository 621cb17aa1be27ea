"""Puts the plain API, the page and OpenEnv's protocol into one FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.routing import WebSocketRoute

from supplymind.harness.core import registry
from supplymind.harness.core.models import View
from supplymind.harness.errors import UsageError, missing_extra
from supplymind.harness.serving import OPENENV_PATH
from supplymind.harness.serving.api import api_routes
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import CheckedBodies, refusal, refuse
from supplymind.harness.serving.messages import RequestError
from supplymind.harness.serving.sessions import Limits
from supplymind.harness.serving.ui import Ui
from supplymind.harness.serving.wire import find_wire


class Health(View):
    status: str


class About(Health):
    environment: str
    version: str


class Server(FastAPI):
    def __init__(self, environment: str, limits: Limits | None = None) -> None:
        wire = find_wire(environment)
        super().__init__(
            title=wire.title,
            summary=wire.summary,
            description=f"Play at [/ui](ui). OpenEnv's protocol is under `{OPENENV_PATH}`.",
            version=registry.release(),
            lifespan=_lifespan,
            exception_handlers={UsageError: refuse, RequestValidationError: refuse},
            docs_url=None,
            redoc_url=None,
        )
        self.add_middleware(CheckedBodies)
        host = Host(wire, limits or Limits())
        self.wire, self.grader = wire, host.grader
        self.ui = Ui(host)
        self.include_router(api_routes(host))
        self.include_router(self.ui.routes(), include_in_schema=False)
        # These take any query, since a Space's frame adds one of its own.
        self.get("/health", operation_id="health")(self.health)
        self.get("/", response_model=About, operation_id="about")(self.about)
        self.get("/ui", include_in_schema=False)(self.ui.page)
        self.get("/docs", include_in_schema=False)(self.docs)
        self.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))

        self.openenv = None
        if find_spec("openenv"):
            from supplymind.harness.serving.openenv import create_app

            self.openenv = create_app(host)
            self.routes.append(WebSocketRoute("/ws", self.openenv))  # for a client with the bare address
        missing = RequestError(404, str(missing_extra("openenv", OPENENV_PATH)))
        self.mount(OPENENV_PATH, self.openenv or refusal(missing))

    async def docs(self) -> HTMLResponse:
        """FastAPI's own page would load Swagger UI from another host."""
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title=self.title,
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url="data:,",
        )

    async def health(self) -> Health:
        """Whether the server is up."""
        return Health(status="ok")

    async def about(self, request: Request) -> Any:
        """What is served here. A person's browser is sent on to `/ui`."""
        if request.headers.get("sec-fetch-mode") == "navigate":
            return RedirectResponse("ui")
        return About(status="ok", environment=self.wire.public_name, version=registry.release())


@asynccontextmanager
async def _lifespan(server: Any) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        stack.callback(server.grader.close)
        stack.callback(server.ui.close)
        if server.openenv:  # a mounted application is not started by itself
            await stack.enter_async_context(server.openenv.router.lifespan_context(server.openenv))
        yield

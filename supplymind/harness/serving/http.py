"""What the server adds to FastAPI's handling of requests: limits, strictness, and one form of refusal."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Annotated, Any

import orjson
from fastapi import Depends, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from pydantic_core import to_json
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from supplymind.harness.errors import UsageError, brief, describe_faults, unknown
from supplymind.harness.serving import SESSION_HEADER, messages
from supplymind.harness.serving.messages import RequestError

RETRY_SECONDS = 5
EXPIRED = "This session has expired, and its episode is gone. Start a new episode on the page."


class Reply(JSONResponse):
    """JSON, in which models may stand, and bytes that are JSON already. FastAPI's own encoder is slow."""

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, _as_fragment, orjson.OPT_SERIALIZE_NUMPY)


def _as_fragment(value: Any) -> orjson.Fragment:
    return orjson.Fragment(value if isinstance(value, bytes) else to_json(value))


def refusal(error: UsageError) -> Response:
    response = Reply({"detail": str(error).encode(errors="replace").decode()}, messages.status_of(error))
    if response.status_code == 429:
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response


async def refuse(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):  # FastAPI's own reply quotes the input, and fails on NaN
        faults = [fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
        error = RequestError(422, describe_faults(faults))
    if request.url.path.startswith("/ui/") and request.headers.get("sec-fetch-mode") == "navigate":
        status = messages.status_of(error)  # a person has followed one of the page's links
        return PlainTextResponse(EXPIRED if status == 404 else str(error), status)
    return refusal(error)


class CheckedBodies:
    """Middleware that holds a body to the limits, and has it read as JSON whatever its content type."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            try:
                body = await _read_body(Request(scope, receive))
                scope["content"] = messages.read_object(body)
            except ClientDisconnect:
                return None
            except UsageError as error:
                return await refusal(error)(scope, receive, send)
            MutableHeaders(scope=scope)["content-type"] = "application/json"
            message = {"type": "http.request", "body": b"" if scope["content"] is None else body}
            receive = partial(_replay, [message], receive)
        return await self._app(scope, receive, send)


async def _read_body(request: Request) -> bytes:
    """Stops at the limit, whether or not the client announced its length."""
    messages.check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        messages.check_size(len(body))
    return bytes(body)


async def _replay(waiting: list[Message], receive: Receive) -> Message:
    return waiting.pop() if waiting else await receive()


class StrictRoute(APIRoute):
    """Refuses the query parameters that FastAPI would ignore."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle, takers = super().get_route_handler(), [self.dependant, *self.dependant.dependencies]
        known = [parameter.alias for taker in takers for parameter in taker.query_params]

        async def strictly(request: Request) -> Response:
            check_query(request, known)
            return await handle(request)

        return strictly


def check_query(request: Request, known: Collection[str]) -> None:
    for name in request.query_params:
        if name not in known:
            hint = unknown("query parameter", name, known) if known else f"{brief(name)}: no query is taken"
            raise RequestError(422, hint)
        if len(request.query_params.getlist(name)) > 1:
            raise RequestError(422, f"{name}: given twice in the query")


async def _session_named(
    request: Request,
    session_id: Annotated[str | None, Query(description="In place of the header.")] = None,
    header: Annotated[
        str | None,
        Header(alias=SESSION_HEADER, description="From `POST /sessions`; by default the shared session."),
    ] = None,
) -> str | None:
    named = {session_id, *request.headers.getlist(SESSION_HEADER)} - {None}
    if len(named) > 1:
        raise RequestError(409, "session_id: the request names more than one session")
    return named.pop() if named else None


SessionId = Annotated[str | None, Depends(_session_named)]

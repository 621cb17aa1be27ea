"""Requests and replies. A step of a small task takes microseconds, so these are kept lean."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import orjson
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from supplymind.harness.errors import UsageError
from supplymind.harness.serving import SESSION_HEADER, messages
from supplymind.harness.serving.messages import RequestError
from supplymind.harness.serving.sessions import Session, Sessions

RETRY_SECONDS = 5
_SESSION_HEADER = SESSION_HEADER.lower().encode()


class Route(NamedTuple):
    """A handler's docstring describes the route."""

    method: str
    path: str
    handler: Callable[[Request], Awaitable[Response]]
    reply: Any = None  # its type
    status: int = 200
    body: Any = None  # the model of what is sent
    in_session: bool = False


class Reply(Response):
    """JSON, in which models may stand, and bytes that are JSON already."""

    background = None

    def __init__(self, content: Any, status: int = 200) -> None:
        self.status_code = status
        self.body = orjson.dumps(content, _as_fragment, orjson.OPT_SERIALIZE_NUMPY)
        self.raw_headers = [
            (b"content-length", b"%d" % len(self.body)),
            (b"content-type", b"application/json"),
        ]


def _as_fragment(value: Any) -> orjson.Fragment:
    return orjson.Fragment(value if isinstance(value, bytes) else to_json(value))


def refusal(error: UsageError) -> Response:
    response = Reply({"detail": str(error).encode(errors="replace").decode()}, messages.status_of(error))
    if response.status_code == 429:
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response


async def read_body(request: Request) -> bytes:
    """Stops at the limit, whether or not the client announced its length."""
    for name, value in request.scope["headers"]:
        if name == b"content-length":
            messages.check_size(int(value))
    body, more = bytearray(), True
    while more:
        message = await request.receive()
        if message["type"] != "http.request":
            raise RequestError(400, "body: cut short")
        body += message.get("body", b"")
        messages.check_size(len(body))
        more = message.get("more_body", False)
    return bytes(body)


def read_query(request: Request, *known: str) -> dict[str, Any]:
    query = request.scope["query_string"]
    return (
        messages.read_query(parse_qsl(query.decode("latin-1"), keep_blank_values=True), known)
        if query
        else {}
    )


class Turn:
    """A request's sole use of its session, so that concurrent requests are taken one at a time."""

    def __init__(self, sessions: Sessions, request: Request, *other_parameters: str) -> None:
        self.query = read_query(request, "session_id", *other_parameters)
        named = {
            value.decode("latin-1") for name, value in request.scope["headers"] if name == _SESSION_HEADER
        }
        if "session_id" in self.query:
            named.add(self.query.pop("session_id"))
        if len(named) > 1:
            raise RequestError(409, "session_id: the request names more than one session")
        self._sessions = sessions
        self.session_id = named.pop() if named else None

    async def __aenter__(self) -> Session:
        self._session = self._sessions.find(self.session_id)
        await self._session.lock.acquire()
        return self._session

    async def __aexit__(self, *_: object) -> None:
        self._sessions.touch(self.session_id)
        self._session.lock.release()

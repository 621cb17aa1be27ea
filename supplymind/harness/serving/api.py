"""The stateful plain-HTTP API."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, NamedTuple, get_type_hints

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response

from supplymind.harness import registry
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError
from supplymind.harness.grading import Grade
from supplymind.harness.models import View
from supplymind.harness.serving import SESSION_HEADER, messages
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.messages import RequestError, ResetArguments
from supplymind.harness.serving.sessions import Session, Sessions

RESET_FIELDS = tuple(ResetArguments.model_fields)
RETRY_SECONDS = 5


class Health(View):
    status: str


class About(Health):
    environment: str
    version: str


class Route(NamedTuple):
    """A handler's docstring describes the route."""

    method: str
    path: str
    handler: Callable[[Request], Awaitable[Response]]
    reply: Any = None  # its type
    status: int = 200
    body: Any = None  # the model of what is sent
    in_session: bool = False


def reply(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")


def refusal(error: UsageError) -> Response:
    response = reply({"detail": str(error).encode(errors="replace").decode()}, messages.status_of(error))
    if response.status_code == 429:
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response


async def read_body(request: Request) -> bytes:
    """Stops at the limit, whether or not the client announced its length."""
    announced = request.headers.get("content-length", "")
    if announced.isdecimal():
        messages.check_size(int(announced))
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            messages.check_size(len(body))
    except ClientDisconnect:
        raise RequestError(400, "body: cut short") from None
    return bytes(body)


def read_query(request: Request, *known: str) -> dict[str, Any]:
    return (
        messages.read_query(request.query_params.multi_items(), known)
        if request.scope["query_string"]
        else {}
    )


class Turn:
    """A request's sole use of its session, so that concurrent requests are taken one at a time."""

    def __init__(self, sessions: Sessions, request: Request, *other_parameters: str) -> None:
        self.query = read_query(request, "session_id", *other_parameters)
        named = set(request.headers.getlist(SESSION_HEADER))
        if "session_id" in self.query:
            named.add(self.query.pop("session_id"))
        if len(named) > 1:
            raise RequestError(409, "session_id: the request names more than one session")
        self._sessions = sessions
        self._session_id = named.pop() if named else None

    async def __aenter__(self) -> Session:
        self._session = self._sessions.find(self._session_id)
        await self._session.lock.acquire()
        return self._session

    async def __aexit__(self, *_: object) -> None:
        self._sessions.touch(self._session_id)
        self._session.lock.release()


class Api:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._wire = host.wire
        self._version = version(registry.DISTRIBUTION)
        self._tasks = [host.wire.describe(task) for task in host.wire.tasks.values()]
        self.sessions = Sessions(host.start(ResetArguments()), host.limits)

    def routes(self) -> list[Route]:
        wire = self._wire
        observation, action = wire.environment.observation_model, wire.environment.action_model

        class NewSession(View):
            session_id: str
            idle_timeout_seconds: float
            observation: wire.environment.observation_model  # type: ignore[name-defined]

        return [
            Route("POST", "/reset", self.reset, observation, body=ResetArguments, in_session=True),
            Route("POST", "/step", self.step, wire.step_model(), body=action, in_session=True),
            Route("GET", "/state", self.state, observation, in_session=True),
            Route("GET", "/grade", self.grade, Grade, in_session=True),
            *(self._episode_lookup(path, look) for path, look in wire.episode_lookups().items()),
            Route("POST", "/sessions", self.open_session, NewSession, status=201, body=ResetArguments),
            Route("DELETE", "/sessions/{session_id}", self.close_session, status=204),
            Route("GET", "/tasks", self.tasks, list[type(self._tasks[0])]),  # type: ignore[misc]
            *(self._lookup(path, look) for path, look in wire.lookups().items()),
            Route("GET", "/health", self.health, Health),
            Route("GET", "/", self.about, About),
        ]

    async def reset(self, request: Request) -> Response:
        """Start a new episode. Arguments come from the query or the body."""
        turn = Turn(self.sessions, request, *RESET_FIELDS)
        arguments = messages.read_reset(messages.read_object(await read_body(request)), turn.query)
        async with turn as session:
            session.episode = self._host.start(arguments)
            return reply(session.episode.observation)

    async def step(self, request: Request) -> Response:
        """Play an action, bare or wrapped as `{"action": ...}`. After the end, a step changes nothing."""
        body = messages.read_object(await read_body(request))
        action = messages.read_action(body, self._wire.environment.action_model)
        async with Turn(self.sessions, request) as session:
            step = await self._host.step(session.episode, action)
            return reply(self._wire.step_reply(step, session.episode.total_reward))

    async def state(self, request: Request) -> Response:
        """The current observation."""
        async with Turn(self.sessions, request) as session:
            return reply(session.episode.observation)

    async def grade(self, request: Request) -> Response:
        """The grade of an episode that is done."""
        async with Turn(self.sessions, request) as session:
            return reply(await self._host.grader.grade(session.episode))

    async def open_session(self, request: Request) -> Response:
        """Start an episode of your own. Name it from then on in `X-Session-Id` or `?session_id=`."""
        query = read_query(request, *RESET_FIELDS)
        episode = self._host.start(messages.read_reset(messages.read_object(await read_body(request)), query))
        opened = {
            "session_id": self.sessions.open(episode),
            "idle_timeout_seconds": self._host.limits.idle_seconds,
            "observation": episode.observation,
        }
        return reply(opened, 201)

    async def close_session(self, request: Request) -> Response:
        """End a session, and free its place."""
        read_query(request)
        await self.sessions.close(request.path_params["session_id"])
        return Response(status_code=204)

    async def tasks(self, request: Request) -> Response:
        """The tasks."""
        read_query(request)
        return reply(self._tasks)

    async def health(self, request: Request) -> Response:
        """Whether the server is up."""
        return reply(Health(status="ok"))

    async def about(self, request: Request) -> Response:
        """What is served here. A person's browser is sent on to `/ui`."""
        if request.headers.get("sec-fetch-mode") == "navigate":
            return RedirectResponse("ui")
        return reply(About(status="ok", environment=self._wire.public_name, version=self._version))

    def _lookup(self, path: str, look: Callable[[], Any]) -> Route:
        async def handler(request: Request) -> Response:
            read_query(request)
            return reply(look())

        handler.__name__, handler.__doc__ = look.__name__, look.__doc__
        return Route("GET", path, handler, get_type_hints(look)["return"])

    def _episode_lookup(self, path: str, look: Callable[[Episode], Any]) -> Route:
        async def handler(request: Request) -> Response:
            async with Turn(self.sessions, request) as session:
                return reply(look(session.episode))

        handler.__name__, handler.__doc__ = look.__name__, look.__doc__
        return Route("GET", path, handler, get_type_hints(look)["return"], in_session=True)

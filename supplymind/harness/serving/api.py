"""The stateful plain-HTTP API."""

from collections.abc import Callable
from typing import Any, get_type_hints

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from supplymind.harness.core import registry
from supplymind.harness.core.episode import Episode, Step
from supplymind.harness.core.grading import Grade
from supplymind.harness.core.models import View
from supplymind.harness.serving import messages
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import Reply, Route, Turn, read_body, read_query
from supplymind.harness.serving.messages import ResetArguments
from supplymind.harness.serving.sessions import Sessions

SESSION_PATH = "/sessions/{session_id}"
RESET_FIELDS = tuple(ResetArguments.model_fields)


class Health(View):
    status: str


class About(Health):
    environment: str
    version: str


class Api:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._wire = host.wire
        self._tasks = [host.wire.describe(task) for task in host.wire.tasks.values()]
        self.sessions = Sessions(host.episode_without_reset(), host.limits)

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
            Route("DELETE", SESSION_PATH, self.close_session, status=204),
            Route("GET", "/tasks", self.tasks, list[type(self._tasks[0])]),  # type: ignore[misc]
            *(self._lookup(path, look) for path, look in wire.lookups().items()),
            Route("GET", "/health", self.health, Health),
            Route("GET", "/", self.about, About),
        ]

    async def reset(self, request: Request) -> Response:
        """Start a new episode. Arguments come from the query or the body."""
        turn = Turn(self.sessions, request, *RESET_FIELDS)
        arguments = self._host.read_reset(messages.read_object(await read_body(request)), turn.query)
        episode = await self._host.start(arguments)
        await self.sessions.reset(turn.session_id, episode)
        return Reply(self._wire.observation(episode))

    async def step(self, request: Request) -> Response:
        """Play an action, bare or wrapped as `{"action": ...}`. After the end, a step changes nothing."""
        body = messages.read_object(await read_body(request))
        action = messages.read_action(body, self._wire.environment.action_model)
        async with Turn(self.sessions, request) as session:
            episode = session.episode
            reward, info = await self._host.step(episode, action)
            step = Step(self._wire.observation(episode), reward, episode.done, info)
            return Reply(self._wire.step_reply(step, episode.total_reward))

    async def state(self, request: Request) -> Response:
        """The current observation."""
        async with Turn(self.sessions, request) as session:
            return Reply(self._wire.observation(session.episode))

    async def grade(self, request: Request) -> Response:
        """The grade of an episode that is done."""
        async with Turn(self.sessions, request) as session:
            return Reply(await self._host.grader.grade(session.episode))

    async def open_session(self, request: Request) -> Response:
        """Start an episode of your own. Name it from then on in `X-Session-Id` or `?session_id=`."""
        query = read_query(request, *RESET_FIELDS)
        episode = await self._host.start(
            self._host.read_reset(messages.read_object(await read_body(request)), query)
        )
        opened = {
            "session_id": self.sessions.open(episode),
            "idle_timeout_seconds": self._host.limits.idle_seconds,
            "observation": self._wire.observation(episode),
        }
        return Reply(opened, 201)

    async def close_session(self, request: Request) -> Response:
        """End a session, and free its place."""
        read_query(request)
        await self.sessions.close(request.scope["path"].rpartition("/")[2])
        return Response(status_code=204)

    async def tasks(self, request: Request) -> Response:
        """The tasks."""
        read_query(request)
        return Reply(self._tasks)

    async def health(self, request: Request) -> Response:
        """Whether the server is up."""
        return Reply(Health(status="ok"))

    async def about(self, request: Request) -> Response:
        """What is served here. A person's browser is sent on to `/ui`."""
        if request.headers.get("sec-fetch-mode") == "navigate":
            return RedirectResponse("ui")
        return Reply(About(status="ok", environment=self._wire.public_name, version=registry.release()))

    def _lookup(self, path: str, look: Callable[[], Any]) -> Route:
        async def handler(request: Request) -> Response:
            read_query(request)
            return Reply(look())

        handler.__name__, handler.__doc__ = look.__name__, look.__doc__
        return Route("GET", path, handler, get_type_hints(look)["return"])

    def _episode_lookup(self, path: str, look: Callable[[Episode], Any]) -> Route:
        async def handler(request: Request) -> Response:
            async with Turn(self.sessions, request) as session:
                return Reply(look(session.episode))

        handler.__name__, handler.__doc__ = look.__name__, look.__doc__
        return Route("GET", path, handler, get_type_hints(look)["return"], in_session=True)

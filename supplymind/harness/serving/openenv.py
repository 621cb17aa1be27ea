"""OpenEnv's protocol, through its own library. Importing that takes seconds."""

import asyncio
import json
import os
import uuid
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.websockets import WebSocketDisconnect

os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from openenv.core import env_server as protocol
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import ConfigDict, create_model
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from supplymind.harness.core import registry
from supplymind.harness.core.pools import EVERY_POOL, FRESH, POOLS
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, brief, unknown
from supplymind.harness.serving import OPENENV_PATH, messages
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import check_query, refusal, refuse
from supplymind.harness.serving.messages import RequestError

LONGEST_EPISODE_ID = 255
NO_EPISODE = (
    "no episode is under way: reset first. OpenEnv keeps an episode only within one WebSocket connection, at "
    f"{OPENENV_PATH}/ws, and loses it with that connection. Over HTTP, use POST /sessions and POST /step, "
    f"without {OPENENV_PATH}"
)


class AnyAction(protocol.Action):
    """The episode checks an action itself: OpenEnv's client would hide which field was at fault."""

    model_config = ConfigDict(extra="allow")


class AnyObservation(protocol.Observation):
    view: Any

    def model_dump(self, **_: Any) -> dict[str, Any]:
        """The whole of the observation, even a field that shares its name with one of the protocol's."""
        return {**self.view.model_dump(mode="json"), "metadata": self.metadata}


class Connection(protocol.Environment):
    """One WebSocket's episode, or one HTTP request's."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._episode: Episode | None = None
        self._episode_id: str | None = None

    async def reset_async(
        self, /, seed: Any = None, episode_id: Any = None, **arguments: Any
    ) -> AnyObservation:
        if episode_id is not None and not (
            isinstance(episode_id, str) and len(episode_id) <= LONGEST_EPISODE_ID
        ):
            raise RequestError(422, f"episode_id: expected text of at most {LONGEST_EPISODE_ID} characters")
        self._episode = await self._host.start(messages.read_reset({"seed": seed, **arguments}))
        self._episode_id = str(uuid.uuid4()) if episode_id is None else episode_id
        return AnyObservation(view=self._episode.observation)

    async def step_async(self, action: AnyAction, /, **_: Any) -> AnyObservation:
        move = messages.read_action(action.model_extra, self._host.wire.environment.action_model)
        episode = self._episode = self._episode or self._host.episode_without_reset()
        if episode is None:
            raise RequestError(409, NO_EPISODE)
        reward, info = await self._host.step(episode, move)
        return AnyObservation(view=episode.observation, reward=reward, done=episode.done, metadata=info)

    def reset(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("the server calls reset_async")

    def step(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("the server calls step_async")

    @property
    def state(self) -> protocol.State:
        if (episode := self._episode) is None:
            return protocol.State()
        return protocol.State(
            episode_id=self._episode_id,
            step_count=episode.steps,
            task_id=episode.task.name,
            seed=episode.game.public_seed,
            pool_name=episode.pool,
            cumulative_reward=episode.total_reward,
            done=episode.done,
        )

    def get_metadata(self) -> EnvironmentMetadata:
        wire = self._host.wire
        return EnvironmentMetadata(
            name=wire.environment.name, description=wire.summary, version=registry.release()
        )

    # OpenEnv's task API: a split is a pool, and a task is the arguments that reset to it.

    def list_splits(self) -> list[str]:
        return list(POOLS)

    def list_tasks(self, split: str) -> list[dict[str, str]]:
        if split not in EVERY_POOL:
            raise UsageError(f"split: {unknown('pool', split, POOLS)}")
        tasks = [
            task for task in self._host.wire.tasks.values() if not (split == FRESH and task.is_fixed_puzzle)
        ]
        return [{"task_id": task.name, "pool_name": split} for task in tasks]

    def num_tasks(self, split: str) -> int:
        return len(self.list_tasks(split))

    def get_task(self, split: str, index: int) -> dict[str, str]:
        return self.list_tasks(split)[index]

    def get_task_range(self, split: str, start: int | None = None, stop: int | None = None) -> list[Any]:
        return self.list_tasks(split)[start:stop]


class Guard:
    """Holds messages to the plain API's limits. The library has none, and ends a session at a bad message."""

    def __init__(self, app: ASGIApp, idle_seconds: float) -> None:
        self._app = app
        self._idle_seconds = idle_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            receive = partial(self._next_sound_message, receive, send)
        elif scope.get("method") == "POST":
            try:
                check_query(Request(scope), ())
                _check_action((scope["content"] or {}).get("action"))
            except UsageError as error:
                return await refusal(error)(scope, receive, send)
        with suppress(WebSocketDisconnect):  # the library answers even a client that has gone
            return await self._app(scope, receive, send)

    async def _next_sound_message(self, receive: Receive, send: Send) -> Message:
        while True:
            try:
                async with asyncio.timeout(self._idle_seconds):
                    message = await receive()
            except TimeoutError:
                await _send_error(
                    send, f"the session ended after {self._idle_seconds:g} s idle", "SESSION_ERROR"
                )
                return {"type": "websocket.disconnect", "code": 1000}
            if message["type"] != "websocket.receive":
                return message
            try:
                _check_frame(message.get("text"))
            except UsageError as error:
                await _send_error(send, str(error), "VALIDATION_ERROR")
            else:
                return message


def _check_frame(text: str | None) -> None:
    if text is None or not (content := messages.read_object(text.encode())):
        raise UsageError('expected a text frame such as {"type": "reset"}')
    if not isinstance(content.get("data", {}), dict):
        raise UsageError(f"data: expected an object with named fields, not {brief(content['data'])}")
    _check_action(content.get("data"))


def _check_action(action: Any) -> None:
    """The library looks `type` up in a dictionary before it validates anything."""
    if isinstance(action, dict) and isinstance(action.get("type"), dict | list):
        raise RequestError(422, "type: unknown field")


async def _send_error(send: Send, message: str, code: str) -> None:
    error = {"type": "error", "data": {"message": message, "code": code}}
    await send({"type": "websocket.send", "text": json.dumps(error)})


def _described_as(base: type[Any], model: type[Any], protocol_model: type[Any]) -> Any:
    """A subclass of `base` that publishes the schema of `model` with the protocol's own fields."""
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in protocol_model.model_fields.items()
        if name not in model.model_fields
    }
    published = create_model(model.__name__, __base__=model, __doc__=model.__doc__, **fields)
    return type(model.__name__, (base,), {"model_json_schema": staticmethod(published.model_json_schema)})


def create_app(host: Host) -> FastAPI:
    environment, limits = host.wire.environment, host.limits
    app = protocol.create_fastapi_app(
        partial(Connection, host),
        _described_as(AnyAction, environment.action_model, protocol.Action),
        _described_as(AnyObservation, environment.observation_model, protocol.Observation),
        concurrency_config=protocol.ConcurrencyConfig(
            max_concurrent_envs=limits.most_sessions, session_timeout=limits.idle_seconds
        ),
        env_name=environment.name,
    )
    app.add_middleware(Guard, idle_seconds=limits.idle_seconds)
    for kind in (UsageError, RequestValidationError):
        app.add_exception_handler(kind, refuse)
    return app

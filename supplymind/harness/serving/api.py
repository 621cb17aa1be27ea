"""The stateful plain-HTTP API. A route's docstring describes it in the OpenAPI schema."""

from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Body, Depends, Response
from pydantic import SkipValidation, create_model

from supplymind.harness.core.grading import Grade
from supplymind.harness.core.models import Action, View
from supplymind.harness.episode import Episode, Step
from supplymind.harness.serving import messages
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import Reply, SessionId, StrictRoute
from supplymind.harness.serving.messages import PoolName, ResetArguments, Seed


class Refusal(View):
    """The episode is as it was."""

    detail: str


def api_routes(host: Host) -> APIRouter:
    wire, sessions = host.wire, host.sessions
    refused = {"model": Refusal, "description": "Refused; `detail` says why."}
    router = APIRouter(
        route_class=StrictRoute,
        responses={"4XX": refused},
        generate_unique_id_function=lambda route: route.name,
    )
    observation_model, action_model = wire.environment.observation_model, wire.environment.action_model
    reset_example, action_example = wire.example()
    listed = [wire.describe(task) for task in wire.tasks.values()]

    # Bodies are validated by the host and the episode, which know `--lenient` and word their faults better.
    TaskId: Any = messages.one_of(wire.tasks)
    arguments = create_model("ResetArguments", __base__=ResetArguments, task_id=(TaskId | None, None))
    ResetBody: Any = _body(arguments | None, seeded=reset_example, at_random={})
    wrapped = create_model("Wrapped", __base__=Action, action=(action_model, ...))
    StepBody: Any = _body(action_model | wrapped, bare=action_example, wrapped={"action": action_example})
    opened = create_model(
        "NewSession",
        session_id=(str, ...),
        idle_timeout_seconds=(float, ...),
        observation=(observation_model, ...),
    )

    async def reset_arguments(
        task_id: TaskId | None = None,
        seed: Seed | None = None,
        pool_name: PoolName | None = None,
        body: ResetBody = None,
    ) -> ResetArguments:
        return host.read_reset(body, {"task_id": task_id, "seed": seed, "pool_name": pool_name})

    Arguments: Any = Annotated[ResetArguments, Depends(reset_arguments)]

    @router.post("/reset", response_model=observation_model)
    async def reset(session_id: SessionId, arguments: Arguments) -> Response:
        """Start a new episode. Arguments come from the query or the body."""
        episode = await host.start(arguments)
        await sessions.reset(session_id, episode)
        return Reply(wire.observation(episode))

    @router.post("/step", response_model=wire.step_model())
    async def step(session_id: SessionId, body: StepBody) -> Response:
        """Play an action, bare or wrapped as `{"action": ...}`. After the end, a step changes nothing."""
        action = messages.read_action(body, action_model)
        async with sessions.use(session_id) as session:
            episode = session.episode
            reward, info = await host.step(episode, action)
            played = Step(wire.observation(episode), reward, episode.done, info)
            return Reply(wire.step_reply(played, episode.total_reward))

    @router.get("/state", response_model=observation_model)
    async def state(session_id: SessionId) -> Response:
        """The current observation."""
        async with sessions.use(session_id) as session:
            return Reply(wire.observation(session.episode))

    @router.get("/grade", response_model=Grade)
    async def grade(session_id: SessionId) -> Response:
        """The grade of an episode that is done."""
        async with sessions.use(session_id) as session:
            return Reply(await host.grader.grade(session.episode))

    @router.post("/sessions", response_model=opened, status_code=201)
    async def open_session(arguments: Arguments) -> Response:
        """Start an episode of your own. Name it from then on in `X-Session-Id` or `?session_id=`."""
        episode = await host.start(arguments)
        session = {"session_id": sessions.open(episode), "idle_timeout_seconds": host.limits.idle_seconds}
        return Reply(session | {"observation": wire.observation(episode)}, 201)

    @router.delete("/sessions/{session_id}", status_code=204)
    async def close_session(session_id: str) -> None:
        """End a session, and free its place."""
        await sessions.close(session_id)

    @router.get("/tasks", response_model=list[type(listed[0])])  # type: ignore[misc]
    async def tasks() -> Response:
        """The tasks."""
        return Reply(listed)

    def add_episode_lookup(path: str, look: Callable[[Episode], Any]) -> None:
        model = get_type_hints(look)["return"]

        @router.get(path, response_model=model, name=look.__name__, description=look.__doc__)
        async def lookup(session_id: SessionId) -> Response:
            async with sessions.use(session_id) as session:
                return Reply(look(session.episode))

    for path, look in wire.episode_lookups().items():
        add_episode_lookup(path, look)
    for path, plain_look in wire.lookups().items():
        router.get(path)(plain_look)
    return router


def _body(described_as: Any, **examples: Any) -> Any:
    shown: Any = {name: {"value": value} for name, value in examples.items()}
    return Annotated[described_as, SkipValidation, Body(openapi_examples=shown)]

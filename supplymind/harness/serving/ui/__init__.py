"""The page at /ui, and the two routes that only it calls."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Template
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from supplymind.harness.core import policies
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.episode import BASELINE, Episode
from supplymind.harness.display import drawing
from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.serving.http import Reply, Route, Turn
from supplymind.harness.serving.messages import RequestError
from supplymind.harness.serving.sessions import Sessions
from supplymind.harness.serving.wire import Wire
from supplymind.harness.traces import report
from supplymind.harness.traces.recorder import frame

FOLDER = Path(__file__).parent


class Adviser:
    """A policy that follows an episode. It sees each observation once, as it would when playing."""

    def __init__(self, name: str, policy: Policy | type, episode: Episode) -> None:
        self._name, self._episode = name, episode
        self._act = policies.start_policy(policy, episode.game)
        self._step = episode.steps - 1
        self._action: Any = None

    def follows(self, name: str, episode: Episode) -> bool:
        return name == self._name and episode is self._episode and episode.steps <= self._step + 1

    def action(self) -> Any:
        episode = self._episode
        if episode.steps > self._step:
            self._action = episode.task.environment.action_model.model_validate(
                self._act(episode.observation)
            )
            self._step = episode.steps
        return self._action


class Ui:
    def __init__(self, wire: Wire, sessions: Sessions) -> None:
        self._wire = wire
        self._sessions = sessions
        self._thread = ThreadPoolExecutor(1)  # policies load and think here, while the server goes on

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/ui", self.page),
            Route("GET", "/ui/scene", self.scene),
            Route("POST", "/ui/advice", self.advice),
        ]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def page(self, request: Request) -> Response:
        return HTMLResponse(await self._aside(lambda: self._html))

    async def scene(self, request: Request) -> Response:
        async with Turn(self._sessions, request) as session:
            episode = session.episode
            idle = policies.start_policy(self._wire.environment.policies["noop"], episode.game)
            scene = {
                "seed": str(episode.seed),  # JavaScript would round a large one
                "steps": episode.steps,
                "done": episode.done,
                "total_reward": episode.total_reward,
                "observation": episode.observation,
                "frame": frame(episode.game),
                "events": episode.game.narrate(),
                "idle_action": None if episode.done else idle(episode.observation),
            }
            return Reply(scene)

    async def advice(self, request: Request) -> Response:
        turn = Turn(self._sessions, request, "policy")
        name = turn.query.get("policy")

        def advise() -> Any:
            if name not in self._policies:
                raise UsageError(f"policy: {unknown('policy', name, self._policies)}")
            if session.episode.done:
                raise RequestError(409, "the episode is over")
            if not (session.adviser and session.adviser.follows(name, session.episode)):
                session.adviser = Adviser(name, self._policies[name], session.episode)
            return session.adviser.action()

        async with turn as session:
            return Reply(await self._aside(advise))

    async def _aside(self, work: Callable[[], Any]) -> Any:
        return await asyncio.wrap_future(self._thread.submit(work))

    @cached_property
    def _policies(self) -> dict[str, Policy | type]:
        return self._wire.public_policies()

    @cached_property
    def _html(self) -> str:
        wire, environment = self._wire, self._wire.environment
        own = environment.scripts("controls.js")
        files = [report.FOLDER / "charts.js", FOLDER / "controls.js", *own, FOLDER / "page.js"]
        script = drawing.script(*environment.scripts("drawing.js"), *files)
        return Template((FOLDER / "page.html").read_text("utf-8"), autoescape=True).render(
            wire=wire,
            policies=self._policies,
            baseline=BASELINE,
            style="".join((folder / "page.css").read_text("utf-8") for folder in (report.FOLDER, FOLDER)),
            script=script,
            script_hash=drawing.script_hash(script),
        )

"""The page at /ui, and the routes that only it calls."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Template
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from supplymind.harness.core import pools
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.episode import Episode
from supplymind.harness.core.policies import BASELINE, SCRIPT
from supplymind.harness.display import drawing
from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.serving import messages
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import Reply, Route, Turn, read_body
from supplymind.harness.serving.messages import RequestError
from supplymind.harness.serving.sessions import Session, Sessions
from supplymind.harness.serving.ui.table import PERSON, Table
from supplymind.harness.traces import places, report

FOLDER = Path(__file__).parent


class Ui:
    def __init__(self, host: Host, sessions: Sessions) -> None:
        self._host, self._wire = host, host.wire
        self._sessions = sessions
        self._thread = ThreadPoolExecutor(1)  # policies load and think here, while the server goes on

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/ui", self.page),
            Route("POST", "/ui/reset", self.reset),
            Route("GET", "/ui/scene", self.scene),
            Route("POST", "/ui/step", self.step),
            Route("POST", "/ui/advice", self.advice),
            Route("GET", "/ui/grade", self.grade),
            Route("GET", "/ui/trace", self.trace),
            Route("GET", "/ui/report", self.report),
        ]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def page(self, request: Request) -> Response:
        return HTMLResponse(await self._aside(lambda: self._html))

    async def reset(self, request: Request) -> Response:
        """In the session that is named, or else in a new one."""
        turn = Turn(self._sessions, request, "task_id", "seed", "seat", "policy")
        episode = await self._aside(lambda: self._start(**turn.query))
        session_id = turn.session_id = turn.session_id or self._sessions.open(episode)
        async with turn as session:
            session.episode = episode
            return Reply({"session_id": session_id, **self._table(session).scene()})

    def _start(self, seat: str | None = None, policy: str = BASELINE, **arguments: Any) -> Episode:
        task, seed, pool = self._host.choose(messages.read_reset(None, arguments))
        seats, partners = self._wire.seats(task), None
        if seat is not None and seat not in seats:
            raise UsageError(f"seat: {unknown('seat', seat, seats)}")
        if seat in seats[1:]:
            self._policy(policy)
            partners = {seats[0]: policy}
        # A trace gives its case away, so under a host's key the page plays other cases than the API.
        key = (secret := pools.host_key()) and f"{secret} for the page"
        return Episode(task, seed, pool=pool, key=key, trace=True, seat=seat, partners=partners)

    async def scene(self, request: Request) -> Response:
        async with Turn(self._sessions, request) as session:
            return Reply(self._table(session).scene())

    async def step(self, request: Request) -> Response:
        """A move that was made for another moment is not played. Either way the reply is the scene."""
        body = messages.read_object(await read_body(request)) or {}
        async with Turn(self._sessions, request) as session:
            table, player = self._table(session), body.get("player", PERSON)
            if player not in (PERSON, SCRIPT):
                self._policy(player)
            if body.get("moment") == table.moment and not table.episode.done:
                await self._aside(lambda: table.play(body.get("action"), player))
            return Reply(table.scene())

    async def advice(self, request: Request) -> Response:
        turn = Turn(self._sessions, request, "policy")
        name = turn.query.get("policy", "")
        async with turn as session:
            policy = await self._aside(lambda: self._policy(name))
            if session.episode.done:
                raise RequestError(409, "the episode is over")
            if not session.episode.driver.lineup.in_main_seat:
                return Reply(self._wire.idle_action(session.episode))
            return Reply(await self._aside(lambda: self._table(session).advice(name, policy)))

    async def grade(self, request: Request) -> Response:
        async with Turn(self._sessions, request) as session:
            await self._host.grader.anchor(session.episode)
            return Reply(await self._aside(session.episode.grade))

    async def trace(self, request: Request) -> Response:
        async with Turn(self._sessions, request) as session:
            episode = _finished(session)
            name = f"{places.file_name(episode.task.name)}-seed{episode.seed}{places.SUFFIX}"
            headers = {
                "Content-Disposition": f'attachment; filename="{name.encode("ascii", "replace").decode()}"'
            }
            return Response(episode.driver.recorder.text, headers=headers, media_type="application/jsonl")

    async def report(self, request: Request) -> Response:
        async with Turn(self._sessions, request) as session:
            episode = _finished(session)
            await self._host.grader.anchor(episode)
            return HTMLResponse(await self._aside(lambda: report.Report(episode.trace, episode.grade()).html))

    def _table(self, session: Session) -> Table:
        if session.table is None or session.table.episode is not session.episode:
            session.table = Table(session.episode, self._wire)
        return session.table

    def _policy(self, name: object) -> Policy | type:
        if not isinstance(name, str) or name not in self._policies:
            raise UsageError(f"policy: {unknown('policy', name, self._policies)}")
        return self._policies[name]

    async def _aside(self, work: Callable[[], Any]) -> Any:
        return await asyncio.wrap_future(self._thread.submit(work))

    @cached_property
    def _policies(self) -> dict[str, Policy | type]:
        return self._wire.public_policies()

    @cached_property
    def _html(self) -> str:
        wire, environment = self._wire, self._wire.environment
        shared = [report.FOLDER / "charts.js", report.FOLDER / "zoom.js", FOLDER / "controls.js"]
        own = environment.scripts(*wire.page_scripts)
        files = [*environment.scripts("drawing.js"), *shared, *own, FOLDER / "link.js", FOLDER / "page.js"]
        script = drawing.script(*files)
        return Template((FOLDER / "page.html").read_text("utf-8"), autoescape=True).render(
            wire=wire,
            policies=self._policies,
            baseline=BASELINE,
            style="".join((folder / "page.css").read_text("utf-8") for folder in (report.FOLDER, FOLDER)),
            script=script,
            script_hash=drawing.script_hash(script),
        )


def _finished(session: Session) -> Episode:
    if not (session.episode.done and session.episode.driver.recorder):
        raise RequestError(
            409, "a trace holds what is hidden, so only a finished episode of the page has one"
        )
    return session.episode

"""The page at /ui, and the routes that only it calls."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel

from supplymind.harness.core import pools
from supplymind.harness.core.environment import Policy
from supplymind.harness.core.policies import BASELINE, SCRIPT
from supplymind.harness.display import drawing
from supplymind.harness.episode import Episode
from supplymind.harness.errors import UsageError, unknown
from supplymind.harness.serving.host import Host
from supplymind.harness.serving.http import Reply, SessionId, StrictRoute
from supplymind.harness.serving.messages import RequestError, ResetArguments, Seed
from supplymind.harness.serving.sessions import Session
from supplymind.harness.serving.ui.table import PERSON, Table
from supplymind.harness.traces import places, report

FOLDER = Path(__file__).parent


class Move(BaseModel):
    action: Any = None
    player: str = PERSON
    moment: str = ""


class Ui:
    def __init__(self, host: Host) -> None:
        self._host, self._wire, self._sessions = host, host.wire, host.sessions
        self._thread = ThreadPoolExecutor(1)  # policies load and think here, while the server goes on

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/ui", route_class=StrictRoute)
        for endpoint in self.reset, self.step, self.advice:
            router.post(f"/{endpoint.__name__}")(endpoint)
        for lookup in self.scene, self.grade, self.trace, self.report:
            router.get(f"/{lookup.__name__}")(lookup)
        return router

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def page(self) -> Response:
        return HTMLResponse(await self._aside(lambda: self._html))

    async def reset(
        self,
        session_id: SessionId,
        task_id: str | None = None,
        seed: Seed | None = None,
        seat: str | None = None,
        policy: str = BASELINE,
    ) -> Response:
        """In the session that is named, or else in a new one."""
        episode = await self._aside(self._start, ResetArguments(task_id=task_id, seed=seed), seat, policy)
        session_id = session_id or self._sessions.open(episode)
        async with self._sessions.use(session_id) as session:
            session.episode = episode
            return Reply({"session_id": session_id, **self._table(session).scene()})

    def _start(self, arguments: ResetArguments, seat: str | None, policy: str) -> Episode:
        task, seed, pool = self._host.choose(arguments)
        seats, partners = self._wire.seats(task), None
        if seat is not None and seat not in seats:
            raise UsageError(f"seat: {unknown('seat', seat, seats)}")
        if seat in seats[1:]:
            self._policy(policy)
            partners = {seats[0]: policy}
        # A trace gives its case away, so under a host's key the page plays other cases than the API.
        key = (secret := pools.host_key()) and f"{secret} for the page"
        return Episode(task, seed, pool=pool, key=key, trace=True, seat=seat, partners=partners)

    async def scene(self, session_id: SessionId) -> Response:
        async with self._sessions.use(session_id) as session:
            return Reply(self._table(session).scene())

    async def step(self, session_id: SessionId, move: Move) -> Response:
        """A move that was made for another moment is not played. Either way the reply is the scene."""
        async with self._sessions.use(session_id) as session:
            table = self._table(session)
            if move.player not in (PERSON, SCRIPT):
                self._policy(move.player)
            if move.moment == table.moment and not table.episode.done:
                await self._aside(table.play, move.action, move.player)
            return Reply(table.scene())

    async def advice(self, session_id: SessionId, policy: str = "") -> Response:
        async with self._sessions.use(session_id) as session:
            found = await self._aside(self._policy, policy)
            if session.episode.done:
                raise RequestError(409, "the episode is over")
            if not session.episode.driver.lineup.in_main_seat:
                return Reply(self._wire.idle_action(session.episode))
            return Reply(await self._aside(self._table(session).advice, policy, found))

    async def grade(self, session_id: SessionId) -> Response:
        async with self._sessions.use(session_id) as session:
            await self._host.grader.anchor(session.episode)
            return Reply(await self._aside(session.episode.grade))

    async def trace(self, session_id: SessionId) -> Response:
        async with self._sessions.use(session_id) as session:
            episode = _finished(session)
            name = f"{places.file_name(episode.task.name)}-seed{episode.seed}{places.SUFFIX}"
            headers = {
                "Content-Disposition": f'attachment; filename="{name.encode("ascii", "replace").decode()}"'
            }
            return Response(episode.driver.recorder.text, headers=headers, media_type="application/jsonl")

    async def report(self, session_id: SessionId) -> Response:
        async with self._sessions.use(session_id) as session:
            episode = _finished(session)
            await self._host.grader.anchor(episode)
            return HTMLResponse(await self._aside(lambda: report.Report(episode.trace, episode.grade()).html))

    def _table(self, session: Session) -> Table:
        if session.table is None or session.table.episode is not session.episode:
            session.table = Table(session.episode, self._wire)
        return session.table

    def _policy(self, name: str) -> Policy | type:
        if name not in self._policies:
            raise UsageError(f"policy: {unknown('policy', name, self._policies)}")
        return self._policies[name]

    async def _aside(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await asyncio.wrap_future(self._thread.submit(work, *arguments))

    @cached_property
    def _policies(self) -> dict[str, Policy | type]:
        return self._wire.public_policies()

    @cached_property
    def _html(self) -> str:
        wire, environment = self._wire, self._wire.environment
        shared = [*environment.scripts("drawing.js"), *report.SHARED_SCRIPTS, FOLDER / "controls.js"]
        scripts = [*shared, *environment.scripts(*wire.page_scripts), FOLDER / "link.js", FOLDER / "page.js"]
        styles = [report.STYLE, FOLDER / "page.css"]
        return drawing.page(
            FOLDER / "page.html", styles, scripts, wire=wire, policies=self._policies, baseline=BASELINE
        )


def _finished(session: Session) -> Episode:
    if not (session.episode.done and session.episode.driver.recorder):
        raise RequestError(
            409, "a trace holds what is hidden, so only a finished episode of the page has one"
        )
    return session.episode

"""An episode for each client that asks for one."""

import asyncio
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from supplymind.harness.episode import Episode
from supplymind.harness.serving.messages import RequestError


@dataclass(frozen=True)
class Limits:
    most_sessions: int = 500
    idle_seconds: float = 1800.0
    graders_per_task: int = 2
    lenient: bool = False  # whether to take the loose input that an environment's original server takes
    require_reset: bool = True  # or else a step that no reset came before starts a random episode


@dataclass
class Session:
    episode: Episode
    last_used: float = 0.0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # held while a request uses the episode
    table: Any = None  # what the page keeps about the episode


class Sessions:
    """The default session is outside the cap, and never expires."""

    def __init__(
        self, default: Episode | None, limits: Limits, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._default = None if default is None else Session(default)
        self._limits = limits
        self._clock = clock
        self._named: OrderedDict[str, Session] = OrderedDict()  # least recently used first

    def open(self, episode: Episode) -> str:
        self._expire()
        if len(self._named) >= self._limits.most_sessions:
            raise RequestError(
                429,
                f"the server is full, at {self._limits.most_sessions} sessions. Try again later, and end"
                " those that you no longer need with DELETE /sessions/{session_id}",
            )
        session_id = secrets.token_hex(16)
        self._named[session_id] = Session(episode, self._clock())
        return session_id

    async def reset(self, session_id: str | None, episode: Episode) -> None:
        if session_id is None and self._default is None:
            self._default = Session(episode)
        async with self.use(session_id) as session:
            session.episode = episode

    @asynccontextmanager
    async def use(self, session_id: str | None) -> AsyncIterator[Session]:
        """Concurrent requests on one session are taken one at a time."""
        session = self.find(session_id)
        async with session.lock:
            yield session
            self.touch(session_id)

    def find(self, session_id: str | None) -> Session:
        if session_id is None:
            if self._default is None:
                raise RequestError(409, "no episode is under way: POST /reset or POST /sessions starts one")
            return self._default
        self._expire()
        if session_id not in self._named:
            raise RequestError(
                404,
                f"session_id: no such session. One ends after {self._limits.idle_seconds:g} s without a"
                " request; POST /sessions starts another",
            )
        self.touch(session_id)
        return self._named[session_id]

    def touch(self, session_id: str | None) -> None:
        if session_id is not None and session_id in self._named:
            self._named[session_id].last_used = self._clock()
            self._named.move_to_end(session_id)

    async def close(self, session_id: str) -> None:
        async with self.find(session_id).lock:
            self._named.pop(session_id, None)

    def _expire(self) -> None:
        cutoff = self._clock() - self._limits.idle_seconds
        while self._named:
            session_id, oldest = next(iter(self._named.items()))
            if oldest.last_used >= cutoff:
                return
            if oldest.lock.locked():  # it is waiting for its grade
                self.touch(session_id)
            else:
                del self._named[session_id]

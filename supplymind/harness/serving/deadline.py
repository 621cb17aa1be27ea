"""Drops a connection whose request does not arrive in time. Uvicorn would wait for it for ever."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


def with_deadline(seconds: float) -> type[asyncio.Protocol]:
    """The time runs from a request's first byte, or from connecting, to its last byte."""

    class Protocol(HttpToolsProtocol):
        _waiting_since: float | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._waiting_since = self.loop.time()
            self._check()

        def connection_lost(self, exc: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(exc)

        def data_received(self, data: bytes) -> None:
            self._waiting_since = self._waiting_since or self.loop.time()
            super().data_received(data)

        def on_message_begin(self) -> None:
            self._waiting_since = self._waiting_since or self.loop.time()
            super().on_message_begin()

        def on_message_complete(self) -> None:
            self._waiting_since = None
            super().on_message_complete()

        def _check(self) -> None:
            """One timer for the connection, since one for each request would slow every step."""
            if self.transport.get_protocol() is not self:  # it has become a WebSocket
                return
            left = (
                seconds if self._waiting_since is None else self._waiting_since + seconds - self.loop.time()
            )
            if left > 0:
                self._timer = self.loop.call_later(left, self._check)
            else:
                self.transport.abort()

    return Protocol

"""Bounds the wait for a request and the size of its headers, as neither Uvicorn nor BentoML does.

Middleware cannot, since it sees a request only once the headers are complete.
"""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from corrocast.services.limits import READ_SECONDS

MAX_HEAD_BYTES = 2**20  # It is generous, as a packet may also end an earlier request.
PATIENCE_SECONDS = READ_SECONDS + 5  # The middleware acts first, and tells a slow sender why.


class Connection(HttpToolsProtocol):
    """It is dropped when a request never comes, arrives too slowly or has endless headers."""

    _cutoff: asyncio.TimerHandle | None = None
    _head_bytes: int | None = None  # It counts only while the headers are arriving.

    def _start_waiting(self) -> None:
        if self._cutoff is None:
            self._cutoff = self.loop.call_later(PATIENCE_SECONDS, self.transport.abort)

    def _stop_waiting(self) -> None:
        if self._cutoff:
            self._cutoff.cancel()
        self._cutoff = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_waiting()

    def data_received(self, data: bytes) -> None:
        self._start_waiting()
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.transport.abort()

    def on_message_begin(self) -> None:
        self._start_waiting()  # It may have come in the same packet as the end of the last.
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        # One that was answered before it ended has lost Uvicorn's own timer, so ours runs on.
        answered = self.cycle.response_complete
        self._stop_waiting()
        if answered:
            self._start_waiting()
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

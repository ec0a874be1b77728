"""Requests' bodies are bounded in size, in time, and in how much of them one worker holds."""

import asyncio
from contextlib import AsyncExitStack

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from corrocast.api.rows import MAX_SPAN_DAYS
from corrocast.services.errors import HttpError
from corrocast.services.exchange import current_exchange

MAX_ROWS = 100_000  # This is eleven years of hourly readings.
MAX_VALUES = 1_500_000  # This allows fifteen fields in each of those rows.
MAX_BODY_BYTES = 16 * 2**20  # Parsing takes about ten times as much memory.
MAX_LIFE_BYTES = 2**20  # A well with thousands of surveys fits.
MAX_HELD_BYTES = 8 * MAX_BODY_BYTES  # One worker holds this much of the bodies that await answers.
BATCH_BYTES = 256 * 1024  # A smaller body is quick to answer, so it is never turned away.
READ_SECONDS = 120  # The largest body arrives in this time over a link of about 1 Mbit/s.
LIMITS = {
    "body_bytes": MAX_BODY_BYTES,
    "life_body_bytes": MAX_LIFE_BYTES,
    "rows": MAX_ROWS,
    "values": MAX_VALUES,
    "span_days": MAX_SPAN_DAYS,
}


class LimitsMiddleware:
    """Reads the whole body before BentoML, which would take one of any size."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._held = 0  # Only bytes that have arrived count, so an idle client holds no room.
        self._batch_turn = asyncio.Lock()  # Batches are parsed one at a time, to bound memory.

    async def _read(self, scope: Scope, receive: Receive) -> bytes:
        exchange, chunks, more = current_exchange(), [], True
        limit = MAX_LIFE_BYTES if exchange.route == "/v1/life" else MAX_BODY_BYTES
        declared = int(Headers(scope=scope).get("content-length", 0))
        try:
            async with asyncio.timeout(READ_SECONDS):
                while more and max(exchange.body_bytes, declared) <= limit:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise TimeoutError
                    chunks.append(message.get("body", b""))
                    exchange.body_bytes += len(chunks[-1])
                    self._held += len(chunks[-1])
                    more = message.get("more_body", False)
                    if exchange.body_bytes > BATCH_BYTES and self._held > MAX_HELD_BYTES:
                        raise HttpError("busy", "too many large requests wait; send it again soon")
        except TimeoutError:
            raise HttpError("too_slow", f"the body must arrive within {READ_SECONDS} s") from None
        if max(exchange.body_bytes, declared) > limit:
            raise HttpError("too_large", f"the body must be at most {limit:,} bytes")
        return b"".join(chunks)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        exchange, turn = current_exchange(), AsyncExitStack()

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def end_turn_and_send(message: Message) -> None:
            await turn.aclose()  # A slow reader must not hold up the next batch.
            await send(message)

        try:
            unread = [{"type": "http.request", "body": await self._read(scope, receive)}]
            if exchange.body_bytes <= BATCH_BYTES:
                return await self._app(scope, replay, send)
            async with turn:
                await turn.enter_async_context(self._batch_turn)
                await self._app(scope, replay, end_turn_and_send)
        finally:
            self._held -= exchange.body_bytes

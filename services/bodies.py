"""Requests' bodies, bounded in size, in time, and in how much of them one worker holds."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.types import Receive

from corrocast.services.replies import Busy, TooLarge, TooSlow
from corrocast.services.schemas import MAX_HELD_BYTES, READ_SECONDS

BATCH_BYTES = 256 * 1024  # a smaller body is never turned away for want of room


class Bodies:
    """For one event loop."""

    def __init__(self) -> None:
        # Bytes that have arrived, not those announced, so that an idle client holds no room.
        self._held = 0

    @asynccontextmanager
    async def read(self, receive: Receive, declared: int, limit: int) -> AsyncIterator[bytes]:
        """The body, which counts as held until the block ends."""
        chunks: list[bytes] = []
        size, more = 0, True
        try:
            try:
                async with asyncio.timeout(READ_SECONDS):
                    while more and max(size, declared) <= limit:
                        message = await receive()
                        if message["type"] == "http.disconnect":
                            raise TimeoutError
                        chunks.append(message.get("body", b""))
                        size += len(chunks[-1])
                        self._held += len(chunks[-1])
                        more = message.get("more_body", False)
                        if size > BATCH_BYTES and self._held > MAX_HELD_BYTES:
                            raise Busy("too many large requests are waiting; send it again shortly")
            except TimeoutError:
                raise TooSlow(f"the whole body must arrive within {READ_SECONDS} s") from None
            if max(size, declared) > limit:
                raise TooLarge(f"the body must be at most {limit:,} bytes")
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._held -= size

"""Prefect's API as the site's own server runs it, with a shorter wait for a busy database.

SQLite refuses a request that meets another's write. The client would then wait two seconds, which
befell about one subflow in five, although a write lasts only milliseconds.
"""

from collections import Counter

from starlette.status import HTTP_503_SERVICE_UNAVAILABLE
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Refusals in a row wait ever longer, so that the client's five retries still outlast a slow disk.
_WAIT_SECONDS = (0.1, 0.4, 1.6, 6.4, 25.6)


class RetrySoon:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._refusals: Counter[str] = Counter()  # These are the ones in a row, by path.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def advise(message: Message) -> None:
            if message.get("status") == HTTP_503_SERVICE_UNAVAILABLE:
                wait = _WAIT_SECONDS[min(self._refusals[scope["path"]], len(_WAIT_SECONDS) - 1)]
                self._refusals[scope["path"]] += 1
                message["headers"] = [*message["headers"], (b"retry-after", str(wait).encode())]
            elif "status" in message:
                del self._refusals[scope["path"]]
            await send(message)

        await self._app(scope, receive, advise)


def create_app() -> ASGIApp:
    from prefect.server.api import server

    return RetrySoon(server.create_app())

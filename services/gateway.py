"""The ASGI application: access, limits and routes."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter

import orjson
from starlette.types import Receive, Scope, Send

from corrocast.api.listing import ROUTES
from corrocast.domain.errors import CorrocastError
from corrocast.services.access import Access, api_key
from corrocast.services.bodies import BATCH_BYTES, Bodies
from corrocast.services.desk import Desk
from corrocast.services.files import PREFIX, report_file
from corrocast.services.metrics import Metrics
from corrocast.services.openapi import openapi
from corrocast.services.page import docs_page
from corrocast.services.replies import Reply, refusal, refusal_for
from corrocast.services.schemas import LIMITS, MAX_BODY_BYTES, MAX_LIFE_BYTES

log = logging.getLogger("corrocast")

PROBES = ("/livez", "/readyz")
LIFE = "/v1/life"
QUICK_BYTES = 2048
_ALIVE = Reply(b'{"status":"ok"}')


class Gateway:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._access, self._metrics = desk, Access(api_key()), Metrics()
        self._reports, self._bodies = desk.catalogue.layout.reports, Bodies()
        # Batches take turns, which bounds memory, and hold up neither probes nor other requests.
        self._requests = ThreadPoolExecutor(1, "request")
        self._batches = ThreadPoolExecutor(1, "batch")
        self._posts: dict[str, Callable[[bytes], Reply]] = {
            **{route: partial(desk.ask, kind) for kind, route in ROUTES.items()},
            LIFE: desk.life,
        }
        self._gets: dict[str, Callable[[], Reply]] = {
            "/": lambda: docs_page(openapi(desk.catalogue)),
            "/docs.json": lambda: Reply(orjson.dumps(openapi(desk.catalogue))),
            "/v1/problems": lambda: Reply(
                orjson.dumps({"problems": desk.answerer.problems(), "limits": LIMITS})
            ),
            "/v1/status": desk.status,
            "/metrics": self._metrics.page,
        }

    def _route(self, path: str) -> str:
        if path in self._posts or path in self._gets or path in PROBES:
            return path
        return PREFIX if f"{path}/".startswith(PREFIX) else ""

    async def _post(self, route: str, declared: bytes, receive: Receive) -> Reply:
        limit = MAX_LIFE_BYTES if route == LIFE else MAX_BODY_BYTES
        async with self._bodies.read(receive, int(declared), limit) as body:
            # A few lab rows, or a circuit's name alone, take less time than a change of thread.
            few = route == ROUTES["rate"] or (route != LIFE and b"[" not in body)
            if few and len(body) <= QUICK_BYTES:
                return self._posts[route](body)
            pool = self._batches if len(body) > BATCH_BYTES else self._requests
            return await asyncio.get_running_loop().run_in_executor(pool, self._posts[route], body)

    async def _reply(self, route: str, scope: Scope, receive: Receive) -> Reply:
        headers = dict(scope["headers"])
        if route not in PROBES and (refused := self._access.refusal(headers, scope["server"][0])):
            return refused
        if not route:
            return refusal("not_found", "no such route; /docs.json lists them")
        allowed = ("POST",) if route in self._posts else ("GET", "HEAD")
        if scope["method"] not in allowed:
            allow = ("allow", ", ".join(allowed))
            return refusal("method_not_allowed", f"{route} takes {allowed[0]}", allow)
        if route in self._posts:
            return await self._post(route, headers.get(b"content-length", b"0"), receive)
        if route in PROBES:
            return _ALIVE
        if route == PREFIX:
            known_tag = headers.get(b"if-none-match")
            return await asyncio.to_thread(report_file, self._reports, scope["path"], known_tag)
        return await asyncio.to_thread(self._gets[route])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, route = perf_counter(), self._route(scope["path"])
        try:
            reply = await self._reply(route, scope, receive)
        except CorrocastError as error:
            reply = refusal_for(error)
        except Exception:
            log.exception("%s failed", route)
            reply = refusal("internal_error", "the service failed; its log has the cause")
        self._metrics.count(route, reply, perf_counter() - started)
        headers = [
            (b"content-type", reply.content_type.encode()),
            (b"content-length", b"%d" % len(reply.body)),
            (b"x-content-type-options", b"nosniff"),
            *((name.encode(), value.encode()) for name, value in reply.headers),
        ]
        await send({"type": "http.response.start", "status": reply.status, "headers": headers})
        await send({"type": "http.response.body", "body": reply.body})

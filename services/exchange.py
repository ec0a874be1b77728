"""The outermost middleware, which counts each request and gives each failure the same shape."""

from collections.abc import Collection
from contextvars import ContextVar
from dataclasses import dataclass
from time import perf_counter

from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from corrocast.domain.errors import CorrocastError
from corrocast.services.errors import LIBRARY_ERRORS, error_response

REPORTS = "/reports/"
# No label comes from a request's own text, so the number of series stays bounded.
_LABELS = ("route", "problem", "version")
_REQUESTS = Counter("corrocast_requests", "Requests answered", (*_LABELS, "status"))
_SECONDS = Histogram(
    "corrocast_request_duration_seconds",
    "From a request's arrival to its answer",
    _LABELS,
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)


@dataclass
class Exchange:
    """The middleware and the endpoint share this record of the request under way."""

    route: str  # It is empty for a path that the service does not offer.
    body_bytes: int = 0
    problem: str = ""
    version: str = ""
    refusal: Response | None = None

    def refuse(self, error: CorrocastError) -> Response:
        """Chooses the response, whatever the libraries then make of the failure."""
        self.refusal = error_response(error)
        return self.refusal


_current: ContextVar[Exchange] = ContextVar("exchange")
current_exchange = _current.get


def _is_browsing(scope: Scope) -> bool:
    """Says whether a person opened the address. Those of the API always answer in JSON."""
    wants_page = "text/html" in Headers(scope=scope).get("accept", "")
    return wants_page and scope["method"] == "GET" and not scope["path"].startswith("/v1/")


def way_home(path: str) -> str:
    """Gives the way from a page to the service's root. It is relative, to suit a proxy."""
    return "../" * (path.count("/") - 1) or "./"


def _no_page(path: str, status: int) -> Response:
    """It needs no template, since a bundle has none."""
    home = way_home(path)
    page = (
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        '<title>No such page</title><link rel="icon" href="data:,">'
        '<body style="font-family: system-ui; margin: 2rem"><h1>There is no such page</h1>'
        f'<p><a href="{home}reports/">Go to the morning page</a>, or <a href="{home}">the API</a>.'
    )
    return HTMLResponse(page, status)


class ExchangeMiddleware:
    def __init__(self, app: ASGIApp, routes: Collection[str]) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return None  # The server then refuses it, as the service has no websocket.
        started, path = perf_counter(), scope["path"]
        folder = f"/{path[1:].partition('/')[0]}/"  # The reports and each live page have one.
        route = folder if folder in self._routes else path
        exchange, replaced = Exchange(route if route in self._routes else ""), False

        def answer(error: CorrocastError) -> Response:
            response = error_response(error)
            if response.status_code in (404, 405) and _is_browsing(scope):
                return _no_page(path, response.status_code)
            return response

        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                labels = (exchange.route, exchange.problem, exchange.version)
                _REQUESTS.labels(*labels, message["status"]).inc()
                _SECONDS.labels(*labels).observe(perf_counter() - started)
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        async def reshape(message: Message) -> None:
            nonlocal replaced
            if not exchange.refusal and (error := LIBRARY_ERRORS.get(message.get("status", 0))):
                refusal = exchange.refusal = answer(error)
                if allowed := Headers(raw=message["headers"]).get("allow"):
                    refusal.headers["allow"] = allowed
            if not exchange.refusal:
                await count_and_send(message)
            elif not replaced:
                replaced = True
                await exchange.refusal(scope, receive, count_and_send)

        token = _current.set(exchange)
        try:
            await self._app(scope, receive, reshape)
        except CorrocastError as error:
            if not replaced:
                await answer(error)(scope, receive, count_and_send)
        finally:
            _current.reset(token)

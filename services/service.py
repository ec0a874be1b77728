"""The BentoML service. Each endpoint passes its question to the site's Answerer."""

# BentoML ships no types, so its decorators have none.
# mypy: disable-error-code="untyped-decorator"

import asyncio
import gc
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import bentoml
import orjson
from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.responses import Response

from corrocast.api.answering import Answerer
from corrocast.api.co2 import ask_co2
from corrocast.api.listing import ROUTES
from corrocast.api.rows import Rows
from corrocast.config.spec import ProblemKind
from corrocast.domain.errors import CorrocastError
from corrocast.records.answer import Answer
from corrocast.records.co2 import Co2Rate
from corrocast.records.life import Life
from corrocast.services.access import PROBES, AccessMiddleware
from corrocast.services.causes import CausesApi
from corrocast.services.exchange import Exchange, ExchangeMiddleware, current_exchange
from corrocast.services.limits import BATCH_BYTES, READ_SECONDS, LimitsMiddleware
from corrocast.services.pages import PAGES, SWAGGER_FILES, pages_app
from corrocast.services.schemas import (
    CircuitRequest,
    Co2Request,
    ForecastRequest,
    LifeRequest,
    StudyRequest,
    life_question,
)
from corrocast.storage.layout import Layout

REFRESH_SECONDS = 1  # A promotion seems immediate, and looking costs a few milliseconds.
QUICK_BYTES = 2048  # So few lab rows take less time than a change of thread.
# The largest question takes a few seconds. BentoML keeps each request's timer for this long, even
# after the answer, so a longer one costs memory.
ANSWER_SECONDS = 30
# BentoML's other routes belong to its own page, which loads Google's scripts, so they are hidden.
BENTOML_ROUTES = (*PROBES, "/healthz", "/metrics", "/schema.json", *SWAGGER_FILES)


class Corrocast(CausesApi):
    """Corrosion rates and remaining life from a site's champions."""

    layout: Layout
    bundled: bool
    pages: FastAPI

    def __init__(self) -> None:
        self.answerer = self.pages.state.answerer = Answerer(self.layout, self.bundled)
        # A batch has a thread of its own, so it holds up neither probes nor other requests.
        self._requests = ThreadPoolExecutor(1, "request")
        self._batches = ThreadPoolExecutor(1, "batch")
        gc.freeze()  # Each full collection would else walk every module, and stall requests.
        self._stopping = threading.Event()
        self._refresher = threading.Thread(target=self._keep_fresh, name="refresher", daemon=True)
        self._refresher.start()

    @bentoml.api(route=ROUTES["sensor"], input_spec=CircuitRequest, output_spec=Answer)
    async def estimate(self, circuit: str, probe: str | None, readings: Rows | None) -> Response:
        """Gives a circuit's rate from its sensors, on the newest stored day or each day sent."""
        return await self._predict("sensor", circuit, probe, readings)

    @bentoml.api(route=ROUTES["forecast"], input_spec=ForecastRequest, output_spec=Answer)
    async def forecast(
        self, circuit: str, probe: str | None, readings: Rows | None, plan: Rows | None
    ) -> Response:
        """Gives a circuit's rate for a week after the newest stored day, or the last day sent."""
        return await self._predict("forecast", circuit, probe, readings, plan)

    @bentoml.api(route=ROUTES["rate"], input_spec=StudyRequest, output_spec=Answer)
    async def rate(self, study: str, rows: Rows) -> Response:
        """Gives a study's corrosion rate for each row of factors."""
        return await self._predict("rate", study, None, rows)

    @bentoml.api(route="/v1/life", input_spec=LifeRequest, output_spec=Life)
    async def life(self, **keys: object) -> Response:
        """Gives the wall loss and remaining life of a site's well, or of one described here."""

        def work(exchange: Exchange) -> bytes:
            life = self.answerer.life(life_question(keys))
            exchange.problem, exchange.version = life.problem or "", life.version or ""
            return life.model_dump_json().encode()

        return await self._respond(work, quick=False)

    @bentoml.api(route="/v1/co2", input_spec=Co2Request, output_spec=Co2Rate)
    async def co2(self, **keys: object) -> Response:
        """Gives the CO2 corrosion rate of carbon steel, by NORSOK M-506 or de Waard 1995."""
        materials = self.answerer.catalogue.snapshot.site.materials
        return await self._respond(
            lambda _: ask_co2(keys, materials).model_dump_json().encode(), quick=False
        )

    async def _predict(
        self,
        kind: ProblemKind,
        asset: str,
        probe: str | None,
        rows: Rows | None,
        plan: Rows | None = None,
    ) -> Response:
        def work(exchange: Exchange) -> bytes:
            served = self.answerer.find(kind, asset, probe)
            card = served.model.card  # The metrics count a refusal under its problem too.
            exchange.problem, exchange.version = card.spec.name, card.version
            return orjson.dumps(self.answerer.answer(served, rows, plan))

        few_rows = kind == "rate" and current_exchange().body_bytes <= QUICK_BYTES
        return await self._respond(work, quick=few_rows or (rows is None and plan is None))

    async def _respond(self, work: Callable[[Exchange], bytes], quick: bool) -> Response:
        exchange = current_exchange()
        pool = self._batches if exchange.body_bytes > BATCH_BYTES else self._requests
        try:
            body = (
                work(exchange) if quick else await asyncio.wrap_future(pool.submit(work, exchange))
            )
        except CorrocastError as error:
            return exchange.refuse(error)
        return Response(body, media_type="application/json")

    def _keep_fresh(self) -> None:
        chores = {"Reading the champions": self.answerer.refresh}
        if not self.bundled:  # No night reads a bundle's log, and its folder may be read-only.
            chores["Logging served predictions"] = self.answerer.served_log.flush
        complain, stopping = self.answerer.catalogue.complain, False
        while not stopping:
            stopping = self._stopping.wait(REFRESH_SECONDS)
            for name, chore in chores.items():
                try:
                    chore()
                    complain(name, None)
                except Exception as error:  # A full disk or a locked ledger must not end serving.
                    complain(name, f"{name} failed, and is retried: {error}")

    @bentoml.on_shutdown
    def stop(self) -> None:
        self._stopping.set()
        self._refresher.join(5)


def service_for(layout: Layout, bundled: bool = False) -> bentoml.Service:
    pages = pages_app()
    of_site = {"layout": layout, "bundled": bundled, "pages": pages, "__doc__": Corrocast.__doc__}
    service = bentoml.service(
        name="corrocast",
        # In a bundle, BentoML's timer also runs while the body arrives.
        traffic={"timeout": ANSWER_SECONDS + (READ_SECONDS if bundled else 0)},
        logging={"access": {"enabled": False}},
        envs=[{"name": "BENTOML_DO_NOT_TRACK", "value": "true"}],
    )(type("Corrocast", (Corrocast,), of_site))
    pages.state.apis = service.apis
    routes = {*(api.route for api in service.apis.values()), *PAGES, *BENTOML_ROUTES}
    if not bundled:  # A bundle has no site to work on, and lacks what these import.
        from corrocast.services.live.mounting import mount_live_pages

        routes |= mount_live_pages(pages)
    service.mount_asgi_app(pages)
    service.add_asgi_middleware(ExchangeMiddleware, routes=routes)
    service.add_asgi_middleware(AccessMiddleware)
    service.add_asgi_middleware(LimitsMiddleware)
    return service


def app_of(service: bentoml.Service) -> Starlette:
    """Gives BentoML's app with the service's own middleware first.

    BentoML's metrics keep series for every path that reaches them, so a caller without the key
    could otherwise fill the memory.
    """
    app: Starlette = service.to_asgi()
    ours = [middleware for middleware, _ in service.middlewares]
    app.user_middleware.sort(key=lambda middleware: middleware.cls not in ours)
    return app

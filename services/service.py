"""The BentoML service."""

import gc
import threading
from typing import Any

import bentoml
from starlette.types import ASGIApp, Receive, Scope, Send

from corrocast.api.answering import Answerer
from corrocast.services.desk import Desk
from corrocast.services.gateway import Gateway
from corrocast.storage.layout import Layout

REFRESH_SECONDS = 1


class Worker:
    """One process's models, and the thread that keeps them fresh and writes the served log."""

    layout: Layout
    bundled: bool

    def __init__(self) -> None:
        answerer = Answerer(self.layout, self.bundled)
        self._catalogue, self._journal = answerer.catalogue, answerer.served_log
        self.gateway = Gateway(Desk(answerer))
        gc.freeze()  # or each full collection walks every imported module, and stalls requests
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="keeper", daemon=True)
        self._keeper.start()

    def _keep(self) -> None:
        chores = {"Reading the champions": self._catalogue.refresh}
        if not self.bundled:  # no night reads a bundle's log, and its folder may be read-only
            chores["Logging served predictions"] = self._journal.flush
        stopping = False
        while not stopping:
            stopping = self._stopping.wait(REFRESH_SECONDS)
            for name, chore in chores.items():
                try:
                    chore()
                    self._catalogue.complain(name, None)
                except Exception as error:  # a full disk or a locked ledger must not end serving
                    self._catalogue.complain(name, f"{name} failed, and is retried: {error}")

    @bentoml.on_shutdown  # type: ignore[untyped-decorator]
    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join(5)


class _Service(bentoml.Service):  # type: ignore[misc]
    def to_asgi(self, is_main: bool = True) -> ASGIApp:
        """BentoML starts and stops the worker; requests go straight to its gateway.

        BentoML's own routes include a page that loads Google's scripts, and its middleware keeps a
        timer for each request long after the answer.
        """
        lifespan = super().to_asgi(is_main)

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "http":
                await bentoml.get_current_service().gateway(scope, receive, send)
            elif scope["type"] == "lifespan":
                await lifespan(scope, receive, send)

        return app


def service_for(layout: Layout, bundled: bool = False) -> Any:
    worker = type("Corrocast", (Worker,), {"layout": layout, "bundled": bundled})
    define = bentoml.service(
        name="corrocast",
        metrics={"enabled": False},  # the gateway counts, by problem and version
        envs=[{"name": "BENTOML_DO_NOT_TRACK", "value": "true"}],
        service_class=_Service,
    )
    return define(worker)

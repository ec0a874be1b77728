"""The service, a Prefect server and the nightly schedule, until stopped."""

import logging
import os
import signal
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Self

from corrocast.domain.site import Site
from corrocast.features.store import postgres_url
from corrocast.flows.processes import LOOPBACK, free_port, helper
from corrocast.flows.server import API_URL, announcement, own_server, settle_in
from corrocast.services.launch import check_address, url_of
from corrocast.storage.layout import Layout
from corrocast.storage.logs import only_our_messages

log = logging.getLogger("corrocast")


@dataclass(frozen=True)
class Addresses:
    host: str
    port: int
    prefect_port: int | None  # None with the team's own server

    @classmethod
    def checked(cls, host: str, port: int, prefect_port: int) -> Self:
        check_address(host, port := port or free_port())
        return cls(host, port, None if os.environ.get(API_URL) else free_port(prefect_port))

    @property
    def urls(self) -> dict[str, str | None]:
        own = f"http://{LOOPBACK}:{self.prefect_port}" if self.prefect_port else None
        return {"url": url_of(self.host, self.port), "prefect": own}


def stay_up(site: Site, layout: Layout, at: Addresses, workers: int) -> None:
    """If one part stops, all do, so that a supervisor notices and starts them again."""
    postgres_url(site.policy)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with only_our_messages(layout), suppress(KeyboardInterrupt), ExitStack() as stack:
        settle_in(layout)
        announcement(layout).unlink(missing_ok=True)  # left by an earlier `up`
        serve = ["serve", f"--site={layout.root}", f"--host={at.host}", f"--port={at.port}"]
        service = helper(layout, "service", "corrocast", [*serve, f"--workers={workers}"])
        parts = [stack.enter_context(service)]
        log.info("Service: %s, with the reports under /reports/", at.urls["url"])
        if at.prefect_port:
            server, ready = stack.enter_context(own_server(layout, at.prefect_port, ui=True))
            ready()
            parts.append(server)
            password = layout.home("prefect") / "password"
            log.info("Prefect: %s (its password is in %s)", at.urls["prefect"], password)
        schedule = helper(layout, "schedule", "corrocast.flows.schedule", [str(layout.root)])
        parts.append(stack.enter_context(schedule))
        hour = f"{site.policy.run_at:%H:%M} {site.zone}"
        log.info("The night runs at %s. Ctrl-C stops everything.", hour)
        while True:
            for part in parts:
                part.check()
            time.sleep(1)

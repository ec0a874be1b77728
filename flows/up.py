"""The service, a Prefect server and the nightly schedule, until stopped."""

import logging
import os
import signal
import time
from contextlib import ExitStack, suppress

from corrocast.domain.site import Site
from corrocast.features.store import postgres_url
from corrocast.flows.processes import free_port, helper
from corrocast.flows.server import API_URL, own_server, settle_in
from corrocast.services.launch import check_address
from corrocast.storage.layout import Layout
from corrocast.storage.logs import only_our_messages
from corrocast.storage.runs import holding

log = logging.getLogger("corrocast")


def stay_up(
    site: Site, layout: Layout, host: str, port: int, workers: int, prefect_port: int
) -> None:
    """If one part stops, all do, so that a supervisor notices and starts them again."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with holding(layout, "up"), only_our_messages(layout), ExitStack() as stack:
        stack.enter_context(suppress(KeyboardInterrupt))
        postgres_url(site.policy)
        check_address(host, port := port or free_port())
        settle_in(layout)
        serve_args = ["serve", f"--site={layout.root}", f"--host={host}", f"--port={port}"]
        serve_args.append(f"--workers={workers}")
        log.info("Service: http://%s:%d, with the reports under /reports/", host, port)
        parts = [stack.enter_context(helper(layout, "service", "corrocast", serve_args))]
        if not os.environ.get(API_URL):
            server, ready = stack.enter_context(own_server(layout, free_port(prefect_port), True))
            ready()
            parts.append(server)
            log.info(
                "Prefect: %s (its password is in %s)",
                os.environ[API_URL].removesuffix("api"),
                layout.home("prefect") / "password",
            )
        schedule = helper(layout, "schedule", "corrocast.flows.schedule", [str(layout.root)])
        parts.append(stack.enter_context(schedule))
        log.info(
            "Runs every night at %s %s. Ctrl-C stops.", f"{site.policy.run_at:%H:%M}", site.zone
        )
        while True:
            for part in parts:
                part.check()
            time.sleep(1)

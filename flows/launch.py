"""Runs the nightly flow once, with no server set up by hand."""

import logging
from datetime import date
from typing import Any

from corrocast.domain.site import Site
from corrocast.features.store import postgres_url
from corrocast.flows.breakdown import record_breakdown
from corrocast.flows.calendar import night_of
from corrocast.flows.server import server_for_run
from corrocast.storage.layout import Layout
from corrocast.storage.logs import only_our_messages
from corrocast.storage.runs import holding, last_run
from corrocast.storage.summary import summarise

log = logging.getLogger("corrocast")


def run_once(site: Site, layout: Layout, asked: date | None, until_ingest: bool) -> dict[str, Any]:
    postgres_url(site.policy)
    with holding(layout), only_our_messages(layout):
        as_of, scope = night_of(site, layout, asked, until_ingest)
        before = last_run(layout, scope, finished=True)
        log.info("Starting the night of %s", as_of)
        try:
            with server_for_run(layout) as ready:
                from corrocast.flows.nightly import nightly
                from corrocast.flows.record import flush

                ready()
                try:
                    nightly(str(layout.root), asked, until_ingest)
                finally:
                    flush()
        except Exception as error:
            if last_run(layout, scope, finished=True) == before:  # else the flow has recorded it
                record_breakdown(site, layout, as_of, scope, error)
        return summarise(layout, last_run(layout, scope))

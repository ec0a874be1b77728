"""A run that cannot go on still leaves a failed run on record, and tells someone."""

import logging
from datetime import date

from corrocast.domain.errors import ConfigurationError
from corrocast.domain.site import Site, load_site
from corrocast.flows.calendar import night_of
from corrocast.monitoring.notify import deliver
from corrocast.storage.layout import Layout, write_file
from corrocast.storage.runs import Scope, begin_run, finish_run

log = logging.getLogger("corrocast")


def record_breakdown(
    site: Site, layout: Layout, as_of: date, scope: Scope, error: Exception
) -> None:
    log.error("The run broke off: %s", error, exc_info=error)
    failures = [f"run: {error}"]
    finish_run(layout, begin_run(layout, as_of, scope), {"failures": failures})
    if scope == "night":
        deliver(site, layout, as_of, failures)


def load_unattended(layout: Layout) -> Site:
    """A mistake in site.toml is reported to the addresses of the last one that could be read."""
    last_good = layout.state / "last_site.json"
    try:
        site = load_site(layout.root)
    except ConfigurationError as error:
        if last_good.exists():
            site = Site.model_validate_json(last_good.read_bytes())
            record_breakdown(site, layout, *night_of(site, layout, None, False), error)
        raise
    write_file(last_good, site.model_dump_json())
    return site

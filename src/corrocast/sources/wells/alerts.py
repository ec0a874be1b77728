"""The alerts for what keeps a fleet's sheets and logs from counting."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date

from corrocast.config.site import Site
from corrocast.domain.alerts import UNWATCHED, Alert
from corrocast.plurals import listing
from corrocast.records.screening import Delivery
from corrocast.screening.feeds import barren_alerts, unreadable_alerts
from corrocast.sources.wells.fleet import Stray


def feed_alerts(
    site: Site, as_of: date, deliveries: list[Delivery], strays: list[Stray]
) -> Iterator[Alert]:
    yield from unreadable_alerts(sorted(site.well_sources), as_of, deliveries)
    if not site.wells:
        for source in {source for fleet in site.fleets.values() for source in fleet.sources}:
            yield from barren_alerts(site, source, as_of, deliveries)
    by_source = defaultdict(list)
    for stray in strays:
        by_source[stray.source].append(f"{stray.origin} ({stray.well or 'no name'})")
    for source, origins in by_source.items():
        message = f"These are for no well of the site, so they do not count: {listing(origins)}."
        action = "Correct the well's name, add the well, or withdraw the file."
        yield Alert("data", source, "no well", as_of, message, action)


def left_alerts(site: Site, as_of: date, judged: Iterable[str]) -> Iterator[Alert]:
    """A filter or a deleted row drops a well from a sheet unnoticed, even if it was sound."""
    for name in judged if site.fleets else ():
        if name not in site.wells and name not in site.circuits:
            message = "It is no longer in a sheet or in site.toml, so it is no longer watched."
            action = "If it is still in service, put it back."
            yield Alert("data", name, UNWATCHED, as_of, message, action)

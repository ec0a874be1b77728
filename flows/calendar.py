"""Which night a run is for, and how much of the work it does."""

from datetime import date, datetime, timedelta

from corrocast.domain.errors import ConfigurationError
from corrocast.domain.site import Site
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Scope, last_run


def night_of(
    site: Site, layout: Layout, asked: date | None, until_ingest: bool
) -> tuple[date, Scope]:
    today = site.today()
    as_of = asked or today - timedelta(1)
    if not date(1900, 1, 1) <= as_of <= today + timedelta(366):
        raise ConfigurationError(f"--as-of {as_of} is not between 1900 and a year from today")
    last = last_run(layout, "night", finished=True)
    # A run for a date still to come must not turn every real night into a backfill.
    if last and as_of < last.as_of and (asked or last.as_of <= today):
        return as_of, "backfill"
    return as_of, "ingest" if until_ingest else "night"


def missed_a_night(site: Site, layout: Layout, now: datetime) -> bool:
    """Whether the latest run that was due by `now`, in the site's zone, has yet to succeed."""
    due = now.date() - timedelta(1 if now.time() >= site.policy.run_at else 2)
    last = last_run(layout, "night", finished=True)
    return last is None or last.as_of < due or bool(last.outcome and last.outcome["failures"])

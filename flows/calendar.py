"""Which night a run is for, and how much of the work it does."""

import sqlite3
from datetime import date, datetime, timedelta

from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.errors import ConfigurationError, CorrocastError, UnknownProblem
from corrocast.reports.archive import listed_nights
from corrocast.storage.attempts import latest_night
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Run, Scope, last_run

# The run itself finds and reports what is wrong with the ledger.
_UNREADABLE = (CorrocastError, sqlite3.Error)


def _has_a_later_page(layout: Layout, night: date, today: date) -> bool:
    """The pages outlive a lost ledger, and they also list the nights that broke off."""
    nights = [summary.as_of for summary in listed_nights(layout)]
    return night in nights and any(night < other <= today for other in nights)


def night_of(
    site: Site, layout: Layout, asked: date | None, until_ingest: bool
) -> tuple[date, Scope]:
    today = site.today()
    as_of = asked or today - timedelta(1)
    if not date(1900, 1, 1) <= as_of <= today + timedelta(366):
        raise ConfigurationError(f"--as-of {as_of} is not between 1900 and a year from today")
    if asked and _has_a_later_page(layout, asked, today):
        return as_of, "backfill"
    try:
        last = last_run(layout, "night", finished=True)
    except _UNREADABLE:
        last = None
    # A run for a date still to come must not turn every real night into a backfill.
    if last and as_of < last.as_of and (asked or last.as_of <= today):
        return as_of, "backfill"
    return as_of, "ingest" if until_ingest else "night"


def check_only(site: Site | None, name: str, scope: Scope) -> None:
    """Refuses a wrong `--only` before the run begins. `site` is None if it cannot be read."""
    if scope == "ingest":
        raise ConfigurationError(
            "--only cannot be used with --until, which stops every asset early"
        )
    if scope == "backfill":
        raise ConfigurationError("--only cannot run a night before the last completed one")
    if site is None or name in (subjects := [*site.circuits, *site.studies]):
        return
    what = f"{name!r} is a well" if name in site.wells else f"there is no {name!r}"
    raise UnknownProblem(f"--only takes a circuit or study, and {what}; {suggest(name, subjects)}")


def due_night(site: Site, now: datetime) -> date:
    """Gives the latest night whose hour has come by `now`, which is in the site's zone."""
    return now.date() - timedelta(1 if now.time() >= site.policy.run_at else 2)


def _try_of_due_night(site: Site, layout: Layout, now: datetime) -> Run | None:
    try:
        last = latest_night(layout)
    except _UNREADABLE:
        return None
    return last if last and last.as_of >= due_night(site, now) else None


def never_started(site: Site, layout: Layout, now: datetime) -> bool:
    return _try_of_due_night(site, layout, now) is None


def missed_a_night(site: Site, layout: Layout, now: datetime) -> bool:
    """Says whether the latest run that was due by `now` has yet to succeed."""
    tried = _try_of_due_night(site, layout, now)
    return tried is None or tried.outcome is None or bool(tried.outcome["failures"])

"""The service, a Prefect server and the nightly schedule, until stopped."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

from corrocast.config.site import Site
from corrocast.domain.errors import CorrocastError
from corrocast.features.repository import postgres_url
from corrocast.flows.breakdown import remember_site, report_killed, report_missed, report_overdue
from corrocast.flows.calendar import due_night, never_started
from corrocast.monitoring.notify import Notice, announce
from corrocast.runtime.children import stop_on_signals
from corrocast.runtime.helpers import Helper, free_port, helper
from corrocast.runtime.logs import only_our_messages
from corrocast.runtime.loopback import LOOPBACK
from corrocast.runtime.prefect_server import API_URL, announcement, own_server, settle_in
from corrocast.services.address import check_address, url_of
from corrocast.storage.attempts import latest_night, load_attempt
from corrocast.storage.derived import check_prefect
from corrocast.storage.layout import Layout
from corrocast.storage.runs import is_held

log = logging.getLogger("corrocast")

# Prefect's runner asks for due runs every 10 seconds, so a night this late will not start.
START_SECONDS = 300
RETRY_SECONDS = 15  # A team's server that is down is tried again after this long.


@dataclass(frozen=True)
class Addresses:
    host: str
    port: int
    prefect_port: int | None  # It is None with a team's own server.

    @classmethod
    def checked(cls, host: str, port: int, prefect_port: int) -> Self:
        check_address(host, port := port or free_port())
        return cls(host, port, None if os.environ.get(API_URL) else free_port(prefect_port))

    @property
    def urls(self) -> dict[str, str | None]:
        own = f"http://{LOOPBACK}:{self.prefect_port}" if self.prefect_port else None
        return {"url": url_of(self.host, self.port), "prefect": own}


class Schedule:
    """Keeps the process that starts the nights running, and reports a night that it misses."""

    def __init__(self, site: Site, layout: Layout, outlast_server: bool) -> None:
        self._site, self._layout, self._outlast_server = site, layout, outlast_server
        self._stack = ExitStack()
        self._part = self._start()
        self._stopped_at: float | None = None
        self._in_time_at = time.monotonic()
        # A full or read-only disk keeps no record of a report, which would then repeat each second.
        self._told_killed: int | None = None
        self._told_missed: date | None = None

    def _start(self) -> Helper:
        args = [str(self._layout.root)]
        part = helper(self._layout, "schedule", "corrocast.flows.schedule", args)
        return self._stack.enter_context(part)

    def close(self) -> None:
        self._stack.close()
        self._tell_of_a_kill()  # A supervisor may now kill the watchdog too.

    def _tell_of_a_kill(self) -> None:
        """The run's watchdog does so first, unless it died with the run."""
        begun = load_attempt(self._layout, "begun")
        if begun and begun.process != self._told_killed and not is_held(self._layout):
            self._told_killed = begun.process
            report_killed(self._layout, begun.process)

    def _why_missed(self) -> str:
        try:
            latest_night(self._layout)
        except (CorrocastError, sqlite3.Error) as error:
            return f"start: {error}"
        return (
            "start: Prefect did not start the night. Check that its server is up; "
            f"see {self._part.log}"
        )

    def _revive(self) -> None:
        if self._stopped_at is not None:
            if time.monotonic() - self._stopped_at > RETRY_SECONDS:
                self._part, self._stopped_at = self._start(), None
        elif self._part.process.poll() is not None:
            log.warning("The schedule stopped, and is started again; see %s", self._part.log)
            self._stack.close()
            self._stopped_at = time.monotonic()

    def tend(self) -> None:
        if self._outlast_server:
            self._revive()
        else:
            self._part.check()
        site, layout, now = self._site, self._layout, datetime.now(self._site.zone)
        self._tell_of_a_kill()
        due = due_night(site, now)
        if due == self._told_missed or not never_started(site, layout, now) or is_held(layout):
            self._in_time_at = time.monotonic()
        elif self._stopped_at is not None or time.monotonic() - self._in_time_at > START_SECONDS:
            self._told_missed = due
            report_missed(site, layout, due, self._why_missed())


@contextmanager
def told_if_overdue(layout: Layout) -> Iterator[None]:
    """An `up` that its supervisor restarts in vain runs no night, which must not pass unseen."""
    try:
        yield
    except Exception as error:
        report_overdue(layout, f"`corrocast up` cannot run: {error}")
        raise


def _tend(site: Site, layout: Layout, parts: list[Helper], schedule: Schedule) -> None:
    try:
        while True:
            for part in parts:
                part.check()
            schedule.tend()
            time.sleep(1)
    except CorrocastError as error:
        body = f"No night runs and no question is answered until it is started again: {error}"
        with suppress(Exception):  # The error at hand is the one to show.
            announce(site, layout, Notice(f"up {site.today()}", "`corrocast up` stopped", body))
        raise


def stay_up(site: Site, layout: Layout, at: Addresses, workers: int) -> None:
    """If one of our parts stops, all do, so that a supervisor notices and starts them again.

    A team's Prefect server is not ours to restart, so the service outlasts it.
    """
    postgres_url(site.policy)
    stop_on_signals()
    with only_our_messages(layout), suppress(KeyboardInterrupt), ExitStack() as stack:
        remember_site(site, layout)
        settle_in(layout)
        announcement(layout).unlink(missing_ok=True)  # An earlier `up` may have left one.
        serve = ["serve", f"--site={layout.root}", f"--host={at.host}", f"--port={at.port}"]
        service = helper(layout, "service", "corrocast", [*serve, f"--workers={workers}"])
        parts = [stack.enter_context(service)]
        log.info("Service: %s, with the reports under /reports/", at.urls["url"])
        if at.prefect_port:
            for note in [] if is_held(layout) else check_prefect(layout):
                log.warning("%s", note)
            server, ready = stack.enter_context(own_server(layout, at.prefect_port, ui=True))
            ready()
            parts.append(server)
            password = layout.home("prefect") / "password"
            log.info("Prefect: %s (its password is in %s)", at.urls["prefect"], password)
        schedule = stack.enter_context(closing(Schedule(site, layout, not at.prefect_port)))
        hour = f"{site.policy.run_at:%H:%M} {site.zone}"
        log.info("The night runs at %s. Ctrl-C stops everything.", hour)
        _tend(site, layout, parts, schedule)

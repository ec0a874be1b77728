"""Stands around every run, under cron and `up` alike, so that none can fail quietly.

A run counts as failed from the moment that it holds the site until it records its outcome. An
error is reported here, a kill or a hang by the watchdog, and a power cut by the next run.
"""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import date

from corrocast.config.site import Site
from corrocast.domain.errors import (
    ConfigurationError,
    CorrocastError,
    DamagedState,
    SiteBusy,
)
from corrocast.features.repository import postgres_url
from corrocast.flows.breakdown import (
    known_site,
    remember_site,
    report_breakdown,
    report_killed,
    report_untold,
    show_partial_failure,
)
from corrocast.flows.calendar import check_only, night_of
from corrocast.flows.checkup import check_state
from corrocast.flows.failures import explain
from corrocast.monitoring.notify import send_failure
from corrocast.runtime.garbage import collect_seldom
from corrocast.runtime.logs import only_our_messages
from corrocast.runtime.loopback import bypass_proxies
from corrocast.runtime.watchdog import watched
from corrocast.sources.withdrawal import apply_withdrawals
from corrocast.storage.attempts import Attempt, end_attempt, save_attempt
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.ruled_site import Overlay
from corrocast.storage.runs import Run, RunOutcome, begin_run, finish_run, holding, last_run

log = logging.getLogger("corrocast")


class BrokeOff(CorrocastError):
    """The run could not go on, and that has been reported."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run

    def __str__(self) -> str:
        return "; ".join((self.run.outcome or {})["failures"])


@dataclass
class Guard:
    site: Site
    layout: Layout
    attempt: Attempt
    number: int = 0  # This is the run's id in the ledger.
    finished: Run | None = None

    def finish(self, outcome: RunOutcome) -> None:
        """From here on the run has ended, whatever becomes of its process."""
        layout, scope, only = self.layout, self.attempt.scope, self.attempt.only
        finish_run(layout, self.number, outcome | {"only": only} if only else outcome)
        self.finished = last_run(layout, scope)
        if scope == "night" and None in (outcome["report"], outcome["undelivered"]):
            # The very steps that show and tell of a failure have failed.
            self.finished = self.break_off(outcome["failures"])
        else:
            end_attempt(layout, scope, only=only)
        if scope != "night" and outcome["failures"]:
            show_partial_failure(layout, outcome["failures"])

    def break_off(self, failures: list[str]) -> Run:
        failed = replace(self.attempt, failures=failures)
        return report_breakdown(self.site, self.layout, failed).as_run()


_STANDING: ContextVar[Guard | None] = ContextVar("guard", default=None)


def _refuse_newer_format(site: Site, layout: Layout, attempt: Attempt) -> None:
    """Nothing may be written to a site of a newer Corrocast, so only the notice goes out."""
    try:
        with suppress(DamagedState, sqlite3.Error), ledger(layout):
            pass
    except ConfigurationError as error:
        if attempt.scope == "night":
            send_failure(site, attempt.as_of, [f"run: {error}"])
        raise


def _begin(guard: Guard, stack: ExitStack, fault: Exception | None, terminal: bool) -> None:
    site, layout, attempt = guard.site, guard.layout, guard.attempt
    stack.enter_context(holding(layout))
    if terminal:
        stack.enter_context(only_our_messages(layout))
    report_untold(site, layout)
    stack.enter_context(watched(layout, site.policy.run_limit_minutes, report_killed))
    save_attempt(layout, "begun", attempt)
    if fault:
        raise fault
    log.info("Starting the night of %s", attempt.as_of)
    remember_site(site, layout)
    postgres_url(site.policy)
    for note in check_state(site, layout):
        log.warning("%s", note)
    guard.site = Overlay(layout).on(site)  # A ruling that is made from now on is for the next run.
    apply_withdrawals(layout)
    guard.number = begin_run(layout, attempt.as_of, attempt.scope)


@contextmanager
def guarded(
    layout: Layout, asked: date | None, until_ingest: bool, only: str | None, terminal: bool = False
) -> Iterator[Guard]:
    """Holds a site whose state is sound. Inside another guard, it gives that one."""
    if outer := _STANDING.get():
        yield outer
        return
    collect_seldom()
    bypass_proxies()
    site, fault = known_site(layout)
    if fault and not (layout.root / "site.toml").exists() and not layout.state.exists():
        raise fault  # This folder is no site, so nothing is written to it.
    as_of, scope = night_of(site, layout, asked, until_ingest)
    if only is not None:
        check_only(None if fault else site, only, scope)
        scope = "asset"
    guard = Guard(site, layout, Attempt(as_of, scope, process=os.getpid(), only=only))
    _refuse_newer_format(site, layout, guard.attempt)
    with ExitStack() as stack:
        stack.callback(_STANDING.reset, _STANDING.set(guard))
        try:
            _begin(guard, stack, fault, terminal)
            yield guard
        except SiteBusy:
            raise
        except BaseException as error:
            if guard.finished:
                raise
            if not isinstance(error, Exception):  # It is Ctrl-C, or Prefect's form of SIGTERM.
                guard.break_off(guard.attempt.failures)
                raise
            if isinstance(error, ConfigurationError):  # The command prints it, and exits with 2.
                guard.break_off([f"run: {error}"])
                raise
            log.error("The run broke off: %s", explain(error), exc_info=error)
            raise BrokeOff(guard.break_off([f"run: {explain(error)}"])) from error

"""Makes a run that broke off known: in `status`, on the morning page and in a notice.

Whatever stopped the run may stop any of the three, so none depends on another, on the ledger or
on a `site.toml` that can be read.
"""

import logging
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from corrocast.config.policy import Policy
from corrocast.config.site import Site, load_site
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import ConfigurationError
from corrocast.monitoring.notify import deliver, send_failure, without_secrets
from corrocast.reports.later import show_later_failures
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.attempts import (
    Attempt,
    end_attempt,
    latest_night,
    load_attempt,
    overdue,
    reporting,
)
from corrocast.storage.layout import Layout, write_file
from corrocast.storage.ledger import is_sound
from corrocast.storage.runs import is_held

log = logging.getLogger("corrocast")


def _last_good(layout: Layout) -> Path:
    return layout.state / "last_site.json"


def remember_site(site: Site, layout: Layout) -> None:
    write_file(_last_good(layout), site.model_dump_json())


def _notify_line(layout: Layout) -> tuple[str, ...]:
    """A mistake elsewhere in `site.toml` need not hide whom to tell of it."""
    with suppress(OSError, ValueError):
        text = (layout.root / "site.toml").read_text("utf-8-sig", "replace")
        if line := re.search(r"^\s*notify\s*=\s*\[[^\]]*\]", text, re.MULTILINE):
            return Policy.model_validate(tomllib.loads(line[0])).notify
    return ()


def known_site(layout: Layout) -> tuple[Site, Exception | None]:
    """The site, or else the last one that could be read, with what is wrong with today's."""
    try:
        return load_site(layout.root), None
    except Exception as error:
        fault = error
    try:
        site = Site.model_validate_json(_last_good(layout).read_bytes())
    except (OSError, ValueError):
        site = Site.model_construct(name=layout.root.name)
    notify = (*site.policy.notify, *_notify_line(layout))
    policy = site.policy.model_copy(update={"notify": notify})
    return site.model_copy(update={"policy": policy}), fault


@contextmanager
def _trying(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("Could not %s: %s", what, error)


def _record(layout: Layout, attempt: Attempt) -> None:
    with _trying("record the failure"):
        end_attempt(layout, attempt.scope, attempt)


def _show(site: Site, layout: Layout, attempt: Attempt) -> str | None:
    alerts: list[Alert] = []
    with suppress(Exception):  # The failure itself says so if the ledger cannot be read.
        alerts = open_alerts(layout)
    with _trying("write the morning page"):
        from corrocast.reports.failure import write_failure

        page = write_failure(site, layout, attempt.as_of, attempt.failures, alerts)
        return page.relative_to(layout.root).as_posix()
    return None


def _tell(site: Site, layout: Layout, attempt: Attempt) -> list[str]:
    """The outbox is in the ledger, which may be the very thing that failed."""
    with suppress(Exception):
        if is_sound(layout.ledger):  # A write to a damaged one would be copied to its spare.
            return deliver(site, layout, attempt.as_of, attempt.failures)
    return send_failure(site, attempt.as_of, attempt.failures)


def report_breakdown(site: Site, layout: Layout, attempt: Attempt) -> Attempt:
    """Gives the attempt with its page and what was not delivered. Only a whole night has them."""
    attempt = replace(attempt, failures=[without_secrets(site, text) for text in attempt.failures])
    with reporting(layout):
        _record(layout, attempt)
        if attempt.scope == "night":
            report = attempt.report or _show(site, layout, attempt)
            attempt = replace(attempt, report=report, undelivered=_tell(site, layout, attempt))
            _record(layout, attempt)
        else:
            show_partial_failure(layout, attempt.failures)
    return attempt


def show_partial_failure(layout: Layout, failures: list[str]) -> None:
    """A run of less than tonight's whole leaves the morning page standing, with a notice."""
    with _trying("mark the morning page"):
        show_later_failures(layout, failures)


def report_killed(layout: Layout, process: int, cause: str | None = None) -> None:
    """Reports the run of a process that has died, unless another process already has."""
    with reporting(layout):
        if (begun := load_attempt(layout, "begun")) and begun.process == process:
            killed = replace(begun, failures=[cause]) if cause else begun
            report_breakdown(known_site(layout)[0], layout, killed)


def report_untold(site: Site, layout: Layout) -> None:
    """With the site held, reports what a power cut or a service that was down kept quiet."""
    with reporting(layout):
        begun, broken = load_attempt(layout, "begun"), load_attempt(layout, "night")
        if broken and broken.undelivered != [] and not (begun and begun.scope == "night"):
            report_breakdown(site, layout, broken)
        if begun:
            report_breakdown(site, layout, begun)


def report_missed(site: Site, layout: Layout, night: date, failure: str) -> None:
    """Reports a night that never started, unless a run is under way after all."""
    with reporting(layout):
        if not is_held(layout):
            log.error("Failed to %s", failure)
            report_breakdown(site, layout, Attempt(night, "night", failures=[failure]))


def report_overdue(layout: Layout, cause: str | None = None) -> None:
    """Reports that the nights have stopped, if they have. That happens at most once a day."""
    try:
        failure = overdue(latest_night(layout), datetime.now(UTC))
    except ConfigurationError:  # Nothing may be written to the site of a newer Corrocast.
        return
    except Exception as error:  # No night can run on a ledger that cannot be read.
        failure = f"start: {error}"
    if failure:
        site = known_site(layout)[0]
        night = site.today() - timedelta(1)
        report_missed(site, layout, night, f"start: {cause}" if cause else failure)

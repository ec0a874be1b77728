"""Alerts and failed runs go to the site's notification URLs, through an outbox in the ledger.

A notice leaves the outbox only after its destination took it, so a kill can repeat one but never
lose it.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from textwrap import wrap
from typing import NamedTuple

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.monitoring.channels import MESSAGE_CHARACTERS, Channel, NoAnswer, channels
from corrocast.plurals import count
from corrocast.storage.alert_log import take_reminders, unqueued_alerts
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

NOTICES_PER_MESSAGE = 10  # A longer message would not be read to its end.
# A service that refuses this many notices in a row is down, rather than set against their text.
REFUSALS_IN_A_ROW = 3


class Notice(NamedTuple):
    key: str  # A notice whose key has been sent is not sent again.
    title: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.title}: {self.body}"


def without_secrets(site: Site, text: str) -> str:
    for variable in (*site.policy.notify, site.policy.postgres or ""):
        for secret in os.environ.get(variable, "").split():
            text = text.replace(secret, f"${variable}")
    return text


def _failure(site: Site, as_of: date, failures: list[str], last_success: object = None) -> Notice:
    """The same failure of the same night is news again only after a run has succeeded."""
    causes = without_secrets(site, "\n".join(f"Failed to {failure}" for failure in failures))
    key = f"run {as_of} {digest(causes, last_success)}"
    return Notice(key, f"the run for {as_of} failed", causes)


def _of_alert(alert: Alert) -> Notice:
    details = alert.link and f"Details: reports/{alert.link}"
    said = f"Since {alert.since}. {alert.message}"
    lines = filter(None, [said, alert.worsened, alert.action, details])
    return Notice(f"alert {alert.id}", f"{alert.kind} alert for {alert.subject}", "\n".join(lines))


def _reminder(alert: Alert) -> Notice:
    _, title, body = _of_alert(replace(alert, worsened=""))
    quiet = f"`corrocast ack {alert.id} --note TEXT` ends these reminders."
    return Notice(f"reminder {alert.id}", f"reminder of the {title}", f"{body}\n{quiet}")


def _enqueue(db: sqlite3.Connection, site: Site, notices: list[Notice], again: bool) -> None:
    db.executemany(
        f"INSERT OR {'REPLACE' if again else 'IGNORE'} INTO outbox (variable, notice, title, body) "
        "VALUES (?, ?, ?, ?)",
        [(variable, *notice) for variable in site.policy.notify for notice in notices],
    )


def _enqueue_alerts(db: sqlite3.Connection, site: Site) -> None:
    """An alert that has grown worse is marked as not queued, and so is sent again."""
    _enqueue(db, site, [_of_alert(alert) for alert in unqueued_alerts(db)], again=True)
    db.execute("UPDATE alerts SET queued = 1 WHERE NOT queued")


def _batches(notices: Sequence[Notice]) -> Iterator[list[Notice]]:
    batch: list[Notice] = []
    for notice in notices:
        length = sum(len(each.text) + 2 for each in (*batch, notice))
        if batch and (len(batch) == NOTICES_PER_MESSAGE or length > MESSAGE_CHARACTERS):
            yield batch
            batch = []
        batch.append(notice)
    if batch:
        yield batch


def _send(site: Site, channel: Channel, notices: list[Notice]) -> bool:
    simulated = " (simulated data)" if any(s.simulated for s in site.sources.values()) else ""
    more = f" and {len(notices) - 1} more" if len(notices) > 1 else ""
    title = " ".join(f"{site.name}{simulated}: {notices[0].title}{more}".split())
    body = "\n\n".join(notice.text for notice in notices)
    # Apprise splits only for the services whose limit it knows, and a plain webhook is not one.
    pieces = wrap(body, MESSAGE_CHARACTERS, replace_whitespace=False, break_on_hyphens=False)
    return all(channel.send(title, piece) for piece in pieces)


def _serve(
    site: Site, channel: Channel, owed: list[Notice], taken: Callable[[list[Notice]], None]
) -> bool:
    """The notices of a refused message are tried singly, so that none can hold up the others."""
    waiting, refusals, all_taken = list(_batches(owed)), 0, True
    with suppress(NoAnswer):
        while waiting and refusals < REFUSALS_IN_A_ROW:
            batch = waiting.pop(0)
            if _send(site, channel, batch):
                taken(batch)
                refusals = 0
            elif len(batch) > 1:
                waiting[:0] = [[notice] for notice in batch]
            else:
                refusals, all_taken = refusals + 1, False
        return all_taken
    return False


def _to_each_url(variable: str, serve: Callable[[Channel, int, int], bool]) -> list[str]:
    """Gives why any of the variable's URLs was not served."""
    found = channels(variable)
    causes = [] if found else ["the environment variable is not set"]
    for place, channel in enumerate(found):
        which = f"its URL number {place + 1}" if len(found) > 1 else "its URL"
        if not channel:
            causes.append(f"{which} is not one that Apprise knows")
        elif not serve(channel, place, len(found)):
            causes.append(f"{which} refused the message or did not answer")
    return causes


def _left_over(variable: str, waiting: int, causes: list[str]) -> list[str]:
    left = f"{count(waiting, 'notification')} for {variable} will be tried again on the next run"
    return [f"{left}: {'; '.join(causes)}."] if causes else []


def _waiting(layout: Layout, variable: str) -> dict[Notice, list[int]]:
    """Gives each notice with the places, among the variable's URLs, that have taken it."""
    with ledger(layout) as db:
        query = "SELECT * FROM outbox WHERE variable = ? AND NOT done ORDER BY rowid"
        return {
            Notice(row["notice"], row["title"], row["body"]): json.loads(row["reached"])
            for row in db.execute(query, (variable,))
        }


def _from_outbox(
    site: Site, layout: Layout, variable: str, channel: Channel, place: int, places: int
) -> bool:
    waiting = _waiting(layout, variable)

    def taken(notices: list[Notice]) -> None:
        with ledger(layout, write=True) as db:
            for notice in notices:
                reached = [*waiting[notice], place]
                db.execute(
                    "UPDATE outbox SET reached = ?, done = ? WHERE notice = ? AND variable = ?",
                    (json.dumps(reached), set(reached) >= set(range(places)), notice.key, variable),
                )

    return _serve(site, channel, [each for each in waiting if place not in waiting[each]], taken)


def announce(site: Site, layout: Layout, *notices: Notice) -> list[str]:
    """Sends these, the new alerts and whatever still waits. Gives what could not be delivered."""
    with ledger(layout, write=True) as db:
        _enqueue_alerts(db, site)
        _enqueue(db, site, list(notices), again=False)
    undelivered = []
    for variable in dict.fromkeys(site.policy.notify):
        if _waiting(layout, variable):
            causes = _to_each_url(variable, partial(_from_outbox, site, layout, variable))
            undelivered += _left_over(variable, len(_waiting(layout, variable)), causes)
    return undelivered


def deliver(site: Site, layout: Layout, as_of: date, failures: list[str]) -> list[str]:
    """Announces a night. The next run tries again whatever this gives as not delivered."""
    if days := site.policy.remind_after_days:
        with ledger(layout, write=True) as db:
            _enqueue(db, site, [*map(_reminder, take_reminders(db, as_of, days))], again=True)
    if not failures:
        return announce(site, layout)
    with ledger(layout) as db:
        succeeded = "scope = 'night' AND json_extract(outcome, '$.failures') = '[]'"
        last_success = db.execute(f"SELECT max(id) FROM runs WHERE {succeeded}").fetchone()[0]
    return announce(site, layout, _failure(site, as_of, failures, last_success))


def send_failure(site: Site, as_of: date, failures: list[str]) -> list[str]:
    """Tells of a failed night without the outbox, for when the ledger cannot be used."""
    notice, undelivered = _failure(site, as_of, failures), []
    for variable in dict.fromkeys(site.policy.notify):
        causes = _to_each_url(
            variable, lambda channel, *_: _serve(site, channel, [notice], lambda _: None)
        )
        undelivered += _left_over(variable, 1, causes)
    return undelivered

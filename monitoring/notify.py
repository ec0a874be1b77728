"""Openings and failed runs go to the site's notification URLs, through an outbox in the ledger.

A notice leaves the outbox only after its destination took it, so a kill can repeat one but never
lose it. The URLs hold secrets: they are read from the environment and go nowhere but to Apprise.
"""

import json
import logging
import os
import sqlite3
from contextlib import suppress
from datetime import date
from threading import Thread
from typing import Any

from corrocast.domain.site import Site
from corrocast.domain.words import count
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

TIMEOUT_SECONDS = 30.0
NOTICES_PER_MESSAGE = 10
# Chat services make mentions and links of <...>, even from escaped text.
_INERT = str.maketrans("<>", "‹›")


def _without_secrets(site: Site, text: str) -> str:
    for variable in (*site.policy.notify, site.policy.postgres or ""):
        for secret in os.environ.get(variable, "").split():
            text = text.replace(secret, f"${variable}")
    return text


def _enqueue(site: Site, layout: Layout, as_of: date, failures: list[str]) -> None:
    with ledger(layout, write=True) as db:
        notices = [
            (
                f"alert {row['id']}",
                f"{row['kind']} alert for {row['subject']}",
                f"Since {row['since']}. {row['message']}",
            )
            for row in db.execute("SELECT * FROM alerts WHERE NOT queued ORDER BY kind, id")
        ]
        if failures:
            causes = _without_secrets(site, "\n".join(failures))
            notices.append((f"run {as_of}", f"the run for {as_of} failed", causes))
        db.executemany(
            "INSERT OR IGNORE INTO outbox (variable, notice, title, body) VALUES (?, ?, ?, ?)",
            [(variable, *notice) for variable in site.policy.notify for notice in notices],
        )
        db.execute("UPDATE alerts SET queued = 1 WHERE NOT queued")


def _compose(site: Site, notices: list[sqlite3.Row]) -> tuple[str, str]:
    simulated = " (simulated data)" if any(s.simulated for s in site.sources.values()) else ""
    more = f" and {len(notices) - 1} more" if len(notices) > 1 else ""
    title = " ".join(f"{site.name}{simulated}: {notices[0]['title']}{more}".split())
    body = "\n\n".join(f"{notice['title']}: {notice['body']}" for notice in notices)
    return title.translate(_INERT), body.translate(_INERT)


def _destinations(variable: str) -> list[Any]:
    """One Apprise object for each URL in the variable; an empty one for a URL that it refuses."""
    for name in ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.util.retry"):
        logging.getLogger(name).disabled = True  # they log whole URLs
    from apprise import Apprise

    return [Apprise(url) for url in os.environ.get(variable, "").split()]


def _send(destination: Any, title: str, body: str) -> bool:
    """Apprise bounds each read, but not a server that answers a byte at a time."""
    taken = []

    def attempt() -> None:
        with suppress(Exception):  # its text could hold the URL
            taken.append(bool(destination.notify(body, title, "warning", body_format="text")))

    sender = Thread(target=attempt, daemon=True)
    sender.start()
    sender.join(TIMEOUT_SECONDS)
    return any(taken)


def _waiting(layout: Layout, variable: str) -> list[sqlite3.Row]:
    with ledger(layout) as db:
        query = "SELECT * FROM outbox WHERE variable = ? AND NOT done ORDER BY rowid"
        return db.execute(query, (variable,)).fetchall()


def _serve(
    site: Site, layout: Layout, variable: str, destination: Any, place: int, of: int
) -> bool:
    """Sends what one URL has not had yet, and stops at its first failure."""
    owed = [row for row in _waiting(layout, variable) if place not in json.loads(row["reached"])]
    for start in range(0, len(owed), NOTICES_PER_MESSAGE):
        notices = owed[start : start + NOTICES_PER_MESSAGE]
        if not _send(destination, *_compose(site, notices)):
            return False
        with ledger(layout, write=True) as db:
            for notice in notices:
                reached = [*json.loads(notice["reached"]), place]
                db.execute(
                    "UPDATE outbox SET reached = ?, done = ? WHERE notice = ? AND variable = ?",
                    (
                        json.dumps(reached),
                        set(reached) >= set(range(of)),
                        notice["notice"],
                        variable,
                    ),
                )
    return True


def deliver(site: Site, layout: Layout, as_of: date, failures: list[str]) -> list[str]:
    """Gives, in plain words, what could not be delivered. The next run tries those again."""
    _enqueue(site, layout, as_of, failures)
    undelivered = []
    for variable in dict.fromkeys(site.policy.notify):
        if not _waiting(layout, variable):
            continue
        destinations = _destinations(variable)
        causes = [] if destinations else ["the environment variable is not set"]
        for place, destination in enumerate(destinations):
            which = f"its URL number {place + 1}" if len(destinations) > 1 else "its URL"
            if not len(destination):
                causes.append(f"{which} is not one that Apprise knows")
            elif not _serve(site, layout, variable, destination, place, len(destinations)):
                causes.append(f"{which} refused the message or did not answer")
        if causes:
            waiting = count(len(_waiting(layout, variable)), "notification")
            undelivered.append(
                f"{waiting} for {variable} will be tried again on the next run: "
                f"{'; '.join(causes)}."
            )
    return undelivered

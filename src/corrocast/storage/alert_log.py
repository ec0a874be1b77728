"""Records each alert's life: it opens once, stays open and closes."""

import sqlite3
from dataclasses import replace
from datetime import date, timedelta

from corrocast.domain.alerts import Alert
from corrocast.storage.alert_grounds import keep_grounds, with_grounds
from corrocast.storage.alert_watch import begin_watch, has_worsened
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.rulings import read_signature


def _select(db: sqlite3.Connection, where: str, night: date = date.max) -> list[Alert]:
    rows = db.execute(
        "SELECT kind, subject, cause, since, message, coalesce(action, ''), verdict, "
        "coalesce(link, ''), id, (SELECT made FROM rulings WHERE rulings.id = acknowledgement), "
        "coalesce(worsened, '') FROM alerts LEFT JOIN alert_advice USING (id) "
        f"LEFT JOIN alert_watch USING (id) WHERE {where} "
        "ORDER BY kind, verdict IS NOT 'over', subject, cause",
        {"night": night.isoformat()},
    )
    alerts = [
        replace(
            Alert(kind, subject, cause, date.fromisoformat(since), *rest),
            acknowledged=signed and read_signature(signed),
            worsened=worsened,
        )
        for kind, subject, cause, since, *rest, signed, worsened in rows
    ]
    return [with_grounds(db, alert) for alert in alerts]


def open_by_id(db: sqlite3.Connection) -> dict[int | None, Alert]:
    return {alert.id: alert for alert in _select(db, "closed IS NULL")}


def alert_by_id(layout: Layout, number: int) -> Alert | None:
    """Gives it whether it is open or has closed."""
    with ledger(layout) as db:
        return next(iter(_select(db, f"id = {number:d}")), None)


def take_reminders(db: sqlite3.Connection, night: date, days: int) -> list[Alert]:
    """Gives the unacknowledged alerts that have been silent for so long, and notes them as told."""
    due = _select(
        db,
        "closed IS NULL AND queued AND acknowledgement IS NULL AND kind NOT IN ('drift', 'model') "
        "AND told <= :night",
        night - timedelta(days),
    )
    db.executemany(
        "UPDATE alert_watch SET told = ? WHERE id = ?", [(str(night), a.id) for a in due]
    )
    return due


def unqueued_alerts(db: sqlite3.Connection) -> list[Alert]:
    """Gives those that have opened or got worse since the outbox was last filled."""
    return _select(db, "NOT queued")


def alert_periods(layout: Layout, subject: str, cause: str, night: date) -> list[tuple[date, date]]:
    """Gives the first and last day of each such alert, as they stood at the end of that night."""
    with ledger(layout) as db:
        query = "SELECT since, closed FROM alerts WHERE subject = ? AND cause = ? AND opened <= ?"
        rows = db.execute(query, (subject, cause, str(night))).fetchall()
    ends = [(date.fromisoformat(a), date.fromisoformat(b or str(date.max))) for a, b in rows]
    return [(first, last - timedelta(1) if last <= night else date.max) for first, last in ends]


def _advise(db: sqlite3.Connection, number: int | None, alert: Alert) -> None:
    db.execute(
        "INSERT INTO alert_advice VALUES (:id, :action, :verdict, :link) ON CONFLICT DO UPDATE "
        "SET action = :action, verdict = :verdict, link = coalesce(nullif(:link, ''), link)",
        {"id": number, "action": alert.action, "verdict": alert.verdict, "link": alert.link},
    )
    keep_grounds(db, number, alert)


def open_alerts(layout: Layout, on: date | None = None) -> list[Alert]:
    """Gives the alerts open now, or at the end of an earlier night. Corrosion comes first."""
    with ledger(layout) as db:
        where = "opened <= :night AND (closed IS NULL OR closed > :night)"
        return _select(db, where, on or date.max)


def reconcile(
    layout: Layout, as_of: date, holding: list[Alert], unassessed: set[str]
) -> tuple[list[Alert], list[Alert]]:
    """Makes `holding` the open alerts, and gives those that the night opened and closed.

    Nothing of a circuit or study in `unassessed` closes. A rerun gives the same two lists.
    """
    night = as_of.isoformat()
    tonight = {(alert.kind, alert.subject, alert.cause): alert for alert in holding}
    with ledger(layout, write=True) as db:
        # One that an earlier run of this night closed is taken up again, not announced anew.
        earlier = _select(db, "closed IS NULL OR closed >= :night", as_of)
        for known in sorted(earlier, key=lambda alert: -(alert.id or 0)):
            if alert := tonight.pop((known.kind, known.subject, known.cause), None):
                worse = has_worsened(db, known, alert, as_of)
                db.execute(
                    "UPDATE alerts SET message = ?, closed = NULL, queued = queued AND NOT ? "
                    "WHERE id = ?",
                    (alert.message, worse, known.id),
                )
                _advise(db, known.id, alert)
            elif known.asset not in unassessed:
                closing = "UPDATE alerts SET closed = ? WHERE id = ? AND closed IS NULL"
                db.execute(closing, (night, known.id))
        for key, new in tonight.items():
            added = db.execute(
                "INSERT INTO alerts (kind, subject, cause, since, message, opened) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (*key, str(min(new.since, as_of)), new.message, night),
            )
            _advise(db, added.lastrowid, new)
            begin_watch(db, added.lastrowid, new, as_of)
        opened = _select(db, "opened = :night AND closed IS NULL", as_of)
        return opened, _select(db, "closed = :night", as_of)

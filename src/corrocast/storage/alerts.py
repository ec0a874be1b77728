"""The life of an alert: it opens once, stays open and closes."""

import sqlite3
from datetime import date

from corrocast.domain.alerts import Alert
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


def _select(db: sqlite3.Connection, where: str, night: date) -> list[Alert]:
    rows = db.execute(
        f"SELECT * FROM alerts WHERE {where} ORDER BY kind, subject, cause",
        {"night": night.isoformat()},
    )
    return [
        Alert(
            row["kind"],
            row["subject"],
            row["cause"],
            date.fromisoformat(row["since"]),
            row["message"],
        )
        for row in rows
    ]


def open_alerts(layout: Layout, on: date | None = None) -> list[Alert]:
    """Those open now, or at the end of an earlier night. Corrosion comes first."""
    with ledger(layout) as db:
        where = "opened <= :night AND (closed IS NULL OR closed > :night)"
        return _select(db, where, on or date.max)


def reconcile(
    layout: Layout, as_of: date, holding: list[Alert], unassessed: set[str]
) -> tuple[list[Alert], list[Alert]]:
    """Make `holding` the open alerts, and give those that the night opened and closed.

    Nothing of a circuit or study in `unassessed` closes. A rerun gives the same two lists.
    """
    night = as_of.isoformat()
    tonight = {(alert.kind, alert.subject, alert.cause): alert for alert in holding}
    with ledger(layout, write=True) as db:
        # One that an earlier run of this night closed is taken up again, not announced anew.
        known = "SELECT * FROM alerts WHERE closed IS NULL OR closed >= ? ORDER BY id DESC"
        for row in db.execute(known, (night,)).fetchall():
            if alert := tonight.pop((row["kind"], row["subject"], row["cause"]), None):
                db.execute(
                    "UPDATE alerts SET message = ?, closed = NULL WHERE id = ?",
                    (alert.message, row["id"]),
                )
            elif not row["closed"] and row["subject"].partition("/")[0] not in unassessed:
                db.execute("UPDATE alerts SET closed = ? WHERE id = ?", (night, row["id"]))
        db.executemany(
            "INSERT INTO alerts (kind, subject, cause, since, message, opened) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            [
                (*key, str(min(new.since, as_of)), new.message, night)
                for key, new in tonight.items()
            ],
        )
        opened = _select(db, "opened = :night AND closed IS NULL", as_of)
        return opened, _select(db, "closed = :night", as_of)

"""Follows what people know of each open alert: when it has got worse, and when to remind them."""

import json
import sqlite3
from dataclasses import astuple
from datetime import date

from corrocast.domain.alerts import Alert
from corrocast.domain.signs import KnownSign, Sign, follow


def _known(db: sqlite3.Connection, alert: int | None) -> list[KnownSign] | None:
    """Gives None for an alert of an earlier format, until a night has noted its signs."""
    row = db.execute("SELECT signs FROM alert_watch WHERE id = ?", (alert,)).fetchone()
    if not row or (stored := json.loads(row[0])) is None:
        return None
    return [KnownSign(Sign(*sign), date.fromisoformat(seen), mark) for sign, seen, mark in stored]


def _keep(
    db: sqlite3.Connection, alert: int | None, signs: list[KnownSign] | None, night: date
) -> None:
    db.execute(
        "INSERT INTO alert_watch (id, signs, told) VALUES (?, ?, ?) "
        "ON CONFLICT DO UPDATE SET signs = excluded.signs",
        (alert, json.dumps(signs and [*map(astuple, signs)], default=str), str(night)),
    )


def begin_watch(db: sqlite3.Connection, number: int | None, alert: Alert, night: date) -> None:
    """A rebuilt ledger may give a new alert the number of a lost one that was acknowledged."""
    db.execute("DELETE FROM alert_watch WHERE id = ?", (number,))
    _keep(db, number, follow([], alert.signs, night)[0], night)


def has_worsened(db: sqlite3.Connection, known: Alert, alert: Alert, night: date) -> bool:
    """Notes tonight's evidence. If that is worse, the alert's acknowledgement ends."""
    before = _known(db, known.id)
    signs, how = follow(before or [], alert.signs, night)
    if before is None:
        how = ""
    if (known.verdict, alert.verdict) == ("suspect", "over"):
        how = "its verdict went from suspect to over"
    was_closed = "SELECT 1 FROM alerts WHERE id = ? AND closed IS NOT NULL"
    if known.acknowledged and db.execute(was_closed, (known.id,)).fetchone():
        how = "it had closed, and opened again"
    _keep(db, known.id, [sign.told() for sign in signs] if how else signs, night)
    if how:
        db.execute(
            "UPDATE alert_watch SET worsened = ?, told = ?, acknowledgement = NULL WHERE id = ?",
            (f"It got worse on {night}: {how}.", str(night), known.id),
        )
    return bool(how)


def acknowledge(db: sqlite3.Connection, alert: Alert, ruling: int) -> None:
    """From here on, worse means worse than the alert stands now."""
    signs = _known(db, alert.id)
    _keep(db, alert.id, signs and [sign.told() for sign in signs], alert.since)
    acknowledging = "UPDATE alert_watch SET acknowledgement = ?, worsened = '' WHERE id = ?"
    db.execute(acknowledging, (ruling, alert.id))

"""Raises the `data` alert for a file that has overwritten stored values."""

import shlex
import sqlite3
from datetime import date

import numpy as np

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.sources.batches import marked
from corrocast.sources.month_files import stored_months
from corrocast.sources.months import live
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

OPEN_NIGHTS = 14  # This outlasts a holiday, and a deliberate correction still closes by itself.


def _still_stands(db: sqlite3.Connection, layout: Layout, overwrite: sqlite3.Row) -> bool:
    """Says whether any value that it put in the place of another is still the current one."""
    if (column := overwrite["worst_column"]) is None:
        return True
    withdrawn = marked(db, "withdrawals")
    for month in stored_months(db, layout, overwrite["source"]).values():
        for stored in month.read([column]).values():
            series = live(stored, withdrawn).without_repeats()
            contested = series.take(np.flatnonzero(np.diff(series.time) == 0) + 1)
            if (contested.current().batch == overwrite["batch"]).any():
                return True
    return False


def overwrite_alerts(site: Site, layout: Layout, as_of: date) -> list[Alert]:
    """Gives an alert for each such file and each circuit or study that it feeds.

    One holds until the file is withdrawn, its values are replaced in turn, or `OPEN_NIGHTS` have
    passed since the night that first reported it.
    """
    with ledger(layout, write=True) as db:
        night = {"night": as_of.isoformat(), "nights": OPEN_NIGHTS}
        db.execute("UPDATE overwrites SET night = :night WHERE night IS NULL", night)
        recent = db.execute(
            "SELECT * FROM overwrites JOIN batches ON id = batch "
            "WHERE julianday(:night) - julianday(night) < :nights "
            "AND batch NOT IN (SELECT batch FROM withdrawals) ORDER BY id",
            night,
        ).fetchall()
        standing = [overwrite for overwrite in recent if _still_stands(db, layout, overwrite)]
        fetched = marked(db, "fetches")
    alerts = {}
    for overwrite in standing:
        file, since = overwrite["file"], min(date.fromisoformat(overwrite["night"]), as_of)
        undo = f"`corrocast withdraw {shlex.quote(file)}` brings the earlier values back"
        advice = f"If it is the wrong file, {undo}; deleting it does not."
        if overwrite["batch"] in fetched:
            advice = f"If the database is wrong, mend it there, or {undo}."
        message = f"{file} {overwrite['account']}. {advice}"
        fed = site.circuits if overwrite["role"] == "plant" else site.labs
        for name in (name for name in fed if overwrite["source"] in fed[name].sources):
            alerts[name, file] = Alert("data", name, f"overwritten by {file}", since, message)
    return list(alerts.values())

"""Keeps what each alert rests on, so that no later night has to read that from its message."""

import re
import sqlite3
from dataclasses import replace

from corrocast.domain.alerts import Alert

# Alerts that were stored without their grounds have these words. They are a stored format, so they
# stay as they are when a message is reworded.
_STORED_COUPON = re.compile(r" coupon (.{1,80} )?lost | coupons lose | be judged: .* It lost ")
_STORED_REPEAT = " Nothing shows that the rate has come down since its alert, which said: "


def keep_grounds(db: sqlite3.Connection, number: int | None, alert: Alert) -> None:
    grounds = number, alert.by_coupons, alert.repeats
    db.execute("REPLACE INTO alert_grounds VALUES (?, ?, ?)", grounds)


def with_grounds(db: sqlite3.Connection, alert: Alert) -> Alert:
    if alert.kind != "corrosion":
        return alert
    query = "SELECT by_coupons, repeats FROM alert_grounds WHERE id = ?"
    if row := db.execute(query, (alert.id,)).fetchone():
        return replace(alert, by_coupons=bool(row["by_coupons"]), repeats=row["repeats"])
    _, repeated, words = alert.message.rpartition(_STORED_REPEAT)
    by_coupons = bool(_STORED_COUPON.search(alert.message))
    return replace(alert, by_coupons=by_coupons, repeats=words if repeated else "")

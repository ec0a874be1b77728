"""What Prefect keeps of a site."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.sites import add_to_site


@pytest.mark.acceptance
def test_prefects_history_follows_the_policy(wired):
    path, tables = wired.site / "state/prefect/database/prefect.db", ("task_run", "artifact", "log")
    add_to_site(wired.site, "keep_log_days = 10")

    def age_runs(days):
        then = f"{datetime.now(UTC) - timedelta(days):%Y-%m-%d %H:%M:%S.%f}"
        with closing(sqlite3.connect(path)) as db, db:
            aged = "UPDATE flow_run SET expected_start_time = ?1, start_time = ?1, end_time = ?1"
            db.execute(f"{aged} WHERE id = ?2", (then, first))

    def kept():
        with closing(sqlite3.connect(path)) as db:
            found = {"flow_run": db.execute("SELECT id FROM flow_run").fetchall()}
            found |= {t: db.execute(f"SELECT flow_run_id FROM {t}").fetchall() for t in tables}
        return {table for table, rows in found.items() if {(first,), (subflow,)} & set(rows)}

    with closing(sqlite3.connect(path)) as db:
        (first,), (subflow,) = db.execute("SELECT id FROM flow_run ORDER BY created")
    age_runs(9)
    wired.run()
    assert kept() == {"flow_run", *tables}
    age_runs(11)
    wired.run()
    assert kept() == set()

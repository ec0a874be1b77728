"""The record of runs, and the lock that lets one at a time hold a site."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Literal, TypedDict

from filelock import FileLock, Timeout

from corrocast.domain.errors import SiteBusy
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

# "asset" is the night of one circuit or study, which `run --only` names.
Scope = Literal["night", "ingest", "backfill", "asset"]


class RunOutcome(TypedDict, total=False):
    """What the ledger keeps of a run. A part that the run did not reach is absent."""

    failures: list[str]
    only: str
    assets: dict[str, dict[str, str]]
    alerts: list[dict[str, Any]]
    problems: dict[str, dict[str, Any]]
    report: str | None  # It is None if its step failed, and so is `undelivered`.
    undelivered: list[str] | None


@dataclass(frozen=True)
class Run:
    id: int
    as_of: date
    scope: Scope
    started: str
    outcome: RunOutcome | None


@contextmanager
def holding(layout: Layout, role: str = "run") -> Iterator[None]:
    """The system releases the lock when its process dies. The holder may take it again."""
    layout.state.mkdir(exist_ok=True)
    # The wait lets `is_held` look without turning a run away.
    lock = FileLock(layout.state / f"{role}.lock", timeout=0.3, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise SiteBusy(f"another `corrocast {role}` holds {layout.root}") from None
    try:
        yield
    finally:
        lock.release()


def is_held(layout: Layout, role: str = "run") -> bool:
    if not layout.state.exists():
        return False
    try:
        with FileLock(layout.state / f"{role}.lock", timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # A reader without write access cannot tell.
        return False


def stamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).isoformat(timespec="seconds")


def begin_run(layout: Layout, as_of: date, scope: Scope) -> int:
    with ledger(layout, write=True) as db:
        row = (as_of.isoformat(), scope, stamp())
        added = db.execute("INSERT INTO runs (as_of, scope, started) VALUES (?, ?, ?)", row)
        assert added.lastrowid is not None
        return added.lastrowid


def finish_run(layout: Layout, run: int, outcome: RunOutcome) -> None:
    with ledger(layout, write=True) as db:
        db.execute("UPDATE runs SET outcome = ? WHERE id = ?", (json.dumps(outcome), run))


def last_run(layout: Layout, *scopes: Scope, finished: bool = False) -> Run | None:
    where = "scope IN (SELECT value FROM json_each(?)) AND (outcome IS NOT NULL OR NOT ?)"
    return _last(layout, where, json.dumps(scopes), finished)


def last_with(layout: Layout, key: str) -> Run | None:
    """Gives the last run of the whole site, as it is today, whose outcome has that key filled."""
    filled = "scope IN ('night', 'ingest') AND json_extract(outcome, ?) != '{}'"
    return _last(layout, filled, f"$.{key}")


def asset_runs(layout: Layout) -> list[Run]:
    """Gives the last run of each asset that has had one of its own since the last whole night."""
    ended = "FROM runs WHERE outcome IS NOT NULL AND scope"
    night = f"SELECT coalesce(max(id), 0) {ended} = 'night'"
    latest = (
        f"SELECT max(id) {ended} = 'asset' AND id > ({night}) "
        "GROUP BY json_extract(outcome, '$.only')"
    )
    with ledger(layout) as db:
        return [*map(_run, db.execute(f"SELECT * FROM runs WHERE id IN ({latest}) ORDER BY id"))]


def run_on_record(layout: Layout, night: date) -> Run | None:
    """Gives the run that wrote that night's report: its own, or else a backfill."""
    wrote = "as_of = ? AND scope != 'asset' AND json_extract(outcome, '$.report') IS NOT NULL"
    own = _last(layout, f"{wrote} AND scope = 'night'", night.isoformat())
    return own or _last(layout, wrote, night.isoformat())


def _last(layout: Layout, where: str, *values: object) -> Run | None:
    with ledger(layout) as db:
        query = f"SELECT * FROM runs WHERE {where} ORDER BY id DESC LIMIT 1"
        row = db.execute(query, values).fetchone()
    return _run(row) if row else None


def _run(row: sqlite3.Row) -> Run:
    outcome = json.loads(row["outcome"] or "null")
    return Run(row["id"], date.fromisoformat(row["as_of"]), row["scope"], row["started"], outcome)

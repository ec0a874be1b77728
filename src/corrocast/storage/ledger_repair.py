"""Puts a sound ledger in the place of one that is missing, damaged or out of date."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Literal

from corrocast.domain.errors import DamagedState
from corrocast.storage.layout import Layout, flush, replacing, set_aside
from corrocast.storage.ledger import (
    connect,
    copy_database,
    edition_of,
    is_sound,
    ledger,
    put_rows,
    upgrade,
)


def _is_usable(layout: Layout) -> bool:
    try:
        with ledger(layout):
            return is_sound(layout.ledger) or not layout.ledger.exists()
    except DamagedState:
        return False


def _rescue_rows(damaged: Path, db: sqlite3.Connection) -> None:
    """Copies each table as far as it can still be read."""
    tables = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    tables.remove("reading_files")  # A listed file whose month was lost would be deleted.
    with connect(damaged) as old:
        old.execute("PRAGMA writable_schema = ON")  # SQLite then opens a file that was cut short.
        for table in tables:
            with suppress(sqlite3.DatabaseError):
                put_rows(db, table, old.execute(f'SELECT * FROM "{table}"'), "IGNORE")


def restore_ledger(layout: Layout) -> Literal["sound", "restored", "rebuilt"]:
    """A `restored` ledger is whole. A `rebuilt` one holds only the rows that could be read."""
    if _is_usable(layout):
        return "sound"
    whole = is_sound(layout.spare_ledger)
    remains = [path for path in (layout.ledger, layout.spare_ledger) if path.exists()]
    with replacing(layout.ledger) as scratch:
        if whole:
            copy_database(layout.spare_ledger, scratch)
        else:
            with connect(scratch) as db, db:
                upgrade(db)
                for path in sorted(remains, key=edition_of, reverse=True):
                    _rescue_rows(path, db)
        flush(scratch)
        # A journal that outlived its ledger would be played back into the new one.
        for path in (*layout.state.glob(f"{layout.ledger.name}*"), *([] if whole else remains)):
            if path.exists():
                set_aside(layout, path)
    return "restored" if whole else "rebuilt"

"""The site's SQLite ledger, which also carries the format version of the whole state folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from corrocast.domain.errors import ConfigurationError
from corrocast.storage.layout import Layout

FORMAT_VERSION = 1


def _schema() -> str:
    tables = (path.read_text() for path in sorted(Path(__file__).with_name("schema").glob("*.sql")))
    return f"BEGIN IMMEDIATE; {''.join(tables)} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"


@contextmanager
def ledger(layout: Layout, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. Reading a site that has never run finds empty tables and creates nothing."""
    if write:
        layout.state.mkdir(exist_ok=True)
    path = layout.ledger if write or layout.ledger.exists() else ":memory:"
    with closing(sqlite3.connect(path, timeout=30)) as db:
        db.row_factory = sqlite3.Row
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT_VERSION:
            raise ConfigurationError(
                f"{layout.state} has format version {found}, written by a newer Corrocast; this "
                f"one reads up to {FORMAT_VERSION}. Upgrade Corrocast. Nothing was changed."
            )
        if found == 0:
            db.executescript(_schema())
        with db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield db

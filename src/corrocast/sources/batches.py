"""The ledger records each version of each file that was taken in as a batch."""

import sqlite3
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from corrocast.domain.readings import version_name

UNKNOWN_FILE = "unknown file"


@dataclass
class Batch:
    """This is a row of the ledger's `batches`."""

    id: int
    source: str
    role: str
    file: str
    digest: str
    received: int
    recipe: str = ""
    rows: int = 0
    remarks: str = "[]"

    @property
    def is_nameless(self) -> bool:
        """Such a batch stands in for one that a lost ledger had described."""
        return not self.digest


def all_batches(db: sqlite3.Connection) -> list[Batch]:
    return [Batch(*row) for row in db.execute("SELECT * FROM batches ORDER BY id")]


def marked(db: sqlite3.Connection, table: str) -> set[int]:
    """Gives the batches in a table that marks some, such as `withdrawals` or `fetches`."""
    return {row[0] for row in db.execute(f"SELECT batch FROM {table}")}


def askings(db: sqlite3.Connection) -> dict[int, str]:
    """Gives each batch that came from a database, with the fingerprint of its query and keys."""
    return dict(db.execute("SELECT * FROM fetches").fetchall())


def sheet_batches(db: sqlite3.Connection, sources: Collection[str]) -> list[Batch]:
    """Gives those sources' batches whose sheets count, in the order of their arrival."""
    rows = db.execute(
        "SELECT * FROM batches WHERE id IN (SELECT batch FROM lab_sheets) "
        "AND id NOT IN (SELECT batch FROM withdrawals) ORDER BY id"
    )
    return [Batch(*row) for row in rows if row["source"] in sources]


def version_numbers(batches: list[Batch]) -> dict[int, int]:
    """Numbers each file's versions from 1, by batch."""
    counts, numbers = Counter[tuple[str, str, str]](), {}
    for batch in batches:
        counts[batch.source, batch.role, batch.file] += 1
        numbers[batch.id] = counts[batch.source, batch.role, batch.file]
    return numbers


def citations(db: sqlite3.Connection) -> dict[int, tuple[str, int]]:
    """Gives the name under which each batch's line numbers hold, and its time of arrival."""
    batches, replaced = all_batches(db), marked(db, "replaced_batches")
    numbers, cited = version_numbers(batches), {}
    for batch in batches:
        name = batch.file
        if batch.id in replaced:
            day = datetime.fromtimestamp(batch.received / 1000, UTC).date()
            name = version_name(batch.file, numbers[batch.id], day)
        cited[batch.id] = (name, batch.received)
    return cited

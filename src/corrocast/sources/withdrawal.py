"""Takes back what a file delivered. Its rows stay stored, so that this too can be undone."""

import sqlite3
from dataclasses import dataclass
from datetime import date
from os.path import normpath
from pathlib import Path

from corrocast.config.strict import suggest
from corrocast.domain.errors import ConfigurationError
from corrocast.records.screening import Delivery
from corrocast.sources.batches import Batch, all_batches, marked, version_numbers
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


@dataclass(frozen=True)
class Withdrawal:
    file: str  # The content was taken in under this name.
    versions: list[int]  # These were withdrawn, or reinstated.
    rows: int  # Those versions hold this many rows.
    standing: list[int]  # These versions of the file count now.


def _versions(db: sqlite3.Connection, file: str, root: Path) -> list[Batch]:
    batches, fetched = all_batches(db), marked(db, "fetches")
    # A file elsewhere may be named from the site's folder, and a path drops a slash of `s3://`.
    if own := [batch for batch in batches if normpath(root / batch.file) == normpath(root / file)]:
        return own
    if whole := [batch for batch in batches if batch.source == file and batch.id in fetched]:
        return whole
    # Content that came twice is stored once, under the name that it first had.
    seen = db.execute("SELECT digest FROM seen_files WHERE file = ?", (file,)).fetchone()
    if same := [batch for batch in batches if seen and batch.digest == seen[0]]:
        return same
    names = sorted({batch.file for batch in batches})
    hint = suggest(file, names)[:300] if names else "the site has stored nothing"
    raise ConfigurationError(f"Nothing is stored from {file}; {hint}")


def _reread_later_files(db: sqlite3.Connection, withdrawn: list[Batch]) -> None:
    """Only the first few files to give a value are on record, and a later one may give it too."""
    db.executemany(
        "REPLACE INTO rereads SELECT later.id FROM batches later "
        "LEFT JOIN batch_spans its ON its.batch = later.id "
        "LEFT JOIN batch_spans ours ON ours.batch = :id "
        "WHERE role = 'plant' AND source = :source AND later.id > :id "
        "AND later.id NOT IN (SELECT batch FROM fetches) "
        "AND coalesce(its.first <= ours.last AND its.last >= ours.first, TRUE)",
        [{"id": batch.id, "source": batch.source} for batch in withdrawn],
    )


def withdraw(
    layout: Layout, file: str, from_version: int | None = None, undo: bool = False
) -> Withdrawal:
    """Withdraws a file's versions from one on. The caller holds the site's lock.

    By default that is all of them. If a later version overwrote stored values, it is the wrong
    file under a right one's name, so the versions before it stay.
    """
    with ledger(layout, write=True) as db:
        versions, numbers = _versions(db, file, layout.root), version_numbers(all_batches(db))
        if from_version is None:
            overwriting = set() if undo else marked(db, "overwrites")
            from_version = max((numbers[b.id] for b in versions if b.id in overwriting), default=1)
        if not (chosen := [batch for batch in versions if numbers[batch.id] >= from_version]):
            last = numbers[versions[-1].id]
            raise ConfigurationError(f"{file} has no version {from_version}; its last is {last}.")
        before = marked(db, "withdrawals")
        changed = [batch for batch in chosen if (batch.id in before) == undo]
        if undo:
            db.executemany("DELETE FROM withdrawals WHERE batch = ?", [(b.id,) for b in changed])
        else:
            dated = [(batch.id, date.today().isoformat()) for batch in changed]
            db.executemany("INSERT INTO withdrawals VALUES (?, ?)", dated)
            _reread_later_files(db, changed)
        after = marked(db, "withdrawals")
        left = [batch for batch in versions if batch.id not in after and batch.role == "lab"]
        if left and left[-1].id in marked(db, "fetches") - (kept := marked(db, "lab_sheets")):
            known = ", ".join(str(numbers[batch.id]) for batch in versions if batch.id in kept)
            raise ConfigurationError(
                f"Version {numbers[left[-1].id]} of {file} is no longer kept, so it cannot be gone "
                f"back to. These are kept: {known}."
            )
    # Two sources may read one file.
    rows = {(batch.file, numbers[batch.id]): batch.rows for batch in changed}
    standing = {numbers[batch.id] for batch in versions if batch.id not in after}
    name = file if len({batch.file for batch in versions}) > 1 else versions[0].file
    taken = sorted({number for _, number in rows})
    return Withdrawal(name, taken, sum(rows.values()), sorted(standing))


def withdrawn_contents(db: sqlite3.Connection) -> dict[tuple[str, str], Delivery]:
    """Gives what is said of a file that holds a withdrawn content, by source and digest."""
    rows = db.execute(
        "SELECT source, digest, file, rows, day FROM batches JOIN withdrawals ON batch = id "
        # A lab file may have had the same content in an earlier version, which stands.
        "WHERE (source, digest) NOT IN (SELECT source, digest FROM batches "
        "WHERE id NOT IN (SELECT batch FROM withdrawals))"
    )
    remark = "This content was withdrawn on {day}, as {file}, so it is not taken in."
    return {
        (row["source"], row["digest"]): Delivery(
            source=row["source"],
            file=row["file"],
            outcome="known",
            rows=row["rows"],
            remarks=[remark.format(**row)],
        )
        for row in rows
    }

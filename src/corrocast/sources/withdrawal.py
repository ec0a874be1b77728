"""Takes back what a file delivered. Its rows stay stored, so that this too can be undone."""

import sqlite3
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from getpass import getuser
from os.path import normpath
from pathlib import Path

from corrocast.config.strict import suggest
from corrocast.domain.errors import ConfigurationError
from corrocast.domain.rulings import NO_REASON, Signature, Terms
from corrocast.records.screening import Delivery
from corrocast.sources.batches import Batch, all_batches, marked, version_numbers
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.rulings import all_rulings, record, record_undoing
from corrocast.storage.runs import is_held


@dataclass(frozen=True)
class Withdrawal:
    file: str  # The content was taken in under this name.
    versions: list[int]  # These were withdrawn, or reinstated.
    rows: int  # Those versions hold this many rows.
    standing: list[int]  # These versions of the file count now.
    ruling: int | None = field(default=None, compare=False)  # This ruling withdrew them.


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


def _ruled_out(db: sqlite3.Connection) -> set[int]:
    """Gives the batches that are withdrawn once the rulings have been applied."""
    rulings = all_rulings(db)
    undone = {batch for ruling in rulings if ruling.undone for batch in ruling.terms.batches}
    standing = {batch for ruling in rulings if not ruling.undone for batch in ruling.terms.batches}
    return marked(db, "withdrawals") - undone | standing


def _apply(db: sqlite3.Connection) -> None:
    now, ruled = marked(db, "withdrawals"), _ruled_out(db)
    db.executemany("DELETE FROM withdrawals WHERE batch = ?", [(batch,) for batch in now - ruled])
    if waiting := ruled - now:
        new = [batch for batch in all_batches(db) if batch.id in waiting]
        dated = [(batch.id, date.today().isoformat()) for batch in new]
        db.executemany("INSERT INTO withdrawals VALUES (?, ?)", dated)
        _reread_later_files(db, new)


def apply_withdrawals(layout: Layout) -> None:
    """Applies those that were made or undone during a run. The caller holds the site's lock."""
    with ledger(layout, write=True) as db:
        _apply(db)


def apply_unless_running(db: sqlite3.Connection, layout: Layout) -> None:
    """A run must see the same files throughout. One that starts now waits for this transaction."""
    if not is_held(layout):
        _apply(db)


def _reinstate(db: sqlite3.Connection, batches: set[int], signed: Signature) -> None:
    """A ruling's other versions stay withdrawn, by a ruling of their own."""
    for ruling in all_rulings(db):
        if not ruling.undone and batches.intersection(ruling.terms.batches):
            record_undoing(db, ruling.id, signed)
            if rest := tuple(batch for batch in ruling.terms.batches if batch not in batches):
                record(db, replace(ruling.terms, batches=rest), ruling.made)
            batches = batches - {*ruling.terms.batches}
    # A rebuilt ledger may have kept a withdrawal and lost its ruling.
    db.executemany("DELETE FROM withdrawals WHERE batch = ?", [(batch,) for batch in batches])


def withdraw(
    layout: Layout,
    file: str,
    from_version: int | None = None,
    undo: bool = False,
    signed: Signature | None = None,
) -> Withdrawal:
    """Withdraws a file's versions from one on, by a ruling.

    By default that is all of them. If a later version overwrote stored values, it is the wrong
    file under a right one's name, so the versions before it stay.
    """
    signed, ruling = signed or Signature(getuser(), datetime.now().astimezone(), NO_REASON), None
    with ledger(layout, write=True) as db:
        versions, numbers = _versions(db, file, layout.root), version_numbers(all_batches(db))
        name = file if len({batch.file for batch in versions}) > 1 else versions[0].file
        if from_version is None:
            overwriting = set() if undo else marked(db, "overwrites")
            from_version = max((numbers[b.id] for b in versions if b.id in overwriting), default=1)
        if not (chosen := [batch for batch in versions if numbers[batch.id] >= from_version]):
            last = numbers[versions[-1].id]
            raise ConfigurationError(f"{file} has no version {from_version}; its last is {last}.")
        before = _ruled_out(db)
        changed = [batch for batch in chosen if (batch.id in before) == undo]
        if undo:
            _reinstate(db, {batch.id for batch in changed}, signed)
        elif batches := tuple(batch.id for batch in changed):
            ruling = record(db, Terms("withdraw", file=name, batches=batches), signed)
        apply_unless_running(db, layout)
        after = _ruled_out(db)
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
    taken = sorted({number for _, number in rows})
    return Withdrawal(name, taken, sum(rows.values()), sorted(standing), ruling)


def standing_files(layout: Layout) -> list[str]:
    """Gives the files of which some version counts, newest first."""
    with ledger(layout) as db:
        withdrawn, batches = _ruled_out(db), reversed(all_batches(db))
        return list(dict.fromkeys(batch.file for batch in batches if batch.id not in withdrawn))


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

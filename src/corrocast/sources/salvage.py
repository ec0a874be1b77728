"""Holds the files of readings against the ledger, and mends whichever of them is at fault."""

import json
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np

from corrocast.config.site import Site
from corrocast.domain.errors import DamagedState
from corrocast.plurals import count
from corrocast.sources.batches import UNKNOWN_FILE, Batch
from corrocast.sources.deliveries import Series, joined
from corrocast.sources.month_files import Month, decode, listed_as, store_files, stored_months
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, set_aside, write_durably
from corrocast.storage.ledger import REPAIR, ledger, put_rows

LOST_TEXT = "its text was lost with the ledger"
_MONTH_FILE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-*.parquet"


@dataclass
class Repairs:
    done: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _MonthFile:
    """Holds the content of a month's file that could be read."""

    path: Path
    content: bytes
    columns: dict[str, Series]

    @property
    def batches(self) -> set[int]:
        return set(np.unique(np.abs(joined(self.columns.values()).batch)).tolist())

    @property
    def age(self) -> tuple[int, int]:
        """A month's file holds all that the one before it held, so the latest is the fullest."""
        return max(self.batches, default=0), self.path.stat().st_mtime_ns


def _read(path: Path) -> _MonthFile | None:
    columns = decode(content := path.read_bytes())
    return None if columns is None else _MonthFile(path, content, columns)


class _Listing:
    """Holds what the ledger knows of the readings."""

    def __init__(self, site: Site, layout: Layout) -> None:
        with ledger(layout) as db:
            known = [row[0] for row in db.execute("SELECT DISTINCT source FROM reading_months")]
            self.months = {s: stored_months(db, layout, s) for s in [*site.sources, *known]}
            self.files = {row[0] for row in db.execute("SELECT path FROM reading_files")}
            self.batches = {row[0] for row in db.execute("SELECT id FROM batches")}

    def lists(self, path: Path) -> bool:
        return f"{path.parent.name}/{path.name}" in self.files


def _files(layout: Layout, source: str) -> list[Path]:
    folder = layout.readings(source)
    return sorted([*folder.glob(_MONTH_FILE), *layout.spare(folder).glob(_MONTH_FILE)])


def _has_its_size(path: Path, month: Month) -> bool:
    return path.is_file() and path.stat().st_size == month.size


def _mend_copies(layout: Layout, source: str, month: Month) -> Iterator[str]:
    """Writes whichever of a month's two copies is unsound from the other."""
    if not (sound := dict(month.sound_copies())):
        raise month.lost
    content = next(iter(sound.values()))
    if month.checksum is None:
        store_files(layout, {listed_as(source, month.copies[0].name): content})
        return
    for path in (path for path in month.copies if path not in sound):
        write_durably(path, content)
        yield f"{layout.named(path)} was missing or damaged, and was restored from its other copy."


def check_readings(site: Site, layout: Layout) -> list[str]:
    """Sees that both copies of each month are there, and that the ledger knows every file.

    Only sizes are compared, to cost little. Checksums are compared whenever a file is read.
    """
    notes: list[str] = []
    listing = _Listing(site, layout)
    for source, months in listing.months.items():
        for month in months.values():
            if not all(_has_its_size(path, month) for path in month.copies):
                notes += _mend_copies(layout, source, month)
        current = {path for month in months.values() for path in month.copies}
        for path in _files(layout, source):
            if path in current or listing.lists(path):
                continue
            found = _read(path)
            if found and (path.name[:7] not in months or found.batches - listing.batches):
                raise DamagedState(
                    f"{path} holds readings that {layout.ledger} does not know, as happens when "
                    f"an older copy of the ledger is put back. {REPAIR}"
                )
            set_aside(layout, path)  # Format 1 did not list the files that its last night replaced.
    return notes


def _adopt(layout: Layout, source: str, name: str, found: _MonthFile) -> None:
    """Makes a file its month's current one, with stand-ins for what the ledger lacks of it."""
    revision, now = checksum(found.content), time.time_ns() // 1_000_000
    store_files(layout, {listed_as(source, found.path.name): found.content})
    with ledger(layout, write=True) as db:
        for batch in found.batches:
            unknown = Batch(batch, source, "plant", f"{UNKNOWN_FILE} {batch}", "", now)
            db.execute("REPLACE INTO rereads VALUES (?)", (batch,))
            put_rows(db, "batches", [astuple(unknown)], "IGNORE")
        codes = range(1, int(joined(found.columns.values()).note.max(initial=0)) + 1)
        notes = [(code, LOST_TEXT) for code in codes]
        db.executemany("INSERT OR IGNORE INTO cell_notes VALUES (?, ?)", notes)
        row = (source, name, found.path.name, json.dumps(dict.fromkeys(found.columns, revision)))
        db.execute("REPLACE INTO reading_months VALUES (?, ?, ?, ?)", row)


def _forget_month(layout: Layout, source: str, name: str, month: Month) -> None:
    """Forgets a month that has no sound copy, and has the source's files read again."""
    with ledger(layout, write=True) as db:
        db.execute("DELETE FROM reading_months WHERE source = ? AND month = ?", (source, name))
        query = "REPLACE INTO rereads SELECT id FROM batches WHERE source = ? AND role = 'plant'"
        db.execute(query, (source,))
    for path in filter(Path.exists, month.copies):
        set_aside(layout, path)


def _salvage_month(
    layout: Layout, listing: _Listing, source: str, name: str, files: list[Path], repairs: Repairs
) -> bool:
    """Chooses the fullest sound file of a month. Says whether that is not the one it had."""
    month = listing.months[source].get(name)
    others = [path for path in files if not month or path not in month.copies]
    unlisted = [path for path in others if not listing.lists(path)]
    candidates = list(filter(None, map(_read, unlisted)))
    if month and any(month.sound_copies()):
        repairs.done += _mend_copies(layout, source, month)
        candidates = [found for found in candidates if found.batches - listing.batches]
    elif month or unlisted:
        if not candidates:
            repairs.lost.append(
                f"{layout.named((month.copies if month else unlisted)[0])} had no sound copy. "
                f"Readings of {source!r} in {name} may be missing if their files have left the "
                "inbox. Send those files again."
            )
            candidates = list(filter(None, map(_read, others)))  # The night before's may be there.
        _forget_month(layout, source, name, month or Month())
    if best := max(candidates, key=lambda found: found.age, default=None):
        _adopt(layout, source, name, best)
    for path in unlisted:
        if not best or path.name != best.path.name:
            set_aside(layout, path)
    return best is not None


def salvage_readings(site: Site, layout: Layout, repairs: Repairs) -> None:
    """Makes the ledger name the fullest sound file of every month that is on the disk."""
    listing = _Listing(site, layout)
    for source, months in listing.months.items():
        files: dict[str, list[Path]] = {name: [] for name in months}
        for path in _files(layout, source):
            files.setdefault(path.name[:7], []).append(path)
        entered = [_salvage_month(layout, listing, source, *f, repairs) for f in files.items()]
        if any(entered):
            how_many = count(sum(entered), "month")
            repairs.done.append(f"Entered {how_many} of {source!r} in the ledger again.")
    unlisted = (path for path in layout.all_readings.glob("*/*.parquet") if not listing.lists(path))
    for folder in sorted({p.parent for p in unlisted} - set(map(layout.readings, listing.months))):
        repairs.lost.append(
            f"{layout.named(folder)} belongs to no source in site.toml, and was left as it is. "
            "Declare its source under the name that it had, and repair again."
        )

"""The site's SQLite ledger, which also carries the format version of the whole state folder.

Each change raises the ledger's edition and is then copied to the spare ledger. A ledger whose
edition is behind the spare's is therefore an older copy that someone has put back.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from corrocast.domain.errors import ConfigurationError, DamagedState
from corrocast.storage.layout import Layout

FORMAT_VERSION = 4
REPAIR = "Run `corrocast repair`, which rebuilds it from what is sound. Nothing was changed."

_WAIT_SECONDS = 30  # No transaction of ours holds a database for this long.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SMALLEST_PAGE = 512  # A whole database is a multiple of this many bytes.
_COPIED_LATER: set[Layout] = set()


def is_damage(error: sqlite3.Error) -> bool:
    """Tells a damaged database from one that is busy, read-only or on a full disk."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def connect(path: Path | str) -> closing[sqlite3.Connection]:
    db = sqlite3.connect(path, timeout=_WAIT_SECONDS)
    db.row_factory = sqlite3.Row
    return closing(db)


def put_rows(
    db: sqlite3.Connection,
    table: str,
    rows: Iterable[Sequence[object]],
    on_conflict: Literal["REPLACE", "IGNORE"] = "REPLACE",
) -> None:
    """Writes whole rows, whose cells are in the order of the table's columns."""
    for row in rows:
        blanks = ", ".join("?" * len(row))
        db.execute(f'INSERT OR {on_conflict} INTO "{table}" VALUES ({blanks})', tuple(row))


def is_sound(path: Path) -> bool:
    """Reads every page of a SQLite database. A missing or empty one is not sound."""
    if not path.is_file() or not (size := path.stat().st_size) or size % _SMALLEST_PAGE:
        return False
    try:
        with connect(path) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.Error as error:
        if is_damage(error):
            return False
        raise


def _edition(db: sqlite3.Connection) -> int:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'edition'").fetchone():
        return 0
    return int(db.execute("SELECT coalesce(max(number), 0) FROM edition").fetchone()[0])


def edition_of(path: Path) -> int:
    """Counts the changes that a ledger has had. One that cannot be read has had none."""
    with suppress(sqlite3.Error):
        if path.is_file():
            with connect(path) as db:
                return _edition(db)
    return 0


def copy_database(original: Path, copy: Path) -> None:
    """SQLite's backup is one transaction, so a kill leaves the earlier copy whole."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    with connect(original) as source:
        try:
            with connect(copy) as target:
                source.backup(target)
        except sqlite3.Error as error:
            if not is_damage(error) or not is_sound(original):
                raise
            copy.unlink()
            with connect(copy) as target:
                source.backup(target)


def _keep_spare(layout: Layout) -> None:
    """Copies a sound ledger again if its spare is damaged, or a kill has left it behind."""
    spare = layout.spare_ledger
    if not is_sound(spare):
        spare.unlink(missing_ok=True)
    if not spare.exists() or edition_of(spare) < edition_of(layout.ledger):
        copy_database(layout.ledger, spare)


def upgrade(db: sqlite3.Connection) -> None:
    """Each format has only added tables, so one transaction brings any ledger up to date."""
    tables = (path.read_text() for path in sorted(Path(__file__).with_name("schema").glob("*.sql")))
    script = "\n".join(tables)
    db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")


def _has_stored_data(layout: Layout) -> bool:
    patterns = ("readings/*/*.parquet", "spare/readings/*/*.parquet", "bentoml/models/*/*/*.json")
    return any(any(layout.state.glob(pattern)) for pattern in patterns)


def _damaged(layout: Layout, fault: str) -> DamagedState:
    return DamagedState(f"{layout.ledger} {fault}. {REPAIR}")


def _format(db: sqlite3.Connection, layout: Layout, spare_edition: int) -> int:
    """Gives the ledger's format version, unless it is not a ledger to work with."""
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT_VERSION:
        raise ConfigurationError(
            f"{layout.state} has format version {found}, written by a newer Corrocast; this "
            f"one reads up to {FORMAT_VERSION}. Upgrade Corrocast. Nothing was changed."
        )
    if found == 0 and (spare_edition or _has_stored_data(layout)):
        raise _damaged(layout, "is missing or empty, though the site has stored data")
    if found and layout.ledger.stat().st_size % _SMALLEST_PAGE:
        raise _damaged(layout, "is damaged: it has been cut short")
    if _edition(db) < spare_edition:
        raise _damaged(layout, "is an older copy, which lacks what was stored since")
    return found


@contextmanager
def _opened(layout: Layout, write: bool) -> Iterator[sqlite3.Connection]:
    # The spare is read first, since a writer changes it last.
    spare_edition = edition_of(layout.spare_ledger)
    exists = layout.ledger.exists()
    with connect(layout.ledger if exists else ":memory:") as db:
        found = _format(db, layout, spare_edition)
        if found == FORMAT_VERSION:
            yield db
            return
        if write:
            layout.state.mkdir(exist_ok=True)
        # A reader upgrades a copy in memory, so that it changes nothing on the disk.
        with connect(layout.ledger if write else ":memory:") as current:
            if found and not write:
                db.backup(current)
            upgrade(current)
            yield current


@contextmanager
def ledger(layout: Layout, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. Reading a site that has never run finds empty tables and creates nothing."""
    try:
        with _opened(layout, write) as db, db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            before = db.total_changes
            yield db
            if changed := write and db.total_changes > before:
                db.execute("REPLACE INTO edition VALUES (1, ?)", (_edition(db) + 1,))
        if changed and layout not in _COPIED_LATER:
            copy_database(layout.ledger, layout.spare_ledger)
    except sqlite3.Error as error:
        if is_damage(error):
            raise _damaged(layout, f"is damaged ({error})") from None
        raise


def check_ledger(layout: Layout) -> None:
    """Leaves a sound ledger of today's format, and its spare, or else refuses."""
    with ledger(layout, write=True):
        pass
    if not is_sound(layout.ledger):
        raise _damaged(layout, "is damaged")
    _keep_spare(layout)


@contextmanager
def copied_once(layout: Layout) -> Iterator[None]:
    """Copies this process's changes to the spare at the end, and not after each.

    A copy is of the whole ledger, so one for each asset's changes would grow with the square of
    their number. It suits only work that deletes no file which the spare names. After a kill or an
    error the spare is behind, until the next change or `check_ledger`.
    """
    _COPIED_LATER.add(layout)
    try:
        yield
    finally:
        _COPIED_LATER.discard(layout)
    if edition_of(layout.spare_ledger) < edition_of(layout.ledger):
        check_ledger(layout)

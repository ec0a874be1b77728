"""Takes an inbox into a scratch store, as a first run would, and leaves the site as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from sqlite3 import Connection
from tempfile import TemporaryDirectory

from corrocast.config.site import Site
from corrocast.records.screening import Delivery
from corrocast.sources.batches import all_batches, marked
from corrocast.sources.inbox import ingest
from corrocast.sources.month_files import stored_months
from corrocast.sources.withdrawal import withdrawn_contents
from corrocast.storage.layout import Layout, write_file
from corrocast.storage.ledger import ledger, put_rows


@dataclass(frozen=True)
class ScratchLayout(Layout):
    """A site's own inbox and suites, with a state folder that lies elsewhere."""

    scratch: Path

    @property
    def state(self) -> Path:
        return self.scratch / "state"

    def named(self, path: Path) -> str:
        base = self.scratch if path.is_relative_to(self.scratch) else self.root
        return path.relative_to(base).as_posix()


def _copy(db: Connection, copy: Connection, table: str, where: str, *values: object) -> None:
    put_rows(copy, table, db.execute(f"SELECT * FROM {table} WHERE {where}", values))


def _copy_withdrawals(layout: Layout, scratch: Layout) -> None:
    """A database goes on giving what was withdrawn, so its fetches are held against the stored."""
    with ledger(layout) as db, ledger(scratch, write=True) as copy:
        barred, fetched = withdrawn_contents(db), marked(db, "fetches")
        withdrawn = [batch for batch in all_batches(db) if (batch.source, batch.digest) in barred]
        for batch in withdrawn:
            _copy(db, copy, "batches", "id = ?", batch.id)
            _copy(db, copy, "withdrawals", "batch = ?", batch.id)
        for source in {batch.source for batch in withdrawn if batch.id in fetched}:
            _copy(db, copy, "cell_notes", "TRUE")
            for table in ("batches", "reading_months"):
                _copy(db, copy, table, "source = ?", source)
            for table in ("fetches", "withdrawals", "lab_sheets", "replaced_batches"):
                _copy(db, copy, table, "batch IN (SELECT id FROM batches WHERE source = ?)", source)
            for month in stored_months(db, layout, source).values():
                listed = month.copies[0].relative_to(layout.all_readings).as_posix()
                _copy(db, copy, "reading_files", "path = ?", listed)
                for _, content in islice(month.sound_copies(), 1):
                    write_file(scratch.all_readings / listed, content)


@contextmanager
def trial_ingest(site: Site, layout: Layout) -> Iterator[tuple[Layout, list[Delivery]]]:
    """Gives the scratch store and each file's outcome. What was withdrawn stays out."""
    with TemporaryDirectory(prefix="corrocast-") as folder:
        scratch = ScratchLayout(layout.root, Path(folder))
        _copy_withdrawals(layout, scratch)
        yield scratch, ingest(site, scratch)

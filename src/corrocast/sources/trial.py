"""Takes an inbox into a scratch store, as a first run would, and leaves the site as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from corrocast.config.site import Site
from corrocast.records.screening import Delivery
from corrocast.sources.batches import all_batches
from corrocast.sources.inbox import ingest
from corrocast.sources.withdrawal import withdrawn_contents
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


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


def _copy_withdrawals(layout: Layout, scratch: Layout) -> None:
    with ledger(layout) as db:
        barred, days = (
            withdrawn_contents(db),
            dict(db.execute("SELECT * FROM withdrawals").fetchall()),
        )
        batches = [batch for batch in all_batches(db) if (batch.source, batch.digest) in barred]
    with ledger(scratch, write=True) as db:
        for batch in batches:
            row = astuple(batch)
            db.execute(f"INSERT INTO batches VALUES ({', '.join('?' * len(row))})", row)
            db.execute("INSERT INTO withdrawals VALUES (?, ?)", (batch.id, days[batch.id]))


@contextmanager
def trial_ingest(site: Site, layout: Layout) -> Iterator[tuple[Layout, list[Delivery]]]:
    """Gives the scratch store and each file's outcome. What was withdrawn stays out."""
    with TemporaryDirectory(prefix="corrocast-") as folder:
        scratch = ScratchLayout(layout.root, Path(folder))
        _copy_withdrawals(layout, scratch)
        yield scratch, ingest(site, scratch)

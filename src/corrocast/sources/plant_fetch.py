"""Takes in a plant's readings from a database. Each piece that holds news is a batch."""

import logging
import time
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from corrocast.config.query import around_since
from corrocast.config.site import Site
from corrocast.domain.errors import UnreadableFile
from corrocast.domain.readings import DAY_MS
from corrocast.plurals import count
from corrocast.screening.clock import end_of
from corrocast.sources.batches import Batch
from corrocast.sources.fetches import Fetch, as_file
from corrocast.sources.overlap import Overlap, mark
from corrocast.sources.pieces import Piece, plant_pieces, time_place
from corrocast.sources.plant import Export, read_export
from corrocast.sources.recipes import ImportRecipe
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

_EPOCH = date(1970, 1, 1)
_ANY_CLOCK = timedelta(1)  # A database's clock lies less than this from UTC.
_NONE_OF_OURS = "none of the declared tags"

log = logging.getLogger("corrocast")


def _day(stamp: int) -> date:
    return _EPOCH + timedelta(stamp // DAY_MS)


class PlantFetch(Fetch):
    """Asks for the readings since a little before the newest that is stored."""

    def __init__(
        self, site: Site, layout: Layout, source: str, recipe: ImportRecipe, as_of: date
    ) -> None:
        super().__init__(site, layout, source, recipe)
        self.now = end_of(as_of, site.zone)  # A reading that is dated later moves no mark.

    def _fetch(self) -> None:
        with ledger(self.layout) as db:
            query = "SELECT * FROM fetch_marks WHERE source = ?"
            before = db.execute(query, (self.source,)).fetchone()
        basis, zone = digest(self.asking, self.keys), self.recipe.source.timezone
        old_zone = before["timezone"] if before else zone
        # A repair marks the batches whose readings or whose record it could not recover.
        lost = [
            b
            for b in self.standing
            if b.id in self.rereads and (b.is_nameless or b.id in self.asked)
        ]
        since = self.declared.history_from
        if before and before["basis"] == basis and not lost and around_since(self.query)[1:]:
            since = self._since(before["resume"])
        overlap, waiting, barren = self._overlap(since, old_zone != zone), 0, None
        with closing(plant_pieces(self.declared, since)) as pieces:
            for number, piece in enumerate(pieces):  # noqa: B007
                self.changed |= {batch.id: batch for batch in lost}
                self.rereads -= {batch.id for batch in lost}
                try:
                    waiting += self._take(piece, overlap)
                except UnreadableFile as error:
                    if not error.cause.startswith(_NONE_OF_OURS):
                        self.entries["fetch_marks"].append(
                            (self.source, basis, str(since), old_zone)
                        )
                        raise
                    barren = error  # A stretch of time may hold only the rows of other assets.
                if piece.last:
                    break
                if piece.whole and overlap.reached:
                    since = max(since, _day(max(overlap.reached.values())) - _ANY_CLOCK)
                self.entries["fetch_marks"].append((self.source, basis, str(since), old_zone))
                # A commit rewrites whole months, so it waits until much of them is new.
                if not waiting or 2 * waiting >= self.months.held:
                    self.commit()
                    waiting = 0
                    log.info("Fetched %s up to %s", self.source, since)
        if (done := (self.source, basis, None, zone)) != tuple(before or ()) or number:
            self.entries["fetch_marks"].append(done)
        if barren and not self.standing and not self.fetched:
            raise barren

    def _since(self, resume: str | None) -> date:
        names = [name for c in self.recipe.numbers for name in self.declared.names_of(c)]
        if (stored := mark(self.months, names, self.now)) is None:
            return self.declared.history_from
        since = _day(stored) - timedelta(self.declared.overlap_days) - _ANY_CLOCK
        owed = date.fromisoformat(resume) if resume else since
        return max(min(since, owed), self.declared.history_from)

    def _overlap(self, since: date, rezoned: bool) -> Overlap:
        withdrawn = (batch.id for batch in self.batches if batch.id in self.withdrawn)
        start = (since + _ANY_CLOCK - _EPOCH).days * DAY_MS
        return Overlap(
            self.months,
            self.withdrawn,
            barred=[batch for batch in withdrawn if self.asked.get(batch) == self.asking],
            fetched=[batch.id for batch in self.fetched],
            start=start,
            is_history=since == self.declared.history_from,
            margin=DAY_MS * rezoned,
        )

    def _read(self, rows: pa.Table, batch: Batch) -> Export:
        place, remarks = time_place(rows, self.declared), []
        if place is not None and (undated := rows.column(place).null_count):
            rows = rows.filter(rows.column(place).is_valid())
            remarks.append(f"Passed over {count(undated, 'row')} whose time is NULL.")
        with as_file(rows) as path:
            export = read_export(path, batch.file, self.recipe, self.notes, batch.id)
        return replace(export, remarks=remarks + export.remarks)

    def _take(self, piece: Piece, overlap: Overlap) -> int:
        """Stores what is news in a piece, and says how many readings that is."""
        name = f"{self.source}/fetch-{self.last_id + 1}"
        batch = self.new_batch(name, digest(name, time.time_ns()))
        export = self._read(piece.rows, batch)
        self.remarks = export.remarks
        if not (news := overlap.news(export.series, batch.id, piece.whole, piece.last)):
            return 0
        replaced = self.months.add(news, batch.digest, versions=[], nameless=[])
        # Another timezone moves every reading, and overwrites none.
        told = [] if overlap.margin else self.note_replaced(batch, replaced)
        lines = np.bincount(np.concatenate([series.line for series in news.values()]))
        batch.rows = int(np.count_nonzero(lines[1:])) or replaced.total
        self.note_span(batch, news)
        self._enter(batch, export.remarks + told)
        return sum(len(series.time) for series in news.values())

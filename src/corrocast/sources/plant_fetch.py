"""Takes in a plant's readings from a database. Each piece that holds news is a batch."""

import logging
import re
import time
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from corrocast.config.query import around_since, masked
from corrocast.config.site import Site
from corrocast.domain.errors import UnreadableFile
from corrocast.domain.readings import DAY_MS
from corrocast.plurals import count
from corrocast.screening.clock import end_of
from corrocast.sources.batches import Batch
from corrocast.sources.deliveries import Series
from corrocast.sources.fetches import Fetch, as_file
from corrocast.sources.months import live
from corrocast.sources.overlap import Overlap, mark
from corrocast.sources.pieces import Piece, plant_pieces, time_place
from corrocast.sources.plant import Export, read_export
from corrocast.sources.recipes import ImportRecipe
from corrocast.sources.repeated_hour import in_their_passes
from corrocast.sources.stamps import EPOCH, utc_day
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

_ANY_CLOCK = timedelta(1)  # A database's clock lies less than this from UTC.
_NONE_OF_OURS = "none of the declared tags"
# A running sum or mean depends on rows before `:since`. A row's rank among its revisions does not.
_RUNNING = re.compile(r"(?i)(?<!row_number\()(?<!rank\()\)\s*over\b")
_GROUPED = re.compile(r"(?i)\bgroup\s+by\b")

log = logging.getLogger("corrocast")


class _Progress(NamedTuple):
    """This is a row of the ledger's `fetch_marks`."""

    source: str
    basis: str
    resume: str | None
    timezone: str | None


class PlantFetch(Fetch):
    """Asks for the readings since a little before the newest that is stored."""

    def __init__(
        self, site: Site, layout: Layout, source: str, recipe: ImportRecipe, as_of: date
    ) -> None:
        super().__init__(site, layout, source, recipe)
        self.now = end_of(as_of, site.zone)  # A reading that is dated later moves no mark.
        self.basis, self.zone = digest(self.asking, self.keys), recipe.source.timezone
        with ledger(layout) as db:
            row = db.execute("SELECT * FROM fetch_marks WHERE source = ?", (source,)).fetchone()
        self.progress = _Progress(*row) if row else _Progress(source, "", None, self.zone)
        self.grouped = bool(_GROUPED.search(masked(self.query)))
        # A repair marks the batches whose readings or whose record it could not recover.
        marked = (batch for batch in self.standing if batch.id in self.rereads)
        self.lost = {b.id: b for b in marked if b.is_nameless or b.id in self.asked}

    def _fetch(self) -> None:
        since, waiting, barren = self._since(), 0, None
        overlap = self._overlap(since, rezoned=self.progress.timezone != self.zone)
        with closing(plant_pieces(self.declared, since)) as pieces:
            for piece in pieces:
                try:
                    waiting += self._take(piece, overlap)
                except UnreadableFile as error:
                    if not error.cause.startswith(_NONE_OF_OURS):
                        raise
                    barren = error  # A stretch of time may hold only the rows of other assets.
                if piece.whole and overlap.reached:
                    since = max(since, utc_day(max(overlap.reached.values())) - _ANY_CLOCK)
                self._note_progress(None if piece.last else since)
                # A commit rewrites whole months, so it waits until much of them is new.
                if not piece.last and (not waiting or 2 * waiting >= self.months.held):
                    self.commit()
                    waiting = 0
                    log.info("Fetched %s up to %s", self.source, since)
        if barren and not self.standing and not self.fetched:
            raise barren

    def _note_progress(self, resume: date | None) -> None:
        """Records the day from which rows are still owed, or that none are."""
        zone = self.progress.timezone if resume else self.zone
        progress = _Progress(self.source, self.basis, str(resume) if resume else None, zone)
        if progress != self.progress:
            self.entries["fetch_marks"].append(progress)
        self.changed |= self.lost
        self.rereads -= self.lost.keys()
        self.progress, self.lost = progress, {}

    def _since(self) -> date:
        beginning, resume = self.declared.history_from, self.progress.resume
        whole = not around_since(self.query)[1:] or _RUNNING.search(masked(self.query))
        if self.progress.basis != self.basis or self.lost or whole:
            return beginning
        names = [name for c in self.recipe.numbers for name in self.declared.names_of(c)]
        if (stored := mark(self.months, names, self.now)) is None:
            return beginning
        since = utc_day(stored) - timedelta(self.declared.overlap_days) - _ANY_CLOCK
        if resume:  # The first groups are passed over, so they must lie before what is owed.
            since = min(since, date.fromisoformat(resume) - 2 * _ANY_CLOCK * self.grouped)
        return max(since, beginning)

    def _overlap(self, since: date, rezoned: bool) -> Overlap:
        withdrawn = (batch.id for batch in self.batches if batch.id in self.withdrawn)
        start = (since + _ANY_CLOCK - EPOCH.date()).days * DAY_MS
        return Overlap(
            self.months,
            self.withdrawn,
            barred=[batch for batch in withdrawn if self.asked.get(batch) == self.asking],
            fetched=[batch.id for batch in self.fetched],
            start=start,
            is_history=since == self.declared.history_from,
            margin=DAY_MS * rezoned,
            grouped=self.grouped,
        )

    def _read(self, rows: pa.Table, batch: Batch) -> Export:
        place, remarks = time_place(rows, self.declared), []
        if place is not None and (undated := rows.column(place).null_count):
            rows = rows.filter(rows.column(place).is_valid())
            remarks.append(f"Passed over {count(undated, 'row')} whose time is NULL.")
        with as_file(rows) as path:
            export = read_export(path, batch.file, self.recipe, self.notes, batch.id)
        return replace(export, remarks=remarks + export.remarks)

    def _counted(self, column: str, first: int, last: int) -> Series:
        return live(self.months.between(column, first, last), self.withdrawn).current()

    def _take(self, piece: Piece, overlap: Overlap) -> int:
        """Stores what is news in a piece, and says how many readings that is."""
        name = f"{self.source}/fetch-{self.last_id + 1}"
        batch = self.new_batch(name, digest(name, time.time_ns()))
        export = self._read(piece.rows, batch)
        self.remarks = export.remarks
        columns = export.series
        if export.on_wall_clock:
            zone = ZoneInfo(self.zone or "UTC")
            columns = {
                c: in_their_passes(new, zone, partial(self._counted, c))
                for c, new in columns.items()
            }
        if not (news := overlap.news(columns, batch.id, piece.whole, piece.last)):
            return 0
        replaced = self.months.add(news, batch.digest, versions=[], nameless=[])
        # Another timezone moves every reading, and overwrites none.
        told = [] if overlap.margin else self.note_replaced(batch, replaced)
        lines = np.bincount(np.concatenate([series.line for series in news.values()]))
        batch.rows = int(np.count_nonzero(lines[1:])) or replaced.total
        self.note_span(batch, news)
        self._enter(batch, export.remarks + told)
        return sum(len(series.time) for series in news.values())

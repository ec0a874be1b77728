"""Gathers what one source delivers, from files or a database, and enters it in the ledger."""

import json
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import astuple

from corrocast.config.site import Site
from corrocast.config.source import Source
from corrocast.domain.errors import UnreadableFile
from corrocast.plurals import count
from corrocast.records.screening import Delivery
from corrocast.sources.batches import Batch, askings, marked
from corrocast.sources.deliveries import Series
from corrocast.sources.lab_changes import lab_changes, without_deleted
from corrocast.sources.lab_files import Sheet
from corrocast.sources.month_files import stored_months
from corrocast.sources.months import MonthWriter
from corrocast.sources.outages import Outage
from corrocast.sources.overwrites import Overwrite, Replacements, lab_overwrite
from corrocast.sources.recipes import ImportRecipe
from corrocast.sources.stored import source_sheets, stored_notes, stored_sheets
from corrocast.sources.withdrawal import withdrawn_contents
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger, put_rows


def refused(source: str, error: UnreadableFile) -> Delivery:
    return Delivery(
        source=source, file=error.file, outcome="unreadable", cause=error.cause, line=error.line
    )


def asking(declared: Source, recipe: ImportRecipe) -> str:
    """Gives a fingerprint of a source's query, and of the keys by which its rows are read."""
    keys = recipe.source.model_dump_json(exclude_defaults=True)
    return digest((declared.query or "").split(), str(declared.history_from), keys)


class Intake(ABC):
    """Nothing counts until `commit`, which is one transaction."""

    def __init__(self, site: Site, layout: Layout, source: str, recipe: ImportRecipe) -> None:
        self.site, self.layout, self.source = site, layout, source
        self.declared, self.recipe, self.keys = site.sources[source], recipe, recipe.text
        with ledger(layout) as db:
            query = "SELECT * FROM batches WHERE source = ? AND role = ? ORDER BY id"
            self.batches = [Batch(*row) for row in db.execute(query, (source, recipe.role))]
            self.last_id: int = db.execute("SELECT coalesce(max(id), 0) FROM batches").fetchone()[0]
            self.notes = stored_notes(db)
            self.withdrawn, self.rereads = marked(db, "withdrawals"), marked(db, "rereads")
            self.barred = withdrawn_contents(db)
            self.replaced = marked(db, "replaced_batches")
            self.asked = askings(db)
            months = stored_months(db, layout, source)
        self.months = MonthWriter(layout, source, months, self.withdrawn)
        self.standing = [batch for batch in self.batches if batch.id not in self.withdrawn]
        self.stored_notes = len(self.notes.texts)
        self.changed: dict[int, Batch] = {}
        # These are rows by table.
        self.entries: dict[str, list[tuple[object, ...]]] = defaultdict(list)

    @abstractmethod
    def run(self) -> list[Delivery]:
        """Stores what is new, and gives tonight's outcome for each file or fetch."""

    def new_batch(self, name: str, content: str) -> Batch:
        now = time.time_ns() // 1_000_000
        return Batch(self.last_id + 1, self.source, self.recipe.role, name, content, now)

    def delivery(self, batch: Batch, stored: bool) -> Delivery:
        return Delivery(
            source=self.source,
            file=batch.file,
            outcome="stored" if stored else "known",
            rows=batch.rows,
            remarks=json.loads(batch.remarks),
        )

    def down(self, outage: Outage) -> Delivery:
        place = self.declared.database or self.declared.files
        failed = refused(self.source, UnreadableFile(place, str(outage)))
        return failed.model_copy(update={"outage": True})

    def note_span(self, batch: Batch, columns: dict[str, Series]) -> None:
        if times := [series.time for series in columns.values() if len(series.time)]:
            span = int(min(time[0] for time in times)), int(max(time[-1] for time in times))
            self.entries["batch_spans"].append((batch.id, *span))

    def _note_overwrite(self, batch: Batch, overwrite: Overwrite | None) -> None:
        if overwrite:
            self.entries["overwrites"].append((batch.id, *astuple(overwrite), None))

    def note_replaced(self, batch: Batch, replaced: Replacements) -> list[str]:
        """Records that a new batch replaces stored readings, and gives the remark on it."""
        if not replaced.total:
            return []
        self._note_overwrite(batch, replaced.overwrite())
        self.entries["corrections"].append((batch.id, replaced.account(self.site.zone), None))
        return [f"Corrects {count(replaced.total, 'earlier reading')}, kept on record."]

    def note_lab_changes(self, batch: Batch, sheet: Sheet) -> None:
        """Records what a new version of a lab's file, or of a query's result, replaces."""
        with ledger(self.layout) as db:
            sheets = [*source_sheets(db, [self.source], latest=True), (batch, sheet)]
        changes = lab_changes(self.site, self.source, sheets, {*self.asked})
        if rows := {(c.old_batch, c.old_line) for c in changes if c.batch == batch.id}:
            self.entries["corrections"].append((batch.id, count(len(rows), "row"), None))
        self._note_overwrite(batch, self._lab_overwrite(batch, sheet))

    def _lab_overwrite(self, batch: Batch, sheet: Sheet) -> Overwrite | None:
        for study, declared in self.site.labs.items():
            if self.source in declared.sources:
                with ledger(self.layout) as db:
                    before = list(stored_sheets(db, declared).values())
                after = [*before, (batch.file, sheet)]
                if batch.id in self.asked:
                    after = without_deleted(declared, after, {batch.file})
                if overwrite := lab_overwrite(self.site, study, before, after):
                    return overwrite
        return None

    def commit(self) -> None:
        if not self.changed and not self.entries:
            return
        self.entries["reading_months"] += self.months.write()
        self.entries["batches"] += map(astuple, self.changed.values())
        self.entries["cell_notes"] += list(enumerate(self.notes.texts))[self.stored_notes :]
        with ledger(self.layout, write=True) as db:
            for table, rows in self.entries.items():
                put_rows(db, table, rows)
            read = [(batch,) for batch in self.changed if batch not in self.rereads]
            db.executemany("DELETE FROM rereads WHERE batch = ?", read)
        self.changed, self.entries = {}, defaultdict(list)
        self.stored_notes = len(self.notes.texts)

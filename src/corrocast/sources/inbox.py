"""Takes what is new in a site's inbox into its store."""

import json
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import astuple
from typing import Literal

import pyarrow as pa

from corrocast.config.site import Site
from corrocast.domain.errors import UnreadableFile
from corrocast.domain.readings import EVER
from corrocast.plurals import count
from corrocast.records.screening import Delivery
from corrocast.sources.batches import UNKNOWN_FILE, Batch, marked
from corrocast.sources.files import begins_with, digest, signature, source_files
from corrocast.sources.lab_files import Sheet, read_sheet
from corrocast.sources.month_files import delete_replaced, stored_months
from corrocast.sources.months import MonthWriter
from corrocast.sources.overwrites import Overwrite, lab_overwrite
from corrocast.sources.plant import Export, read_export
from corrocast.sources.recipes import ImportRecipe, recipes
from corrocast.sources.renames import follow_renames
from corrocast.sources.salvage import check_readings
from corrocast.sources.stored import stored_notes, stored_sheets
from corrocast.sources.withdrawal import withdrawn_contents
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import check_ledger, ledger

HELD_READINGS = 3_000_000  # This bounds the readings that wait in memory for a commit.

log = logging.getLogger("corrocast")


def check_store(site: Site, layout: Layout) -> list[str]:
    """Makes the ledger and the readings fit to add to, and gives notes on what that took."""
    check_ledger(layout)
    return [*check_readings(site, layout), *follow_renames(site, layout)]


def ingest(site: Site, layout: Layout) -> list[Delivery]:
    """Gives tonight's outcome for every file of every source. The caller holds the site's lock."""
    for note in check_store(site, layout):
        log.warning("%s", note)
    delete_replaced(layout)
    deliveries = []
    for source, recipe in recipes(site):
        deliveries += _Intake(site, layout, source, recipe).run()
    pa.default_memory_pool().release_unused()
    return deliveries


def refused(source: str, error: UnreadableFile) -> Delivery:
    return Delivery(
        source=source, file=error.file, outcome="unreadable", cause=error.cause, line=error.line
    )


def repeat_of(file: str) -> str:
    return f"The same content came as {file}, so this adds nothing."


class _Intake:
    """Takes in one source's files. Nothing counts until `_commit`, which is one transaction."""

    def __init__(self, site: Site, layout: Layout, source: str, recipe: ImportRecipe) -> None:
        self.site, self.layout, self.source = site, layout, source
        self.files = source_files(layout.root, site.sources[source])
        self.recipe, self.keys = recipe, recipe.text
        with ledger(layout) as db:
            query = "SELECT * FROM batches WHERE source = ? AND role = ? ORDER BY id"
            batches = [Batch(*row) for row in db.execute(query, (source, recipe.role))]
            self.last_id: int = db.execute("SELECT coalesce(max(id), 0) FROM batches").fetchone()[0]
            self.seen: dict[str, tuple[str, str]] = {
                row[0]: (row[1], row[2]) for row in db.execute("SELECT * FROM seen_files")
            }
            self.notes = stored_notes(db)
            self.withdrawn, self.rereads = marked(db, "withdrawals"), marked(db, "rereads")
            self.barred = withdrawn_contents(db)
            self.replaced = marked(db, "replaced_batches")
            months = stored_months(db, layout, source)
        self.months = MonthWriter(layout, source, months, self.withdrawn)
        batches = [batch for batch in batches if batch.id not in self.withdrawn]
        # A repair has just found these batches' readings. Their files may still be in the inbox.
        self.nameless = {b.id: b for b in batches if b.is_nameless and b.id in self.rereads}
        self.stored_notes = len(self.notes.texts)
        self.by_digest = {batch.digest: batch for batch in batches}
        self.versions: dict[str, list[Batch]] = {}
        for batch in batches:
            self.versions.setdefault(batch.file, []).append(batch)
        self.changed: dict[int, Batch] = {}
        # These are rows by table.
        self.entries: dict[str, list[tuple[object, ...]]] = defaultdict(list)

    def run(self) -> list[Delivery]:
        outcomes, digests = {}, {}
        for name in self.files:
            try:
                self._note_moved_lines(name, content := self._digest(name))
                if barred := self.barred.get((self.source, content)):
                    outcomes[name] = barred.model_copy(update={"file": name})
                else:
                    digests[name] = content
            except UnreadableFile as error:
                outcomes[name] = refused(self.source, error)
        # Misread values go first, or a new file's reading could be taken for a repeat of one.
        for name in sorted(digests, key=lambda name: self._reading_order(digests[name])):
            try:
                outcomes[name] = self._take(name, digests[name])
            except UnreadableFile as error:
                outcomes[name] = refused(self.source, error)
            if self.changed and self.months.held > HELD_READINGS:
                self._commit()
        self.changed |= self.nameless
        self.rereads -= self.nameless.keys()
        self._commit()
        return [outcomes[name] for name in self.files]

    def _reading_order(self, content: str) -> tuple[int, int]:
        return (0, self.by_digest[content].id) if content in self.by_digest else (1, 0)

    def _digest(self, name: str) -> str:
        now = signature(self.files[name], name)
        if name in self.seen and self.seen[name][0] == now:
            return self.seen[name][1]
        self.entries["seen_files"].append((name, now, content := digest(self.files[name], name)))
        return content

    def _note_moved_lines(self, name: str, content: str) -> None:
        """Marks the versions of a file whose line numbers do not hold in its present content."""
        cited = [old for old in self.versions.get(name, []) if old.id not in self.replaced]
        if not cited or (last := cited[-1]).digest == content:
            return
        if not begins_with(self.files[name], name, last.digest, last.rows):
            self.entries["replaced_batches"] += [(old.id,) for old in cited]

    def _known(self, name: str, content: str) -> Batch | None:
        own, batch = self.versions.get(name), self.by_digest.get(content)
        if own and own[-1].digest == content:
            return own[-1]
        if self.recipe.role == "plant":
            return batch
        if own:  # A lab file's edit replaces its rows, even an edit that undoes another.
            return None
        if batch and batch.file not in self.files:  # It was renamed, so later edits are its own.
            self.versions[name] = self.versions.pop(batch.file)
            for version in self.versions[name]:
                version.file, self.changed[version.id] = name, version
        return batch

    def _take(self, name: str, content: str) -> Delivery:
        batch, remarks = self._known(name, content), []
        if batch and batch.file != name:
            remarks = [repeat_of(batch.file)]
        elif batch and batch is not self.versions[name][-1]:
            remarks = ["This is an earlier version of the file; the later values stand."]
        outcome: Literal["stored", "known"] = "known"
        if batch is None or batch.recipe != self.keys or batch.id in self.rereads:
            log.info("Reading %s", name)
            now = time.time_ns() // 1_000_000
            batch = batch or Batch(
                self.last_id + 1, self.source, self.recipe.role, name, content, now
            )
            self._read(name, batch)
            outcome = "stored"
        return Delivery(
            source=self.source,
            file=name,
            outcome=outcome,
            rows=batch.rows,
            remarks=remarks or json.loads(batch.remarks),
        )

    def _read(self, name: str, batch: Batch) -> None:
        if self.recipe.role == "lab":
            sheet, remarks = read_sheet(self.files[name], name, self.recipe)
            self.entries["lab_sheets"].append((batch.id, sheet.to_json()))
            batch.rows = len(sheet.line)
            if batch.id > self.last_id:  # A file that is only read again overwrites nothing.
                self._note_overwrite(batch, self._lab_overwrite(name, sheet))
        else:
            batch.rows, remarks = self._read_export(name, batch)
        if batch.id > self.last_id:
            self.last_id, self.by_digest[batch.digest] = batch.id, batch
            self.versions.setdefault(name, []).append(batch)
        batch.recipe, batch.remarks = self.keys, json.dumps(remarks)
        self.changed[batch.id] = batch
        self.rereads.discard(batch.id)

    def _lab_overwrite(self, name: str, sheet: Sheet) -> Overwrite | None:
        for study, declared in self.site.studies.items():
            if self.source in declared.sources:
                with ledger(self.layout) as db:
                    stored = list(stored_sheets(db, declared).values())
                if overwrite := lab_overwrite(self.site, study, stored, (name, sheet)):
                    return overwrite
        return None

    def _note_overwrite(self, batch: Batch, overwrite: Overwrite | None) -> None:
        if overwrite:
            self.entries["overwrites"].append((batch.id, *astuple(overwrite), None))

    def _note_span(self, batch: Batch, export: Export) -> None:
        if times := [series.time for series in export.series.values() if len(series.time)]:
            span = int(min(time[0] for time in times)), int(max(time[-1] for time in times))
            self.entries["batch_spans"].append((batch.id, *span))

    def _read_export(self, name: str, batch: Batch) -> tuple[int, list[str]]:
        export = read_export(self.files[name], name, self.recipe, self.notes, batch.id)
        earlier = [old for old in self.versions.get(batch.file, []) if old.id <= batch.id]
        versions, cause = [old.id for old in earlier], f"{batch.id} {batch.digest} {self.keys}"
        if earlier and not earlier[-1].is_nameless and earlier[-1].recipe != self.keys:
            misread = {}
            with suppress(UnreadableFile):  # Reading it the old way shows what to take back.
                old = ImportRecipe.model_validate_json(earlier[-1].recipe)
                misread = read_export(self.files[name], name, old, self.notes, batch.id).series
            self.months.replace(misread, export.series, cause, versions)
            # Earlier versions' readings may have moved anywhere in time.
            self.entries["batch_spans"] += [(old, -EVER, EVER) for old in versions]
            if batch.id > self.last_id:
                self._note_span(batch, export)
            return export.rows, export.remarks
        replaced = self.months.add(export.series, cause, versions, list(self.nameless))
        for found in (self.nameless[batch] for batch in self.months.recognised):
            found.file = name if found.file.startswith(UNKNOWN_FILE) else found.file
        if batch.id <= self.last_id:
            return export.rows, json.loads(batch.remarks)
        self._note_span(batch, export)
        self._note_overwrite(batch, replaced.overwrite())
        told = f"Corrects {count(replaced.total, 'earlier reading')}, kept on record."
        return export.rows, [*export.remarks, told] if replaced.total else export.remarks

    def _commit(self) -> None:
        if not self.changed and not self.entries:
            return
        self.entries["reading_months"] += self.months.write()
        self.entries["batches"] += map(astuple, self.changed.values())
        self.entries["cell_notes"] += list(enumerate(self.notes.texts))[self.stored_notes :]
        with ledger(self.layout, write=True) as db:
            for table, rows in self.entries.items():
                if rows:
                    blanks = ", ".join("?" * len(rows[0]))
                    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({blanks})", rows)
            read = [(batch,) for batch in self.changed if batch not in self.rereads]
            db.executemany("DELETE FROM rereads WHERE batch = ?", read)
        self.changed, self.entries = {}, defaultdict(list)
        self.stored_notes = len(self.notes.texts)

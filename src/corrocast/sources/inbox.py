"""Takes what is new in a site's sources into its store."""

import json
import logging
from contextlib import suppress
from datetime import date
from pathlib import Path

import pyarrow as pa

from corrocast.config.site import Site
from corrocast.domain.errors import UnreadableFile
from corrocast.domain.readings import EVER
from corrocast.records.screening import Delivery
from corrocast.sources.batches import UNKNOWN_FILE, Batch
from corrocast.sources.files import (
    begins_with,
    delete_unused_copies,
    file_checksum,
    listing,
    signature,
)
from corrocast.sources.intake import Intake, refused
from corrocast.sources.lab_files import read_sheet
from corrocast.sources.month_files import delete_replaced
from corrocast.sources.outages import Outage
from corrocast.sources.plant import read_export
from corrocast.sources.recipes import ImportRecipe, recipes
from corrocast.sources.renames import follow_renames
from corrocast.sources.salvage import check_readings
from corrocast.sources.wells.log_files import read_logs
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import check_ledger, ledger

HELD_READINGS = 3_000_000  # This bounds the readings that wait in memory for a commit.

log = logging.getLogger("corrocast")


def check_store(site: Site, layout: Layout) -> list[str]:
    """Makes the ledger and the readings fit to add to, and gives notes on what that took."""
    check_ledger(layout)
    return [*check_readings(site, layout), *follow_renames(site, layout)]


def ingest(site: Site, layout: Layout, as_of: date | None = None) -> list[Delivery]:
    """Gives tonight's outcome for every file of every source. The caller holds the site's lock."""
    for note in check_store(site, layout):
        log.warning("%s", note)
    delete_replaced(layout)
    delete_unused_copies(layout, site.sources.values())
    deliveries = []
    for source, recipe in recipes(site):
        deliveries += _intake(site, layout, source, recipe, as_of or site.today()).run()
    pa.default_memory_pool().release_unused()
    return deliveries


def _intake(site: Site, layout: Layout, source: str, recipe: ImportRecipe, as_of: date) -> Intake:
    if not site.sources[source].database:
        return _FileIntake(site, layout, source, recipe)
    from corrocast.sources.lab_fetch import LabFetch
    from corrocast.sources.plant_fetch import PlantFetch

    if recipe.role == "lab":
        return LabFetch(site, layout, source, recipe)
    return PlantFetch(site, layout, source, recipe, as_of)


def repeat_of(file: str) -> str:
    return f"The same content came as {file}, so this adds nothing."


class _FileIntake(Intake):
    """Takes in one source's files."""

    def __init__(self, site: Site, layout: Layout, source: str, recipe: ImportRecipe) -> None:
        super().__init__(site, layout, source, recipe)
        self.files: dict[str, Path] = {}
        with ledger(layout) as db:
            self.seen: dict[str, tuple[str, str]] = {
                row[0]: (row[1], row[2]) for row in db.execute("SELECT * FROM seen_files")
            }
        # A repair has just found these batches' readings. Their files may still be in the inbox.
        self.nameless = {b.id: b for b in self.standing if b.is_nameless and b.id in self.rereads}
        self.by_digest = {batch.digest: batch for batch in self.standing}
        self.versions: dict[str, list[Batch]] = {}
        for batch in self.standing:
            self.versions.setdefault(batch.file, []).append(batch)

    def run(self) -> list[Delivery]:
        try:
            self.files, faults = listing(self.layout, self.declared, delivered=bool(self.standing))
        except Outage as outage:
            return [self.down(outage)]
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
                self.commit()
        self.changed |= self.nameless
        self.rereads -= self.nameless.keys()
        self.commit()
        return [*map(outcomes.__getitem__, self.files), *(refused(self.source, f) for f in faults)]

    def _reading_order(self, content: str) -> tuple[int, int]:
        return (0, self.by_digest[content].id) if content in self.by_digest else (1, 0)

    def _digest(self, name: str) -> str:
        now = signature(self.files[name], name)
        if name in self.seen and self.seen[name][0] == now:
            return self.seen[name][1]
        content = file_checksum(self.files[name], name)
        self.entries["seen_files"].append((name, now, content))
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
        stored = False
        if batch is None or batch.recipe != self.keys or batch.id in self.rereads:
            log.info("Reading %s", name)
            self._read(name, batch := batch or self.new_batch(name, content))
            stored = True
        told = self.delivery(batch, stored)
        return told.model_copy(update={"file": name, "remarks": remarks or told.remarks})

    def _read(self, name: str, batch: Batch) -> None:
        if self.recipe.role == "lab":
            read = read_logs if self.recipe.log else read_sheet
            sheet, remarks = read(self.files[name], name, self.recipe)
            self.entries["lab_sheets"].append((batch.id, sheet.to_json()))
            batch.rows = len(sheet.line)
            if batch.id > self.last_id:  # A file that is only read again overwrites nothing.
                self.note_lab_changes(batch, sheet)
        else:
            batch.rows, remarks = self._read_export(name, batch)
        if batch.id > self.last_id:
            self.last_id, self.by_digest[batch.digest] = batch.id, batch
            self.versions.setdefault(name, []).append(batch)
        batch.recipe, batch.remarks = self.keys, json.dumps(remarks)
        self.changed[batch.id] = batch
        self.rereads.discard(batch.id)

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
                self.note_span(batch, export.series)
            return export.rows, export.remarks
        replaced = self.months.add(export.series, cause, versions, list(self.nameless))
        for found in (self.nameless[batch] for batch in self.months.recognised):
            found.file = name if found.file.startswith(UNKNOWN_FILE) else found.file
        if batch.id <= self.last_id:
            return export.rows, json.loads(batch.remarks)
        self.note_span(batch, export.series)
        return export.rows, export.remarks + self.note_replaced(batch, replaced)

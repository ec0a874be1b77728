"""Takes what is new in a site's inbox into its store."""

import json
import logging
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal

import pyarrow as pa

from corrocast.domain.errors import UnreadableFile
from corrocast.domain.screening import Delivery
from corrocast.domain.site import Site
from corrocast.domain.words import count
from corrocast.sources.files import digest, signature, source_files
from corrocast.sources.lab import read_sheet
from corrocast.sources.months import MonthWriter
from corrocast.sources.plant import read_export
from corrocast.sources.recipes import Recipe, recipes
from corrocast.sources.stored import stored_notes
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

HELD_READINGS = 3_000_000  # in memory between two commits

log = logging.getLogger("corrocast")


@dataclass
class Batch:
    """A row of the ledger's `batches`."""

    id: int
    source: str
    role: str
    file: str
    digest: str
    received: int
    recipe: str = ""
    rows: int = 0
    remarks: str = "[]"


def ingest(site: Site, layout: Layout) -> list[Delivery]:
    """Tonight's outcome for every file of every source. The caller holds the site's lock."""
    with ledger(layout, write=True):  # It must exist before any reading is stored.
        deliveries = []
    for source, recipe in recipes(site):
        files = source_files(layout.root, site.sources[source])
        deliveries += _Intake(layout, source, recipe, files).run()
    pa.default_memory_pool().release_unused()
    return deliveries


def refused(source: str, error: UnreadableFile) -> Delivery:
    return Delivery(
        source=source, file=error.file, outcome="unreadable", cause=error.cause, line=error.line
    )


def repeat_of(file: str) -> str:
    return f"The same content came as {file}, so this adds nothing."


class _Intake:
    """One source's night. Nothing counts until `_commit`, which is one transaction."""

    def __init__(self, layout: Layout, source: str, recipe: Recipe, files: dict[str, Path]) -> None:
        self.layout, self.source, self.files = layout, source, files
        self.recipe, self.keys = recipe, recipe.text
        with ledger(layout) as db:
            query = "SELECT * FROM batches WHERE source = ? AND role = ? ORDER BY id"
            batches = [Batch(*row) for row in db.execute(query, (source, recipe.role))]
            self.last_id: int = db.execute("SELECT coalesce(max(id), 0) FROM batches").fetchone()[0]
            self.seen: dict[str, tuple[str, str]] = {
                row[0]: (row[1], row[2]) for row in db.execute("SELECT * FROM seen_files")
            }
            self.notes = stored_notes(db)
            self.months = MonthWriter(db, layout, source)
        self.stored_notes = len(self.notes.texts)
        self.by_digest = {batch.digest: batch for batch in batches}
        self.versions: dict[str, list[Batch]] = {}
        for batch in batches:
            self.versions.setdefault(batch.file, []).append(batch)
        self.changed: dict[int, Batch] = {}
        self.sheets: dict[int, str] = {}
        self.hashed: list[tuple[str, str, str]] = []

    def run(self) -> list[Delivery]:
        outcomes, digests = {}, {}
        for name in self.files:
            try:
                digests[name] = self._digest(name)
            except UnreadableFile as error:
                outcomes[name] = refused(self.source, error)
        # Misread values go first, or a new file's reading could be taken for a repeat of one.
        for name in sorted(digests, key=lambda name: self._urgency(digests[name])):
            try:
                outcomes[name] = self._take(name, digests[name])
            except UnreadableFile as error:
                outcomes[name] = refused(self.source, error)
            if self.changed and self.months.held > HELD_READINGS:
                self._commit()
        self._commit()
        return [outcomes[name] for name in self.files]

    def _urgency(self, content: str) -> tuple[int, int]:
        return (0, self.by_digest[content].id) if content in self.by_digest else (1, 0)

    def _digest(self, name: str) -> str:
        now = signature(self.files[name], name)
        if name in self.seen and self.seen[name][0] == now:
            return self.seen[name][1]
        self.hashed.append((name, now, content := digest(self.files[name], name)))
        return content

    def _known(self, name: str, content: str) -> Batch | None:
        own, batch = self.versions.get(name), self.by_digest.get(content)
        if own and own[-1].digest == content:
            return own[-1]
        if self.recipe.role == "plant":
            return batch
        if own:  # a lab file's edit replaces its rows, even an edit that undoes another
            return None
        if batch and batch.file not in self.files:  # renamed: later edits are of the same file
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
        if batch is None or batch.recipe != self.keys:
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
            self.sheets[batch.id], batch.rows = sheet.to_json(), len(sheet.line)
        else:
            batch.rows, remarks = self._read_export(name, batch)
        if batch.id > self.last_id:
            self.last_id, self.by_digest[batch.digest] = batch.id, batch
            self.versions.setdefault(name, []).append(batch)
        batch.recipe, batch.remarks = self.keys, json.dumps(remarks)
        self.changed[batch.id] = batch

    def _read_export(self, name: str, batch: Batch) -> tuple[int, list[str]]:
        export = read_export(self.files[name], name, self.recipe, self.notes, batch.id)
        earlier = [old for old in self.versions.get(batch.file, []) if old.id <= batch.id]
        versions, cause = [old.id for old in earlier], f"{batch.id} {batch.digest} {self.keys}"
        if earlier and earlier[-1].recipe != self.keys:
            misread = {}
            with suppress(UnreadableFile):  # reading it the old way shows what to take back
                old = Recipe.model_validate_json(earlier[-1].recipe)
                misread = read_export(self.files[name], name, old, self.notes, batch.id).series
            self.months.replace(misread, export.series, cause, versions)
        elif corrected := self.months.add(export.series, cause, versions):
            told = f"Corrects {count(corrected, 'earlier reading')}, kept on record."
            return export.rows, [*export.remarks, told]
        return export.rows, export.remarks

    def _commit(self) -> None:
        if not self.changed and not self.hashed:
            return
        months = self.months.write()
        with ledger(self.layout, write=True) as db:
            notes = list(enumerate(self.notes.texts))[self.stored_notes :]
            for table, rows in (
                ("batches", [astuple(batch) for batch in self.changed.values()]),
                ("lab_sheets", list(self.sheets.items())),
                ("seen_files", self.hashed),
                ("cell_notes", notes),
                ("reading_months", months),
            ):
                if rows:
                    blanks = ", ".join("?" * len(rows[0]))
                    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({blanks})", rows)
        self.changed, self.sheets, self.hashed = {}, {}, []
        self.stored_notes = len(self.notes.texts)

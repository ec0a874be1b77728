"""What ingesting has stored, as the site declares it now."""

import sqlite3
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from corrocast.config.site import Site
from corrocast.config.study import Study
from corrocast.config.variable import fed_by
from corrocast.domain.arrays import Ints
from corrocast.domain.readings import EVER, Readings
from corrocast.domain.specimens import LabRows
from corrocast.sources.batches import Batch, all_batches, citations, marked, sheet_batches
from corrocast.sources.deliveries import Series, as_readings
from corrocast.sources.lab_changes import without_deleted
from corrocast.sources.lab_files import Sheet
from corrocast.sources.lab_rows import current_rows, lab_rows
from corrocast.sources.month_files import month_edges, stored_months
from corrocast.sources.months import live
from corrocast.sources.numbers import Notes
from corrocast.sources.other_waters import OtherWater, without_other_waters
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


def stored_notes(db: sqlite3.Connection) -> Notes:
    return Notes(["", *(row[0] for row in db.execute("SELECT text FROM cell_notes ORDER BY id"))])


def _columns(site: Site, circuit: str, source: str) -> dict[str, list[str]]:
    variables = fed_by(source, site.circuit(circuit).variables)
    return {key: site.sources[source].names_of(v.column or key) for key, v in variables.items()}


def load_readings(
    site: Site, layout: Layout, circuit: str, start: int = -EVER, end: int = EVER
) -> dict[str, Readings]:
    """Gives the current values of each sensor and probe, in the months that a period touches."""
    return load_circuit(site, layout, circuit, start, end)[0]


def load_circuit(
    site: Site, layout: Layout, circuit: str, start: int = -EVER, end: int = EVER
) -> tuple[dict[str, Readings], list[OtherWater]]:
    """Gives the readings, and the files that were left out as being of another water."""
    declared = site.circuit(circuit)
    with ledger(layout) as db:
        months = {source: stored_months(db, layout, source) for source in declared.sources}
        files, notes, withdrawn = citations(db), stored_notes(db).texts, marked(db, "withdrawals")
        origins = {batch.id: (batch.source, batch.file) for batch in all_batches(db)}
    parts: dict[str, list[Series]] = {key: [] for key in declared.variables}
    for source, stored in months.items():
        columns = _columns(site, circuit, source)
        for name, month in stored.items():
            first, after = month_edges(name)
            if after <= start or end <= first:
                continue
            found = month.read([column for names in columns.values() for column in names])
            for key, names in columns.items():
                for column in (column for column in names if column in found):
                    series = live(found[column], withdrawn).without_repeats()
                    parts[key].append(series.without_deleted())
    parts, others = without_other_waters(site, declared, parts, origins)
    variables = declared.variables.items()
    return {key: as_readings(parts.pop(key), v, files, notes) for key, v in variables}, others


def _spans(db: sqlite3.Connection, table: str, source: str) -> Ints:
    """Gives each marked batch with its first and last time. An unknown span covers every month."""
    rows = db.execute(
        f"SELECT id, coalesce(first, ?), coalesce(last, ?) FROM {table} JOIN batches ON id = batch "
        "LEFT JOIN batch_spans USING (batch) WHERE source = ? ORDER BY id",
        (-EVER, EVER, source),
    )
    return np.array([tuple(row) for row in rows], np.int64).reshape(-1, 3)


def revisions(site: Site, layout: Layout, circuit: str) -> dict[str, str]:
    """Gives each UTC month a fingerprint that changes when its readings may have."""
    declared = site.circuit(circuit)
    meaning = {
        key: (v.kind, v.column_unit, v.saturates_at) for key, v in declared.variables.items()
    }
    found: dict[str, list[object]] = {}
    with ledger(layout) as db:
        for source in declared.sources:
            columns = _columns(site, circuit, source)
            marks = {mark: _spans(db, mark, source) for mark in ("withdrawals", "replaced_batches")}
            for name, month in stored_months(db, layout, source).items():
                for key, names in columns.items():
                    for revision in filter(None, map(month.revisions.get, names)):
                        found.setdefault(name, []).append((key, meaning[key], revision))
                first, after = month_edges(name)
                for mark, spans in marks.items():
                    batches = spans[(spans[:, 1] < after) & (spans[:, 2] >= first), 0]
                    if len(batches) and name in found:
                        found[name].append((mark, batches.tolist()))
    return {name: digest(found[name]) for name in sorted(found)}


def study_revision(site: Site, layout: Layout, study: str) -> str:
    """Gives a fingerprint that changes when the study's rows may have."""
    declared = site.labs[study]
    with ledger(layout) as db:
        replaced = marked(db, "replaced_batches")
        batches = [
            (batch.file, batch.digest, batch.recipe, int(batch.id in replaced), batch.source)
            for batch in sheet_batches(db, declared.sources)
        ]
    materials = {name: material.density for name, material in site.materials.items()}
    return digest(batches, declared.model_dump_json(), materials)


def source_sheets(
    db: sqlite3.Connection, sources: Collection[str], latest: bool = False
) -> list[tuple[Batch, Sheet]]:
    """Gives the sheets that count, or each file's `latest`, in the order of their arrival."""
    batches = sheet_batches(db, sources)
    if latest:
        last = {(batch.source, batch.file): batch for batch in batches}
        batches = [batch for batch in batches if last[batch.source, batch.file] is batch]
    query = "SELECT sheet FROM lab_sheets WHERE batch = ?"
    return [(b, Sheet.from_json(db.execute(query, (b.id,)).fetchone()[0])) for b in batches]


def stored_sheets(db: sqlite3.Connection, study: Study) -> dict[int, tuple[str, Sheet]]:
    """Gives each file and sheet that counts, by batch, in the order of their arrival."""
    stored, fetched = source_sheets(db, study.sources), marked(db, "fetches")
    queries = {batch.file for batch, _ in stored if batch.id in fetched}
    kept = without_deleted(study, [(batch.file, sheet) for batch, sheet in stored], queries)
    return {batch.id: pair for (batch, _), pair in zip(stored, kept, strict=True)}


def load_lab_rows(site: Site, layout: Layout, study: str) -> LabRows:
    declared = site.labs[study]
    with ledger(layout) as db:
        sheets, cited = stored_sheets(db, declared), citations(db)
    names = {id(sheet): cited[batch][0] for batch, (_, sheet) in sheets.items()}
    rows = current_rows(declared, list(sheets.values()))
    return lab_rows(site, declared, [replace(row, file=names[id(row.sheet)]) for row in rows])

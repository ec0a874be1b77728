"""What ingesting has stored, as the site declares it now."""

import sqlite3
from dataclasses import replace

import numpy as np

from corrocast.config.site import Site
from corrocast.config.study import Study
from corrocast.config.variable import fed_by
from corrocast.domain.arrays import Ints
from corrocast.domain.readings import EVER, Readings
from corrocast.domain.specimens import LabRows
from corrocast.sources.batches import Batch, citations, marked
from corrocast.sources.deliveries import Series, as_readings
from corrocast.sources.lab_changes import without_deleted
from corrocast.sources.lab_files import Sheet
from corrocast.sources.lab_rows import current_rows, lab_rows
from corrocast.sources.month_files import stored_months
from corrocast.sources.months import live
from corrocast.sources.numbers import Notes
from corrocast.sources.other_waters import OtherWater, without_other_waters
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

_ORIGINS = "SELECT id, source, file FROM batches"
_STANDING = (
    "FROM batches JOIN lab_sheets ON batch = id "
    "WHERE source = :source AND id NOT IN (SELECT batch FROM withdrawals)"
)


def stored_notes(db: sqlite3.Connection) -> Notes:
    return Notes(["", *(row[0] for row in db.execute("SELECT text FROM cell_notes ORDER BY id"))])


def _columns(site: Site, circuit: str, source: str) -> dict[str, list[str]]:
    variables = fed_by(source, site.circuit(circuit).variables)
    return {key: site.sources[source].names_of(v.column or key) for key, v in variables.items()}


def _edges(month: str) -> Ints:
    return (np.datetime64(month) + np.arange(2)).astype("datetime64[ms]").view(np.int64)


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
        origins = {row[0]: (row[1], row[2]) for row in db.execute(_ORIGINS)}
    parts: dict[str, list[Series]] = {key: [] for key in declared.variables}
    for source, stored in months.items():
        columns = _columns(site, circuit, source)
        for month in (m for n, m in stored.items() if start < _edges(n)[1] and _edges(n)[0] < end):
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
                first, after = _edges(name)
                for mark, spans in marks.items():
                    batches = spans[(spans[:, 1] < after) & (spans[:, 2] >= first), 0]
                    if len(batches) and name in found:
                        found[name].append((mark, batches.tolist()))
    return {name: digest(found[name]) for name in sorted(found)}


def _lab_batches(db: sqlite3.Connection, study: Study, fields: str) -> list[sqlite3.Row]:
    query = (
        f"SELECT {fields}, source FROM batches JOIN lab_sheets ON batch = id "
        "WHERE id NOT IN (SELECT batch FROM withdrawals) ORDER BY id"
    )
    return [row for row in db.execute(query) if row["source"] in study.sources]


def study_revision(site: Site, layout: Layout, study: str) -> str:
    """Gives a fingerprint that changes when the study's rows may have."""
    declared = site.labs[study]
    with ledger(layout) as db:
        fields = "file, digest, recipe, id IN (SELECT batch FROM replaced_batches)"
        batches = [tuple(row) for row in _lab_batches(db, declared, fields)]
    materials = {name: material.density for name, material in site.materials.items()}
    return digest(batches, declared.model_dump_json(), materials)


def stored_sheets(db: sqlite3.Connection, study: Study) -> dict[int, tuple[str, Sheet]]:
    """Gives each file and sheet that counts, by batch, in the order of their arrival."""
    batches = _lab_batches(db, study, "id, file, sheet")
    sheets, fetched = (
        [(row["file"], Sheet.from_json(row["sheet"])) for row in batches],
        marked(db, "fetches"),
    )
    queries = {row["file"] for row in batches if row["id"] in fetched}
    return dict(
        zip((row["id"] for row in batches), without_deleted(study, sheets, queries), strict=True)
    )


def source_sheets(
    db: sqlite3.Connection, source: str, latest: bool = False
) -> list[tuple[Batch, Sheet]]:
    """Gives a source's sheets that count, or each file's `latest`, in the order of arrival."""
    only = f"AND id IN (SELECT max(id) {_STANDING} GROUP BY file)" if latest else ""
    rows = db.execute(f"SELECT batches.*, sheet {_STANDING} {only} ORDER BY id", {"source": source})
    return [(Batch(*row[:-1]), Sheet.from_json(row["sheet"])) for row in rows]


def load_lab_rows(site: Site, layout: Layout, study: str) -> LabRows:
    declared = site.labs[study]
    with ledger(layout) as db:
        sheets, cited = stored_sheets(db, declared), citations(db)
    names = {id(sheet): cited[batch][0] for batch, (_, sheet) in sheets.items()}
    rows = current_rows(declared, list(sheets.values()))
    return lab_rows(site, declared, [replace(row, file=names[id(row.sheet)]) for row in rows])

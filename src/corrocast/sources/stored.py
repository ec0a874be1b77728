"""What ingesting has stored, as the site declares it now."""

import sqlite3

import numpy as np

from corrocast.domain.digests import digest
from corrocast.domain.readings import Readings
from corrocast.domain.site import Site
from corrocast.domain.specimens import LabRows
from corrocast.domain.study import Study
from corrocast.sources.lab import Sheet
from corrocast.sources.months import live, stored_months
from corrocast.sources.numbers import Notes
from corrocast.sources.series import Series, as_readings
from corrocast.sources.specimens import current_rows, lab_rows
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


def stored_notes(db: sqlite3.Connection) -> Notes:
    return Notes(["", *(row[0] for row in db.execute("SELECT text FROM cell_notes ORDER BY id"))])


def _columns(site: Site, circuit: str, source: str) -> dict[str, list[str]]:
    variables = site.circuit(circuit).variables
    return {key: site.sources[source].names_of(v.column or key) for key, v in variables.items()}


def load_readings(
    site: Site, layout: Layout, circuit: str, start: int | None = None, end: int | None = None
) -> dict[str, Readings]:
    """The current values in [start, end), in ms since the epoch, by variable key."""
    declared = site.circuit(circuit)
    with ledger(layout) as db:
        months = {source: stored_months(db, layout, source) for source in declared.sources}
        rows = db.execute("SELECT id, file, received FROM batches")
        files, notes = {row[0]: (row[1], row[2]) for row in rows}, stored_notes(db).texts
    limits = np.iinfo(np.int64)
    bounds = [limits.min if start is None else start, limits.max if end is None else end]
    parts: dict[str, list[Series]] = {key: [] for key in declared.variables}
    for source, stored in months.items():
        columns = _columns(site, circuit, source)
        for name, month in stored.items():
            first, after = (
                (np.datetime64(name) + np.arange(2)).astype("datetime64[ms]").view(np.int64)
            )
            if after <= bounds[0] or first >= bounds[1]:
                continue
            found = month.read([column for names in columns.values() for column in names])
            for key, names in columns.items():
                for series in (live(found[column]) for column in names if column in found):
                    parts[key].append(series.take(slice(*np.searchsorted(series.time, bounds))))
    return {
        key: as_readings(parts.pop(key), v, files, notes) for key, v in declared.variables.items()
    }


def revisions(site: Site, layout: Layout, circuit: str) -> dict[str, str]:
    """For each UTC month with readings, a fingerprint that changes when they may have."""
    declared = site.circuit(circuit)
    meaning = {
        key: (v.kind, v.column_unit, v.saturates_at) for key, v in declared.variables.items()
    }
    found: dict[str, list[object]] = {}
    with ledger(layout) as db:
        for source in declared.sources:
            columns = _columns(site, circuit, source)
            for name, month in stored_months(db, layout, source).items():
                for key, names in columns.items():
                    for revision in filter(None, map(month.revisions.get, names)):
                        found.setdefault(name, []).append((key, meaning[key], revision))
    return {name: digest(found[name]) for name in sorted(found)}


def _lab_batches(db: sqlite3.Connection, study: Study, fields: str) -> list[sqlite3.Row]:
    query = f"SELECT {fields}, source FROM batches JOIN lab_sheets ON batch = id ORDER BY id"
    return [row for row in db.execute(query) if row["source"] in study.sources]


def study_revision(site: Site, layout: Layout, study: str) -> str:
    """Changes when the study's rows may have."""
    declared = site.studies[study]
    with ledger(layout) as db:
        batches = [tuple(row) for row in _lab_batches(db, declared, "file, digest, recipe")]
    materials = {name: material.density for name, material in site.materials.items()}
    return digest(batches, declared.model_dump_json(), materials)


def load_lab_rows(site: Site, layout: Layout, study: str) -> LabRows:
    declared = site.studies[study]
    with ledger(layout) as db:
        batches = _lab_batches(db, declared, "file, sheet")
    sheets = [(row["file"], Sheet.from_json(row["sheet"])) for row in batches]
    return lab_rows(site, declared, current_rows(declared, sheets))

"""Lists the stored values that later deliveries replaced, and has a source fetched again."""

from collections.abc import Iterator
from datetime import date, datetime
from math import isnan
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.errors import ConfigurationError
from corrocast.records.screening import Delivery
from corrocast.screening.clock import local
from corrocast.sources.batches import citations, marked
from corrocast.sources.deliveries import Series
from corrocast.sources.lab_changes import Cell, changes_on_record
from corrocast.sources.month_files import stored_months
from corrocast.sources.months import live
from corrocast.sources.stored import source_sheets, stored_notes
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


class Correction(NamedTuple):
    time: datetime | None  # A plant's reading has a time, and a lab's row may have an id.
    id: str | None
    column: str
    old: Cell
    new: Cell  # A value that was deleted has none.
    file: str
    line: int | None
    received: datetime
    old_file: str
    old_line: int


def _check_name(site: Site, source: str) -> None:
    if source not in site.sources:
        raise ConfigurationError(f"unknown source {source!r}; {suggest(source, site.sources)}")


def _cell(series: Series, row: int, notes: list[str]) -> Cell:
    value = float(series.value[row])
    return notes[series.note[row]] or (None if isnan(value) else value)


def _of_plant(db: Connection, site: Site, layout: Layout, source: str) -> Iterator[Correction]:
    cited, notes, withdrawn = citations(db), stored_notes(db).texts, marked(db, "withdrawals")
    for month in stored_months(db, layout, source).values():
        for column, stored in month.read(list(month.revisions)).items():
            series = live(stored, withdrawn).without_repeats()
            again = (np.diff(series.time) == 0) & (np.diff(series.batch) != 0)
            for row in np.flatnonzero(again & ~series.deleted[:-1]).tolist():
                file, received = cited[series.batch[row + 1]]
                yield Correction(
                    local(int(series.time[row]), site.zone),
                    None,
                    column,
                    _cell(series, row, notes),
                    _cell(series, row + 1, notes),
                    file,
                    int(series.line[row + 1]) or None,
                    local(received, site.zone),
                    cited[series.batch[row]][0],
                    int(series.line[row]),
                )


def _of_lab(db: Connection, site: Site, source: str) -> Iterator[Correction]:
    cited = citations(db)
    for change in changes_on_record(
        site, source, source_sheets(db, [source]), marked(db, "fetches")
    ):
        file, received = cited[change.batch]
        yield Correction(
            None,
            change.id or None,
            change.column,
            change.old,
            change.new,
            file,
            change.line,
            local(received, site.zone),
            cited[change.old_batch][0],
            change.old_line,
        )


def corrections(site: Site, layout: Layout, source: str) -> list[Correction]:
    """Gives readings by their time, and then a lab's cells by their arrival."""
    _check_name(site, source)
    with ledger(layout) as db:
        readings = sorted(_of_plant(db, site, layout, source), key=lambda c: c.time or c.received)
        return [*readings, *_of_lab(db, site, source)]


def with_corrections(
    layout: Layout, deliveries: list[Delivery], night: date, reported: bool
) -> list[Delivery]:
    """Marks the files whose corrections belong on this night's page.

    A run that writes no page of the whole site leaves them for the next one that does.
    """
    with ledger(layout, write=True) as db:
        if reported:
            db.execute("UPDATE corrections SET night = ? WHERE night IS NULL", (str(night),))
        rows = db.execute(
            "SELECT source, file, account FROM corrections JOIN batches ON id = batch "
            "WHERE coalesce(night, :night) = :night "
            "AND batch NOT IN (SELECT batch FROM withdrawals) ORDER BY id",
            {"night": str(night)},
        )
        told = {(source, file): account for source, file, account in rows}
    return [
        file.model_copy(update={"corrects": told[key]})
        if (key := (file.source, file.file)) in told
        else file
        for file in deliveries
    ]


def refetch(site: Site, layout: Layout, source: str, since: date | None) -> None:
    """Has the next run ask for a source's rows again. The caller holds the site's lock."""
    _check_name(site, source)
    if not site.sources[source].database:
        raise ConfigurationError(
            f"{source!r} is not a database. Its files are read when they change."
        )
    with ledger(layout, write=True) as db:
        db.execute(
            "UPDATE fetch_marks SET resume = min(coalesce(resume, :day), :day) "
            "WHERE source = :source",
            {"day": str(since or site.sources[source].history_from), "source": source},
        )

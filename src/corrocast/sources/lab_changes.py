"""Compares the versions of a lab's rows, to find the cells that were replaced or deleted."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import isfinite
from typing import NamedTuple

import numpy as np

from corrocast.config.site import Site
from corrocast.config.source import folded
from corrocast.config.study import Study
from corrocast.sources.batches import Batch
from corrocast.sources.lab_files import Sheet
from corrocast.sources.recipes import label_column

Cell = float | str | None

_MOST_CANDIDATES = 2000  # Among more new rows than this, a likeness to an old one means little.


class Change(NamedTuple):
    id: str
    column: str
    old: Cell
    new: Cell
    old_batch: int
    old_line: int
    batch: int
    line: int | None  # A row that was deleted has none.


def take_rows(sheet: Sheet, rows: Sequence[int]) -> Sheet:
    return replace(
        sheet,
        line=[sheet.line[row] for row in rows],
        text={column: [cells[row] for row in rows] for column, cells in sheet.text.items()},
        value={column: [cells[row] for row in rows] for column, cells in sheet.value.items()},
        note={column: [cells[row] for row in rows] for column, cells in sheet.note.items()},
    )


def ids_of(sheet: Sheet, column: str | None) -> list[str]:
    return [*map(folded, sheet.text.get(column or "", [""] * len(sheet.line)))]


def id_column(site: Site, source: str) -> str | None:
    studies = (study for study in site.labs.values() if source in study.sources)
    return next((label_column(study, study.id) for study in studies if study.id), None)


def without_deleted(
    study: Study, sheets: list[tuple[str, Sheet]], queries: Collection[str]
) -> list[tuple[str, Sheet]]:
    """Takes the ids that a query no longer gives out of its earlier results.

    A file's next version may hold only the new rows, but a query's result is always whole.
    """
    if not study.id:
        return sheets
    column, kept = label_column(study, study.id), []
    present = {file: set(ids_of(last, column)) for file, last in dict(sheets).items()}
    for file, sheet in sheets:
        if file in queries:
            names = enumerate(ids_of(sheet, column))
            sheet = take_rows(sheet, [row for row, name in names if name in present[file]])
        kept.append((file, sheet))
    return kept


class _Row(NamedTuple):
    batch: Batch
    sheet: Sheet
    place: int

    def cell(self, column: str) -> Cell:
        """A number is the same however it is spelled, but a date is shown as it was written."""
        text, values = self.sheet.text[column][self.place], self.sheet.value.get(column)
        if values is None or self.sheet.note[column][self.place] or not _is_number(text):
            return text or None
        return values[self.place] if isfinite(values[self.place]) else text


def _is_number(text: str) -> bool:
    return sum(map(text[1:].count, "-/:")) < 2 and text.count(".") < 2


def _differences(name: str, old: _Row, new: _Row | None, batch: Batch) -> Iterator[Change]:
    line = new.sheet.line[new.place] if new else None
    for column in (column for column in old.sheet.text if not new or column in new.sheet.text):
        before, after = old.cell(column), new.cell(column) if new else None
        if before != after and before is not None:
            old_line = old.sheet.line[old.place]
            yield Change(name, column, before, after, old.batch.id, old_line, batch.id, line)


def _unmatched(rows: list[_Row], others: list[_Row], columns: list[str]) -> list[_Row]:
    spare, left = Counter(tuple(map(row.cell, columns)) for row in others), []
    for row in rows:
        spare[cells := tuple(map(row.cell, columns))] -= 1
        if spare[cells] < 0:
            left.append(row)
    return left


def _paired(old: list[_Row], new: list[_Row]) -> Iterator[tuple[_Row, _Row | None]]:
    """Gives each row without an id that has gone, with the new row that is most like it."""
    if not old:
        return
    columns = [column for column in old[0].sheet.text if not new or column in new[0].sheet.text]
    come = _unmatched(new, old, columns)[:_MOST_CANDIDATES]
    codes = np.array([[hash(row.cell(column)) for column in columns] for row in come], np.int64)
    free = np.ones(len(come), bool)
    for row in _unmatched(old, new, columns):
        if free.any():
            alike = (codes == [hash(row.cell(column)) for column in columns]).sum(axis=1) * free
            if 2 * alike[best := int(alike.argmax())] >= len(columns):
                free[best] = False
                yield row, come[best]
                continue
        yield row, None


def lab_changes(
    site: Site, source: str, sheets: list[tuple[Batch, Sheet]], fetched: Collection[int]
) -> Iterator[Change]:
    """Gives the replaced cells among a source's sheets, which are in the order of their arrival."""
    if any(source in logs.sources for logs in site.logs.values()):
        return  # A log is stored whole, and has no cells to compare.
    column = id_column(site, source)
    current: dict[str, _Row] = {}
    said: dict[str, dict[str, _Row]] = {}  # These are the rows with an id, by file.
    unnamed: dict[str, list[_Row]] = {}
    for batch, sheet in sheets:
        names, own = ids_of(sheet, column), said.setdefault(batch.file, {})
        rows = [_Row(batch, sheet, place) for place in range(len(names))]
        named = {name: row for name, row in zip(names, rows, strict=True) if name}
        for name, row in named.items():
            shown = sheet.text[column or ""][row.place]
            # A row that its file only repeats does not undo a correction made elsewhere.
            if name not in own or _edited(own[name], row):
                if name in current:
                    yield from _differences(shown, current[name], row, batch)
                current[name] = row
            own[name] = row
        for name in sorted(own.keys() - named.keys()) if batch.id in fetched else ():
            gone = own.pop(name)
            yield from _differences(gone.sheet.text[column or ""][gone.place], gone, None, batch)
            current.pop(name, None)
        bare = [row for name, row in zip(names, rows, strict=True) if not name]
        for old, new in _paired(unnamed.get(batch.file, []), bare):
            yield from _differences("", old, new, batch)
        unnamed[batch.file] = bare


def changes_on_record(
    site: Site, source: str, sheets: list[tuple[Batch, Sheet]], fetched: Collection[int]
) -> list[Change]:
    """Gives those of all the source's sheets that count, and of the dropped ones between them."""
    recorded = {batch.id: sheet.changes for batch, sheet in sheets if sheet.changes is not None}
    found = [c for c in lab_changes(site, source, sheets, fetched) if c.batch not in recorded]
    found += [Change(*row) for rows in recorded.values() for row in rows]
    return sorted(found, key=lambda change: change.batch)


def _edited(old: _Row, new: _Row) -> bool:
    shared = old.sheet.text.keys() & new.sheet.text.keys()
    return any(old.sheet.text[c][old.place] != new.sheet.text[c][new.place] for c in shared)

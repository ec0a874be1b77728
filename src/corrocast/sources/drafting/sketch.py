"""Finds a file's tables and samples their columns, before anything is declared."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from corrocast.config.source import Source, folded
from corrocast.domain.arrays import Ints
from corrocast.sources.drafting.columns import Column, cells_at, spread
from corrocast.sources.drafting.headings import is_rate_unit, says, split_unit
from corrocast.sources.drafting.vocabulary import CORROSION
from corrocast.sources.formats.grid import Grid, Row, Unreadable
from corrocast.sources.grids import open_grids
from corrocast.sources.lab_files import is_unit
from corrocast.sources.numbers import Notes, read_numbers, spelling
from corrocast.sources.stamps import DATE, looks_dated
from corrocast.sources.table import SUMMARY, FileTable, distinct

CLOCK = re.compile(r"(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?")
HEADER_ROWS = 120  # Titles and a logger's details end within this many rows.
UNIT_ROWS = 8  # Up to this many rows of units and descriptions may follow a header.
UNIT_SCORE = 0.6  # A unit counts for less than a name, so that a row of units is not the header.
RATE_SCORE = 1000  # A table that names a corrosion rate outranks any wider one.
DECIMAL_ROWS = 5000  # This many rows show the decimal mark, if any do.

Keys = dict[str, tuple[object, str]]  # Each of a source's keys has the reason for its guess.


@dataclass(eq=False)
class Sketch:
    """Holds one table. Each guess moves the columns that it explains out of `columns`."""

    path: Path
    table: FileTable
    rows: Ints  # These are the rows of data.
    columns: list[Column]
    titles: list[str]  # These are the lines above the header.
    keys: Keys = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    dates: list[Column] = field(default_factory=list)
    times: Ints | None = None  # Each row has its time here, once a feed has needed it.

    def __post_init__(self) -> None:
        self.headings = frozenset(map(folded, self.table.places))

    def take(self, key: str, column: Column, why: str = "") -> None:
        self.keys[key] = column.heading, why
        self.columns.remove(column)

    def leave_out(self, column: Column, why: str) -> None:
        self.remarks.append(f'The column "{column.heading}" is left out: {why}.')
        if column in self.columns:
            self.columns.remove(column)

    def within(self, column: Column, rows: Ints) -> Column:
        sample = cells_at(self.table, column.heading, spread(rows))
        return Column(column.heading, rows, sample, column.below)

    def texts(self, column: Column, rows: Ints) -> Counter[str]:
        """Counts every cell, since a sample may miss a rare one."""
        cells, which = distinct(self.table.text(column.heading))
        counts = Counter[str]()
        for code, count in enumerate(np.bincount(which[rows]).tolist()):
            counts[cells[code]] += count
        return +counts


def _is_data(cell: str) -> bool:
    found = spelling(cell)
    return bool((found.by_mark and not found.note) or DATE.match(cell) or CLOCK.fullmatch(cell))


def _header(grid: Grid) -> tuple[float, Row] | None:
    """Finds the row with the most different names that stand above data."""
    rows = [row for row in grid.head[:HEADER_ROWS] if any(cell.strip() for cell in row.cells)]
    if grid.below is not None:  # Its header is kept apart from its rows.
        return len(rows[0].cells), rows[0]
    data = [sum(_is_data(cell.strip()) for cell in row.cells) for row in rows]
    scored: list[tuple[float, Row]] = []
    for place, row in enumerate(rows):
        below = [
            rows[p] for p in range(place + 1, min(place + 1 + UNIT_ROWS, len(rows))) if data[p]
        ]
        width = max((len(other.cells) for other in below), default=0)
        names = {cell.strip() for cell in row.cells[:width]} - {""}
        score = sum(-1 if _is_data(name) else UNIT_SCORE if is_unit(name) else 1 for name in names)
        if score > 1:
            scored.append((score, row))
    return max(scored, key=lambda entry: entry[0], default=None)


def _has_rate(header: Row) -> bool:
    return any(
        says(cell, rf"{CORROSION}|\brate\b") or is_rate_unit(split_unit(cell)[1])
        for cell in header.cells
    )


def sketches(path: Path, encoding: str | None) -> list[Sketch]:
    """Gives the file's table, or that of each sheet, with the likeliest first."""
    grids = open_grids(path, Source(files="*", encoding=encoding))
    found = [(*best, grid) for grid in grids if (best := _header(grid))]
    if not found:
        raise Unreadable("no table was found: it needs a row of names above rows of values")
    found.sort(key=lambda entry: -entry[0] - _has_rate(entry[1]) * RATE_SCORE)
    results = [_sketch(path, grid, row) for _, row, grid in found[: None if grids[0].sheet else 1]]
    for result in results:
        if encoding and result.table.grid.separator:
            result.keys["encoding"] = encoding, ""
        if results[1:]:
            result.keys["sheet"] = result.table.grid.sheet, ""
        _guess_decimal(result)
    return results


def _sketch(path: Path, grid: Grid, header: Row) -> Sketch:
    names = [cell.strip() for cell in header.cells]
    counts, remarks = Counter(names), []
    places = {name: place for place, name in enumerate(names) if name and counts[name] == 1}
    for place, name in enumerate(names):
        cells = grid.sample(header, place)
        if name not in places and looks_dated(cells):
            places[f"column {place + 1}"] = place
        elif name not in places and (name or "".join(cells).strip()):
            why = f'several are named "{name}"' if name else "it has no heading"
            remarks.append(f"Column {place + 1} is left out: {why}.")
    places = dict(sorted(places.items(), key=lambda entry: entry[1]))
    if not places:
        raise Unreadable("no column has a name of its own", header.line)
    table = FileTable(grid, header, places, grid.body(header, list(places.values())), [])
    start, latest = 0, min(len(table), UNIT_ROWS)
    while start < latest and not any(_is_data(table.cell(name, start)) for name in places):
        start += 1
    rows = _data_rows(table, start)
    columns = [
        Column(
            name,
            rows,
            cells_at(table, name, spread(rows)),
            [table.cell(name, row) for row in range(start)],
        )
        for name in places
    ]
    titles = [" ".join(row.cells).strip() for row in grid.head if row.line < header.line]
    return Sketch(path, table, rows, columns, list(filter(None, titles)), remarks=remarks)


def _data_rows(table: FileTable, start: int) -> Ints:
    """Leaves out blank rows, titles, repeated headers and totals."""
    filled, repeats = np.zeros((2, len(table)), int)
    for name in table.places:
        filled += table.text(name).is_valid().to_numpy(zero_copy_only=False)
    total = np.zeros(len(table), bool)
    for name in list(table.places)[:2]:
        cells, which = distinct(table.text(name))
        repeats += np.array([cell == name for cell in cells])[which]
        if name == next(iter(table.places)):
            total = np.array([bool(SUMMARY.fullmatch(cell)) for cell in cells])[which]
    keep = (filled >= min(2, len(table.places))) & (repeats == 0) & ~total
    return np.flatnonzero(keep & (np.arange(len(table)) >= start))


def _guess_decimal(result: Sketch) -> None:
    """Declares the decimal mark even where this file settles it, since a shorter one may not."""
    table = result.table
    numeric = [column for column in result.columns if column.numeric]
    proofs = {mark for c in numeric for cell in c.cells for mark in spelling(cell).proves}
    if proofs == {","}:
        result.keys["decimal"] = ",", "the numbers have decimal commas"
        return
    try:
        every = np.arange(len(table)) < DECIMAL_ROWS
        read_numbers(table, [c.heading for c in numeric], Source(files="*"), Notes(), every)
    except Unreadable:
        commas = any("," in cell for column in numeric for cell in column.cells)
        mark = "," if commas and table.grid.separator != "," else "."
        result.keys["decimal"] = mark, f"the file does not show whether 2{mark}450 is 2.45 or 2450"

"""Reads a workbook's sheets, in which each cell has a type of its own."""

from datetime import date, datetime, time, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corrocast.config.source import folded
from corrocast.config.strict import suggest
from corrocast.sources.formats.grid import HEAD_LINES, Body, Grid, Row, Typed, Unreadable
from corrocast.sources.formats.xlsx_parts import percent_cells, stray_cell

MAX_WORKBOOK_BYTES = 300 << 20  # A workbook is unpacked whole in memory.
_ROUNDING = timedelta(microseconds=500)  # A serial's last digits are rounding.


def _spelled(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime):
        return (cell + _ROUNDING).isoformat(" ", "milliseconds")
    if isinstance(cell, timedelta):  # A clock in the format [h]:mm is one, and may be 24:00.
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02d}:{minutes % 60:02d}:{seconds:02d}"
    return str(getattr(cell, "value", cell))  # An error cell has its text there.


def _moment(cell: object) -> datetime | None:
    if isinstance(cell, datetime):
        return cell + _ROUNDING
    return datetime.combine(cell, time()) if isinstance(cell, date) else None


def _typed(cells: list[object]) -> Typed:
    """Gives a column's numbers or its stamps, whichever it has more of."""
    numbers = [cell if type(cell) in (int, float) else None for cell in cells]
    moments = [_moment(cell) for cell in cells]
    if moments.count(None) < numbers.count(None):
        return pa.array(moments, pa.timestamp("ms"))
    return pa.array(numbers, pa.float64())


def sheet_grids(path: Path, wanted: str | None) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise Unreadable(f"a workbook may have {MAX_WORKBOOK_BYTES >> 20} MB; save it as CSV")
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            names = [sheet.name for sheet in sheets if folded(sheet.name) == folded(wanted)]
            if not names:
                hint = suggest(wanted, book.sheet_names)
                raise Unreadable(f"no sheet is named {wanted!r}; {hint}")
        if fault := stray_cell(path, names):
            raise Unreadable(fault)
        return [
            _sheet_grid(path, book.get_sheet_by_name(name, load_merged_cells=True))
            for name in names
        ]
    except CalamineError as error:
        raise Unreadable(f"the workbook is damaged, locked or half-written ({error})") from None


def _sheet_grid(path: Path, sheet: Any) -> Grid:
    cells = partial(sheet.to_python, skip_empty_area=False, preserve_errors=True)
    percents, fractions = cache(partial(percent_cells, path, sheet.name)), set[int]()

    def body(header: Row, places: list[int]) -> Body:
        rows, wanted = cells(), set(places) - fractions
        for row, place in percents():
            if place in wanted and row < len(rows) and type(rows[row][place]) in (int, float):
                # The cell holds 0.13 and shows 13%, as its sheet does when it is saved as CSV.
                rows[row][place] = float(f"{rows[row][place] * 100:.15g}")
        # A merged cell holds the value of each replicate.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if top >= header.line and rows and left < len(rows[0]):
                for merged in rows[top + 1 : bottom + 1]:
                    merged[left] = rows[top][left]
        columns = {place: [row[place] for row in rows[header.line :]] for place in places}
        return Body(
            np.arange(header.line + 1, len(rows) + 1, dtype=np.int32),
            {p: pa.array([_spelled(c) or None for c in columns[p]], pa.string()) for p in places},
            {place: _typed(columns[place]) for place in places},
        )

    head = [Row(n + 1, [*map(_spelled, row)]) for n, row in enumerate(cells(nrows=HEAD_LINES))]
    return Grid(head, body, sheet=sheet.name, fractions=fractions)

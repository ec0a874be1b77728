"""Reads CSV, workbooks and Parquet alike, as rows of text cells with their line numbers."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corrocast.config.source import Source, folded
from corrocast.config.strict import suggest
from corrocast.domain.arrays import Mask
from corrocast.sources.extents import stray_cell

HEAD_LINES = 500  # The header must lie within this many lines.
BLOCK_CHARACTERS = 1 << 21  # An irregular row slows the reading of its own block alone.
MAX_WORKBOOK_BYTES = 300 << 20  # A workbook is unpacked whole in memory.
SAMPLE_CELLS = 20  # This many cells show whether a column holds dates.
RECORD_LINES = 20  # No heading holds more line breaks than this.
MAX_QUOTED_LINES = 1000  # A quote that is still open after this many lines is a stray one.
RECENT_ROWS = 50  # A file's last row is compared with this many before it, to see if it was cut.

Strings = Any  # This is an Arrow array of text, chunked or not, null for an empty cell.
Lines = NDArray[np.int32]


class Unreadable(Exception):
    """Says why a file cannot be read. Whoever knows its name turns this into `UnreadableFile`."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        self.cause, self.line = cause, None if line is None else int(line)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    lines: int = 1  # It is more if a quoted cell holds line breaks.


@dataclass
class Body:
    """Holds some columns of the rows below a header, by their place in it."""

    line: Lines
    text: dict[int, Strings]
    typed: dict[int, Mask] = field(default_factory=dict)  # The file holds these as numbers.
    overlong: list[int] = field(default_factory=list)  # These lines have too many cells.
    short: list[int] = field(default_factory=list)
    bare: set[int] = field(default_factory=set)  # These lines lack even a separator.
    open_place: int | None = None  # The file ends in this cell, without a line break.
    cut_line: int | None = None  # This last line stops short, and was left out.


@dataclass(frozen=True)
class Grid:
    """This is one way to see a file: as a sheet, or as text that is split at one separator."""

    head: list[Row]
    body: Callable[[Row, list[int]], Body]
    separator: str | None = None
    sheet: str | None = None

    def sample(self, header: Row, place: int) -> list[str]:
        """Gives a column's first cells."""
        below = [row for row in self.head if row.line >= header.line + header.lines][:SAMPLE_CELLS]
        return [row.cells[place] for row in below if place < len(row.cells)]


def open_grids(path: Path, source: Source) -> list[Grid]:
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise Unreadable("the file is empty")
    if magic == b"PAR1":
        return [_parquet_grid(path)]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _sheet_grids(path, source.sheet)
    encoding = source.encoding or "utf-8-sig"
    with path.open(encoding=encoding) as text:
        lines = list(islice(text, HEAD_LINES))
    return [
        Grid(list(_head(lines, mark)), partial(_text_body, path, encoding, mark), separator=mark)
        for mark in ",;\t|"
        if mark == "," or any(mark in line for line in lines)
    ]


def _head(lines: list[str], separator: str) -> Iterator[Row]:
    """Starts a row at every line, so that a stray quote in a title cannot swallow the header."""
    for start in range(len(lines)):
        reader = csv.reader(
            lines[start : start + RECORD_LINES], delimiter=separator, skipinitialspace=True
        )
        try:
            yield Row(start + 1, next(reader), reader.line_num)
        except csv.Error:
            continue


def _blocks(text: TextIO) -> Iterator[str]:
    """Gives the text in blocks of whole records."""
    while block := text.read(BLOCK_CHARACTERS):
        parts = [block, text.readline()]
        quotes = sum(part.count('"') for part in parts if '"' in part)
        while quotes % 2 and parts[-1] and len(parts) < MAX_QUOTED_LINES:
            parts.append(text.readline())
            quotes += parts[-1].count('"')
        yield "".join(parts)


def _text_body(path: Path, encoding: str, separator: str, header: Row, places: list[int]) -> Body:
    body = Body(np.empty(0, np.int32), {})
    lines, chunks = [body.line], {place: list[Strings]() for place in places}
    line = header.line + header.lines
    with path.open(encoding=encoding) as text:
        for _ in range(line - 1):
            text.readline()
        for block in _blocks(text):
            ends = np.flatnonzero(np.frombuffer(data := block.encode(), np.uint8) == 10)
            body.bare.update((np.flatnonzero(np.diff(ends, prepend=-1) == 1) + line).tolist())
            breaks = len(ends)
            ended = block.endswith("\n")
            columns = _regular(data, separator, len(header.cells), places) if ended else None
            if columns is not None and len(columns[0]) == breaks:
                lines.append(np.arange(line, line + breaks, dtype=np.int32))
            else:
                rows, unclosed = _irregular(block, separator, line)
                if not ended:
                    _mend_end(body, rows, header, unclosed, quoted=block.endswith('"'))
                _note_widths(body, rows, header)
                lines.append(np.array([row.line for row in rows], np.int32))
                columns = [_column(rows, place) for place in places]
            for place, column in zip(places, columns, strict=True):
                chunks[place].append(column)
            line += breaks
    body.line = np.concatenate(lines)
    body.text = {place: pa.chunked_array(chunks[place], pa.string()) for place in places}
    return body


def _regular(data: bytes, separator: str, width: int, places: list[int]) -> list[Strings] | None:
    """Reads a block quickly with Arrow, or gives None if a row is not as wide as the header."""
    names = [str(place) for place in places]
    first = data[: data.index(b"\n")]
    trailing_separator = first.count(separator.encode()) == width
    spare = ["spare"] if trailing_separator else []
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=[*map(str, range(width)), *spare],
                use_threads=False,
                block_size=len(data) + 1,
            ),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names + spare, pa.string()),
                include_columns=names + spare,
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if (spare and table["spare"].null_count < len(table)) or f'{separator} "'.encode() in first:
        return None
    return [table[name].chunk(0) for name in names]


def _irregular(block: str, separator: str, line: int) -> tuple[list[Row], bool]:
    """Gives the rows, and whether the last one ends inside a quoted cell."""
    end = "\x1a"  # Only an unclosed quote takes this line into a cell.
    whole = block if block.endswith("\n") else block + "\n"
    reader = csv.reader(io.StringIO(whole + end), delimiter=separator, skipinitialspace=True)
    rows, done = [], 0
    try:
        for cells in reader:
            rows.append(Row(line + done, cells, reader.line_num - done))
            done = reader.line_num
    except csv.Error:
        raise Unreadable("a quote is never closed, or a cell is too long", line + done) from None
    unclosed = rows[-1].cells != [end]
    if unclosed and (block.endswith("\n") or rows[-1].lines > 2):
        raise Unreadable("a quote is never closed", rows[-1].line)
    return (rows if unclosed else rows[:-1]), unclosed


def _note_widths(body: Body, rows: list[Row], header: Row) -> None:
    width, named = len(header.cells), _named_width(header)
    for row in rows:
        if len(row.cells) == 1 and not row.cells[0].strip():
            body.bare.add(row.line)
        elif len(row.cells) < named:
            body.short.append(row.line)
        elif "".join(row.cells[width:]).strip():
            body.overlong.append(row.line)


def _named_width(header: Row) -> int:
    """A header may end in a separator that its rows lack."""
    return max(place + 1 for place, cell in enumerate(header.cells) if cell.strip())


def _mend_end(body: Body, rows: list[Row], header: Row, unclosed: bool, quoted: bool) -> None:
    """Deals with a file that ends without a line break, as one does while it is being written."""
    width = _named_width(header)
    ragged = any(1 < len(row.cells) < width for row in rows[-RECENT_ROWS:-1])
    if unclosed or (len(rows[-1].cells) < width and not ragged):
        last = rows.pop()
        body.cut_line = last.line if "".join(last.cells).strip(" \x00\x1a") else None
    elif not quoted:
        body.open_place = len(rows[-1].cells) - 1


def _column(rows: list[Row], place: int) -> Strings:
    cells = [row.cells[place] or None if place < len(row.cells) else None for row in rows]
    return pa.array(cells, pa.string())


def _spelled(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime):  # A serial's last digits are rounding.
        return (cell + timedelta(microseconds=500)).isoformat(" ", "milliseconds")
    return str(getattr(cell, "value", cell))  # An error cell has its text there.


def _sheet_grids(path: Path, wanted: str | None) -> list[Grid]:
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
        return [_sheet_grid(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names]
    except CalamineError as error:
        raise Unreadable(f"the workbook is damaged, locked or half-written ({error})") from None


def _sheet_grid(sheet: Any) -> Grid:
    cells = partial(sheet.to_python, skip_empty_area=False, preserve_errors=True)

    def body(header: Row, places: list[int]) -> Body:
        rows = cells()
        # A merged cell holds the value of each replicate.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if top >= header.line and rows and left < len(rows[0]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        rows = rows[header.line :]
        return Body(
            np.arange(len(rows), dtype=np.int32) + header.line + 1,
            {p: pa.array([_spelled(row[p]) or None for row in rows], pa.string()) for p in places},
            {p: np.array([type(row[p]) in (int, float) for row in rows], bool) for p in places},
        )

    head = [Row(n + 1, [*map(_spelled, row)]) for n, row in enumerate(cells(nrows=HEAD_LINES))]
    return Grid(head, body, sheet=sheet.name)


def _as_text(column: pa.ChunkedArray) -> Strings:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        utc = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(utc, "Z", "")
    if pa.types.is_nested(column.type):
        return pa.nulls(len(column), pa.string())
    return column.cast(pa.string())


def _parquet_grid(path: Path) -> Grid:
    """Its lines are counted as in the same table saved as CSV: the first row is line 2."""
    file = pq.ParquetFile(path)
    names = file.schema_arrow.names

    def body(_: Row, places: list[int]) -> Body:
        found = Body(np.arange(file.metadata.num_rows, dtype=np.int32) + 2, {})
        for place in places:
            column = file.read([names[place]]).column(0)
            found.text[place] = _as_text(column)
            if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
                found.typed[place] = np.ones(len(column), bool)
        return found

    return Grid([Row(1, names)], body)

"""Reads text whose cells are parted by a comma, a semicolon, a tab or a bar."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from corrocast.sources.formats.grid import RECENT_ROWS, Body, Grid, Row, Strings, Unreadable

BLOCK_CHARACTERS = 1 << 21  # An irregular row slows the reading of its own block alone.
RECORD_LINES = 20  # No heading holds more line breaks than this.
MAX_QUOTED_LINES = 1000  # A quote that is still open after this many lines is a stray one.


def delimited_grids(path: Path, encoding: str, lines: list[str]) -> list[Grid]:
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
                    mend_end(body, rows, header, unclosed, quoted=block.endswith('"'))
                note_widths(body, rows, header)
                lines.append(np.array([row.line for row in rows], np.int32))
                columns = [column_of(rows, place) for place in places]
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


def note_widths(body: Body, rows: list[Row], header: Row) -> None:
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


def mend_end(body: Body, rows: list[Row], header: Row, unclosed: bool, quoted: bool) -> None:
    """Deals with a file that ends without a line break, as one does while it is being written."""
    width = _named_width(header)
    ragged = any(1 < len(row.cells) < width for row in rows[-RECENT_ROWS:-1])
    if unclosed or (len(rows[-1].cells) < width and not ragged):
        last = rows.pop()
        body.cut_line = last.line if "".join(last.cells).strip(" \x00\x1a") else None
    elif not quoted:
        body.open_place = len(rows[-1].cells) - 1


def column_of(rows: list[Row], place: int) -> Strings:
    cells = [row.cells[place] or None if place < len(row.cells) else None for row in rows]
    return pa.array(cells, pa.string())

"""Reads from a workbook's XML what its reader does not tell: stray far cells and percents."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

ROOMY_CELLS = 1_000_000  # The reader holds a rectangle of this many cells with ease.
SPARSEST = 50  # A larger rectangle with this many places for each filled cell is not a table.
_CHUNK_BYTES = 1 << 20
_PERCENT_FORMATS = ("9", "10")  # Excel builds in 0% and 0.00% under these numbers.
# These mean another kind of workbook, or a damaged one, which the reader names.
_NO_XLSX = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ElementTree.ParseError)

# A cell that is only formatted closes at once or holds nothing, and takes no room in the reader.
_FILLED = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>\s*<(?!/)""")


def _sheet_parts(book: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Gives each sheet's name, and the member of the archive that holds it."""
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = targets[next((v for key, v in sheet.items() if key.endswith("}id")), None)]
        yield sheet.get("name", ""), target[1:] if target.startswith("/") else f"xl/{target}"


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _whole_rows(part: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := part.read(_CHUNK_BYTES):
        whole, end, rest = (rest + chunk).rpartition(b"row>")
        yield whole + end


def _extent(part: IO[bytes]) -> tuple[int, bytes, int]:
    """Gives how many cells are filled, their last column and their last row."""
    filled, columns, last_row = 0, {b"A"}, 0
    for block in _whole_rows(part):
        if cells := _FILLED.findall(block):
            letters, rows = zip(*cells, strict=True)
            filled, last_row = filled + len(cells), max(last_row, *map(int, set(rows)))
            columns.update(letters)
    return filled, max(columns, key=_column_number), last_row


def stray_cell(path: Path, sheets: list[str]) -> str | None:
    """Says which of these sheets is too large for the little that it holds, and what to do."""
    try:
        with zipfile.ZipFile(path) as book:
            for name, member in _sheet_parts(book):
                if name not in sheets:
                    continue
                with book.open(member) as part:
                    filled, column, row = _extent(part)
                if _column_number(column) * row > max(ROOMY_CELLS, SPARSEST * filled):
                    return (
                        f"the sheet {name!r} reaches to row {row} and column {column.decode()}, "
                        f"with only {filled} cells filled. Delete the stray cells out there, or "
                        "copy the table to a new workbook"
                    )
    except _NO_XLSX:
        pass
    return None


def _percent_styles(book: zipfile.ZipFile) -> list[bytes]:
    """A percent sign in quotes or after a backslash is only a label, and scales nothing."""
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    percent = dict.fromkeys(_PERCENT_FORMATS, True)
    for own in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", own.get("formatCode", ""))
        percent[own.get("numFmtId", "")] = "%" in code
    formats = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return [b"%d" % place for place, number in enumerate(formats) if percent.get(number)]


def percent_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """Gives the row and column, counted from 0, of each cell that is shown as a percentage."""
    try:
        with zipfile.ZipFile(path) as book:
            if not (styles := b"|".join(_percent_styles(book))):
                return []
            styled = re.compile(
                rb"""<(?:\w+:)?c(?=[^>]*\ss=["'](?:%b)["'])[^>]*\sr=["']([A-Z]+)(\d+)""" % styles
            )
            with book.open(dict(_sheet_parts(book))[sheet]) as part:
                cells = [cell for block in _whole_rows(part) for cell in styled.findall(block)]
    except _NO_XLSX:
        return []
    return [(int(row) - 1, _column_number(letters) - 1) for letters, row in cells]

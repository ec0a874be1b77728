"""Reads a lab's file as rows of specimens, without its row of units, its titles and its totals."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from corrocast.config.source import folded
from corrocast.domain.arrays import Mask
from corrocast.domain.readings import DAY_MS
from corrocast.plurals import listing
from corrocast.sources.companions import companion_columns, companions, note_units, qualify
from corrocast.sources.files import file_checksum
from corrocast.sources.formats.grid import RECENT_ROWS, Unreadable
from corrocast.sources.numbers import Notes, Numbers, read_numbers, spelling
from corrocast.sources.recipes import ImportRecipe
from corrocast.sources.stamps import NO_TIME, read_stamps, wall_dates
from corrocast.sources.table import SUMMARY, FileTable, file_errors, looks_cut, read_table
from corrocast.sources.time_headings import heading_order

_UNIT = re.compile(
    r"(?i)[\[(].*[\])]|-+|units?:?|[^/]{1,6}/[^/]{1,6}|.*[%°].*|deg ?[cf]|[cfk]|[kmg]?pa|m?bar[ag]?"
    r"|psi[ag]?|atm|pp[mb]|mpy|ph|m?v|[mk]?g|[mc]?m[2²]?|in[2²]?|h|hrs?|hours?|d|days?|y|years?|rpm"
)
# A fault in more rows than this, or in over a quarter of them, is one of the whole file.
MOST_REFUSED_ROWS = 20
ROWS_TO_JUDGE_CUT = 10  # Typed values vary in length, so it takes this many to show a cut.


@dataclass(frozen=True)
class Sheet:
    """Holds cells by declared column. Units and kinds apply later, so they need no file."""

    line: list[int]
    text: dict[str, list[str]]
    value: dict[str, list[float]]  # Only the columns of numbers and dates have values.
    note: dict[str, list[str]]
    part: str = ""  # The keys `sheet` and `where` took this part of the file.
    content: str = ""  # This is the file's digest, by which the parts of one version are known.
    # Each row that could not be read has its line, the cause, and its cells by declared column.
    refused: list[tuple[int, str, dict[str, str]]] = field(default_factory=list)
    # Once the versions before it are dropped, this holds the cells that they and it replaced.
    changes: list[list[Any]] | None = None

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> "Sheet":
        return cls(**json.loads(text))


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell)) and folded(cell) not in ("n/a", "#n/a", "n/d")


def read_sheet(
    path: Path, name: str, recipe: ImportRecipe, asked: bool = False
) -> tuple[Sheet, list[str]]:
    """Gives the rows and remarks. Rows that are `asked` about stay, however little they hold."""
    with file_errors(path, name):
        declared = list(dict.fromkeys(recipe.numbers + recipe.texts))
        names = [name for column in declared for name in recipe.source.names_of(column)]
        table = _table(path, recipe, names, asked)
        for column in declared:
            for other in recipe.source.names_of(column)[1:]:
                if other in table.places:
                    table.places.setdefault(column, table.places[other])
                    del table.places[other]
        cells = {
            place: [(cell or "").strip() for cell in table.body.text_at(place).to_pylist()]
            for place in sorted(table.body.text.keys() | table.body.typed.keys())
        }
        numeric = [column for column in recipe.numbers if column in table.places]
        rows = _specimen_rows(table, cells, numeric, asked)
        refused = _refuse_rows(table, recipe, numeric, rows) if recipe.by_row else []
        table.check_widths(rows)
        notes = Notes()
        numbers = read_numbers(table, numeric, recipe.source, notes, rows)
        kept = np.flatnonzero(rows).tolist()
        text = {
            c: [cells[p][row] for row in kept] for c, p in table.places.items() if c in declared
        }
        _apply_companions(table, recipe, rows, numbers, text, notes)
        numbers |= _days(table, recipe, rows)
    if absent := [column for column in declared if column not in table.places]:
        table.remarks.append(f"Not in this file: {listing(absent)}.")
    sheet = Sheet(
        line=table.body.line[rows].tolist(),
        text=text,
        value={column: found.value.tolist() for column, found in numbers.items()},
        note={column: [notes.texts[c] for c in found.note] for column, found in numbers.items()},
        refused=refused,
    )
    if recipe.source.where or recipe.source.sheet:
        part = recipe.source.model_dump_json(include={"where", "sheet"})
        sheet = replace(sheet, part=part, content=file_checksum(path, name))
    return sheet, table.remarks


def _refuse_rows(
    table: FileTable, recipe: ImportRecipe, numeric: list[str], rows: Mask
) -> list[tuple[int, str, dict[str, str]]]:
    """Takes out of `rows` the few that would keep the others from being read."""
    refused, left = [], rows.copy()
    for _ in range(min(MOST_REFUSED_ROWS, int(rows.sum()) // 4) + 1):
        try:
            table.check_widths(left)
            read_numbers(table, numeric, recipe.source, Notes(), left)
            _days(table, recipe, left)
        except Unreadable as error:
            for row in np.flatnonzero(left & (table.body.line == error.line)).tolist():
                cells = {column: table.cell(column, row) for column in table.places}
                refused.append((int(table.body.line[row]), error.cause, cells))
                left[row] = False
        else:
            rows &= left
            return refused
    return []


def _table(path: Path, recipe: ImportRecipe, names: list[str], asked: bool) -> FileTable:
    """A question's file need not have the columns that pick and qualify the lab's own rows."""
    source, required = recipe.source, companion_columns(recipe.source)
    if asked:
        source, required, names = source.model_copy(update={"where": {}}), [], names + required
    return read_table(path, source, required, names, whole=True, fractions=recipe.fractions)


def _apply_companions(
    table: FileTable,
    recipe: ImportRecipe,
    rows: Mask,
    numbers: dict[str, Numbers],
    text: dict[str, list[str]],
    notes: Notes,
) -> None:
    """A cell's text gains its sign and unit, so that a change in either corrects the row."""
    for name, (cells, which) in companions(table, recipe, "qualifier", [*numbers], rows).items():
        plain = numbers[name].note == 0
        qualify(table, numbers[name], cells, which, notes)
        for row in np.flatnonzero(plain & (numbers[name].note != 0)):
            text[name][row] = notes.texts[numbers[name].note[row]]
    for name, (cells, which) in companions(table, recipe, "unit_column", [*numbers], rows).items():
        note_units(numbers[name], cells, which, notes)
        for row in np.flatnonzero(np.isfinite(numbers[name].value)):
            text[name][row] = f"{text[name][row]} {cells[which[row]]}".strip()


def _days(table: FileTable, recipe: ImportRecipe, rows: Mask) -> dict[str, Numbers]:
    """Gives dates as days since 1970. All are read together, as one may settle the order of all."""
    if not (columns := [column for column in recipe.dates if column in table.places]):
        return {}
    cells = [table.cell(column, row) for column in columns for row in np.flatnonzero(rows).tolist()]
    lines = np.tile(table.body.line[rows], len(columns))
    text = pa.array([cell or None for cell in cells], pa.string())
    likely = next(filter(None, map(heading_order, columns)), None)
    zone = ZoneInfo(recipe.source.timezone or "UTC")
    time = wall_dates(read_stamps(text, lines, recipe.source.time_format, zone, likely), zone)
    days = np.where(time == NO_TIME, np.nan, time / DAY_MS).reshape(len(columns), int(rows.sum()))
    return {
        column: Numbers(value, np.zeros(len(value), np.int32))
        for column, value in zip(columns, days, strict=True)
    }


def _specimen_rows(
    table: FileTable, cells: dict[int, list[str]], numeric: list[str], asked: bool
) -> Mask:
    number_places = [table.places[column] for column in numeric]
    text_places = [place for place in table.places.values() if place not in number_places]
    # A total's label may also stand among numbers, as it does under replicates 1, 2 and 3.
    counting = [column for column in cells.values() if _labels_numbers(column)]
    keep, passed, begun, end = np.zeros(len(table), bool), [], False, 0
    for row in range(len(table)):
        filled = [column[row] for column in cells.values() if column[row]]
        if not filled:
            keep[row] = asked and begun and table.body.line[row] not in table.body.bare
            continue
        numbers = [cells[place][row] for place in number_places if cells[place][row]]
        counted = any(spelling(cell).by_mark for cell in numbers)
        if not counted and table.repeats_header(row):
            begun = False
            continue
        if not begun and not counted and numbers and 2 * sum(map(is_unit, numbers)) > len(numbers):
            continue
        total = SUMMARY.fullmatch(filled[0]) and not _is_level(filled[0], cells, text_places)
        total = total or any(SUMMARY.fullmatch(column[row]) for column in counting)
        title = len(filled) == 1 < len(table.places) and not _bare_number(filled[0])
        if title and asked:  # It may be a question with only its material.
            title = len(filled[0].split()) > 2 or not filled[0][0].isalnum()
        foreign = not any(cells[place][row] for place in table.places.values())
        if total or title or (foreign and not asked):
            passed.append(row)
        else:
            keep[row] = begun = True
            end = row + 1
    keep[end:] = False
    table.pass_over(np.array(passed, np.int64), "taken for a title, a note or a total")
    place = table.body.open_place
    if not asked and place is not None and place in number_places and keep[-1]:
        *earlier, last = cells[place][-RECENT_ROWS:]
        if looks_cut(last, earlier, ROWS_TO_JUDGE_CUT):
            keep[-1] = False
            why = "the file ends there without a line break, and the last value looks cut off"
            table.pass_over(np.array([len(table) - 1]), why)
    return keep


def _labels_numbers(column: list[str]) -> bool:
    """Says whether a column has labels of totals, and mostly numbers otherwise."""
    different = set(column) - {""}
    others = [cell for cell in different if not SUMMARY.fullmatch(cell)]
    return len(others) < len(different) and 2 * sum(map(_bare_number, others)) > len(others)


def _bare_number(cell: str) -> bool:
    found = spelling(cell)
    return bool(found.by_mark) and not found.note


def _is_level(word: str, cells: dict[int, list[str]], places: list[int]) -> bool:
    """A category may be called "min" or "max", but then several rows are."""
    return word.lower()[:3] in ("min", "max") and any(cells[p].count(word) > 1 for p in places)

"""Guesses a file's header, layout, dates and columns, before anything is declared."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from corrocast.config.source import Source, folded
from corrocast.domain.arrays import Floats, Ints
from corrocast.sources.drafting.headings import has_role, known_unit, split_unit, words
from corrocast.sources.grids import Grid, Row, Unreadable, open_grids
from corrocast.sources.lab_files import is_unit
from corrocast.sources.numbers import SENTINELS, STATES, Notes, read_numbers, spelling
from corrocast.sources.stamps import DATE, NO_TIME, ORDERS, format_of, looks_dated, read_stamps
from corrocast.sources.table import SUMMARY, FileTable, distinct, file_errors

SAMPLE_ROWS = 400  # This many rows, spread over the file, show what a column holds.
MAX_TAGS = 500  # Nobody would read a draft that lists more.
_CLOCK = re.compile(r"(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?")
HEADER_ROWS = 120  # Titles and a logger's details end within this many rows.
UNIT_ROWS = 8  # Up to this many rows of units and descriptions may follow a header.
UNIT_SCORE = 0.6  # A unit counts for less than a name, so that a row of units is not the header.
RATE_SCORE = 1000  # A table that names a corrosion rate outranks any wider one.
DECIMAL_ROWS = 5000  # This many rows show the decimal mark, if any do.
FEW_VALUES, FEW_STATUSES = 5, 4  # More numbers than that, among fewer texts, are a sensor's.
LONG_FILE_NUMBERS = 4  # A file with more columns of numbers is wide, whatever its headings say.


@dataclass(eq=False)
class Column:
    """Holds a sample of a column, or of a tag in a long file."""

    heading: str
    cells: list[str]  # These are in order, without the empty ones.
    below: list[str] = field(default_factory=list)  # These are units and descriptions.

    def __post_init__(self) -> None:
        self.name, self.unit = split_unit(self.heading)
        for text in self.below:
            self.unit = self.unit or known_unit(text) or split_unit(text)[1]
        spellings = [spelling(cell) for cell in self.cells]
        numbers = [
            next(iter(found.by_mark.values())) if found.by_mark else STATES.get(folded(cell))
            for cell, found in zip(self.cells, spellings, strict=True)
            if not found.note or not found.by_mark
        ]
        self.values: Floats = np.array([n for n in numbers if n is not None and n not in SENTINELS])

    @property
    def numeric(self) -> bool:
        """Status texts are few, however often they come."""
        texts = {cell for cell in self.cells if not spelling(cell).by_mark}
        among_statuses = len(self.values) > FEW_VALUES and len(texts) < FEW_STATUSES
        return 2 * len(self.values) > len(self.cells) or among_statuses


@dataclass
class Sketch:
    path: Path
    headings: frozenset[str]
    columns: list[Column]
    keys: dict[str, tuple[object, str]]  # Each of the source's keys has the reason for its guess.
    remarks: list[str]
    dates: list[Column] = field(default_factory=list)  # `columns` leaves these out.


def _is_data(cell: str) -> bool:
    found = spelling(cell)
    return bool((found.by_mark and not found.note) or DATE.match(cell) or _CLOCK.fullmatch(cell))


def _header(grid: Grid) -> tuple[float, Row] | None:
    """Finds the row with the most different names that stand above data."""
    rows = [row for row in grid.head[:HEADER_ROWS] if any(cell.strip() for cell in row.cells)]
    if len(grid.head) == 1 and not grid.separator and not grid.sheet:  # It is a Parquet file.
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


def sketch(path: Path, encoding: str | None) -> Sketch:
    with file_errors(path, str(path), 'with --encoding, such as "cp1252"'):
        grids = open_grids(path, Source(files="*", encoding=encoding))
        found = [(*best, grid) for grid in grids if (best := _header(grid))]
        if not found:
            raise Unreadable("no table was found: it needs a row of names above rows of values")
        _, header, grid = max(found, key=lambda entry: entry[0] + _has_rate(entry[1]) * RATE_SCORE)
        names = [cell.strip() for cell in header.cells]
        counts = Counter(names)
        places = {name: place for place, name in enumerate(names) if name and counts[name] == 1}
        for place, name in enumerate(names):
            if name not in places and looks_dated(grid.sample(header, place)):
                places[f"column {place + 1}"] = place
                counts[name] -= 1
        places = dict(sorted(places.items(), key=lambda entry: entry[1]))
        table = FileTable(grid, header, places, grid.body(header, list(places.values())), [])
        result = Sketch(path, frozenset(map(folded, places)), _columns(table), {}, [])
        if twice := [name for name, count in counts.items() if name and count > 1]:
            result.remarks.append(f"Left out, as several columns have the name: {', '.join(twice)}")
        if encoding and grid.separator:
            result.keys["encoding"] = encoding, ""
        if grid.sheet and len(found) > 1:
            others = ", ".join(str(other.sheet) for *_, other in found if other is not grid)
            result.keys["sheet"] = grid.sheet, f"there are also tables in {others}"
        _guess_decimal(table, result)
        if _guess_time(table, result) and "paired" not in result.keys:
            _guess_long_layout(table, result)
        return result


def _has_rate(header: Row) -> bool:
    return any(re.search(r"corro|\brate\b", words(cell)) for cell in header.cells)


def _sample(table: FileTable, name: str, rows: Ints) -> list[str]:
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_ROWS)).astype(int))]
    return [(cell or "").strip() for cell in table.text(name).take(pa.array(rows)).to_pylist()]


def _columns(table: FileTable) -> list[Column]:
    start, latest = 0, min(len(table), UNIT_ROWS)
    while start < latest and not any(_is_data(table.cell(name, start)) for name in table.places):
        start += 1
    cells = {name: _sample(table, name, np.arange(start, len(table))) for name in table.places}
    rows = [
        row
        for row in zip(*cells.values(), strict=True)
        if any(map(_is_data, row)) and not SUMMARY.fullmatch(row[0])
    ]
    return [
        Column(
            name,
            [row[place] for row in rows if row[place]],
            [table.cell(name, row) for row in range(start)],
        )
        for place, name in enumerate(cells)
    ]


def _guess_decimal(table: FileTable, result: Sketch) -> None:
    """Declares the decimal mark even where this file settles it, since a shorter one may not."""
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


def _times(cells: list[str], time_format: str | None) -> Ints:
    lines = np.zeros(len(cells), np.int32)
    time = read_stamps(pa.array(cells, pa.string()), lines, time_format, ZoneInfo("UTC")).time
    return np.asarray(time[time != NO_TIME])


def _is_time(column: Column) -> bool:
    if looks_dated(column.cells):
        return True
    named = has_role(column.heading, "time") and column.numeric and not column.unit
    return named and 2 * len(_times(column.cells, "%Y-%m-%d")) > len(column.cells)


def _in_pairs(table: FileTable, stamps: list[Column], others: list[Column]) -> bool:
    after = {table.places[column.heading] + 1 for column in stamps}
    values = {table.places[column.heading] for column in others if column.numeric}
    return len(values & after) > 1 and len(values - after) <= len(values & after)


def _guess_time(table: FileTable, result: Sketch) -> bool:
    stamps = [column for column in result.columns if _is_time(column)]
    clocks = [c for c in result.columns if c.cells and all(map(_CLOCK.fullmatch, c.cells))]
    result.columns = [column for column in result.columns if column not in stamps + clocks]
    result.dates = stamps
    if not stamps:
        return False
    time, cell = stamps[0], stamps[0].cells[0]
    result.keys["time"] = time.heading, ""
    if clocks and not any(re.search(r"[1-9]\d?:\d\d", cell) for cell in time.cells):
        result.keys["time"] = [time.heading, clocks[0].heading], ""
    elif _in_pairs(table, stamps, result.columns):
        result.keys["paired"] = True, "each column of values has its own stamps to its left"
    if re.match(r"\d\d?[-/. ]\d\d?[-/. ]\d", cell):
        formats = [format_of(cell, order) for order in ORDERS]
        if re.match(r"\d+\D\d+\D\d{4}", cell):
            del formats[2]  # The year is last.
        if re.search(r"(?i)[ap]m$", cell):
            formats.insert(0, formats.pop(1))
        fits = {}
        for pattern in formats:
            times = _times([cell for column in stamps for cell in column.cells], pattern)
            fits[pattern] = -len(times), int(np.ptp(times)) if len(times) else 0
        best = min(fits, key=lambda pattern: fits[pattern])
        settled = sum(count == fits[best][0] for count, _ in fits.values()) == 1
        why = "" if settled else f"the file does not prove which part of {cell} is the day"
        result.keys["time_format"] = best, why
    if zone := re.search(r"(?:GMT|UTC) ?(?:([+-])0?(\d+)(?::00)?)?(?![\d:+-])", time.heading):
        hours = int(zone[2] or 0) * (1 if zone[1] == "-" else -1)  # Etc zones invert their signs.
        if -14 <= hours <= 12:
            name = f"Etc/GMT{hours:+d}" if hours else "UTC"
            result.keys["timezone"] = name, f"the heading says {zone[0].strip()}"
    return True


def _guess_long_layout(table: FileTable, result: Sketch) -> None:
    def with_role(role: str, among: list[Column]) -> Column | None:
        return next((column for column in among if has_role(column.name, role)), None)

    texts = [c for c in result.columns if c.cells and not c.numeric]
    numeric = sum(column.numeric for column in result.columns)
    tag, value = with_role("tag", texts), with_role("value", result.columns)
    if value and not tag and numeric < 3:
        # Under any heading, the tags are the text that varies most.
        tag = max(texts, key=lambda column: len(set(column.cells)), default=None)
        tag = tag if tag and len(set(tag.cells)) > 1 and not has_role(tag.name, "quality") else None
    if not (tag and value) and len(result.columns) == 2 and len(texts) == 1:
        tag, value = texts[0], next(column for column in result.columns if column is not texts[0])
        if len(set(tag.cells)) < 2:
            return
    if not tag or not value or tag is value or numeric > LONG_FILE_NUMBERS:
        return
    result.keys["tag"] = tag.heading, "a row for each reading"
    result.keys["value"] = value.heading, ""
    if quality := with_role("quality", [c for c in result.columns if c.cells and c is not value]):
        codes = Counter(quality.cells)
        usual = codes.most_common(1)[0][0]
        result.keys["quality"] = quality.heading, ""
        result.keys["good"] = (
            [int(usual) if usual.isascii() and usual.isdigit() else usual],
            f"the commonest code of {', '.join(list(codes)[:6])}; the historian's manual knows",
        )
    about = [c.heading for role in ("unit", "description") if (c := with_role(role, texts))]
    tags, which = distinct(table.text(tag.heading))
    if len(tags) > MAX_TAGS:
        result.remarks.append(f"Only the first {MAX_TAGS} of {len(tags) - 1} tags are listed")
    columns: dict[str, Column] = {}
    for code, name in enumerate(tags[:MAX_TAGS]):
        if name and name != tag.heading and not name.startswith("$"):  # $RT_OFF$ is an event.
            rows = np.flatnonzero(which == code)
            cells = list(filter(None, _sample(table, value.heading, rows)))
            below = [table.cell(heading, rows[0]) for heading in about]
            columns.setdefault(folded(name), Column(name, cells, below))
    result.columns = list(columns.values())

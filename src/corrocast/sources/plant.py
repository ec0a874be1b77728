"""Reads a historian's or logger's export, wide or long, as each column's readings."""

from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow.compute as pc

from corrocast.config.source import Source, folded
from corrocast.config.strict import suggest
from corrocast.domain.arrays import Ints, Mask
from corrocast.sources.clocks import Clock
from corrocast.sources.deliveries import Series
from corrocast.sources.grids import RECENT_ROWS, Strings, Unreadable
from corrocast.sources.numbers import (
    STATES,
    Notes,
    Numbers,
    note_doubtful_sentinels,
    read_numbers,
    spelling,
)
from corrocast.sources.recipes import ImportRecipe
from corrocast.sources.stamps import NO_TIME, Stamps, looks_dated, read_stamps
from corrocast.sources.table import (
    SUMMARY,
    FileTable,
    distinct,
    file_errors,
    listing,
    looks_cut,
    matching,
    read_table,
)

TAIL_ROWS = 5000  # A long file's last tag has earlier readings within this many rows.
ROWS_TO_JUDGE_CUT = 2  # A logger writes values alike, so this many show that the last was cut.


@dataclass(frozen=True)
class Export:
    series: dict[str, Series]  # Each is sorted, and has the name that the recipe gives it.
    rows: int
    remarks: list[str]


def read_export(path: Path, name: str, recipe: ImportRecipe, notes: Notes, batch: int) -> Export:
    with file_errors(path, name):
        return _read(path, recipe, notes, batch)


def stamp_text(table: FileTable, columns: list[str]) -> Strings:
    if len(columns) == 1:
        return table.text(columns[0])
    day, clock = (table.text(column) for column in columns)
    # A workbook's date cell ends in midnight.
    day = pc.replace_substring_regex(day, r"[ T]00:00(:00(\.0+)?)?$", "")
    return pc.binary_join_element_wise(day, clock.fill_null("?"), " ")


def _read(path: Path, recipe: ImportRecipe, notes: Notes, batch: int) -> Export:
    source = recipe.source
    names = [name for column in recipe.numbers for name in source.names_of(column)]
    layout = [key for key in (source.tag, source.value, source.quality) if key]
    table = read_table(path, source, source.time_columns + layout, [] if source.tag else names)
    parts = [table]
    if source.paired is None and not source.tag:
        _refuse_pairs(table, source, names)
    if source.paired:
        parts = [table.pair(name, source.time_columns[0]) for name in names if name in table.places]
    series, rows, doubted = dict[str, Series](), 0, set[int]()
    for part in parts:
        found, count, skipped = _series(part, source, names, notes, batch)
        series, rows, doubted = series | found, max(rows, count), doubted | skipped
    remarks = [*dict.fromkeys(table.remarks), *_remarks(recipe, series, doubted, notes)]
    return Export(series, rows, remarks)


def _refuse_pairs(table: FileTable, source: Source, names: list[str]) -> None:
    """Read by the first stamps alone, every other tag's values would land at wrong times."""
    times = {table.places[column] for column in source.time_columns}
    for name in (name for name in names if name in table.places):
        left = table.places[name] - 1
        if left > max(times) + 1 and looks_dated(table.grid.sample(table.header, left)):
            raise Unreadable(
                f"{name!r} has a column of dates to its left. If those are its own stamps, set "
                "paired = true in the source; if not, paired = false",
                table.header.line,
            )


def _series(
    table: FileTable, source: Source, names: list[str], notes: Notes, batch: int
) -> tuple[dict[str, Series], int, set[int]]:
    """Gives the readings, how many rows held them, and the lines in the hour that spring skips."""
    zone = ZoneInfo(source.timezone or "UTC")
    text = stamp_text(table, source.time_columns)
    stamps = read_stamps(text, table.body.line, source.time_format, zone)
    rows = stamps.time != NO_TIME
    if source.tag and source.value:
        tags, tag = distinct(table.text(source.tag))
        held = matching(tags, names)
        if not held and rows.any():
            hint = suggest(names[0], tags[:-1])[:300] if tags[:-1] else "the column is empty"
            raise Unreadable(f"none of the declared tags is there: {listing(names)}; {hint}")
        declared = np.isin(np.arange(len(tags)), [p for places in held.values() for p in places])
        ours, columns = declared[tag], [source.value]
        if len(others := np.flatnonzero(np.bincount(tag[rows & ~ours]))):
            passed = listing(tags[code] or "an empty tag" for code in others)
            table.remarks.append(f"Not declared, so passed over: {passed}.")
    else:
        tag, ours = np.zeros(len(table), np.int64), np.ones(len(table), bool)
        columns = [name for name in names if name in table.places]
        held = {name: [] for name in columns}
    cut = _cut_column(table, tag)
    if cut and (source.tag or cut not in columns):
        ours[-1], cut = False, None
    _account_for_unstamped(table, text, rows, ours, columns, source)
    rows &= ours
    table.check_widths(rows)
    del text
    table.release(keep=[*columns, source.quality or ""])
    numbers = read_numbers(table, columns, source, notes, rows)
    if cut and rows[-1]:
        numbers[cut].value[-1], numbers[cut].note[-1] = np.nan, 0
    if source.quality:
        _apply_quality(table, source, rows, list(numbers.values()), notes)
    table.release(keep=[])

    line = table.body.line
    if not rows.all():
        stamps, tag, line = Stamps(stamps.time[rows], stamps.local[rows]), tag[rows], line[rows]
    clock, series, doubted = Clock(zone), {}, set[int]()
    shared = None if source.tag else clock.to_utc(stamps)
    for name, places in held.items():
        if shared:
            found, lines, (time, skipped) = numbers[name], line, shared
        else:
            own = np.flatnonzero(tag == places[0] if len(places) == 1 else np.isin(tag, places))
            found = Numbers(numbers[columns[0]].value[own], numbers[columns[0]].note[own])
            lines = line[own]
            time, skipped = clock.to_utc(Stamps(stamps.time[own], stamps.local[own]))
        note_doubtful_sentinels(found, notes)
        keep = found.filled
        if skipped.any():
            doubted.update(lines[skipped].tolist())
            taken = np.append(np.sort(time[keep & ~skipped], kind="stable"), NO_TIME)
            keep[skipped] &= taken[np.searchsorted(taken[:-1], time[skipped])] != time[skipped]
        column = Series(time, found.value, found.note, lines, np.full(len(time), batch, np.int32))
        series[name] = (column if keep.all() else column.take(keep)).in_order()
    return series, len(line), doubted


def _cut_column(table: FileTable, tag: Ints) -> str | None:
    """Names the declared column in whose last cell the file seems to have been cut off."""
    for name, place in table.places.items():
        if place == table.body.open_place:
            start = max(len(table) - TAIL_ROWS, 0)
            *earlier, last = np.flatnonzero(tag[start:] == tag[-1])[-RECENT_ROWS:] + start
            cells = [table.cell(name, row) for row in earlier]
            if looks_cut(table.cell(name, last), cells, ROWS_TO_JUDGE_CUT):
                table.remarks.append(
                    f"Left out {table.cell(name, last)!r} in line {table.body.line[-1]}: the file "
                    "ends there without a line break, and the value looks cut off."
                )
                return name
    return None


def _account_for_unstamped(
    table: FileTable, text: Strings, stamped: Mask, ours: Mask, columns: list[str], source: Source
) -> None:
    """Units, titles and totals are passed over. A reading without a time stops the file."""
    if stamped.all():
        return
    filled = np.zeros(len(table), bool)
    for name in table.places:
        filled |= table.text(name).is_valid().to_numpy(zero_copy_only=False)
    first, last = 0, len(table) - 1
    if stamped.any():
        first, last = int(np.argmax(stamped)), last - int(np.argmax(stamped[::-1]))
    passed = []
    for row in np.flatnonzero(filled & ~stamped).tolist():
        if table.repeats_header(row) or not ours[row]:
            continue
        cells = [table.cell(name, row) for name in columns]
        numbers = any(spelling(cell).by_mark or folded(cell) in STATES for cell in cells)
        stamp = str(text[row].as_py() or "").strip()
        inside = first <= row <= last
        if numbers and not SUMMARY.fullmatch(stamp) and (inside or stamp[:1].isdigit()):
            key = f'time_format = "{source.time_format}"' if source.time_format else "time_format"
            cause = f"{stamp[:60]!r} is not a date and time; mend it, or check the key {key}"
            raise Unreadable(
                cause if stamp else "the row has values but no time", table.body.line[row]
            )
        if numbers or stamp[:1].isdigit():
            passed.append(row)
    table.pass_over(np.array(passed, np.int64), "no date and time, so taken for a heading or total")


def _code(cell: object) -> object:
    """192, "192.0" and "0xC0" are one code."""
    text = folded(str(cell))
    try:
        return int(text, 16) if text.startswith("0x") else float(text.replace(",", "."))
    except ValueError:
        return text


def _apply_quality(
    table: FileTable, source: Source, rows: Mask, columns: list[Numbers], notes: Notes
) -> None:
    codes, which = distinct(table.text(source.quality or ""))
    good, which = {_code(code) for code in source.good}, which[rows]
    bad = np.flatnonzero(np.array([_code(code) not in good for code in codes])[which])
    used, which = np.unique(which[bad], return_inverse=True)
    noted = [notes.code(f"quality {codes[c] or 'empty'}") for c in used]
    reasons = np.array(noted, np.int32)[which]
    for numbers in columns:
        hit = np.isfinite(numbers.value[bad]) | (numbers.note[bad] != 0) | bool(source.tag)
        numbers.value[bad[hit]], numbers.note[bad[hit]] = np.nan, reasons[hit]
    if len(bad) and len(bad) == rows.sum():
        seen = listing(codes[code] for code in used)
        table.remarks.append(f"No row has a quality that the key good lists; the file has {seen}.")


def _remarks(
    recipe: ImportRecipe, series: dict[str, Series], doubted: set[int], notes: Notes
) -> list[str]:
    remarks = []
    if not any(len(column.time) for column in series.values()):
        return ["The file holds no readings."]
    absent = [c for c in recipe.numbers if not series.keys() & recipe.source.names_of(c)]
    if absent:
        remarks.append(f"Not in this file: {listing(absent)}.")
    clashes: dict[str, list[str]] = {}
    for name, column in series.items():
        if len(column.time) and np.isnan(column.value).all():
            text = notes.texts[column.note[0]]
            if folded(text) not in STATES:
                remarks.append(f"{name} holds no number, only text such as {text!r}.")
        twice = np.flatnonzero(column.time[1:] == column.time[:-1])
        if len(differing := twice[~column.take(twice).same_as(column.take(twice + 1))]):
            first, second = column.line[differing[0] : differing[0] + 2]
            clashes.setdefault(
                f"different values for one time, first in lines {first} and {second}. "
                f"The later line wins, over {len(differing)} in all.",
                [],
            ).append(name)
    for clash, names in clashes.items():
        remarks.append(f"{listing(names)} {'have' if names[1:] else 'has'} {clash}")
    if doubted:
        remarks.append(
            f"Line {min(doubted)} and {len(doubted) - 1} more lie in the hour that "
            f"{recipe.source.timezone} skips in spring. They count as an hour later, unless a "
            "reading is already there. If this clock ignores summer time, give the source its own "
            'timezone, such as "Etc/GMT-1" for UTC+1.'
        )
    return remarks

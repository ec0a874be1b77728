"""Reads a historian's or logger's export, wide or long, as each column's readings."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from corrocast.config.source import Source, folded
from corrocast.config.strict import suggest
from corrocast.domain.arrays import Ints, Mask
from corrocast.domain.readings import DAY_MS
from corrocast.plurals import listing
from corrocast.sources.clocks import Clock
from corrocast.sources.companions import (
    apply_quality,
    companion_columns,
    companions,
    note_units,
    qualify,
)
from corrocast.sources.deliveries import Series
from corrocast.sources.formats.grid import RECENT_ROWS, Unreadable
from corrocast.sources.numbers import (
    STATES,
    Notes,
    Numbers,
    note_doubtful_sentinels,
    read_numbers,
)
from corrocast.sources.recipes import EDITION, ImportRecipe
from corrocast.sources.stamp_columns import closing_midnights, table_stamps
from corrocast.sources.stamps import NO_TIME, Stamps, looks_dated, read_stamps
from corrocast.sources.table import (
    FileTable,
    distinct,
    file_errors,
    looks_cut,
    matching,
    read_table,
)
from corrocast.sources.totals import account_for_unstamped, dated_totals

TAIL_ROWS = 5000  # A long file's last tag has earlier readings within this many rows.
ROWS_TO_JUDGE_CUT = 2  # A logger writes values alike, so this many show that the last was cut.


@dataclass(frozen=True)
class Export:
    series: dict[str, Series]  # Each is sorted, and has the name that the recipe gives it.
    rows: int
    remarks: list[str]
    on_wall_clock: bool  # Its stamps have no zone.


def read_export(path: Path, name: str, recipe: ImportRecipe, notes: Notes, batch: int) -> Export:
    with file_errors(path, name):
        return _read(path, recipe, notes, batch)


def _read(path: Path, recipe: ImportRecipe, notes: Notes, batch: int) -> Export:
    source = recipe.source
    names = [name for column in recipe.numbers for name in source.names_of(column)]
    layout = [key for key in (source.tag, source.value, source.quality) if key]
    layout += companion_columns(source)
    required, optional = source.time_columns + layout, [] if source.tag else names
    table = read_table(path, source, required, optional, fractions=recipe.fractions)
    parts = [table]
    if source.paired is None and not source.tag:
        _refuse_pairs(table, source, names)
    if source.paired:
        parts = [_pair(table, source, name, names) for name in names if name in table.places]
    series, rows, doubted = dict[str, Series](), 0, set[int]()
    on_wall_clock = True
    for part in parts:
        stamps = table_stamps(part, source)
        on_wall_clock &= bool((stamps.local | (stamps.time == NO_TIME)).all())
        found, count, skipped = _series(part, stamps, recipe, names, notes, batch)
        series, rows, doubted = series | found, max(rows, count), doubted | skipped
    remarks = [*dict.fromkeys(table.remarks), *_remarks(recipe, series, doubted, notes)]
    return Export(series, rows, remarks, on_wall_clock)


def _pair(table: FileTable, source: Source, name: str, names: list[str]) -> FileTable:
    """Gives a column of values with its stamps, which are the nearest to its left."""
    values = {table.places.get(other) for other in (*names, *companion_columns(source))}
    for place in reversed(range(table.places[name])):
        if place not in values and _may_be_stamps(table.grid.sample(table.header, place), source):
            beside = {c: table.places[c] for c in companion_columns(source)}
            return table.part({source.time_columns[0]: place, name: table.places[name], **beside})
    cause = f"with paired = true, {name!r} needs its stamps to its left"
    raise Unreadable(cause, table.header.line)


def _may_be_stamps(cells: list[str], source: Source) -> bool:
    """An empty column may be the stamps of a tag that has no readings."""
    if not "".join(cells).strip() or looks_dated(cells):
        return True
    lines, pattern = np.zeros(len(cells), np.int32), source.time_format or "%Y-%m-%d"
    return bool(
        (read_stamps(pa.array(cells), lines, pattern, ZoneInfo("UTC")).time != NO_TIME).any()
    )


def _refuse_pairs(table: FileTable, source: Source, names: list[str]) -> None:
    """Read by the first stamps alone, every other tag's values would land at wrong times."""
    times = {table.places[column] for column in source.time_columns}
    names, sample = (
        [n for n in names if n in table.places],
        partial(table.grid.sample, table.header),
    )
    for name in names:
        left = table.places[name] - 1
        # A clock or a unit may stand between a later tag's own dates and its values.
        between = any(max(times) < table.places[other] < left - 1 for other in names)
        between &= left not in table.places.values()
        if between and looks_dated(sample(left - 1)) and sample(left - 1) != sample(min(times)):
            left -= 1
        if left > max(times) + 1 and looks_dated(sample(left)):
            raise Unreadable(
                f"{name!r} has a column of dates to its left. If those are its own stamps, set "
                "paired = true in the source; if not, paired = false",
                table.header.line,
            )


def _series(
    table: FileTable,
    stamps: Stamps,
    recipe: ImportRecipe,
    names: list[str],
    notes: Notes,
    batch: int,
) -> tuple[dict[str, Series], int, set[int]]:
    """Gives the readings, how many rows held them, and the lines in the hour that spring skips."""
    source = recipe.source
    rows = stamps.time != NO_TIME
    rows[dated_totals(table, source, stamps)] = False
    if source.tag and source.value:
        tags, tag = distinct(table.cells(source.tag))
        held = matching(tags, names)
        if not held and rows.any() and not source.where:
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
    account_for_unstamped(table, rows, ours, columns, source)
    rows &= ours
    table.check_widths(rows)
    # A database or Parquet holds true moments, and the first edition moved no midnight.
    written = recipe.edition == EDITION if source.time_columns[1:] else bool(table.grid.head[1:])
    units = companions(table, recipe, "unit_column", columns, rows)
    signs = companions(table, recipe, "qualifier", columns, rows)
    table.release(keep=[*columns, source.quality or ""])
    numbers = read_numbers(table, columns, source, notes, rows)
    for name, (cells, which) in signs.items():
        qualify(table, numbers[name], cells, which, notes)
    if cut and rows[-1]:
        numbers[cut].value[-1], numbers[cut].note[-1] = np.nan, 0
    if source.quality:
        apply_quality(table, source, rows, list(numbers.values()), notes)
    table.release(keep=[])

    line = table.body.line
    if not rows.all():
        stamps, tag, line = Stamps(stamps.time[rows], stamps.local[rows]), tag[rows], line[rows]
    clock, series, doubted = Clock(ZoneInfo(source.timezone or "UTC")), {}, set[int]()

    def to_utc(own: Stamps) -> tuple[Ints, Mask]:
        if written and (late := closing_midnights(own)).any():
            table.remarks.append("Each day's rows end with 00:00, which counts as the next day's.")
            own = Stamps(own.time + late * DAY_MS, own.local)
        return clock.to_utc(own)

    shared = None if source.tag else to_utc(stamps)
    for name, places in held.items():
        if shared:
            found, lines, (time, skipped) = numbers[name], line, shared
            unit = units.get(name)
        else:
            own = np.flatnonzero(tag == places[0] if len(places) == 1 else np.isin(tag, places))
            found = Numbers(numbers[columns[0]].value[own], numbers[columns[0]].note[own])
            lines = line[own]
            time, skipped = to_utc(Stamps(stamps.time[own], stamps.local[own]))
            unit = next(((cells, which[own]) for cells, which in units.values()), None)
        note_doubtful_sentinels(found, notes)
        if unit:
            note_units(found, *unit, notes)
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

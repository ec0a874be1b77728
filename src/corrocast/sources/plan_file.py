"""Reads a forecast's plan: a table with a column of dates, and a column for each planned sensor."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.source import Source
from corrocast.config.strict import suggest
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Ints, Mask
from corrocast.domain.readings import DAY_MS
from corrocast.sources.formats.grid import Unreadable
from corrocast.sources.numbers import Notes, Numbers, as_declared, read_numbers, spelling
from corrocast.sources.stamp_columns import table_stamps
from corrocast.sources.stamps import NO_TIME, AmbiguousDates, wall_dates
from corrocast.sources.table import SUMMARY, FileTable, file_errors, read_table

log = logging.getLogger("corrocast")

DATE = "date"
EPOCH = date(1970, 1, 1)
MOST_BYTES = 1_000_000  # Seven rows take far less, even in a workbook.
# People and programs write these in a cell that they leave empty.
BLANKS = ("-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")


def read_plan(
    path: Path, sensors: Mapping[str, Variable], week: list[date], zone: ZoneInfo
) -> dict[str, dict[str, Any]]:
    """Gives each row under the words that point to it. A column goes by its key or its heading."""
    names = {sensor.column: key for key, sensor in sensors.items() if sensor.column}
    names |= {key: key for key in sensors}
    source, notes = Source.model_construct(time=DATE, timezone=zone.key), Notes()
    with file_errors(path, str(path)):
        if path.stat().st_size > MOST_BYTES:
            raise Unreadable(f"a plan has one row a day, and at most {MOST_BYTES:,} bytes")
        fractions = [name for name, key in names.items() if sensors[key].unit != "%"]
        table = read_table(path, source, [DATE], list(names), whole=True, fractions=fractions)
        columns = _columns(table, names)
        days = _days(table, source, week, zone)
        rows = days != NO_TIME
        _refuse_undated(table, rows, list(columns.values()))
        table.check_widths(rows)
        _refuse_other_numbers(table, rows, list(sensors))
        numbers = read_numbers(table, [*columns.values()], source, notes, rows)
        for key, name in columns.items():
            _settle(table, rows, name, numbers[name], notes, sensors[key])
    for remark in table.remarks:
        log.warning("%s: %s", path, remark)
    plan = {}
    for row, (line, day) in enumerate(zip(table.body.line[rows], days[rows], strict=True)):
        cells = {key: float(numbers[name].value[row]) for key, name in columns.items()}
        given = {key: value for key, value in cells.items() if value == value}
        plan[f"{path}, line {line}: "] = {DATE: EPOCH + timedelta(int(day) // DAY_MS), **given}
    return plan


def _columns(table: FileTable, names: dict[str, str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for name in (name for name in names if name in table.places):
        other = columns.setdefault(names[name], name)
        if table.places[other] != table.places[name]:
            cause = f"{other!r} and {name!r} are both columns of {names[name]}; keep one"
            raise Unreadable(cause, table.header.line)
    return columns


def _days(table: FileTable, source: Source, week: list[date], zone: ZoneInfo) -> Ints:
    """Of the two ways to read 05/01/2027, only one can lie in the forecast's week."""
    try:
        return wall_dates(table_stamps(table, source), zone)
    except AmbiguousDates as error:
        doubt = error
    wanted = [(day - EPOCH).days for day in week]
    for spelled in ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d"):
        with suppress(Unreadable):
            ordered = source.model_copy(update={"time_format": spelled})
            days = wall_dates(table_stamps(table, ordered), zone)
            if len(read := days[days != NO_TIME]) and np.isin(read // DAY_MS, wanted).all():
                return days
    cause = f"the dates must be from {week[0]} to {week[-1]}; write them in that form"
    raise Unreadable(cause, doubt.line)


def _refuse_undated(table: FileTable, dated: Mask, columns: list[str]) -> None:
    """Units, notes and totals are passed over, but no set point may be lost."""
    for row in np.flatnonzero(table.filled() & ~dated).tolist():
        label = table.cell(DATE, row)
        if table.repeats_header(row) or SUMMARY.fullmatch(label):
            continue
        if any(spelling(table.cell(name, row)).by_mark for name in columns):
            cause = f"the row has values but no date; write {label[:60]!r} as YYYY-MM-DD"
            raise Unreadable(cause if label else cause.partition(";")[0], table.body.line[row])


def _refuse_other_numbers(table: FileTable, rows: Mask, sensors: list[str]) -> None:
    """A mistyped heading would else drop a set point unnoticed. Columns of notes do no harm."""
    for place, heading in enumerate(cell.strip() for cell in table.header.cells):
        unread = place not in table.places.values()
        # A first column without a heading is the index that a program wrote.
        if unread and (heading or place) and place in table.body.text | table.body.typed:
            cells = np.array(table.body.text_at(place).to_pylist(), object)[rows]
            if any(cell and spelling(cell.strip()).by_mark for cell in cells):
                cause = f"the column {heading[:80]!r} is no sensor; {suggest(heading, sensors)}"
                raise Unreadable(cause, table.header.line)


def _settle(
    table: FileTable, rows: Mask, name: str, numbers: Numbers, notes: Notes, sensor: Variable
) -> None:
    """Takes a number with the sensor's own unit, and refuses every other text."""
    as_declared(numbers, notes.texts, sensor)
    for row in np.flatnonzero(rows)[numbers.note != 0].tolist():
        if (cell := table.cell(name, row)).lower() not in BLANKS:
            unit = f" in {sensor.unit}" if sensor.unit else ""
            cause = f"{name} must be one number{unit} or empty, not {cell[:80]!r}"
            raise Unreadable(cause, table.body.line[row])

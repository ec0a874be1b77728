"""Reads a table's stamps from one column, a date's and a clock's, or a column for each part."""

import re
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrocast.config.source import Source
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.sources.formats.grid import Strings, Unreadable, as_text, is_filled
from corrocast.sources.stamps import (
    NO_TIME,
    Stamps,
    declared_order,
    read_stamps,
    typed_stamps,
    wall_dates,
)
from corrocast.sources.table import FileTable, distinct
from corrocast.sources.time_headings import date_part, heading_order

_WHOLE = re.compile(r"(\d+)(?:[.,]0+)?")
_DOTTED = re.compile(r"(\d\d?)[.h](\d\d)(?:[.m](\d\d)s?)?")
_FRACTION = re.compile(r"[01](?:[.,]\d+)?")
_CLOCK_PARTS = ((24, HOUR_MS), (59, 60_000), (60.999, 1000))  # Each has its top and its length.


def stamp_text(table: FileTable, columns: list[str]) -> Strings:
    """Gives the text of one column of stamps, or joins a date's and a clock's."""
    if len(columns) == 1:
        return table.text(columns[0])
    day, clock = (table.text(column) for column in columns)
    # A workbook's date cell ends in midnight.
    day = pc.replace_substring_regex(day, r"[ T]00:00(:00(\.0+)?)?$", "")
    return pc.binary_join_element_wise(day, clock.fill_null("?"), " ")


def table_stamps(table: FileTable, source: Source) -> Stamps:
    first, *others = columns = source.time_columns
    zone, lines = ZoneInfo(source.timezone or "UTC"), table.body.line
    likely, declared = heading_order(first), declared_order(source.time_format)
    if likely and declared and likely != declared:
        table.remarks.append(
            f"The heading {first!r} gives another order than time_format, which wins."
        )
    parts = "".join(date_part(column) or "?" for column in columns)
    if parts[:2] == "yj":
        return _with_clock(table, _days_of_year(table, *columns[:2]), columns[2:])
    if len(columns) >= 3 and (parts[:3].count("?") < 2 or _holds_years(table, first)):
        order = parts[:3] if sorted(parts[:3]) == ["d", "m", "y"] else "ymd"
        year, month, day = (_bare(table, columns[order.index(part)]) for part in "ymd")
        text = pc.binary_join_element_wise(year, month, day, "-")
        return _with_clock(table, read_stamps(text, lines, "%Y-%m-%d", zone), columns[3:])
    stamps = typed_stamps(table.typed(first))
    if others and stamps and not stamps.local.all():  # The clock beside it is the source's own.
        return _with_clock(table, Stamps(wall_dates(stamps, zone), ~stamps.local), others)
    if len(others) == 1 and _reads_as_one(table, source, others[0]):
        return read_stamps(stamp_text(table, columns), lines, source.time_format, zone, likely)
    read = partial(read_stamps, time_format=source.time_format, zone=zone, likely=likely)
    if stamps is None:
        stamps = read(table.text(first), lines)
    elif (rest := (stamps.time == NO_TIME) & is_filled(table.cells(first))).any():
        spelled = read(as_text(table.cells(first).filter(pa.array(rest))), lines[rest])
        stamps.time[rest], stamps.local[rest] = spelled.time, spelled.local
    return _with_clock(table, stamps, others)


def _reads_as_one(table: FileTable, source: Source, clock: str) -> bool:
    """A clock with colons may carry a zone or an AM, and a format may describe both cells."""
    if pa.types.is_temporal(table.cells(clock).type):
        return False
    described = re.search(r"%[HI](?!:)", source.time_format or "")
    if described and typed_stamps(table.typed(source.time_columns[0])) is None:
        return True
    return bool(pc.any(pc.match_substring_regex(table.text(clock), r"(?i)\d:\d|\d ?[ap]m")).as_py())


def _bare(table: FileTable, column: str) -> Strings:
    return pc.replace_substring_regex(table.text(column), r"^\s+|[.,]0*\s*$|\s+$", "")


def _numbers(table: FileTable, column: str) -> Floats:
    cells, which = distinct(table.cells(column))
    plain = [
        c.replace(",", ".") if re.fullmatch(r"[0-9]+([.,][0-9]*)?", c) else "nan" for c in cells
    ]
    return np.array(plain, float)[which]


def _holds_years(table: FileTable, column: str) -> bool:
    years = _numbers(table, column)
    return bool(((years > 1900) & (years < 2200)).any())


def _days_of_year(table: FileTable, years: str, days: str) -> Stamps:
    year, day = _numbers(table, years), _numbers(table, days)
    sound = (year > 1900) & (year < 2200) & (day >= 1) & (day < 367)
    start = np.where(sound, year - 1970, 0).astype(int).astype("datetime64[Y]")
    since = np.round(np.where(sound, day - 1, 0) * 86_400).astype(np.int64) * 1000
    time = start.astype("datetime64[ms]").view(np.int64) + since
    return Stamps(np.where(sound, time, NO_TIME), np.ones(len(time), bool))


def _with_clock(table: FileTable, days: Stamps, columns: list[str]) -> Stamps:
    """Adds one column of clocks, or those of hours, minutes and seconds."""
    if not columns:
        return days
    if len(columns) > len(_CLOCK_PARTS):
        raise Unreadable("the key time names more columns after the date than a clock has parts")
    if len(columns) == 1:
        clock = _clock(table, columns[0])
    else:
        clock = np.zeros(len(table))
        for column, (top, length) in zip(columns, _CLOCK_PARTS, strict=False):
            number = _numbers(table, column)
            clock += np.where(number <= top, number * length, np.nan)
    sound = (days.time != NO_TIME) & (clock >= 0) & (clock <= DAY_MS)
    since = np.round(np.where(sound, clock, 0)).astype(np.int64)
    return Stamps(np.where(sound, days.time // DAY_MS * DAY_MS + since, NO_TIME), days.local)


def _clock(table: FileTable, column: str) -> Floats:
    """Gives the ms since midnight. The column as a whole shows how its cells are meant."""
    typed = table.cells(column)
    if pa.types.is_time(typed.type):
        typed = typed.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    if pa.types.is_duration(typed.type):
        millis = typed.cast(pa.duration("ms"), safe=False).cast(pa.int64())
        return np.asarray(millis.to_numpy(zero_copy_only=False), float)
    cells, which = distinct(typed)
    figures = [cell for cell in cells if cell[:1].isdigit()]
    if all(map(_WHOLE.fullmatch, figures)):
        digits = [found[1] if (found := _WHOLE.fullmatch(cell)) else "" for cell in cells]
        widest = max(map(len, digits))
        width = widest + widest % 2  # The clock is written as HH, HHMM or HHMMSS.
        cells = [
            ":".join(re.findall("..", d.zfill(width).ljust(6, "0"))) if d else "" for d in digits
        ]
    elif all(map(_FRACTION.fullmatch, figures)) and not _are_minutes(figures):
        return np.round(_numbers(table, column) * 86_400) * 1000  # Excel counts in days.
    elif not _are_minutes(figures):
        cells = [cell if ":" in cell else "" for cell in cells]
    days = pa.array([f"1970-01-01 {cell or '?'}" for cell in cells])
    read = read_stamps(days, np.zeros(len(cells), np.int32), None, ZoneInfo("UTC"))
    return np.where((read.time == NO_TIME) | ~read.local, np.nan, read.time)[which]


def _are_minutes(cells: list[str]) -> bool:
    """6.30 is half past six, but 6.25 beside 6.50 is a number of hours or days."""
    clocks = [found for cell in cells if (found := _DOTTED.fullmatch(cell))]
    if any(found[3] or "h" in found[0] for found in clocks):
        return True
    minutes = {int(found[2]) for found in clocks}
    return len(clocks) == len(cells) and max(minutes) < 60 and not minutes <= {0, 25, 50}


def closing_midnights(stamps: Stamps) -> Mask:
    """Marks one tag's 00:00 readings if its file writes them last, under the day that they end.

    The rows must run in order but for those, and no day may begin with its midnight.
    """
    midnight = (stamps.time % DAY_MS == 0) & stamps.local
    if not midnight.any() or len(others := stamps.time[~midnight]) < 2:
        return np.zeros(len(midnight), bool)
    step = 1 if others[0] < others[-1] else -1
    time, at = stamps.time[::step], midnight[::step]
    same_day = time[1:] // DAY_MS == time[:-1] // DAY_MS
    closes, opens = same_day & at[1:] & ~at[:-1], same_day & at[:-1] & ~at[1:]
    # The clock itself goes back by an hour in autumn.
    in_order = closes.any() and (np.diff(time + at * DAY_MS) >= -HOUR_MS).all()
    return np.asarray(midnight & (in_order and not opens.any()))

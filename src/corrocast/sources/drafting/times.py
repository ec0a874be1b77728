"""Guesses which columns hold the time, the order of day and month, and the clock's zone."""

import re
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from corrocast.config.source import Source
from corrocast.domain.arrays import Ints
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.headings import has_role, says
from corrocast.sources.drafting.sketch import CLOCK, Sketch
from corrocast.sources.formats.grid import Unreadable
from corrocast.sources.stamp_columns import table_stamps
from corrocast.sources.stamps import NO_TIME, ORDERS, format_of, looks_dated, read_stamps
from corrocast.sources.time_headings import date_part, heading_order, heading_zone

_OTHER_CLOCK = re.compile(r"([01]?\d|2[0-4])[.h]?[0-5]\d(\.[0-5]\d)?")  # Such are 06.30 and 0630.
_PARTS = {
    "year": (1900, 2200),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 24),
    "minute": (0, 59),
}


def _times(cells: list[str], time_format: str | None) -> Ints:
    lines = np.zeros(len(cells), np.int32)
    time = read_stamps(pa.array(cells, pa.string()), lines, time_format, ZoneInfo("UTC")).time
    return np.asarray(time[time != NO_TIME])


def times_of(found: Sketch) -> Ints:
    """Gives each row's time on the file's own clock, which is enough to compare files."""
    keys = {key: found.keys[key][0] for key in ("time", "time_format") if key in found.keys}
    try:
        return table_stamps(found.table, Source.model_validate({"files": "*"} | keys)).time
    except Unreadable:  # `check` names the cause.
        return np.full(len(found.table), NO_TIME)


def _is_clock(column: Column) -> bool:
    dotted = has_role(column.heading, "clock") or has_role(column.heading, "hour")
    clocks = [
        cell
        for cell in column.cells
        if CLOCK.fullmatch(cell) or (dotted and _OTHER_CLOCK.fullmatch(cell))
    ]
    return 2 * len(clocks) > len(column.cells) and not says(column.heading, "date|datum|fecha")


def _is_time(column: Column) -> bool:
    if looks_dated(column.cells):
        return True
    named = has_role(column.heading, "time") and column.numeric and not column.unit
    return named and 2 * len(_times(column.cells, "%Y-%m-%d")) > len(column.cells)


def _parts(columns: list[Column], wanted: list[str]) -> list[Column]:
    """Gives the columns of those parts of a time, up to the first that is missing."""
    found: list[Column] = []
    for part in wanted:
        low, high = _PARTS[part]
        fitting = (
            column
            for column in columns
            if has_role(column.heading, part)
            and column not in found
            and np.all((column.values >= low) & (column.values <= high) & (column.values % 1 == 0))
            and (column.numeric or part == "month")
        )
        if not (column := next(fitting, None)):
            break
        found.append(column)
    return found


def _in_pairs(found: Sketch) -> bool:
    places = found.table.places
    after = {places[column.heading] + 1 for column in found.dates}
    values = {places[column.heading] for column in found.columns if column.numeric}
    return len(values & after) > 1 and len(values - after) <= len(values & after)


def guess_time(found: Sketch, month_first: bool) -> None:
    clocks = [column for column in found.columns if _is_clock(column)]
    found.dates = [c for c in found.columns if c not in clocks and _is_time(c)]
    parts = _parts(found.columns, list(_PARTS))
    if found.dates:
        # A lab's reading belongs to the day of its sample, and not to that of its report.
        time = [min(found.dates, key=_lateness)]
    elif len(parts) >= len("ymd"):
        time = parts
    elif days := [c for c in found.columns if parts and date_part(c.heading) == "j"]:
        time = [parts[0], days[0]]
    else:
        return
    found.columns = [c for c in found.columns if c not in (*found.dates, *time)]
    if len(time) <= len("ymd") and not any(re.search(r"[1-9]\d?:\d\d", c) for c in time[0].cells):
        time += sorted(clocks, key=_lateness)[:1] or _parts(found.columns, ["hour", "minute"])
        found.columns = [column for column in found.columns if column not in time]
    for column in (column for column in clocks if column not in time and not column.numeric):
        found.leave_out(column, "it is another time of day")
    found.keys["time"] = [c.heading for c in time] if time[1:] else time[0].heading, ""
    if not time[1:] and _in_pairs(found):
        found.keys["paired"] = True, "each column of values has its own stamps to its left"
        named = ", ".join(f'"{column.heading}"' for column in found.dates)
        found.remarks.append(f"These columns hold the stamps: {named}.")
        stamps = {found.table.places[column.heading] for column in found.dates}
        for column in [c for c in found.columns if found.table.places[c.heading] - 1 not in stamps]:
            found.leave_out(column, "it has no stamps of its own to its left")
    told = [text for column in time for text in (column.heading, *column.below)]
    told += [title for title in found.titles if says(title, r"zone|times? (are|in|stamps?)|format")]
    told += [c.cells[0] for c in found.columns if says(c.name, r"^tz|time ?zone") and c.cells]
    if found.dates:
        _guess_order(found, time[0].cells[0], told, month_first)
    _guess_zone(found, told)


def _lateness(column: Column) -> int:
    return has_role(column.heading, "processed") - has_role(column.heading, "sampled")


def _guess_order(found: Sketch, cell: str, told: list[str], month_first: bool) -> None:
    if not re.match(r"\d\d?[-/. ]\d\d?[-/. ]\d", cell):
        return
    orders = list(ORDERS[:2] if re.match(r"\d+\D\d+\D\d{4}", cell) else ORDERS)
    if re.search(r"(?i)[ap]m$", cell) or (month_first and "." not in cell[:3]):
        orders.insert(0, orders.pop(1))
    cells = [cell for column in found.dates for cell in column.cells]
    times = {order: _times(cells, format_of(cell, order)) for order in orders}
    possible = [o for o in orders if len(times[o]) == max(map(len, times.values()))]
    if (spelled := next(filter(None, map(heading_order, told)), "")) in possible:
        best, why = spelled, ""
    else:
        best = min(possible, key=lambda order: np.ptp(times[order]) if len(times[order]) else 0)
        why = f"the file does not prove which part of {cell} is the day" if possible[1:] else ""
    found.keys["time_format"] = format_of(cell, best), why


def _guess_zone(found: Sketch, told: list[str]) -> None:
    for text in told:
        if name := heading_zone(text):
            found.keys["timezone"] = name, f"the file says {text}"
            return
        if says(text, r"\b(utc|gmt|[ecmp][sd]t|ces?t)\b"):
            why = f'the file says {text}; if that is not the site\'s clock, name it in "timezone"'
            found.remarks.append(f"Check the zone: {why}.")

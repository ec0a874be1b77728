"""Reads time stamps as exports spell them."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.sources.formats.grid import Lines, Strings, Typed, Unreadable
from corrocast.sources.table import distinct

NO_TIME = np.iinfo(np.int64).min
EPOCH = datetime(1970, 1, 1)
ORDERS = ("dmy", "mdy", "ymd")
_EXCEL_EPOCH_DAYS = 25569
# These are the years 1900 and 9997.
_FIRST, _LAST = -_EXCEL_EPOCH_DAYS * DAY_MS, 2_932_000 * DAY_MS

_STAMP = (
    r"(?i)^(?P<day>.*?)(?:(?:T|[\s_,@-]+|\s+at\s+)"
    r"(?P<h>\d\d?):(?P<m>\d\d?)(?::(?P<s>\d\d?(?:[.,]\d+)?))?\s*(?:(?P<half>[ap])\.?\s?m\.?)?"
    r"\s*(?P<zone>[a-z]{0,5}\s?(?:[+-]\d\d?(?::?\d\d)?)?)(?P<year>\s\d{4})?)?$"
)
# A clock may be written 06.00.00, 6.00 or 6h00, which only a whole date before it makes plain.
_DATE_AND_HOUR = r"^((?:\pL+\.?,? )?[\pL\d]+[-/. ]+[\pL\d]+[-/., ]+\d+(?:T|[\s_,-]+)\d\d?)"
_DOTTED_CLOCKS = (
    (_DATE_AND_HOUR + r"[.h](\d\d)[.m](\d\d)s?", r"\1:\2:\3"),
    (_DATE_AND_HOUR + r"[.h](\d\d)\b", r"\1:\2"),
)
# Each begins in English, followed by Spanish, German, French, Italian, Portuguese and Dutch.
_MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "jan ene gen jän",
            "feb fév fev",
            "mar mär mrz mrt maa",
            "apr abr avr",
            "may mai mag mei",
            "jun juin giu",
            "jul juil lug",
            "aug ago aoû",
            "sep set",
            "oct okt ott out",
            "nov",
            "dec dic dez déc",
        ],
        start=1,
    )
    for name in names.split()
}
DATE = re.compile(r"\d{1,4}[-/. ](\d\d?|[^\W\d]{3,9})[-/. ]+\d{2,4}|[^\W\d]{3,9}\.? \d\d?,? \d{4}")
_MAX_OFFSET_MINUTES = 840  # No zone lies more than 14 hours from UTC.
_PIVOT_YEAR = 69  # As in POSIX, a two-digit year from this one on lies in the 1900s.
_SCATTERED_YEARS = 5  # Taking the day for a two-digit year adds at least this many years.
_WEEKDAY = re.compile(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")


@dataclass
class Stamps:
    time: Ints  # Times are in ms since the epoch, and NO_TIME where the cell is no stamp.
    local: Mask  # These were read from a wall clock, and the others are UTC.


class AmbiguousDates(Unreadable):
    def __init__(self, cell: str, line: int, orders: list[str]) -> None:
        choices = " or ".join(f'time_format = "{format_of(cell, order)}"' for order in orders)
        super().__init__(
            f"the file does not show which part of {cell!r} is the day. "
            f"Set {choices} in the source",
            line,
        )


def utc_day(time: float) -> date:
    return EPOCH.date() + timedelta(time // DAY_MS)


def looks_dated(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return 2 * sum(bool(DATE.search(cell)) for cell in filled) > len(filled)


def format_of(cell: str, order: str) -> str:
    """Gives the `time_format` of a stamp whose day, month and year are in this order."""
    parts = iter(order)

    def directive(found: re.Match[str]) -> str:
        if (part := next(parts, None)) is None:
            return found[0]
        if found[0].isalpha():
            return "%b"
        return "%Y" if len(found[0]) == 4 else f"%{part}"

    pattern = re.sub(r"\d+|[^\W\d]{3,}", directive, cell)
    hour = "%I" if re.search(r"(?i)[ap]m$", cell) else "%H"
    for digits, spelled in (
        (r"\d\d?:\d\d", f"{hour}:%M"),
        (r"(?<=%M):\d\d", ":%S"),
        (r"(?<=%S[.,])\d+", "%f"),
        (r"(?i)[ap]m$", "%p"),
    ):
        pattern = re.sub(digits, spelled, pattern, count=1)
    return pattern


def declared_order(time_format: str | None) -> str | None:
    letters = re.findall(r"%([dmbByY])", time_format or "")
    order = "".join(letters).lower().replace("b", "m")
    return order if sorted(order) == ["d", "m", "y"] else None


def read_stamps(
    text: Strings, lines: Lines, time_format: str | None, zone: ZoneInfo, likely: str | None = None
) -> Stamps:
    """Dates that can be read in several orders are read in the `likely` one, if there is one."""
    order = declared_order(time_format)
    text = text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])
    stamps = Stamps(np.full(len(text), NO_TIME), np.ones(len(text), bool))
    rest, start = np.zeros(len(text), bool), 0
    for chunk in text.chunks:
        rows = slice(start, start := start + len(chunk))
        if order == "ydm" or not (iso := _iso(chunk)):
            rest[rows] = True
        else:
            stamps.time[rows], stamps.local[rows] = iso
    if rest.any():
        coded = pc.dictionary_encode(text.filter(pa.array(rest)).fill_null("")).combine_chunks()
        which = coded.indices.to_numpy()
        cells = pc.utf8_trim(pc.utf8_normalize(coded.dictionary, "NFKC"), " \t\"'=")
        try:
            found = _spelled_stamps(cells, order, likely, time_format, zone)
        except AmbiguousDates as error:  # It knows the cell, but not the row.
            error.line = int(lines[rest][np.argmax(which == error.line)])
            raise
        stamps.time[rest], stamps.local[rest] = found.time[which], found.local[which]
    stamps.time[(stamps.time < _FIRST) | (stamps.time > _LAST)] = NO_TIME
    return stamps


def typed_stamps(column: Typed | None) -> Stamps | None:
    """Gives the stamps of a column whose type is a date or a time stamp."""
    if column is None or not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        return None
    zone = getattr(column.type, "tz", None)
    millis = column.cast(pa.timestamp("ms", zone), safe=False).cast(pa.int64())
    time = millis.fill_null(NO_TIME).to_numpy()
    time = np.where((time < _FIRST) | (time > _LAST), NO_TIME, time)
    return Stamps(time, np.full(len(time), zone is None))


def wall_dates(stamps: Stamps, zone: ZoneInfo) -> Ints:
    """Gives dates as the zone's own clock shows them, which may be a day after their UTC date.

    A program that must give a bare date a zone writes midnight in UTC, so those keep their days.
    """
    time, zoned = stamps.time.copy(), ~stamps.local & (stamps.time != NO_TIME)
    if (time[zoned] % DAY_MS).any():
        moments = pa.array(time[zoned], pa.timestamp("ms", zone.key))
        time[zoned] = pc.local_timestamp(moments).cast(pa.int64()).to_numpy()
    return time


def _iso(chunk: Strings) -> tuple[Ints, bool] | None:
    for zone in (None, "UTC"):
        try:
            kind = pa.timestamp("ns", zone)
            chunk[:1].cast(kind)  # Failing on a whole block is slow.
            nanos = chunk.cast(kind).cast(pa.int64()).fill_null(NO_TIME).to_numpy()
            return nanos // 1_000_000, zone is None
        except pa.ArrowInvalid:
            continue
    return None


def _spelled_stamps(
    cells: Strings, order: str | None, likely: str | None, time_format: str | None, zone: ZoneInfo
) -> Stamps:
    with_colons = cells
    for dotted, spelled in _DOTTED_CLOCKS:
        with_colons = pc.replace_substring_regex(with_colons, dotted, spelled)
    parts = pc.extract_regex(with_colons, _STAMP)
    part = {kind.name: pc.struct_field(parts, kind.name).fill_null("") for kind in parts.type}
    days, which = distinct(pc.binary_join_element_wise(part["day"], part["year"], ""))
    dates = _settled_dates(days, order, likely, cells, which)
    day = np.array([(d - EPOCH.date()).days if d else np.nan for d in dates])[which]

    def number(name: str) -> Floats:
        digits = pc.replace_substring(part[name], ",", ".")
        return np.asarray(pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64()))

    hour, minute, second = number("h"), number("m"), number("s")
    halves, which = distinct(part["half"])
    half = np.array([{"a": 0, "p": 12}.get(name.lower(), -1) for name in halves])[which]
    hour = np.where((half == 0) & (hour > 12), np.nan, hour)
    hour = np.where((half < 0) | ((half == 12) & (hour > 12)), hour, hour % 12 + half)
    clock = hour * HOUR_MS + minute * 60_000 + np.floor(second * 1000 + 1e-6)
    clock[(clock > DAY_MS) | (minute > 59) | (second >= 61)] = np.nan
    zones, which = distinct(part["zone"])
    offset = np.array([_offset(name, zone) for name in zones])[which]
    local = np.array([not name for name in zones])[which]
    time = day * DAY_MS + clock - offset
    odd = np.flatnonzero(np.isnan(time))
    for row, cell in zip(odd, cells.take(odd).to_pylist(), strict=True):
        time[row], local[row] = _other_stamp(cell, time_format)
    return Stamps(np.where(np.isnan(time), NO_TIME, time).astype(np.int64), local)


def _offset(name: str, zone: ZoneInfo) -> float:
    """Gives the offset in ms. Only the source's own abbreviations count, as most are ambiguous."""
    if found := re.fullmatch(r"(?i)(?:Z|UTC|GMT)? ?(?:([+-])(\d\d?):??(\d\d)?)?", name):
        minutes = int(found[2] or 0) * 60 + int(found[3] or 0)
        return (
            (-minutes if found[1] == "-" else minutes) * 60_000
            if minutes <= _MAX_OFFSET_MINUTES
            else np.nan
        )
    for month in (1, 7):
        moment = datetime(2024, month, 15, tzinfo=zone)
        if moment.tzname() == name.upper():
            return (moment.utcoffset() or timedelta()).total_seconds() * 1000
    return np.nan


def _date(text: str, order: str) -> date | None:
    """A four-digit first part or a month's name leaves less for the order to say."""
    text = re.sub(r"(?i)(?<=\d)(?:st|nd|rd|th)\b", "", _WEEKDAY.sub("", text))
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    if len(parts) != 3 or re.search(r"[^\w\s/.,-]", text):
        return None
    if len(parts[0]) == 4 and parts[0].isdigit() and order != "ydm":
        order = "ymd"
    elif parts[0].isalpha():
        order = "mdy"
    elif parts[1].isalpha() and (order != "ymd" or len(parts[2]) == 4):
        order = "dmy"
    by = dict(zip(order, parts, strict=True))
    month = by["m"].lower()
    try:
        if len(by["y"]) not in (2, 4) or len(by["d"]) > 2:
            return None
        year = int(by["y"]) + (
            0 if len(by["y"]) == 4 else 2000 if int(by["y"]) < _PIVOT_YEAR else 1900
        )
        named = _MONTHS.get(month[:4]) or _MONTHS.get(month[:3])
        return date(year, named or int(month), int(by["d"]))
    except (ValueError, OverflowError):
        return None


def _settled_dates(
    days: list[str], order: str | None, likely: str | None, cells: Strings, which: Ints
) -> list[date | None]:
    """Reads the dates in the order that fits the most. It refuses orders that tie and disagree."""
    if order:
        return [_date(day, order) for day in days]
    dated = [bool(re.search(r"\d\D+\d|[a-zA-Z]", day)) for day in days]  # This spares the serials.
    read = {
        o: [_date(d, o) if ok else None for d, ok in zip(days, dated, strict=True)] for o in ORDERS
    }
    if any(re.match(r"\d\d?\W?[a-zA-Z]{3}", day) for day in days):
        del read["ymd"]  # 03-Apr-22 is the historians' own spelling.
    years = {o: len({day.year for day in dates if day}) for o, dates in read.items()}
    failures = {o: dates.count(None) for o, dates in read.items()}
    best = [o for o in read if failures[o] == min(failures.values())]
    best = [o for o in best if years[o] < min(years[other] for other in best) + _SCATTERED_YEARS]
    best = [likely] if likely in best else best
    for place, choices in enumerate(zip(*(read[o] for o in best), strict=True)):
        if len(set(choices)) > 1:
            cell = int(np.argmax(which == place))
            raise AmbiguousDates(cells[cell].as_py(), cell, best)
    return read[best[0]]


def _other_stamp(cell: str, time_format: str | None) -> tuple[float, bool]:
    """Tries the declared format, digits without separators, an Excel serial and Unix time."""
    compact = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 15: "%Y%m%dT%H%M%S"}
    unseparated = compact.get(len(cell)) if cell[:8].isdigit() else None
    for pattern in filter(None, (time_format, unseparated)):
        try:
            moment = datetime.strptime(cell, pattern)
        except ValueError:
            continue
        utc = moment.replace(tzinfo=None) - EPOCH - (moment.utcoffset() or timedelta())
        return utc / timedelta(milliseconds=1), moment.tzinfo is None
    number = float(cell.replace(",", ".")) if re.fullmatch(r"[0-9]+(?:[.,][0-9]*)?", cell) else 0
    if 29_000 < number < 73_000:  # A serial of 1979 to 2099 is good to the second.
        return round((number - _EXCEL_EPOCH_DAYS) * 86_400) * 1000, True
    if 6e8 < number < 1.99e9:  # Above this, ten digits may be a year, month, day and hour.
        return round(number * 1000), False
    for per_ms in (1, 1e3, 1e6):  # Databases of time series count in µs or ns as well.
        if 6e11 < number / per_ms < 4e12:
            return round(number / per_ms), False
    return np.nan, True

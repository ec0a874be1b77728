"""Reads a caliper or thickness log, as LAS or as a table, and reduces it."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from corrocast.config.fleet import LogKeys
from corrocast.config.source import Source
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.logs import HIDES_PITS, Log, Method
from corrocast.plurals import count
from corrocast.sources.formats.grid import Grid, Lines, Row, Unreadable
from corrocast.sources.grids import open_grids
from corrocast.sources.lab_files import Sheet
from corrocast.sources.numbers import SENTINELS, SUFFIXED, Notes, Numbers, read_numbers
from corrocast.sources.recipes import ImportRecipe
from corrocast.sources.stamps import NO_TIME, read_stamps, utc_day
from corrocast.sources.table import distinct, file_errors, read_table
from corrocast.sources.wells.curves import MEASURES, Curve, find_curves, length_unit, no_measure

MAX_BYTES = 500 << 20  # Sixty fingers at a million depths fit, and lasio holds a file in memory.
MAX_METRES = 1e7  # This is the greatest depth that a survey may have.
MOST_MISSING = 0.25  # A log with more gaps than this share could well have missed the worst pit.
STUCK_READINGS = 100  # No working tool gives so many readings without any difference.
_LAS = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?\s*~V")
_WRAPPED, _DATA = re.compile(r"(?im)^\s*WRAP\s*\.\s+YES"), re.compile(r"(?im)^~A.*")
_HEAD_BYTES = 1 << 16  # A LAS file's first section begins within this many.
_LABELLED = re.compile(r"(?i)\W*(?:log\s*)?(well|date)(?:\s*name)?\s*[:=\t]\s*([^\t]+)")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")


@dataclass
class _Run:
    """This is one well's log of one day, as its file has it."""

    curves: dict[str, list[Curve]]
    values: dict[int, Floats]  # These are by the curve's place.
    well: str = ""
    day: date | None = None
    undated: str = "the file gives no date"
    remarks: list[str] = field(default_factory=list)

    def read(self, key: str, unit: str = "mm") -> Floats | None:
        if key not in self.curves:
            return None
        return np.array([self.values[c.place] * c.scale(key, unit) for c in self.curves[key]])


def _days(texts: list[str], source: Source) -> list[tuple[date | None, str]]:
    """Gives each text's day, or else why it has none."""
    cells, lines = pa.array([text or None for text in texts], pa.string()), np.zeros(len(texts))
    try:
        times = read_stamps(cells, lines.astype(np.int32), source.time_format, ZoneInfo("UTC")).time
    except Unreadable as error:
        return [(None, error.cause)] * len(texts)
    return [
        (None, f"{text[:40]!r} is not a date" if text else "the file gives no date")
        if time == NO_TIME
        else (utc_day(time), "")
        for text, time in zip(texts, times.tolist(), strict=True)
    ]


def _unwrapped(text: str) -> str:
    """lasio counts the values on a line, and so misreads wrapped lines that are equally full."""
    import lasio

    if not _WRAPPED.search(text, 0, _HEAD_BYTES) or not (data := _DATA.search(text)):
        return text
    head, values = text[: data.end()], re.sub(r"(?m)^#.*", "", text[data.end() :]).split()
    width = len(lasio.read(io.StringIO(head), ignore_header_errors=True, ignore_data=True).curves)
    rows = (" ".join(values[at : at + width]) for at in range(0, len(values), width))
    return "\n".join([head, *rows])


def _las(path: Path, source: Source, keys: LogKeys) -> _Run:
    import lasio

    logging.getLogger("lasio").setLevel(logging.ERROR)  # It warns of what is checked below.
    text = path.read_text(source.encoding or "utf-8-sig", "replace")
    try:
        # Given a text, lasio would take its first line for a path or an address.
        las = lasio.read(io.StringIO(_unwrapped(text)), ignore_header_errors=True)
        values = {at: np.asarray(curve.data) for at, curve in enumerate(las.curves)}
    except Exception as error:  # Its parser raises many unrelated types.
        cause = str(error).strip().splitlines()[-1:]
        raise Unreadable(f"the LAS file is damaged or half-written ({''.join(cause)})") from None
    names = [curve.original_mnemonic for curve in las.curves]
    curves = find_curves(names, [curve.unit for curve in las.curves], keys)
    if not curves.keys() & MEASURES:
        raise no_measure(names)
    depth = curves.setdefault("depth", [Curve(0, names[0], length_unit(las.curves[0].unit))])[0]
    if not depth.unit:
        curves["depth"] = [replace(depth, unit=length_unit(las.index_unit or ""))]
    for curve in (curve for key in ("depth", *MEASURES) for curve in curves.get(key, ())):
        if values[curve.place].dtype.kind != "f":
            raise Unreadable(f"the curve {curve.name} holds text among its numbers")
        nulls = np.isin(values[curve.place], SENTINELS + source.missing)
        values[curve.place] = np.where(nulls, np.nan, values[curve.place])
    header = {item.original_mnemonic: item.value for item in (*las.params, *las.well)}
    depths, stop = values[depth.place], header.get("STOP")
    if len(depths) > 1 and isinstance(stop, float | int | np.number) and stop not in SENTINELS:
        step = depths[-1] - depths[-2]
        if step and (stop - depths[-1]) / step > 2:  # Rounding may lose a step or two.
            raise Unreadable(f"it ends at {depths[-1]:g}, before its STOP of {stop:g}: it is cut")
    (dated,) = _days([str(header.get("DATE", "")).strip()], source)
    return _Run(curves, values, str(header.get("WELL", "")).strip(), *dated)


def _header(grids: list[Grid], keys: LogKeys) -> tuple[Grid, Row, dict[str, list[Curve]]]:
    for grid in grids:
        for row in (row for row in grid.head if any(cell[:1].isalpha() for cell in row.cells)):
            below = [next(iter(grid.sample(row, at)), "") for at in range(len(row.cells))]
            curves = find_curves(row.cells, below, keys)
            if "depth" in curves and curves.keys() & MEASURES:
                return grid, row, curves
    rows = [row for grid in grids for row in grid.head]
    raise no_measure(max(rows, key=lambda row: len(row.cells)).cells if rows else [])


def _check_cell_units(curve: Curve, numbers: Numbers, notes: Notes, lines: Lines) -> None:
    for code in np.unique(numbers.note).tolist():
        text = notes.texts[code]
        own = length_unit(text.removeprefix(SUFFIXED)) if text.startswith(SUFFIXED) else None
        if own and curve.unit and own != curve.unit:
            cause = f"the unit of {curve.name} is {curve.unit!r}, but this cell has {own!r}"
            raise Unreadable(cause, lines[np.argmax(numbers.note == code)])


def _table(path: Path, source: Source, keys: LogKeys) -> Iterator[_Run]:
    """A table may hold many wells and days, in columns of their own."""
    grid, header, curves = _header(open_grids(path, source), keys)
    table = read_table(path, source, [c.name for found in curves.values() for c in found], [])
    numeric = [curve for key in ("depth", *MEASURES) for curve in curves.get(key, ())]
    every = np.ones(len(table), bool)
    table.check_widths(every)
    notes = Notes()
    numbers = read_numbers(table, [curve.name for curve in numeric], source, notes, every)
    for curve in numeric:
        _check_cell_units(curve, numbers[curve.name], notes, table.body.line)
    above = ("\t".join(row.cells) for row in grid.head if row.line < header.line)
    titles = {found[1].lower(): found[2].strip() for found in map(_LABELLED.match, above) if found}

    def labels(key: str) -> tuple[list[str], Ints]:
        if key not in curves:
            return [titles.get(key, "")], np.zeros(len(table), np.int64)
        texts, which = distinct(table.text(curves[key][0].name))
        # An empty cell continues the one above, as under a merged cell.
        filled = np.where(np.array(texts)[which] != "", np.arange(len(table)), 0)
        return texts, which[np.maximum.accumulate(filled)]

    (wells, of_well), (dates, of_date) = labels("well"), labels("date")
    days, runs = _days(dates, source), of_well.astype(np.int64) * len(dates) + of_date
    for run in np.unique(runs[np.isfinite(numbers[numeric[0].name].value)]).tolist():
        values = {curve.place: numbers[curve.name].value[runs == run] for curve in numeric}
        well, day = divmod(run, len(dates))
        yield _Run(curves, values, wells[well], days[day][0], days[day][1], table.remarks)


def _bores(run: _Run) -> tuple[Floats | None, Floats | None]:
    largest, mean = run.read("max_bore"), run.read("mean_bore")
    if (radii := run.read("fingers")) is not None:
        radii = np.where(radii > 0, radii, np.nan)
        # Opposite fingers make a diameter, which a tool that is off centre hardly changes.
        across = np.roll(radii, len(radii) // 2, axis=0)
        diameters = radii + np.where(np.isnan(across), radii, across)
        with np.errstate(invalid="ignore"):
            average = np.nansum(diameters, 0, keepdims=True) / np.isfinite(diameters).sum(0)
        largest = diameters if largest is None else np.vstack([largest, diameters])
        mean = average if mean is None else mean
    # A bore of zero is a closed tool.
    one, other = (None if c is None else np.where(c > 0, c, np.nan) for c in (largest, mean))
    return one, other


def _walls(run: _Run) -> tuple[Floats | None, Floats | None]:
    """A wall of zero may be a hole, so it stays."""
    walls = run.read("min_wall"), run.read("mean_wall")
    one, other = (None if wall is None else np.where(wall >= 0, -wall, np.nan) for wall in walls)
    return one, other


def _sees_pits(extreme: Floats | None) -> Mask:
    """Marks the depths that have a largest bore or a least wall."""
    return np.asarray(extreme is not None and np.isfinite(extreme).any(axis=0))


def _reduced(run: _Run, keys: LogKeys) -> Iterator[Log]:
    from corrocast.sources.wells.reduction import reduce_log  # SciPy is slow to import.

    depths, methods = run.read("depth", "m"), dict[Method, tuple[Floats | None, Floats | None]]()
    assert depths is not None
    methods["bore"], methods["wall"] = _bores(run), _walls(run)
    # Some tools count depths downwards from zero with a minus sign.
    depth = depths[0] * (-1 if (depths < 0).sum() > (depths > 0).sum() else 1)
    has_collars = keys.collars is not False
    for method, (extreme, mean) in methods.items():
        if not (given := [curve for curve in (extreme, mean) if curve is not None]):
            continue
        worst = np.fmax.reduce(np.vstack(given))
        if not (read := np.isfinite(worst) & (np.abs(depth) < MAX_METRES)).any():
            continue
        general = np.fmin(mean[0], worst)[read] if mean is not None else None
        log = reduce_log(method, np.maximum(depth[read], 0), worst[read], general, has_collars)
        remarks, doubts = list[str](), list[str]()
        if blind := int((read & ~_sees_pits(extreme)).sum()):
            told = doubts if blind > MOST_MISSING * log.readings else remarks
            where = f" at {count(blind, 'depth')}" * (blind < log.readings)
            told.append(f"It has only the mean {method}{where}, {HIDES_PITS}")
        if missing := int((~read & np.isfinite(depth)).sum()):
            told = doubts if missing > MOST_MISSING * len(depth) else remarks
            told.append(f"It has no reading at {count(missing, 'depth')} of {len(depth):,}.")
        if log.readings >= STUCK_READINGS and not np.ptp(worst[read]):
            doubts.append("All its readings are the same, as from a tool that is stuck.")
        unit = str(run.curves["depth"][0].unit)
        named = {"well": run.well, "day": run.day, "undated": run.undated, "depth_unit": unit}
        yield replace(log, remarks=remarks, doubts=doubts, **named)  # type: ignore[arg-type]


def _dated(run: _Run, name: str, keys: LogKeys) -> _Run:
    """The file's own date comes first, since one entry may cover the logs of many days."""
    if not run.day and (found := _DATE_IN_NAME.search(Path(name).name)):
        with suppress(ValueError):
            return replace(run, day=date(*map(int, found.groups())), undated="")
    if not run.day and isinstance(keys.date, date):
        return replace(run, day=keys.date, undated="")
    return run


def is_las(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_LAS.search(file.read(_HEAD_BYTES)))


def read_logs(path: Path, name: str, recipe: ImportRecipe) -> tuple[Sheet, list[str]]:
    """Gives a sheet with a row for each log, so that it is stored like a lab's file."""
    keys, source = recipe.log, recipe.source
    assert keys
    with file_errors(path, name):
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(f"a log's file holds at most {MAX_BYTES >> 20} MB; split it by depth")
        runs = [_las(path, source, keys)] if is_las(path) else list(_table(path, source, keys))
        logs = [log for run in runs for log in _reduced(_dated(run, name, keys), keys)]
        if not logs:
            raise Unreadable("the log has no readings")
    readings, pits = sum(log.readings for log in logs), sum(len(log.pits) for log in logs)
    told = (
        f"Read {count(len(logs), 'log')} of {count(readings, 'depth')}, with {count(pits, 'pit')}."
    )
    sheet = Sheet([1] * len(logs), {"log": [log.to_json() for log in logs]}, {}, {})
    return sheet, [*runs[0].remarks, told]

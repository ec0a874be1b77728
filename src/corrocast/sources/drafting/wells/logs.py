"""Recognises caliper and thickness logs by the reader's own names for curves, and drafts them."""

import io
from dataclasses import dataclass
from pathlib import Path

from corrocast.config.draft import Draft
from corrocast.config.fleet import LogKeys
from corrocast.config.placeholders import NO_COLUMN, NO_UNIT
from corrocast.plurals import listing
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.drafting.wells.roles import roles_of
from corrocast.sources.formats.grid import Unreadable
from corrocast.sources.wells.curves import MEASURES, Curve, find_curves

LOGGED_DEPTHS = 50  # A run with fewer depths than this is a survey's spot readings.
DISTINCT_SHARE = 0.9  # A single run repeats hardly any depth, while a study's conditions do.
_UNDECLARED = LogKeys(sources=("*",))


@dataclass
class LogFile:
    path: Path
    names: list[str]
    curves: dict[str, list[Curve]]
    wells: list[str]  # These are the names that it gives.
    sketch: Sketch | None = None  # A LAS file has none.
    source: str = ""


def las_log(path: Path, encoding: str | None) -> LogFile:
    import lasio

    text = path.read_text(encoding or "utf-8-sig", "replace")
    try:
        las = lasio.read(io.StringIO(text), ignore_header_errors=True, ignore_data=True)
    except Exception:  # Its parser raises many unrelated types.
        raise Unreadable("the LAS file is damaged or half-written") from None
    names = [curve.original_mnemonic for curve in las.curves]
    curves = find_curves(names, [curve.unit for curve in las.curves], _UNDECLARED)
    if names and las.index_unit:
        curves["depth"] = [Curve(0, names[0], las.index_unit)]
    well = str(las.well["WELL"].value).strip() if "WELL" in las.well else ""
    return LogFile(path, names, curves, [well] if well else [])


def table_log(found: Sketch) -> LogFile | None:
    columns, roles = found.columns, roles_of(found.columns)
    names = [column.heading for column in columns]
    curves = find_curves(names, [next(iter(c.below), "") for c in columns], _UNDECLARED)
    read = [columns[curve.place] for key in MEASURES for curve in curves.get(key, ())]
    read = [column for column in read if len(column.levels) > 1 and not column.is_label]
    if "depth" not in curves or roles["rate"] or roles["installed"]:
        return None
    if not any(column.numeric for column in read):
        return None
    labels = {
        key: list(filter(None, found.texts(columns[curves[key][0].place], found.rows)))
        for key in ("well", "date")
        if key in curves
    }
    depth, runs = columns[curves["depth"][0].place], max([1, *map(len, labels.values())])
    single = not roles["well"] and len(depth.levels) >= DISTINCT_SHARE * len(depth.cells)
    if single or (labels and len(found.rows) >= LOGGED_DEPTHS * runs):
        return LogFile(found.path, names, curves, labels.get("well", []), found)
    return None


def draft_logs(draft: Draft, source: str, logs: list[LogFile]) -> None:
    draft.table(f"logs.{draft.key(source)}", {"sources": [source]})
    told, unsettled = dict[str, None](), dict[str, tuple[str, str]]()
    for log in logs:
        for key, curves in log.curves.items():
            told[f"{key} is read from {listing(curve.name for curve in curves)}."] = None
            if key in ("depth", *MEASURES) and not curves[0].unit:
                name = curves[0].name.rstrip("0123456789") if curves[1:] else curves[0].name
                unsettled[key] = name, f'{log.path.name} gives NO unit, such as "m" or "in"'
        read = {curve.name for curves in log.curves.values() for curve in curves}
        others = [name for name in log.names if name not in read]
        told |= dict.fromkeys(f'The curve "{name}" is left out.' for name in others)
        if not log.curves.keys() & MEASURES:
            why = f"NO curve of {log.path.name} is known as a bore; a wall's key is min_wall"
            unsettled["max_bore"] = NO_COLUMN, why
    for key, (name, why) in unsettled.items():
        draft.set(key, {"column": name, "unit": NO_UNIT}, why)
    for line in told:
        draft.comment(line)

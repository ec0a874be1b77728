"""Tells an export's totals, titles and units from its readings."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrocast.config.source import Source, folded
from corrocast.domain.arrays import Mask
from corrocast.domain.readings import DAY_MS
from corrocast.sources.formats.grid import Unreadable, as_text
from corrocast.sources.numbers import STATES, spelling
from corrocast.sources.stamps import NO_TIME, Stamps
from corrocast.sources.table import SUMMARY, FileTable


def _summary_finder(table: FileTable) -> Callable[[int], bool]:
    """A total's label may stand in any column, so the others are read once a row is in doubt."""
    whole = cache(lambda: table.grid.body(table.header, list(range(len(table.header.cells)))))

    def is_summary(row: int) -> bool:
        at = int(whole().line.searchsorted(table.body.line[row]))
        cells = (whole().cells_at(p).slice(at, 1) for p in range(len(table.header.cells)))
        return any(SUMMARY.fullmatch(as_text(cell)[0].as_py() or "") for cell in cells)

    return is_summary


def dated_totals(table: FileTable, source: Source, stamps: Stamps) -> list[int]:
    """Finds a day's totals that bear its date without a clock, among readings that have one."""
    first, *others = source.time_columns
    if others or not table.grid.separator:
        return []
    midnight, stamped = stamps.time % DAY_MS == 0, stamps.time != NO_TIME
    if not (clocked := stamped & ~midnight).any():
        return []
    rows = np.flatnonzero(stamped & midnight)
    cells = table.text(first).filter(pa.array(stamped & midnight))  # Taking would join the blocks.
    written = pc.match_substring(cells, ":").to_numpy(zero_copy_only=False)
    is_summary = _summary_finder(table)
    # A historian may call each of its rows an average.
    if written.all() or is_summary(int(clocked.argmax())):
        return []
    return [row for row in rows[~written].tolist() if is_summary(row)]


def account_for_unstamped(
    table: FileTable, stamped: Mask, ours: Mask, columns: list[str], source: Source
) -> None:
    """Units, titles and totals are passed over. A reading without a time stops the file."""
    if stamped.all():
        return
    is_summary = _summary_finder(table)
    first, last = 0, len(table) - 1
    if stamped.any():
        first, last = int(np.argmax(stamped)), last - int(np.argmax(stamped[::-1]))
    passed = []
    for row in np.flatnonzero(table.filled() & ~stamped).tolist():
        if table.repeats_header(row) or not ours[row]:
            continue
        cells = [table.cell(name, row) for name in columns]
        numbers = any(spelling(cell).by_mark or folded(cell) in STATES for cell in cells)
        stamp = " ".join(table.cell(column, row) for column in source.time_columns).strip()
        inside = first <= row <= last
        doubtful = numbers and (inside or stamp[:1].isdigit())
        if doubtful and not SUMMARY.fullmatch(stamp) and not is_summary(row):
            key = f'time_format = "{source.time_format}"' if source.time_format else "time_format"
            cause = f"{stamp[:60]!r} is not a date and time; mend it, or check the key {key}"
            raise Unreadable(
                cause if stamp else "the row has values but no time", table.body.line[row]
            )
        if numbers or stamp[:1].isdigit():
            passed.append(row)
    table.pass_over(np.array(passed, np.int64), "no date and time, so taken for a heading or total")

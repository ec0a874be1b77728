"""Tonight's verdict on one daily series of a circuit."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.monitoring.distance import Comparison, compared, distance
from corrocast.monitoring.shifts import BACK_TO_NORMAL, VALUES_NEEDED, ShiftHistory, follow
from corrocast.records.drift import ColumnDrift, DriftVerdict, Stream

# A series is silent after a week without a value, or after three of its own intervals if longer.
SILENT_DAYS, SILENT_INTERVALS = 7, 3


@dataclass(frozen=True)
class DailySeries:
    column: str
    of: Stream
    unit: str | None
    first_day: date
    daily: Floats


def _unassessed(
    series: DailySeries, verdict: DriftVerdict, why: str, since: date | None = None
) -> Comparison:
    finding = ColumnDrift(column=series.column, of=series.of, verdict=verdict, detail=why)
    return Comparison(finding, since=since)


def _verdict(series: DailySeries, shifts: ShiftHistory) -> Comparison:
    column, of, unit, night = series.column, series.of, series.unit, shifts.last
    if shift := shifts.shift:
        since = date.fromordinal(shifts.days[shift.onset])
        detail = (
            f"it is now about {np.median(shifts.values[shift.window(night)]):.4g}, where "
            f"{np.median(shift.expected(night)):.4g}{f' {unit}' if unit else ''} is usual"
        )
        shifted = shift.sample(night)
        return compared(column, of, shift.usual.sample, shifted, BACK_TO_NORMAL, detail, since)

    # A window that is past its threshold, with no shift, saw a jump that did not last.
    views = [
        (share, seen, sample)
        for seen in shifts.windows
        if (sample := seen.sample(night)) is not None
        and (share := distance(seen.usual.sample, sample) / seen.threshold) < 1
    ]
    if not views:
        detail = "too few ordinary, varying days in a row to compare"
        if night < VALUES_NEEDED:
            detail = f"needs {VALUES_NEEDED} days with a value"
        return _unassessed(series, "not calibrated", detail)
    _, seen, sample = max(views, key=lambda view: view[0])
    against = "the season" if seen.usual.expectation.seasonal else "the days before them"
    since = date.fromordinal(shifts.days[night + 1 - len(sample)])
    detail = f"{len(sample)} days from {since}, against {against}"
    return compared(column, of, seen.usual.sample, sample, seen.threshold, detail, since)


def _silence(series: DailySeries) -> str | None:
    first_day, daily = series.first_day, series.daily
    present = np.flatnonzero(np.isfinite(daily))
    if not len(present):
        return "it has never had a value"
    interval = np.median(np.diff(present)) if len(present) > 1 else 1
    if len(daily) - 1 - present[-1] >= max(SILENT_DAYS, SILENT_INTERVALS * interval):
        return f"it has had no value since {first_day + timedelta(int(present[-1]))}"
    return None


def compare_series(
    series: DailySeries,
    columns: int,
    trained_until: date = date.max,
    open_since: date | None = None,
) -> Comparison:
    """`columns` counts the circuit's series, and `open_since` is the start of an open alert."""
    shifts = follow(series.first_day, series.daily, columns, trained_until, open_since)
    comparison = _verdict(series, shifts)
    if silence := _silence(series):
        # Silence opens no drift alert, and closes none.
        return _unassessed(series, "no data", silence, open_since and comparison.since)
    return comparison

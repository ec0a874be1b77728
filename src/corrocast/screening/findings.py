"""What was flagged in a circuit, in plain words and in numbers that a page can draw."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints, Texts
from corrocast.domain.history import History
from corrocast.domain.readings import HOUR_MS, LAST_KEPT, Flag, Flags
from corrocast.domain.unit_spellings import IN_UNIT
from corrocast.records.screening import ColumnSummary, Finding, SensorProfile, Tally
from corrocast.screening.clock import hour_edges, local
from corrocast.screening.episodes import where
from corrocast.screening.limits import possible_values
from corrocast.screening.period_findings import OF_PERIODS, Stretch, finding_of, period_findings
from corrocast.screening.rules import FIRST_STAMP, SensorRules

_ONE_FINDING = 36 * HOUR_MS  # The faults of a sensor that is read daily run on as one finding.
_MOST_MARKS = 150  # A plot stays quick with twice this many marks of each flag.
_BINS = 30  # A small histogram has room for no more bars.
_MINUTE_MS = 60_000


def _runs(
    sensor: SensorRules, flags: Flags, passing_over: tuple[Flag, ...] = ()
) -> Iterator[tuple[Flag, list[Ints]]]:
    """Gives each flag that occurs, with its readings split wherever they lie far apart."""
    for flag in np.setdiff1d(flags[flags != 0], np.array(passing_over, np.uint8)).tolist():
        places = where(flags == flag)
        yield Flag(flag), np.split(places, where(np.diff(sensor.time[places]) > _ONE_FINDING) + 1)


def unit_story(units: tuple[str, str]) -> str:
    return f"stepped as if its unit had changed from {units[0]} to {units[1]}"


def _detail(sensor: SensorRules, flag: Flag, run: Ints) -> str:
    first, last = sensor.time[run[[0, -1]]].tolist()
    values, origin = sensor.shown(flag)[run], sensor.readings.origin
    extremes = np.fmin.reduce(values), np.fmax.reduce(values)
    ends = dict.fromkeys(f"{x:.6g}" for x in extremes if np.isfinite(x))
    read = f"read {' to '.join(ends) or 'no finite number'}"
    note = origin.notes[origin.note[run[0]]] if origin else ""
    within = {e.cause: e for e in sensor.episodes if e.start <= last and first < e.end}
    match flag:
        case Flag.SATURATED:
            return f"{read}, the top of its scale, so the true value is at least that"
        case Flag.CENSORED:
            return f"given as {note.replace(IN_UNIT, ' ')!r}, so the bound stands for the value"
        case Flag.STATUS if len(codes := np.intersect1d(run, sensor.sentinel)):
            code = f"{sensor.readings.value[codes[0]]:.10g}"
            return (
                f"read exactly {code}, far from its other readings, as a code for no value does. "
                f"If it is one, give the source missing = [{code}]"
            )
        case Flag.STATUS if IN_UNIT in note:
            into = sensor.variable.column_unit or "the unit of its first reading"
            return f"given in {note.partition(IN_UNIT)[2]!r}, which does not convert to {into}"
        case Flag.STATUS:
            return f"the file says {note!r} in place of a value" if note else "no value"
        case Flag.IMPOSSIBLE if first < FIRST_STAMP:
            return "stamped before 1990, as by a clock that was never set"
        case Flag.NEGATIVE | Flag.IMPOSSIBLE:
            return f"{read}, where the possible values are {possible_values(sensor.variable)}"
        case Flag.STUCK:
            return f"{read} again and again, where it usually moves"
        case Flag.DEAD:
            return f"{read}, far under anything that it had read in weeks, as a dead probe does"
        case Flag.SPIKE if "erratic" in within:
            return f"{read}, jumping about far more than this probe ever did: it may have failed"
        case Flag.SPIKE:
            return f"{read}, far from the readings on both sides"
        case Flag.FUTURE:
            return "stamped later than the day its file arrived"
        case Flag.CLEANING:
            return f"{read} while recovering from a recorded cleaning"
        case _:
            return f"{read} after it {unit_story(within['unit'].units)}"


def findings(
    circuit: Circuit, sensors: dict[str, SensorRules], flags: dict[str, Flags]
) -> list[Finding]:
    """The newest comes first."""
    found = list(period_findings(circuit, sensors, flags))
    for key, sensor in sensors.items():
        for flag, runs in _runs(sensor, flags[key], passing_over=OF_PERIODS):
            for run in runs:
                stretch = Stretch(key, sensor, run[0], run[-1], len(run))
                detail = _detail(sensor, flag, run)
                found.append(finding_of([stretch], flag.name.lower(), flag.kept, detail))
    return sorted(found, key=lambda finding: -finding.end.timestamp() if finding.end else 0)


def tally(flags: Flags) -> Tally:
    counts = np.bincount(flags, minlength=len(Flag)).tolist()
    return Tally(
        readings=len(flags),
        set_aside=sum(counts[LAST_KEPT + 1 :]),
        flags={flag.name.lower(): counts[flag] for flag in Flag if flag and counts[flag]},
    )


def column_summary(key: str, variable: Variable, kept: Floats | Texts) -> ColumnSummary:
    told = ColumnSummary(column=variable.column or key, kind=variable.kind, unit=variable.unit)
    if kept.dtype == object:
        return told.model_copy(update={"levels": sorted(set(kept) - {None})})
    if not len(numbers := kept[np.isfinite(kept)]):
        return told
    low, median, high = np.quantile(numbers, (0, 0.5, 1)).tolist()
    return told.model_copy(update={"low": low, "median": median, "high": high})


def sensor_summary(key: str, sensor: SensorRules, flags: Flags, history: History) -> ColumnSummary:
    time = sensor.time
    timing = {
        "first": local(time[0], sensor.zone) if len(time) else None,
        "last": local(time[-1], sensor.zone) if len(time) else None,
        "minutes_apart": float(np.median(np.diff(time))) / _MINUTE_MS if len(time) > 1 else None,
        "days": int(np.isfinite(history.column(key)).sum()),
    }
    kept = sensor.value[flags <= LAST_KEPT]
    return column_summary(key, sensor.variable, kept).model_copy(update=timing)


def _marks(sensor: SensorRules, flags: Flags) -> Iterator[tuple[int, float | None, str]]:
    """The start of each run is sampled too, so that a long fault does not hide the lone ones."""
    for flag, runs in _runs(sensor, flags):
        every, starts = np.concatenate(runs), np.array([run[0] for run in runs])
        places = np.union1d(*(some[:: ceil(len(some) / _MOST_MARKS)] for some in (every, starts)))
        for at, value in zip(sensor.time[places], sensor.shown(flag)[places], strict=True):
            yield int(at), float(value) if np.isfinite(value) else None, flag.name.lower()


def profile(key: str, sensor: SensorRules, flags: Flags, history: History) -> SensorProfile:
    """It covers the days of the history, so that a stray stamp does not stretch a plot."""
    days = hour_edges(sensor.zone, history.first_day, len(history))[::24]
    readings = np.diff(sensor.time.searchsorted(days)).tolist()
    kept = np.diff(sensor.time[flags <= LAST_KEPT].searchsorted(days)).tolist()
    marks = sorted(mark for mark in _marks(sensor, flags) if days[0] <= mark[0] < days[-1])
    hourly = history.hourly[:, :, history.keys.index(key)]
    # In double precision, means that differ only by rounding would leave no room for the bins.
    values = hourly[np.isfinite(hourly)].astype(np.float32).astype(float)
    if len(values):
        room = 0 if values.min() < values.max() else max(abs(values[0]) / 100, 0.01)
        counts, edges = np.histogram(values, _BINS, (values.min() - room, values.max() + room))
    return SensorProfile(
        first_day=history.first_day,
        good_share=[round(k / n, 4) if n else None for k, n in zip(kept, readings, strict=True)],
        flagged_time=[local(mark[0], sensor.zone) for mark in marks],
        flagged_value=[mark[1] for mark in marks],
        flagged_as=[mark[2] for mark in marks],
        histogram_edges=edges.tolist() if len(values) else [],
        histogram_counts=counts.tolist() if len(values) else [],
    )

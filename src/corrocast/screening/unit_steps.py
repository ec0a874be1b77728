"""Changes of unit: those that `site.toml` declares, and those that only the numbers show."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS, EVER, HOUR_MS, Readings
from corrocast.domain.unit_spellings import without_gauge
from corrocast.domain.units import conversion, convert
from corrocast.screening.clock import end_of, instant
from corrocast.screening.episodes import (
    NOWHERE,
    TINY,
    USUAL_SPAN,
    Episode,
    Subset,
    during,
    periods,
    ranked,
    where,
)

_DEGREES = ("degC", "degF", "K")
_FAMILIES = (
    ("uS/cm", "mS/cm", "mS/m", "S/m"),
    ("m3/h", "gpm", "L/s", "L/min", "L/h", "m3/day", "m3/s"),
    _DEGREES,
    ("mV", "V"),
    ("mpy", "mm/y", "um/y"),
    ("mg/L", "ug/L", "g/L"),
    ("m/s", "ft/s"),
    ("bar", "psi", "kPa", "MPa", "mbar"),
    ("mm", "um", "mil", "in"),
)
_GAUGES = ("barg", "psig", "kPag", "MPag", "mbarg")
_LEAST_RATIO = 2  # This is under every known conversion, with room for noise.
_LEAST_DEGREES = 12  # Liquid water reads at least 32 more in degF than in degC.
# Under freezing the two scales draw together, and weather makes steps as large as theirs. A new
# step must be this many degrees, and this many times the sensor's larger moves in as long a time.
_BEYOND_WEATHER, _BEYOND_USUAL = 20, 3
_LASTING = 6 * HOUR_MS  # A calibration or a dose is over sooner.
_FEWEST = 3  # With fewer readings on a side, a step may be a spike.
# What converting back leaves of a step is held against the step, in these shares of it. The seam
# may show a little, and the day after may drift or spread as an ordinary day does.
_SEAM, _EXACT_SEAM, _WIDEST_SEAM = 0.08, 0.005, 0.3
_UNREST, _UNREST_IN_DEGREES = 0.35, 0.8
_CLOSE_FIT = 0.35  # A seam that uses less of its room than this excuses a restless day.
_UNDONE = 2.5  # A step back is expected, so it may fit this many times worse.
_RARE = 50  # A level is new to a sensor that was there for at most one reading in so many.


def in_declared_unit(variable: Variable, zone: ZoneInfo, readings: Readings) -> Floats:
    time, raw = readings.time, readings.value
    if not variable.unit_changes or not (declared := variable.column_unit):
        return raw
    value = raw.copy()
    for change in sorted(variable.unit_changes, key=lambda change: instant(change.start, zone)):
        converted = convert(raw, change.unit, declared)
        start = int(time.searchsorted(instant(change.start, zone)))
        if not isinstance(change.start, datetime):
            # A transmitter is not swapped at midnight: take the moment of that day which fits best.
            day = start + where(
                np.isfinite(raw[start : time.searchsorted(end_of(change.start, zone))])
            )
            if len(day):
                earlier = where(np.isfinite(raw[:start]))[-1:]
                before = np.concatenate((earlier if len(earlier) else day[:1], day[:-1]))
                gain = np.abs(value[day] - value[before]) - np.abs(converted[day] - value[before])
                start = int(day[gain.argmax()]) if gain.max() > 0 else start
        value[start:] = converted[start:]
    return value


@lru_cache(maxsize=64)
def _known_steps(declared: str) -> list[tuple[str, str]]:
    """Gives pairs of units, before and after. Either side of a step may be the declared one."""
    for family in (_GAUGES,) if without_gauge(declared)[1] else _FAMILIES:
        try:
            others = [unit for unit in family if not _same(unit, declared)]
        except ValueError:
            continue
        return [(declared, unit) for unit in others] + [(unit, declared) for unit in others]
    return []


def _same(unit: str, other: str) -> bool:
    return bool(np.allclose(conversion(unit, other), (1, 0)))


def _jumps(series: Subset, degrees: bool) -> Ints:
    """Gives the readings from which the level is plainly another, for several readings each way."""
    time, value, _ = series
    if len(value) < 2 * _FEWEST:
        return NOWHERE
    if degrees:
        size, scale, margin = value, 1, _LEAST_DEGREES
    else:
        size, scale, margin = np.abs(value), _LEAST_RATIO, 0
    if size.max() <= size.min() * scale + margin:
        return NOWHERE
    bar = size * scale + margin
    rising = size[1:] > bar[:-1]
    found = where((rising | (size[:-1] > bar[1:]))[_FEWEST - 1 : 1 - _FEWEST]) + _FEWEST
    if not len(found):
        return NOWHERE
    far = time.searchsorted(time[found] + np.array([[-_LASTING], [_LASTING]])).clip(
        max=len(time) - 1
    )
    before = np.stack((found - 2, found - 3, np.minimum(far[0], found - 1)))
    after = np.stack((found + 1, found + 2, far[1]))
    up = rising[found - 1]
    higher, lower = np.where(up, after, before), np.where(up, before, after)
    return found[where(np.logical_and.reduce(size[higher] > bar[lower]))]


def _days_around(series: Subset, jump: int) -> tuple[Floats, Floats] | None:
    """Gives a day of readings on each side, once the new level has lasted."""
    time, value, _ = series
    start = min(series.at(time[jump - 1] - DAY_MS), jump - _FEWEST)
    stop = max(series.at(time[jump] + DAY_MS), jump + _FEWEST)
    lasted = time[stop - 1] - time[jump]
    if not _LASTING <= lasted <= USUAL_SPAN or time[jump] - time[start] > USUAL_SPAN:
        return None
    return value[start:jump], value[jump:stop]


def _in_degrees(variable: Variable) -> bool:
    return variable.kind == "temperature" or variable.unit in _DEGREES


def _misfit(before: Floats, after: Floats, units: tuple[str, str], variable: Variable) -> float:
    """The misfit is under 1 when converting back leaves a series that carries on unbroken."""
    back, degrees = convert(after, units[1], units[0]), _in_degrees(variable)
    if not degrees:
        before, after, back = (np.log(np.abs(side) + TINY) for side in (before, after, back))
    level = ranked(before[-5:], 0.5)
    jump = abs(ranked(after[:5], 0.5) - level)
    spreads = [ranked(side, 0.75) - ranked(side, 0.25) for side in (before, back)]
    if np.count_nonzero(np.abs(after - level) <= jump / 2) > len(after) / 10:
        return np.inf  # The step did not last.
    # A rise from a floor, or the fall when a resistance element is replaced, is always some
    # large multiple, so these must fit closely.
    exact = before.min() == before.max() or variable.column_unit != variable.unit
    slack = _EXACT_SEAM if exact else _SEAM
    room = min(slack * jump + 2 * ranked(np.abs(np.diff(before)), 0.5), _WIDEST_SEAM * jump)
    seam = abs(ranked(back[:5], 0.5) - level) / room
    unrest = max(
        abs(ranked(back, 0.5) - ranked(before, 0.5)) / (_UNREST * jump),
        sum(spreads) / ((_UNREST_IN_DEGREES if degrees else _UNREST) * jump),
    )
    return max(seam, unrest / 2 if seam < _CLOSE_FIT else unrest)


def _unprecedented(series: Subset, jump: int, after: Floats, held: list[Episode]) -> bool:
    """A return to where the sensor has lately been is the plant's doing. Telling takes two days."""
    recent = slice(series.at(series.time[jump] - USUAL_SPAN), jump)
    if series.time[jump] - series.time[recent.start] < 2 * DAY_MS:
        return False
    past = np.delete(series.value[recent], during(series.time[recent], periods(held)))
    if after[0] > series.value[jump - 1]:
        return bool(np.count_nonzero(past >= ranked(after, 0.25)) <= len(past) / _RARE)
    return bool(np.count_nonzero(past <= ranked(after, 0.75)) <= len(past) / _RARE)


def _like_weather(series: Subset, jump: int) -> bool:
    time, value, _ = series
    recent = slice(series.at(time[jump] - USUAL_SPAN), jump)
    earlier = np.interp(time[recent] - (time[jump] - time[jump - 1]), time[recent], value[recent])
    usual = ranked(np.abs(value[recent] - earlier), 0.9)
    return bool(abs(value[jump] - value[jump - 1]) < max(_BEYOND_WEATHER, _BEYOND_USUAL * usual))


def unit_episodes(series: Subset, variable: Variable, zone: ZoneInfo) -> list[Episode]:
    """Each runs from a lasting step by a known conversion until that is undone or settled."""
    if not (declared := variable.column_unit):
        return []
    found: list[Episode] = []
    settled = sorted(instant(change.start, zone) for change in variable.unit_changes)
    for jump in _jumps(series, _in_degrees(variable)).tolist():
        began = int(series.time[jump])
        if not (sides := _days_around(series, jump)):
            continue
        if found and began < found[-1].end:
            if _misfit(*sides, found[-1].units[::-1], variable) < _UNDONE:
                found[-1] = found[-1]._replace(end=began)
            continue
        declared_step = any(series.time[jump - 1] - DAY_MS < at < began + DAY_MS for at in settled)
        if declared_step or not _unprecedented(series, jump, sides[1], found):
            continue
        if _in_degrees(variable) and _like_weather(series, jump):
            continue
        fits = [(_misfit(*sides, units, variable), units) for units in _known_steps(declared)]
        # Between equal fits, the step away from the declared unit comes first.
        if fits and (best := min(fits)[0]) < 1:
            units = next(units for misfit, units in fits if misfit <= best + 1e-6)
            end = next((at for at in settled if at > began), EVER)
            found.append(Episode("unit", began, end, units=units))
    return found

"""Changes of unit: those that `site.toml` declares, and those that only the numbers show."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS, EVER, HOUR_MS, Readings
from corrocast.domain.units import conversion, convert
from corrocast.domain.variable import Variable
from corrocast.screening.clock import end_of, instant
from corrocast.screening.series import (
    NOWHERE,
    USUAL_SPAN,
    Episode,
    Series,
    carried,
    ranked,
    where,
)

_FAMILIES = (
    ("uS/cm", "mS/cm", "mS/m", "S/m"),
    ("m3/h", "gpm", "L/s", "L/min", "L/h", "m3/day", "m3/s"),
    ("degC", "degF", "K"),
    ("mV", "V"),
    ("mpy", "mm/y", "um/y"),
    ("mg/L", "ug/L", "g/L"),
    ("m/s", "ft/s"),
    ("bar", "psi", "kPa", "MPa", "mbar"),
    ("mm", "um", "mil", "in"),
)
_LEAST_RATIO = 2  # under every known conversion, with room for noise
_LEAST_DEGREES = 12
_LASTING = 6 * HOUR_MS
_FEWEST = 3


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
    """Pairs of units, before and after. Either side of a step may be the declared one."""
    for family in _FAMILIES:
        try:
            others = [unit for unit in family if not _same(unit, declared)]
        except ValueError:
            continue
        return [(declared, unit) for unit in others] + [(unit, declared) for unit in others]
    return []


def _same(unit: str, other: str) -> bool:
    return bool(np.allclose(conversion(unit, other), (1, 0)))


def _jumps(series: Series, degrees: bool) -> Ints:
    """The readings from which the level is plainly another, for several readings each way."""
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
    return found[(size[higher] > bar[lower]).sum(axis=0) == len(before)]


def _sides(series: Series, jump: int) -> tuple[Floats, Floats] | None:
    """A day of readings on each side, once the new level has lasted."""
    time, value, _ = series
    start = min(series.at(time[jump - 1] - DAY_MS), jump - _FEWEST)
    stop = max(series.at(time[jump] + DAY_MS), jump + _FEWEST)
    lasted = time[stop - 1] - time[jump]
    if not _LASTING <= lasted <= USUAL_SPAN or time[jump] - time[start] > USUAL_SPAN:
        return None
    return value[start:jump], value[jump:stop]


def _misfit(before: Floats, after: Floats, units: tuple[str, str]) -> float:
    """Under 1 when converting back leaves a series that carries on as if nothing had happened."""
    back = convert(after, units[1], units[0])
    level = ranked(before[-5:], 0.5)
    jump = abs(ranked(after[:5], 0.5) - level)
    low, high = ranked(before, 0.1), ranked(before, 0.9)
    if low == high or not jump:
        return np.inf  # at a floor, any rise is some multiple of it
    jump /= max(conversion(*units)[0], 1)  # to the size that it has in the earlier unit
    noise = ranked(np.abs(np.diff(before)), 0.8)
    room = min(0.08 * jump + 2 * noise, 0.35 * jump)
    seam = abs(ranked(back[:5], 0.5) - level) / room
    drift = abs(ranked(back, 0.5) - ranked(before, 0.5)) / (2 * room + (high - low))
    apart = abs(ranked(after, 0.5) - ranked(before, 0.5))
    spread = high - low + ranked(after, 0.9) - ranked(after, 0.1)
    return max(seam, drift, spread / apart / 1.5 if apart else np.inf)


def unit_episodes(
    series: Series, variable: Variable, zone: ZoneInfo, known: list[Episode], since: int
) -> list[Episode]:
    """From each lasting step by a known conversion, until it is undone or a person settles it."""
    if not (declared := variable.column_unit):
        return []
    found = carried(known, since, "unit")
    settled = sorted(instant(change.start, zone) for change in variable.unit_changes)

    def until_settled(episode: Episode) -> Episode:
        return episode._replace(end=next((at for at in settled if at > episode.start), EVER))

    if found and found[-1].end == EVER:
        found[-1] = until_settled(found[-1])
    for jump in _jumps(series, variable.kind == "temperature").tolist():
        began = int(series.time[jump])
        if began < since or not (sides := _sides(series, jump)):
            continue
        if found and began < found[-1].end:
            if _misfit(*sides, found[-1].units[::-1]) < 3:
                found[-1] = found[-1]._replace(end=began)
        elif not any(series.time[jump - 1] - DAY_MS < at < began + DAY_MS for at in settled):
            fits = {units: _misfit(*sides, units) for units in _known_steps(declared)}
            if fits and min(fits.values()) < 1:
                units = min(fits, key=lambda units: fits[units])
                found.append(until_settled(Episode("unit", began, units=units)))
    return found

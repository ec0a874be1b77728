"""Chooses the readings that stand for a long stretch. No extreme and no flag is lost."""

from dataclasses import replace

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import HOUR_MS, Flag, Flags, Readings
from corrocast.screening.episodes import NOWHERE, run_bounds, where
from corrocast.screening.rules import SensorRules

_OUTLINE_STEP = 4 * HOUR_MS  # On a chart of two months or more, this is under three pixels.
_OUTLINE_FEW = 2000  # So few readings of a flag cost nothing to keep.


def _corners(time: Ints, value: Floats, step: int) -> Ints:
    """Gives each step's first, last, lowest and highest reading, which draw the same line."""
    bounds = run_bounds(time // step)
    starts, chosen = bounds[:-1], [bounds[:-1], bounds[1:] - 1]
    for extreme in (np.fmin, np.fmax):
        at = where(value == extreme.reduceat(value, starts).repeat(np.diff(bounds)))
        chosen.append(at.take(at.searchsorted(starts), mode="clip") if len(at) else NOWHERE)
    return np.concatenate(chosen)


def thinned(time: Ints, value: Floats, flags: Flags, step: int, few: int = 0) -> Ints:
    """Gives the places to draw. Each flag is thinned by itself, and not at all if it has `few`."""
    chosen = [NOWHERE]
    for flag in where(np.bincount(flags) > 0):
        own = where(flags == flag)
        chosen.append(own if len(own) <= few else own[_corners(time[own], value[own], step)])
    return np.unique(np.concatenate(chosen))


def outline(sensor: SensorRules, flags: Flags) -> tuple[Readings, Flags]:
    """Gives what a chart of years needs, so that it does not have to read every month."""
    readings = replace(sensor.readings, value=sensor.shown(Flag.GOOD))
    places = thinned(readings.time, readings.value, flags, _OUTLINE_STEP, _OUTLINE_FEW)
    return readings.take(places), flags[places]

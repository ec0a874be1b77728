"""A lone reading far from both its neighbours. Two in a row are an upset, and stay in."""

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.screening.episodes import NOWHERE, Subset, where

_LONE = 12 * HOUR_MS  # Between neighbours further apart, a real upset can come and go.
_NEARBY = 4 * DAY_MS  # Steps further away than this may be of other conditions.
_STEPS = np.r_[-25:-1, 1:25]  # These lie around the two steps that make the spike.
_FEWEST_STEPS, _FEWEST_READINGS = 8, 12  # Fewer do not show how far a sensor usually steps.
_TIMES_CLUTTER = 3  # A spike towers over the steps beside it, and its neighbours agree.
_TIMES_USUAL = 4  # Noise does not reach this multiple of the larger steps around it.
_WAKING_RATIO = 1.5  # A sensor that rises this far from its floor at other times does so by nature.

# A circuit's bulk water does not halve or double in these and recover between two daily rounds.
# A dose, a flow, a rate or an unknown number may.
_INERT_KINDS = ("ph", "orp", "conductivity", "chloride", "temperature")
_LONE_SPARSE, _NEARBY_SPARSE = 5 * DAY_MS, 24 * DAY_MS
_TIMES_USUAL_GROSS, _GROSS_RATIO = 8, 1.8


def spikes(series: Subset, kind: str) -> Ints:
    time, value, place = series
    if len(value) < _FEWEST_READINGS:
        return NOWHERE
    step = np.abs(value[1:] - value[:-1])
    height = np.minimum(step[1:], step[:-1])
    clutter = np.abs(value[2:] - value[:-2])
    np.maximum(clutter[1:], step[:-2], out=clutter[1:])
    np.maximum(clutter[:-1], step[2:], out=clutter[:-1])
    if not len(found := where(height > _TIMES_CLUTTER * clutter)):
        return NOWHERE
    height, found = height[found], found + 1
    apart = time[found + 1] - time[found - 1]
    sparse = apart > _LONE
    nearby = np.where(sparse, _NEARBY_SPARSE, _NEARBY)[:, None]

    around = found[:, None] + _STEPS
    steps = step.take(around, mode="clip")
    unknown = (around < 0) | (around >= len(step))
    unknown |= np.abs(time.take(around, mode="clip") - time[found, None]) > nearby
    steps[unknown] = -1
    steps.sort()
    known = len(_STEPS) - unknown.sum(axis=1)
    usual = steps[np.arange(len(found)), len(_STEPS) - 1 - known // 6]
    # A sensor that seldom moves is judged by its largest other step. One that never moves, as at
    # a detection floor, gives no measure of what is too far but its level.
    usual = np.where(usual > 0, usual, steps[:, -1])
    far = ~sparse & (usual > 0) & (height > _TIMES_USUAL * usual)
    if kind in _INERT_KINDS:
        smaller = np.minimum(np.abs(value[found]), np.abs(value[found - 1]))
        gross = (height > _TIMES_USUAL_GROSS * usual) & (height > (_GROSS_RATIO - 1) * smaller)
        # At 0, any step is a multiple.
        far |= gross & (apart <= _LONE_SPARSE) & ((usual > 0) | ~sparse & (value[found - 1] != 0))
    far &= known >= _FEWEST_STEPS
    if not len(found := found[far]):
        return NOWHERE

    # A sensor that lies at a floor and rises from it by multiples does so briefly too: a shower.
    others = np.sort(np.where(unknown[far], np.nan, value.take(around[far], mode="clip")))
    floor, top = others[:, 0], np.nanmax(others, axis=1)
    lies_at_floor = (others[:, 3] == floor) & (floor >= 0)
    wakes = lies_at_floor & (top >= _WAKING_RATIO * floor) & (value[found] > floor)
    places: Ints = place[found[~wakes]]
    return places

"""Tells the two passes of autumn's repeated hour apart in a query's rows.

A database gives rows of equal stamps in any order, and in another on the next night.
"""

from collections.abc import Callable, Iterator
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS
from corrocast.sources.clocks import clocks_put_back
from corrocast.sources.deliveries import Series

# Swapping noise smooths it by a third at most, so a course must be clearer than that.
_SMOOTHER = 0.5


def _pairs(time: Ints, zone: ZoneInfo) -> Iterator[tuple[Ints, Ints]]:
    """Gives the places of the readings that share a stamp, in the first pass and the second."""
    days = time // DAY_MS
    for moment, shift in clocks_put_back(zone, days[np.diff(days, prepend=days[:1] - 1) > 0]):
        start, middle, end = np.searchsorted(time, [moment - shift, moment, moment + shift])
        _, first, second = np.intersect1d(
            time[start:middle] + shift, time[middle:end], return_indices=True
        )
        if len(first):
            yield start + first, middle + second


def _travel(before: float, passes: Floats, after: float) -> float:
    return float(np.nansum(np.abs(np.diff(np.r_[before, passes.ravel(), after]))))


def _by_course(before: float, passes: Floats, after: float) -> Mask:
    """Marks the pairs to swap so that the values run on smoothly, if that is clearly possible."""
    steps = np.diff(passes), passes[::-1, 1:] - passes[:, :-1]
    kept, crossed = (np.nansum(np.abs(step), axis=0) for step in steps)
    unwound = np.r_[False, np.cumsum(crossed < kept) % 2 == 1]
    least, best = _SMOOTHER * _travel(before, passes, after), np.zeros(len(unwound), bool)
    for swapped in (unwound, ~unwound):
        if (travel := _travel(before, np.where(swapped, passes[::-1], passes), after)) < least:
            least, best = travel, swapped
    return best


def in_their_passes(new: Series, zone: ZoneInfo, stored: Callable[[int, int], Series]) -> Series:
    """A value stays in the pass in which it is `stored`. A new one goes by the values' course."""
    if not (nights := list(_pairs(new.time, zone))):
        return new
    order, padded = np.arange(len(new.time)), np.r_[np.nan, new.value, np.nan]
    for first, second in nights:
        both = np.array([first, second])
        swap = _by_course(padded[first[0]], new.value[both], padded[second[-1] + 2])
        if len((old := stored(int(new.time[first[0]]), int(new.time[second[-1]]))).time):
            times = new.time[both.ravel()]
            kept, crossed = (
                old.at(times).same_as(new.take(rows.ravel())._replace(time=times)).reshape(2, -1)
                for rows in (both, both[::-1])
            )
            gain = crossed.sum(axis=0) - kept.sum(axis=0)
            swap = np.where(gain == 0, swap, gain > 0)
        order[both[:, swap]] = both[::-1, swap]
    return new.take(order)._replace(time=new.time)

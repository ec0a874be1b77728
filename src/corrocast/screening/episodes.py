"""What the rules share: a subset of a sensor's readings, and the episodes found in it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS, EVER

USUAL_SPAN = 28 * DAY_MS  # Four weeks show what is usual for a sensor, within one season.
TINY = 1e-300  # This keeps a logarithm or a quotient of zero finite.

NOWHERE: Ints = np.empty(0, np.int64)
Period = tuple[int, int]  # Times are in ms since the epoch, and the end is not included.


class Episode(NamedTuple):
    """A state of a sensor, which may last for years."""

    cause: str  # It is "frozen", "railed", "resting", "paused", "erratic", "dead" or "unit".
    start: int
    end: int = EVER
    level: float = 0  # This is the flat value, a wild probe's former step, or a dead one's mark.
    units: tuple[str, str] = ("", "")  # The readings seem to be in these, before and after.


class Subset(NamedTuple):
    """Some of a sensor's readings, each with its place among them all."""

    time: Ints
    value: Floats
    place: Ints

    def without(self, *places: Ints) -> "Subset":
        if not (found := [some for some in places if len(some)]):
            return self
        dropped = np.concatenate(found)
        keep = np.ones(max(self.place.max(initial=0), dropped.max()) + 1, bool)
        keep[dropped] = False
        keep = keep[self.place]
        return Subset(self.time[keep], self.value[keep], self.place[keep])

    def during(self, periods: Iterable[Period]) -> Ints:
        return self.place[inside] if len(inside := during(self.time, periods)) else NOWHERE

    def at(self, stamp: int) -> int:
        """Gives the index of the first reading from then on."""
        return int(self.time.searchsorted(stamp))


def periods(episodes: Iterable[Episode]) -> list[Period]:
    return [(episode.start, episode.end) for episode in episodes]


def where(mask: Mask) -> Ints:
    return mask.nonzero()[0]


def run_bounds(values: Floats | Ints) -> Ints:
    """Gives the index at which each run of equal values starts, and then their number."""
    return where(np.concatenate(([True], values[1:] != values[:-1], [True])))


def during(time: Ints, periods: Iterable[Period]) -> Ints:
    """Gives the indices of the stamps that fall in any of the periods."""
    if not (bounds := list(periods)):
        return NOWHERE
    inside = np.zeros(len(time), bool)
    for start, stop in time.searchsorted(bounds).tolist():
        inside[start:stop] = True
    return where(inside)


def ranked(values: Floats | Ints, share: float) -> float:
    """Gives a quantile that is one of the values, at a tenth of the cost of NumPy's."""
    return float(np.sort(values)[int(share * (len(values) - 1))])

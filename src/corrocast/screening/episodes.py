"""What the rules share: a run of readings, the periods found in it, and how far rules may look."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS, EVER
from corrocast.records.memo import Episode

# No flag or daily value depends on readings further away than these, except through an `Episode`
# or a sensor's previous reading. That is what lets a night screen only the newest months.
LOOK_AHEAD = 40 * DAY_MS
LOOK_BACK = 75 * DAY_MS

USUAL_SPAN = 28 * DAY_MS  # what is usual for a sensor is learned from this much of its past

NOWHERE: Ints = np.empty(0, np.int64)
Period = tuple[int, int]  # the end is not included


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
        """The index of the first reading from then on."""
        return int(self.time.searchsorted(stamp))


def carried(known: Iterable[Episode], since: int, *causes: str) -> list[Episode]:
    """Those that began before `since`. One that lasted until then has its end to find again."""
    return [
        episode._replace(end=EVER) if episode.end >= since else episode
        for episode in known
        if episode.cause in causes and episode.start < since
    ]


def periods(episodes: Iterable[Episode]) -> list[Period]:
    return [(episode.start, episode.end) for episode in episodes]


def where(mask: Mask) -> Ints:
    return mask.nonzero()[0]


def during(time: Ints, periods: Iterable[Period]) -> Ints:
    """The indices of the stamps that fall in any of the periods."""
    if not (bounds := list(periods)):
        return NOWHERE
    inside = np.zeros(len(time), bool)
    for start, stop in time.searchsorted(bounds).tolist():
        inside[start:stop] = True
    return where(inside)


def ranked(values: Floats | Ints, share: float) -> float:
    """A quantile that is one of the values, at a tenth of the cost of NumPy's."""
    return float(np.sort(values)[int(share * (len(values) - 1))])

"""A laboratory's result stands for the water until the next one, or until it is too old."""

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.kinds import Kind
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.screening.episodes import where
from corrocast.screening.rhythm import DAILY, HOLD

# Until so many spacings show a lab's rhythm, it is taken to be no faster than the commonest one.
_FEWEST_SPACINGS, _WEEK = 5, 7 * DAY_MS
_SELDOM = 36 * HOUR_MS  # A tag that is read more often belongs to an instrument or a daily round.
# The third longest of eight spacings allows for an uneven rhythm, and not for one or two outages.
_SPACINGS, _RANK = 8, 0.7
_RAREST = 400 * DAY_MS  # A longer pause follows a false stamp, and shows no rhythm.
_ROUNDS, _SLACK = 2, DAY_MS  # One sample may be missed, and the next may be a day late.
LONGEST_HOLD = 45 * DAY_MS  # This covers a late monthly sample. Older water is other water.


def sample_holds(time: Ints, kind: Kind) -> tuple[Ints, Ints]:
    """Gives the readings that are samples, and the time until which each stands.

    Only earlier readings set the rhythm, so a later sample changes no day before it.
    """
    places = np.append(where(np.diff(time) > HOLD), len(time) - 1)
    before = places[:, None] + np.arange(-_SPACINGS, 1)
    spacings = np.diff(time.take(before, mode="clip"))
    spacings[spacings > _RAREST] = 0
    spacings.sort()
    known = (spacings > 0).sum(axis=1)
    rank = _SPACINGS - 1 - (np.maximum(known - 1, 0) * (1 - _RANK)).astype(int)
    rhythm = spacings[np.arange(len(places)), rank]
    if kind.sampled:
        rhythm = np.where(known < _FEWEST_SPACINGS, np.maximum(rhythm, _WEEK), rhythm)
    sampled = rhythm >= (DAILY if kind.sampled else _SELDOM)
    hold = np.minimum(_ROUNDS * rhythm[sampled] + _SLACK, LONGEST_HOLD)
    return places[sampled], time[places[sampled]] + hold

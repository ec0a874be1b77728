"""How often a tag is read, and so how long each reading holds."""

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.screening.episodes import NOWHERE, where

HOLD = 8 * HOUR_MS  # historians that compress write a point at least this often
DAILY = 20 * HOUR_MS  # a round walked at no fixed hour still counts as daily
_REACH = 32 * DAY_MS
_NEIGHBOURS = np.arange(-15, 16)


def usual_spacing(time: Ints, places: Ints) -> Ints:
    """The median time between the readings around each place; 0 for one alone in its month."""
    around = time.take(places[:, None] + _NEIGHBOURS, mode="clip")
    near = np.abs(around - time[places, None]) <= _REACH
    spacing = (around[:, 1:] - around[:, :-1]) * (near[:, 1:] & near[:, :-1])
    spacing.sort()
    unknown = (spacing == 0).sum(axis=1)
    middle = (unknown + spacing.shape[1] - 1) // 2
    usual: Ints = spacing[np.arange(len(places)), middle]
    return usual


def before_pauses(time: Ints) -> tuple[Ints, Ints]:
    """The readings that no other follows within the plain hold, and their usual spacing.

    The last reading is left out when those before it show that the plain hold is the right one.
    """
    places = where(time[1:] - time[:-1] > HOLD)
    if not len(places) and len(time) > len(_NEIGHBOURS):
        return NOWHERE, NOWHERE
    places = np.append(places, len(time) - 1)
    # With the one before each: a daily round may be walked late one day and early the next.
    places = np.union1d(places, np.maximum(places - 1, 0))
    return places, usual_spacing(time, places)


def after_gaps(time: Ints) -> Ints:
    """The first reading after each silence that is long for this tag."""
    if not len(places := where(time[1:] - time[:-1] > HOLD)):
        return NOWHERE
    places = places + 1
    return places[time[places] - time[places - 1] > 1.75 * usual_spacing(time, places)]

"""How often a tag is read, and so how long each reading holds."""

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.screening.episodes import NOWHERE, where

HOLD = 8 * HOUR_MS  # Historians that compress write a point at least this often.
DAILY = 20 * HOUR_MS  # A round walked at no fixed hour still counts as daily.
MONTHLY = 32 * DAY_MS  # A tag that is read less often than this has no rhythm.
_NEIGHBOURS = np.arange(-15, 16)  # The median of thirty spacings outlasts a few missed readings.
_GAP_SPACINGS = 1.75  # A late reading makes a shorter silence, and a missed one makes a longer.


def usual_spacing(time: Ints, places: Ints) -> Ints:
    """Gives the median spacing around each place, or 0 for a reading alone in its month."""
    around = time.take(places[:, None] + _NEIGHBOURS, mode="clip")
    near = np.abs(around - time[places, None]) <= MONTHLY
    spacing = (around[:, 1:] - around[:, :-1]) * (near[:, 1:] & near[:, :-1])
    spacing.sort()
    unknown = (spacing == 0).sum(axis=1)
    middle = (unknown + spacing.shape[1] - 1) // 2
    usual: Ints = spacing[np.arange(len(places)), middle]
    return usual


def before_pauses(time: Ints) -> tuple[Ints, Ints]:
    """Gives the readings that no other follows within the plain hold, and their usual spacing.

    The last reading is left out when those before it show that the plain hold is the right one.
    """
    places = where(time[1:] - time[:-1] > HOLD)
    if not len(places) and len(time) > len(_NEIGHBOURS):
        return NOWHERE, NOWHERE
    places = np.append(places, len(time) - 1)
    # The one before each counts too, as a round may be walked late one day and early the next.
    places = np.union1d(places, np.maximum(places - 1, 0))
    return places, usual_spacing(time, places)


def after_gaps(time: Ints) -> Ints:
    """Gives the first reading after each silence that is long for this tag."""
    if not len(places := where(time[1:] - time[:-1] > HOLD)):
        return NOWHERE
    places = places + 1
    return places[time[places] - time[places - 1] > _GAP_SPACINGS * usual_spacing(time, places)]

"""Compares the collars of repeat logs, since wear at every connection looks like them."""

from dataclasses import replace
from datetime import date

import numpy as np

from corrocast.domain.logs import DEPTH, PEAK, READING, SHALLOWEST_PIT_MM, AlignedLog
from corrocast.physics.wall import YEAR

OLDEST_YEARS = 40  # A string of unknown age is taken to be this old, so that its wear is slow.


def _compared(each: AlignedLog, first: AlignedLog, installed: date | None) -> AlignedLog:
    log, growth = each.log, each.log.recess - first.log.recess
    assert log.day and first.log.day
    if growth <= SHALLOWEST_PIT_MM:
        age = (log.day - installed).days if installed else OLDEST_YEARS * YEAR
        if_worn = log.recess * (log.day - first.log.day).days / max(age, 1)
        return replace(each, collar_growth=0, steady_collars=if_worn > 2 * SHALLOWEST_PIT_MM)
    pit = np.array(log.worst_collar)
    pit[[READING, PEAK]] -= first.log.recess
    pits = np.insert(log.pits, np.searchsorted(log.pits[:, DEPTH], pit[DEPTH]), pit, axis=0)
    return replace(each, log=replace(log, pits=pits), collar_growth=growth)


def with_collar_wear(logs: list[AlignedLog], installed: date | None) -> list[AlignedLog]:
    """What the collars have gained since the first log that shows them is a pit at the worst."""
    first, compared = dict[str, AlignedLog](), []
    for each in logs:
        earlier = first.setdefault(each.log.method, each) if each.log.recess else each
        compared.append(
            each if earlier.log.day == each.log.day else _compared(each, earlier, installed)
        )
    return compared

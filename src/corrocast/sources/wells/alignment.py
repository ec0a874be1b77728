"""Aligns a repeat log in depth with the latest one, by their collars, pits and wear."""

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.logs import DEPTH, MEAN, READING, STRETCH_METRES, AlignedLog, Log

FARTHEST_METRES = 30  # Two datums, such as the rig floor and the wellhead, lie no farther apart.
SLOPES = np.array([0, *(way * step / 2000 for step in range(1, 7) for way in (1, -1))])  # To 0.3%.
BIN_METRES = 0.25
MATCH_METRES = 1  # Once logs are aligned, features this close are the same.
PIT_VOTES = 3  # A pit is unique, while one collar looks like the next.
# Of two alignments that are about as good, the smaller is the likelier. A lone pit outvotes the
# farthest shift, and only several features can show a slope.
VOTES_PER_METRE, VOTES_FOR_SLOPE = 0.05, 2.5
MOST_PITS = 50  # The deepest are enough to align by.
WEAR_CORRELATION = 0.7  # Broad wear aligns two logs if their levels then agree this well.
_CLOSENESS = np.array([0.4, 0.8, 1, 0.8, 0.4])  # A vote also counts in the bins beside its own.


def _deepest(log: Log) -> tuple[Floats, Floats]:
    size = log.pits[:, READING] - log.pits[:, MEAN]
    order = np.argsort(-size)[:MOST_PITS]
    return log.pits[order, DEPTH], size[order]


def _pairs(own: Floats, latest: Floats) -> tuple[Ints, Ints]:
    """Gives the places of the features of each log that are near enough to be the same."""
    order = np.argsort(latest)
    first, last = (np.searchsorted(latest[order], own + way * FARTHEST_METRES) for way in (-1, 1))
    one = np.repeat(np.arange(len(own)), last - first)
    return one, order[first[one] + np.arange(len(one)) - np.searchsorted(one, one)]


def _by_features(log: Log, latest: Log) -> tuple[float, float] | None:
    (pits, sizes), (later, later_sizes) = _deepest(log), _deepest(latest)
    one, other = _pairs(pits, later)
    # Metal does not come back, so a pit is hardly the same as a shallower one that was seen later.
    votes = PIT_VOTES * np.minimum(later_sizes[other] / sizes[one], 1) ** 2
    collar, next_collar = _pairs(log.collars, latest.collars)
    own = np.concatenate([pits[one], log.collars[collar]])
    apart = np.concatenate([later[other], latest.collars[next_collar]]) - own
    votes = np.concatenate([votes, np.ones(len(collar))])
    edges = np.arange(-FARTHEST_METRES - BIN_METRES / 2, FARTHEST_METRES + BIN_METRES, BIN_METRES)
    shifts = edges[:-1] + BIN_METRES / 2
    tallies = (np.histogram(apart - slope * own, edges, weights=votes)[0] for slope in SLOPES)
    scores = np.array([np.convolve(tally, _CLOSENESS, "same") for tally in tallies])
    scores -= VOTES_PER_METRE * np.abs(shifts) + VOTES_FOR_SLOPE * (SLOPES != 0)[:, None]
    row, column = np.unravel_index(np.argmax(scores), scores.shape)
    rest = apart - SLOPES[row] * own
    agreeing = np.abs(rest - shifts[column]) <= MATCH_METRES
    if scores[row, column] < 1 or not agreeing.any():
        return None
    return float(np.median(rest[agreeing])), float(SLOPES[row])


def _by_wear(log: Log, latest: Log) -> float | None:
    at, level = latest.stretches[:, DEPTH], latest.stretches[:, READING]
    own = log.stretches[:, DEPTH]
    shared = (at > own[0] + FARTHEST_METRES) & (at < own[-1] - FARTHEST_METRES)
    if shared.sum() < 2 * FARTHEST_METRES / STRETCH_METRES:
        return None
    shifts = np.array(sorted(range(-FARTHEST_METRES, FARTHEST_METRES + 1), key=abs))
    moved = np.interp(at[shared] - shifts[:, None], own, log.stretches[:, READING])
    with np.errstate(invalid="ignore", divide="ignore"):
        agreement = np.nan_to_num(np.corrcoef(level[shared], moved)[0, 1:])
    return float(shifts[agreement.argmax()]) if agreement.max() >= WEAR_CORRELATION else None


def align(log: Log, new: float, latest: Log) -> AlignedLog:
    if log is latest:
        return AlignedLog(log, new)
    if found := _by_features(log, latest):
        return AlignedLog(log, new, *found)
    return AlignedLog(log, new, _by_wear(log, latest) or 0, matched=False)

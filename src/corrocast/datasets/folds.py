"""A circuit's folds run forward in time, and a study's folds hold whole conditions."""

import numpy as np

from corrocast.domain.arrays import Ints

FOLDS = 5
FIRST_START = 12  # So many labelled days precede the first test, which leaves 30 days four folds.
SHORTEST, LONGEST = 5, 120  # A fold's labelled days give a steady score but span one season.


def fold_starts(labelled_days: int) -> list[int]:
    """Gives the first labelled day of a warm-up and of the newest folds. New days move none."""
    starts = [FIRST_START]
    while (start := starts[-1] + min(max(starts[-1] // 4, SHORTEST), LONGEST)) < labelled_days:
        starts.append(start)
    return starts[-FOLDS - 1 :]


def deal_groups(group: Ints, stratum: Ints) -> Ints:
    """Gives each row's fold. Groups stay whole, and those of one material are spread out."""
    first_row = np.unique(group, return_index=True)[1]
    order = np.lexsort((np.random.default_rng(0).permutation(len(first_row)), stratum[first_row]))
    return np.asarray((np.argsort(order) % FOLDS)[group])

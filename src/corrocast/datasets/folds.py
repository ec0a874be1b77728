"""Where folds begin in time, and which conditions share one."""

import numpy as np

from corrocast.domain.arrays import Ints

FOLDS = 5
FIRST_START = 12  # labelled days before the first test
SHORTEST, LONGEST = 5, 120  # labelled days in a fold


def fold_starts(labelled_days: int) -> list[int]:
    """Places among the labelled days, of a warm-up and the newest folds. New days move none."""
    starts = [FIRST_START]
    while (start := starts[-1] + min(max(starts[-1] // 4, SHORTEST), LONGEST)) < labelled_days:
        starts.append(start)
    return starts[-FOLDS - 1 :]


def deal_groups(group: Ints, stratum: Ints) -> Ints:
    """Each row's fold. Groups stay whole, and those of one material spread over the folds."""
    first_row = np.unique(group, return_index=True)[1]
    order = np.lexsort((np.random.default_rng(0).permutation(len(first_row)), stratum[first_row]))
    return np.asarray((np.argsort(order) % FOLDS)[group])

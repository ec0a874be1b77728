"""A few models averaged in ln(rate), weighted by their out-of-fold errors."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.problems.cases import spread_out

BLEND = "blend"
MOST_MEMBERS = 4  # each one costs every request its time
LEAST_WEIGHT = 0.05
DRAWS, PICKS = 24, 6
MOST_VALUES = 3000


def _vote(errors: Floats, counts: Floats) -> Floats:
    """Forward selection with replacement (Caruana), on each draw of the groups; mean shares."""
    totals = np.zeros(counts.shape)
    shares = np.zeros((len(counts), len(errors)))
    for _ in range(PICKS):
        losses = [(np.abs(totals + own) * counts).sum(axis=1) for own in errors]
        best = np.argmin(losses, axis=0)
        totals += errors[best]
        shares[np.arange(len(counts)), best] += 1
    return np.asarray(shares.mean(axis=0) / PICKS)


def weigh(errors: Floats, group: Ints) -> Floats:
    """Weights from (models, values) of signed errors. Whole groups are drawn again and again, so
    a model that won by luck shares its place."""
    kept = spread_out(len(group), MOST_VALUES)
    errors, group = errors[:, kept], np.unique(group[kept], return_inverse=True)[1]
    counts = np.random.default_rng(0).exponential(size=(DRAWS, group.max() + 1))[:, group]
    members = np.argsort(-_vote(errors, counts), kind="stable")[:MOST_MEMBERS]
    weights = np.zeros(len(errors))
    weights[members] = _vote(errors[members], counts)
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum()


@dataclass(frozen=True)
class Blender:
    predicted: dict[str, Floats]
    truth: Floats
    group: Ints

    def weights(self, known: Mask) -> dict[str, float]:
        """From those values alone; equal when there are none."""
        known = known & np.isfinite(self.truth)
        if not known.any():
            return dict.fromkeys(self.predicted, 1 / len(self.predicted))
        errors = np.array([(own - self.truth)[known] for own in self.predicted.values()])
        weights = weigh(errors, self.group[np.nonzero(known)[0]])
        pairs = zip(self.predicted, weights.tolist(), strict=True)
        return {name: weight for name, weight in pairs if weight}

"""Fences draw a column's far values towards the rest, and keep them in order."""

from functools import cached_property
from typing import Self

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.records.card import Record

BULK = (0.1, 0.9)  # A fence stands half of the width between these quantiles beyond each.
GIVE = 0.15  # Past a fence, distance shrinks to its log on a scale of this share of that width.
ROUNDING = 1e-12  # Standardised values that differ by less are the same.


class Fences(Record):
    """A column is straight between its fences, and flatter past one that training crossed."""

    low: list[float] = []
    high: list[float] = []
    below: list[float] = []  # These are the slopes past the fences, where the one between is 1.
    above: list[float] = []
    centre: list[float] = []
    gain: list[float] = []

    @classmethod
    def fit(cls, columns: Floats) -> Self:
        least, most = columns.min(axis=0), columns.max(axis=0)
        first, last = np.quantile(columns, BULK, axis=0)
        # In a column that is nearly all one value, the others are settings and not slips.
        width = np.where(last - first > ROUNDING, last - first, 2 * (most - least) + 1)
        low, high = first - width / 2, last + width / 2
        past = np.maximum(np.array([low - least, most - high]) / (GIVE * width), ROUNDING)
        below, above = np.log1p(past) / past
        drawn = _drawn_in(columns, low, high, below, above)
        spread = drawn.std(axis=0)
        gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        parts = (low, high, below, above, drawn.mean(axis=0), gain)
        return cls(
            **{key: part.tolist() for key, part in zip(cls.model_fields, parts, strict=True)}
        )

    @cached_property
    def _arrays(self) -> Floats:
        return np.array([self.low, self.high, self.below, self.above, self.centre, self.gain])

    def apply(self, columns: Floats) -> Floats:
        """Gives the columns drawn in, and standardised again."""
        *fences, centre, gain = self._arrays
        return np.asarray((_drawn_in(columns, *fences) - centre) * gain)


def _drawn_in(columns: Floats, low: Floats, high: Floats, below: Floats, above: Floats) -> Floats:
    inside = np.minimum(np.maximum(columns, low), high)
    return np.asarray(inside + (columns - inside) * np.where(columns < low, below, above))

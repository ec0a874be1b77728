"""The scaler makes a table with gaps and any units into the finite, standard one of a model."""

from functools import cached_property
from typing import Self

import numpy as np

from corrocast.domain.arrays import Floats, Mask
from corrocast.records.card import Record

SHRINKAGE = 0.1  # The correlations that fill gaps are shrunk, so that they can always be inverted.
FEWEST_FOR_SKEW = 5  # Fewer positive values say nothing of a column's tails.


def spans_decades(column: Floats) -> bool:
    """Tells whether a column spans decades with a long upper tail, so that a log suits it."""
    positive = column[column > 0]
    if len(positive) < FEWEST_FOR_SKEW or (column < 0).any():
        return False
    low, middle, high = np.quantile(positive, [0.05, 0.5, 0.95])
    return bool(high > 10 * low and high - middle > 2 * (middle - low))


def zero_shift(column: Floats) -> float:
    """Gives what to add before taking the log of a column that may hold zeros."""
    return float(np.quantile(column[column > 0], 0.05)) / 2 if (column == 0).any() else 0.0


class Scaler(Record):
    logged: list[int] = []
    shift: list[float] = []  # This is added before the log, where a column holds zeros.
    centre: list[float] = []
    gain: list[float] = []  # It is 0 for a column that never varied.
    low: list[float] = []
    high: list[float] = []
    correlation: list[list[float]] = []

    @classmethod
    def fit(cls, table: Floats, logged: Mask, least: float = 1) -> Self:
        """A column with fewer values than `least` is ignored, like one that never varied."""
        places = np.flatnonzero(logged & (table > 0).any(axis=0) & ~(table < 0).any(axis=0))
        shift = [zero_shift(column) for column in table.T[places]]
        table = table.copy()
        table[:, places] = np.log(table[:, places] + shift)
        table[:, np.isfinite(table).sum(axis=0) < least] = 0
        centre, spread = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
        varies = spread > 1e-9 * np.abs(centre) + 1e-30
        gain = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        scaled = np.nan_to_num((table - centre) * gain)
        low, high = scaled.min(axis=0), scaled.max(axis=0)
        correlation = (1 - SHRINKAGE) * scaled.T @ scaled / len(scaled)
        np.fill_diagonal(correlation, 1)
        return cls(
            logged=places.tolist(),
            shift=shift,
            centre=centre.tolist(),
            gain=gain.tolist(),
            # A trend is followed for one more span of the trained range, and no further.
            low=(2 * low - high).tolist(),
            high=(2 * high - low).tolist(),
            correlation=correlation.round(4).tolist(),
        )

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        parts = (self.shift, self.centre, self.gain, self.low, self.high, self.correlation)
        return tuple(np.array(part, float) for part in parts)

    def standardise(self, table: Floats) -> Floats:
        """Leaves gaps as NaN."""
        shift, centre, gain, low, high, _ = self._arrays
        if self.logged:
            table = table.copy()
            table[..., self.logged] = np.log(np.maximum(table[..., self.logged] + shift, 1e-300))
        return np.asarray(np.minimum(np.maximum((table - centre) * gain, low), high))

    def apply(self, table: Floats) -> Floats:
        """A gap gets the value to be expected from the rest of its row."""
        scaled = np.ascontiguousarray(self.standardise(table))
        flat = scaled.reshape(-1, scaled.shape[-1])
        gaps = np.isnan(flat)
        if not gaps.any():
            return scaled
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(gaps.any(axis=1)).tolist():
            alike.setdefault(gaps[row].tobytes(), []).append(row)
        for rows in alike.values():
            gap = gaps[rows[0]]
            known = self._arrays[-1][~gap]
            block = flat[rows]
            block[:, gap] = block[:, ~gap] @ np.linalg.solve(known[:, ~gap], known[:, gap])
            flat[rows] = block
        return scaled

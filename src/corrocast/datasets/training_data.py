"""A preprocessor hands a model its training rows as plain arrays."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from corrocast.domain.arrays import Floats, Ints, Mask

Inputs = NDArray[np.float32]


class RateColumn(NamedTuple):
    """In a sequence of days, ln(rate) = centre + scale * x[..., place]."""

    place: int
    centre: float
    scale: float


@dataclass(frozen=True)
class TrainingData:
    """These are the rows of one fit. A circuit's rows are in order of time."""

    x: Inputs  # It is finite and standardised, as (rows, columns) or (rows, 7 days, columns).
    y: Floats  # It is ln(rate), as (rows, 1), or (rows, 7) for a forecast with NaN in gaps.
    group: Ints  # An inner split must keep these conditions or weeks whole.
    preset: str | None = None
    future: Inputs | None = None  # A sequence of days comes with the next seven, with NaN in gaps.
    rate_column: RateColumn | None = None
    # A fit finds the previous night's notes here, and leaves its own for the model card.
    notes: dict[str, JsonValue] = field(default_factory=dict)
    day: Ints | None = None  # In a circuit, this is the ordinal of each row's day.
    inputs: list[str] = field(default_factory=list)  # These are the keys of the first columns.
    family: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # See `families`.
    final: bool = False  # This fit may serve, so a network notes its loss curve.

    def _take(self, rows: Ints | Mask) -> Self:
        day = None if self.day is None else self.day[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], group=self.group[rows], day=day)

    def split(self) -> tuple[Self, Self]:
        """Holds out a quarter of the groups, in a circuit the newest, to validate a search."""
        groups = np.unique(self.group)
        if len(groups) < 2:
            return self, self
        if self.day is None:
            groups = np.random.default_rng(0).permutation(groups)
        held = np.isin(self.group, groups[len(groups) * 3 // 4 :])
        return self._take(~held), self._take(held)

    def at_most(self, rows: int) -> Self:
        """Draws so many rows with a fixed seed and keeps their order, to bound a cost."""
        return self._take(np.sort(np.random.default_rng(0).permutation(len(self.x))[:rows]))

"""A study's rows, as read and as kept for training."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast.domain.arrays import Floats, Ints, Mask, Texts

# Factors are held by key, in their declared units. Numbers are float64 with NaN for an empty cell.
# Materials and categories are objects with None.
Factors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Provenance:
    """Which specimen each row describes, and when it was exposed and reported."""

    id: Texts  # This is the study's `id`, or else a key made from the row's cells.
    start: NDArray[np.datetime64]  # The exposure's dates are local, and NaT where none is given.
    end: NDArray[np.datetime64]
    arrival: Ints  # This counts the study's deliveries before the one that first gave the row.

    def take(self, rows: Mask) -> "Provenance":
        return Provenance(self.id[rows], self.start[rows], self.end[rows], self.arrival[rows])


@dataclass(frozen=True)
class Specimens:
    """The rows that passed screening, on which a study trains."""

    factors: Factors
    rate: Floats
    group: Texts  # The rows of one group stay in one fold.
    provenance: Provenance | None = None  # Rows that came from no lab have none.

    def __len__(self) -> int:
        return len(self.rate)


@dataclass(frozen=True)
class LabRows:
    """The rows as read, before screening."""

    factors: Factors
    rate: Floats  # It is NaN where there is none, and negative for a gain in mass.
    group: Texts
    file: Texts
    line: Ints
    notes: dict[str, Texts]  # By factor key or `rate`, these are the cells that are no numbers.
    provenance: Provenance

    def __len__(self) -> int:
        return len(self.rate)

    def specimens(self, keep: Mask) -> Specimens:
        factors = {key: values[keep] for key, values in self.factors.items()}
        return Specimens(factors, self.rate[keep], self.group[keep], self.provenance.take(keep))

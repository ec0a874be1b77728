"""A study's rows."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from corrocast.domain.arrays import Floats, Ints, Texts

# By factor key, in declared units. Numbers are float64 with NaN for an empty cell; materials and
# categories are objects with None.
Factors = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Specimens:
    """The rows that passed screening: what a study trains on."""

    factors: Factors
    rate: Floats
    group: Texts  # rows of one group stay in one fold

    def __len__(self) -> int:
        return len(self.rate)


@dataclass(frozen=True)
class LabRows:
    """The rows as read, before screening."""

    factors: Factors
    rate: Floats  # NaN where there is none; negative for a gain in mass
    group: Texts
    file: Texts
    line: Ints
    notes: dict[str, Texts]  # by factor key or `rate`: the cell's text if not a plain number, or ""

    def __len__(self) -> int:
        return len(self.rate)

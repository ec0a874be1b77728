"""A circuit's intervals follow how often the issued ones have lately missed the probe.

This is adaptive conformal inference on the width. The record belongs to the problem, so it outlasts
each night's new version and also serves one that a person holds.
"""

from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.inference.intervals import COVERAGE
from corrocast.records.card import Record
from corrocast.storage.layout import Layout, write_file

# A missed day widens the next interval by 14%, and it takes nine days that hold to undo that.
STEP = 0.15
HALF_LIFE_DAYS = 30  # The factor returns to 1 over measured days, as training takes them in.
LEAST_FACTOR, MOST_FACTOR = 0.8, 3.0
NARROW_FOR_DAYS = 7  # A narrowing lapses once the probe has stopped confirming it for so long.


class Adaptation(Record):
    """Each list has a place per measured day, oldest first."""

    days: list[int] = []  # These are ordinals.
    versions: list[float] = []  # These versions made the day's predictions, on average.
    factors: list[float] = []  # Each multiplies the widths once that day is known.
    unit: str | None = None  # The predictions were issued in this unit, if it is known.

    @classmethod
    def of(cls, days: Ints, versions: Floats, missed: Floats, unit: str | None = None) -> Self:
        """`missed` is the share of each day's issued intervals that left the measured rate out."""
        factor, factors = 1.0, []
        rolled_back = np.diff(versions, prepend=0) < 0
        for share, older in zip(missed.tolist(), rolled_back.tolist(), strict=True):
            factor = (max(factor, 1) if older else factor) ** 0.5 ** (1 / HALF_LIFE_DAYS)
            factor *= float(np.exp(STEP * (share - (1 - COVERAGE))))
            factors.append(factor := min(max(factor, LEAST_FACTOR), MOST_FACTOR))
        return cls(days=days.tolist(), versions=versions.tolist(), factors=factors, unit=unit)

    def speaks_for(self, unit: str) -> bool:
        """A new unit starts a new record, since the old one may have been a mistake."""
        return bool(self.days) and self.unit in (None, unit)

    @cached_property
    def _table(self) -> Floats:
        return np.array([[0, *self.days], [0, *self.versions], [1.0, *self.factors]])

    def after(self, known: Ints, version: int) -> Floats:
        """Gives the factor of answers that may know the probe up to those days.

        Any version's misses widen, but a newer version's success narrows no older one.
        """
        table = self._table
        day, issuer, factor = table[:, np.searchsorted(table[0], known, "right") - 1]
        earned = (known - day < NARROW_FOR_DAYS) & (issuer <= version)
        return np.asarray(np.where(earned, factor, np.maximum(factor, 1)))


def load_adaptation(path: Path) -> Adaptation:
    """A record that cannot be read may have told of misses, so it gives the widest intervals."""
    try:
        return Adaptation.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return Adaptation()
    except (OSError, ValueError):
        return Adaptation(days=[1], versions=[0], factors=[MOST_FACTOR])


def save_adaptation(layout: Layout, problem: str, adaptation: Adaptation) -> None:
    """An unchanged record is left alone, since the service loads the model again when it moves."""
    path = layout.adaptation(problem)
    if load_adaptation(path).model_dump() != adaptation.model_dump():
        write_file(path, adaptation.model_dump_json())

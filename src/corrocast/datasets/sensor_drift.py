"""What no sensor explains tends to last, so a model's latest misses move its later estimates."""

from collections.abc import Callable
from typing import Self, cast

import numpy as np

from corrocast.datasets.cases import Cases, CircuitCases, Dataset, spread_out
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats
from corrocast.records.card import Record

DAYS = 60  # So many of the newest days show a drift, and as many from all time the usual miss.
MEMORY_DAYS = 4  # A miss of this age counts half as much as the newest.
LASTING_DAYS = 3  # Misses that agree over so many days are a drift, and the rest is noise.
WILD = 4.5  # No day counts for more median misses, which are about three standard deviations.
ABSORBED = 1.2  # A fit has absorbed part of the drift on its own days, so their misses fall short.
LARGEST = float(np.log(1.5))  # A probe that parts further from its sensors calls for an alert.
HALF_LIFE_DAYS = 180  # A model that is never refitted returns to its long-run level.


class Drift(Record):
    last_day: int  # This is the ordinal of the newest day that the model was fitted on.
    size: float  # It is in ln(rate).

    @classmethod
    def of(cls, train: Dataset, floor: float, predict: Callable[[Cases], Floats]) -> Self:
        """`predict` gives ln(rate), from a model that was fitted on `train`."""
        usual, newest = spread_out(len(train), DAYS), np.arange(len(train))[-DAYS:]
        places, misses = np.union1d(usual, newest), np.zeros(len(train))
        rows = train.take(places)
        misses[places] = (log_rate(rows.measured, floor) - predict(rows.cases))[:, 0]
        misses -= np.median(misses[usual])
        misses[train.measured[:, 0] <= floor] = 0  # A dead probe reads so, and is no new level.
        wild = WILD * np.median(np.abs(misses[usual]))
        misses, days = misses[newest].clip(-wild, wild), cast(CircuitCases, train.cases).day[newest]

        weights = 0.5 ** ((days[-1] - days) / MEMORY_DAYS)
        weights /= weights.sum()
        agreement = np.mean([misses[lag:] @ misses[:-lag] for lag in range(1, LASTING_DAYS + 1)])
        lasting = agreement / (misses @ misses) if agreement > 0 else 0
        # This is the drift's share of the weighted mean's variance.
        trust = lasting / (lasting + (1 - lasting) * (weights @ weights))
        size = np.clip(ABSORBED * trust * (weights @ misses), -LARGEST, LARGEST)
        return cls(last_day=int(days[-1]), size=float(size))

    def on(self, cases: Cases) -> Floats:
        """Gives the shift of each case's ln(rate). The fitted days have none, so that their
        estimates remain a check on the probe."""
        age = cast(CircuitCases, cases).day[:, None] - self.last_day
        return np.where(age > 0, self.size * 0.5 ** (np.abs(age) / HALF_LIFE_DAYS), 0)

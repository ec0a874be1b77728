"""The rate that a wall meets over time, wherever it comes from."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from corrocast.domain.arrays import Floats
from corrocast.domain.units import convert
from corrocast.physics.wall import Wear
from corrocast.records.answer import PublishedRate
from corrocast.records.card import ModelCard
from corrocast.records.life import Doubt, FieldCheck, Span


@dataclass(frozen=True)
class Exposure:
    """The rates are in wall units a year.

    A model's error persists from year to year, so each bound is summed on its own and the interval
    of a loss never narrows by averaging.
    """

    expected: Wear
    low: Wear
    high: Wear

    @classmethod
    def of(
        cls, starts: ArrayLike, mean: ArrayLike, low: ArrayLike, high: ArrayLike, scale: float
    ) -> Self:
        days = np.asarray(starts, float).tolist()
        return cls(*(Wear(days, own) for own in (ordered(mean, low, high) * scale).tolist()))

    @classmethod
    def steady(cls, rate: float) -> Self:
        return cls.of([0], [rate], [rate], [rate], 1.0)

    @property
    def wears(self) -> tuple[Wear, Wear, Wear]:
        return self.expected, self.low, self.high

    def at_least(self, rate: float, high: float) -> "Exposure":
        return Exposure(
            self.expected.at_least(rate), self.low.at_least(rate), self.high.at_least(high)
        )

    def rate(self, day: date, scale: float) -> Span:
        return span(*(wear.rate(day.toordinal()) / scale for wear in self.wears))

    def loss(self, since: date, until: date) -> Span:
        return span(*(wear.lost(since.toordinal(), until.toordinal()) for wear in self.wears))


@dataclass(frozen=True)
class Guess:
    """A period in which a depth's predicted rate rests on no test, and needs a survey."""

    start: date
    end: date | None
    cause: str  # This is a clause, such as "P110-22Cr was never tested".
    aggressive: bool = False
    void: bool = False  # The prediction is then worth nothing, and gives no life.


@dataclass(frozen=True)
class Rates:
    """A well's exposure by depth, with what is to be said of it."""

    source: str
    basis: Literal["predicted", "probe", "coupons", "given"] | None  # Surveys alone give None.
    unit: str
    by_depth: dict[float | None, Exposure] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    simulated: bool = False
    card: ModelCard | None = None
    findings: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    guesses: dict[float | None, list[Guess]] = field(default_factory=dict)
    # Where the fleet's surveys correct a depth's exposure, this one takes its place.
    corrected: dict[float | None, Exposure] = field(default_factory=dict)
    field_check: FieldCheck | None = None
    # At these depths the conservative rate has fallen on the word of too few surveys to be sure.
    few_witnesses: set[float | None] = field(default_factory=set)
    published: dict[float | None, PublishedRate] = field(default_factory=dict)


def ordered(mean: ArrayLike, low: ArrayLike, high: ArrayLike) -> Floats:
    """The mean of a very skewed rate can lie above its interval, which then takes it in."""
    return np.maximum([np.asarray(mean), np.minimum(low, mean), np.maximum(high, mean)], 0)


def span(expected: float, low: float, high: float) -> Span:
    return Span(expected=expected, low=low, high=high)


def yearly(rate_unit: str, wall_unit: str) -> float:
    """Gives the factor that turns a rate into wall units a year."""
    return convert(1.0, rate_unit, "mm/y") * convert(1.0, "mm", wall_unit)

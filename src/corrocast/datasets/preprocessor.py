"""A way of showing cases to a model. What a view learns from training travels with the model."""

from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Labelled, Rows, Windows
from corrocast.datasets.scaler import Scaler, lopsided
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.records.card import Record

C = TypeVar("C", Rows, Windows)
CEILING = 1e30  # no rate, but a reading that got this far must not overflow a sum
LEAST_CASES = 14  # or a quarter of them all: a sensor fitted last week has no effect to learn yet


def rate_floor(measured: Floats) -> float:
    """Real probes and coupons read 0, so rates under a fifth of the low ones count as equal."""
    positive = measured[measured > 0]
    return float(np.quantile(positive, 0.05)) / 5 if len(positive) else 1e-9


def least_values(cases: int) -> float:
    """An input with fewer values than this among so many cases is left out of every fit."""
    return min(LEAST_CASES, cases / 4)


def log_rate(rate: Floats, floor: float) -> Floats:
    return np.asarray(np.log(np.minimum(np.maximum(rate, floor), CEILING)))


@dataclass(frozen=True)
class Lesson:
    """Training cases as a view shows them."""

    x: Floats
    y: Floats
    case: Ints  # of each row
    future: Floats | None = None
    anchor: tuple[float, float] = (0.0, 1.0)


class View(Record, Generic[C]):
    logs: ClassVar[bool] = True  # whether lopsided columns are shown as logs

    keys: list[str]
    floor: float
    bounds: tuple[float, float]  # of ln(rate): no model may answer beyond them
    scaler: Scaler = Scaler()

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Labelled) -> bool:
        return True

    @classmethod
    def learn(cls, spec: ProblemSpec, train: Labelled) -> Self:
        floor = rate_floor(train.measured)
        rates = log_rate(train.measured[np.isfinite(train.measured)], floor)
        # A value at which the probe keeps resting is its detection limit.
        rests = spec.kind != "rate" and np.mean(rates < rates.min() + 0.01) > 0.1
        bounds = (rates.min() - (0 if rests else np.log(5)), rates.max() + np.log(5))
        bare = cls(keys=list(spec.inputs), floor=floor, bounds=bounds, **cls.facts(spec, train))
        table = bare.table(cast(C, train.cases))
        table = table.reshape(-1, table.shape[-1])
        least = len(table) / len(train) * least_values(len(train))
        return bare.model_copy(update={"scaler": Scaler.learn(table, bare.logged(table), least)})

    @classmethod
    def facts(cls, spec: ProblemSpec, train: Labelled) -> dict[str, Any]:
        """The fields that a subclass adds."""
        return {}

    def table(self, cases: C) -> Floats:
        """Columns before scaling, NaN in gaps."""
        raise NotImplementedError

    def logged(self, table: Floats) -> Mask:
        return np.array([self.logs and lopsided(column) for column in table.T])

    @property
    def inputs(self) -> list[str]:
        """The key behind each column, where that is one key."""
        return self.keys

    @property
    def families(self) -> list[int]:
        """Columns of one family are expected to have effects of like size."""
        return [0] * len(self.scaler.centre)

    def encode(self, cases: C) -> Floats:
        return self.scaler.apply(self.table(cases))

    def decode(self, output: Floats, cases: C) -> Floats:
        """ln(rate) by case, from a model's output by row."""
        return np.asarray(np.minimum(np.maximum(output, self.bounds[0]), self.bounds[1]))

    def lesson(self, train: Labelled) -> Lesson:
        x = self.encode(cast(C, train.cases))
        return Lesson(x, log_rate(train.measured, self.floor), np.arange(len(train)))

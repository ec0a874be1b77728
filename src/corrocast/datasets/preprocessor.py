"""A preprocessor turns cases into a model's columns. What it learns is stored with the model."""

from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import CircuitCases, Dataset, StudyCases
from corrocast.datasets.scaler import Scaler, spans_decades
from corrocast.datasets.training_data import TrainingData
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.records.card import Record

C = TypeVar("C", StudyCases, CircuitCases)
CEILING = 1e30  # No rate is so high, but a reading that got this far must not overflow a sum.
LEAST_CASES = 14  # A sensor that was installed last week has no effect to learn yet.
HEADROOM = np.log(5)  # Data cannot support an answer over five times beyond the trained rates.
# A probe that stays within 1% of its lowest rate on over a tenth of the days is at its limit.
RESTING_WITHIN, RESTING_SHARE = 0.01, 0.1


def rate_floor(measured: Floats) -> float:
    """Real probes and coupons read 0, so rates under a fifth of the low ones count as equal."""
    positive = measured[measured > 0]
    return float(np.quantile(positive, 0.05)) / 5 if len(positive) else 1e-9


def least_values(cases: int) -> float:
    """An input with fewer values than this among so many cases is left out of every fit."""
    return min(LEAST_CASES, cases / 4)


def log_rate(rate: Floats, floor: float) -> Floats:
    return np.asarray(np.log(np.minimum(np.maximum(rate, floor), CEILING)))


class Preprocessor(Record, Generic[C]):
    """Stored models hold a subclass's name and its fields, so neither may be renamed."""

    logs: ClassVar[bool] = True  # Columns that span decades are then shown as logs.

    keys: list[str]
    floor: float
    bounds: tuple[float, float]  # No model may answer beyond these values of ln(rate).
    scaler: Scaler = Scaler()

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Dataset) -> bool:
        return True

    @classmethod
    def fit(cls, spec: ProblemSpec, train: Dataset) -> Self:
        floor = rate_floor(train.measured)
        rates = log_rate(train.measured[np.isfinite(train.measured)], floor)
        resting = np.mean(rates < rates.min() + RESTING_WITHIN) > RESTING_SHARE
        below = 0 if resting and spec.kind != "rate" else HEADROOM
        bounds, keys = (rates.min() - below, rates.max() + HEADROOM), list(spec.inputs)
        bare = cls(keys=keys, floor=floor, bounds=bounds, **cls.learned_fields(spec, train))
        table = bare.table(cast(C, train.cases))
        table = table.reshape(-1, table.shape[-1])
        least = len(table) / len(train) * least_values(len(train))
        return bare.model_copy(update={"scaler": Scaler.fit(table, bare.logged(table), least)})

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        """Gives the fields that a subclass adds."""
        return {}

    def table(self, cases: C) -> Floats:
        """Gives the columns before scaling, with NaN in gaps."""
        raise NotImplementedError

    def logged(self, table: Floats) -> Mask:
        return np.array([self.logs and spans_decades(column) for column in table.T])

    @property
    def inputs(self) -> list[str]:
        """Gives the key behind each column, where that is one key."""
        return self.keys

    @property
    def families(self) -> list[int]:
        """Columns of one family are expected to have effects of like size."""
        return [0] * len(self.scaler.centre)

    def encode(self, cases: C) -> Floats:
        return self.scaler.apply(self.table(cases))

    def decode(self, output: Floats, cases: C) -> Floats:
        """Gives ln(rate) by case, from a model's output by row."""
        return np.asarray(np.minimum(np.maximum(output, self.bounds[0]), self.bounds[1]))

    def training_rows(self, train: Dataset) -> tuple[Floats, Floats, Ints]:
        """Gives the columns, the labels and the case that each row comes from."""
        x = self.encode(cast(C, train.cases))
        return x, log_rate(train.measured, self.floor), np.arange(len(train))

    def training_data(self, spec: ProblemSpec, train: Dataset) -> TrainingData:
        x, y, case = self.training_rows(train)
        return TrainingData(
            x.astype(np.float32),
            y,
            train.group[case],
            spec.declared.preset,
            day=train.cases.day[case] if isinstance(train.cases, CircuitCases) else None,
            inputs=self.inputs,
            family=np.array(self.families),
        )

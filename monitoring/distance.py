"""Evidently's distance between two samples. Every drift verdict rests on it."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd
from evidently.legacy.calculations.stattests import (
    StatTest,
    jensenshannon_stat_test,
    wasserstein_stat_test,
)
from evidently.legacy.core import ColumnType
from numpy.typing import NDArray

from corrocast.records.drift import ColumnDrift, Stream

Sample = NDArray[Any]  # It holds numbers, or texts as objects.


@dataclass(frozen=True)
class Comparison:
    """A column's verdict, with the two samples that it came from."""

    finding: ColumnDrift
    reference: Sample | None = None
    current: Sample | None = None
    since: date | None = None  # This is set while a shift holds.


def method(sample: Sample) -> tuple[StatTest, ColumnType]:
    """Gives Evidently's test and column type for such a sample."""
    if sample.dtype == object:
        return jensenshannon_stat_test, ColumnType.Categorical
    return wasserstein_stat_test, ColumnType.Numerical


def distance(reference: Sample, current: Sample) -> float:
    """For numbers it is in standard deviations of the reference."""
    test, column_type = method(reference)
    return float(test(pd.Series(reference), pd.Series(current), column_type, None).drift_score)


def compared(
    column: str,
    of: Stream,
    reference: Sample,
    current: Sample,
    threshold: float,
    detail: str,
    since: date,
) -> Comparison:
    found = distance(reference, current)
    drifted = found >= threshold
    finding = ColumnDrift(
        column=column,
        of=of,
        verdict="drifted" if drifted else "steady",
        distance=found,
        threshold=threshold,
        detail=detail,
    )
    return Comparison(finding, reference, current, since if drifted else None)

"""Our calibrated drift verdict as Evidently metrics.

The verdicts come as additional data and not as parameters. Evidently starts a new series whenever a
metric's parameters change, and the thresholds change from night to night.
"""

import pandas as pd
from evidently import Dataset
from evidently.core.metric_types import SingleValue, SingleValueCalculation, SingleValueMetric
from evidently.core.report import Context

FINDINGS = "findings"  # This table has a row for each column: label, verdict, distance, threshold.


def _findings(context: Context) -> pd.DataFrame:
    return context.additional_data[FINDINGS].as_dataframe().set_index("label")


class CalibratedDrift(SingleValueMetric):  # type: ignore[misc]
    """A column's distance over its calibrated threshold. At 1 or more, it has drifted."""

    column: str


class CalibratedDriftCalculation(SingleValueCalculation[CalibratedDrift]):  # type: ignore[misc]
    def calculate(
        self, context: Context, current_data: Dataset, reference_data: Dataset | None
    ) -> SingleValue:
        finding = _findings(context).loc[self.metric.column]
        return self.result(float(finding["distance"] / finding["threshold"]))

    def display_name(self) -> str:
        return f"Distance over threshold for {self.metric.column}"


class CalibratedDriftCount(SingleValueMetric):  # type: ignore[misc]
    """The number of columns whose verdict is `drifted`."""


class CalibratedDriftCountCalculation(SingleValueCalculation[CalibratedDriftCount]):  # type: ignore[misc]
    def calculate(
        self, context: Context, current_data: Dataset, reference_data: Dataset | None
    ) -> SingleValue:
        return self.result(int((_findings(context)["verdict"] == "drifted").sum()))

    def display_name(self) -> str:
        return "Columns that have drifted"

"""A study on the morning page: predicted against measured, out of fold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrocast.plurals import count
from corrocast.reports import charts
from corrocast.reports.charts import Chart, Json
from corrocast.reports.contents import Fact, ProblemReport
from corrocast.reports.tables import ReportTable

_MOST_POINTS = 6000  # More would make the page slow to open.
_MOST_WITH_INTERVALS = 60  # More error bars than this would hide the points.


@dataclass(frozen=True)
class StudySection:
    problem: ProblemReport

    @property
    def facts(self) -> list[Fact]:
        if not (held := self.problem.holdout):
            return self.problem.facts
        rows = zip(held.low, held.measured, held.high, strict=True)
        inside = sum(low <= measured <= high for low, measured, high in rows)
        detail = f"{inside:,} of {count(len(held.measured), 'specimen')}"
        share = f"{inside / max(len(held.measured), 1):.0%}"
        return [*self.problem.facts, Fact("Inside their 90% interval", share, detail=detail)]

    @property
    def table(self) -> ReportTable | None:
        if not (held := self.problem.holdout) or not (card := self.problem.card):
            return None
        unit = card.spec.unit
        columns: dict[str, Sequence[object]] = {"Material": held.labels} if any(held.labels) else {}
        columns |= {f"Measured ({unit})": held.measured, f"Predicted ({unit})": held.predicted}
        columns |= {"90% low": held.low, "90% high": held.high}
        return ReportTable(
            f"{card.spec.subject} out of fold",
            list(columns),
            list(zip(*columns.values(), strict=True)),
            self.problem.spec.simulated,
            shown=20,
        )

    @property
    def chart(self) -> Chart | None:
        if not (held := self.problem.holdout) or not (card := self.problem.card):
            return None
        step = math.ceil(len(held.labels) / _MOST_POINTS)
        # A logarithmic axis has no zero, and the error counts such rates at the floor too.
        points = np.maximum([held.measured, held.predicted, held.low, held.high], card.floor)
        points, labels = points[:, ::step], np.array(held.labels[::step])
        few = len(labels) <= _MOST_WITH_INTERVALS
        ends = [float(points[:2].min() / 1.6), float(points[:2].max() * 1.6)]
        diagonal = {"mode": "lines", "line": charts.GUIDE_LINE}
        data: list[Json] = [{"x": ends, "y": ends, "name": "Exact", "legendrank": 2000, **diagonal}]
        for place, material in enumerate(dict.fromkeys(labels.tolist())):
            measured, predicted, low, high = points[:, labels == material]
            mark = charts.marker(place, 9 if few else 5) | {"opacity": 1 if few else 0.55}
            trace = {"x": charts.rounded(measured), "y": charts.rounded(predicted), "marker": mark}
            if few:
                up, down = charts.rounded(high - predicted), charts.rounded(predicted - low)
                whisker = {"thickness": 1, "width": 0, "color": mark["color"]}
                trace["error_y"] = {"array": up, "arrayminus": down, **whisker}
            data.append({**trace, "mode": "markers", "name": charts.label(material or "Specimens")})
        scale, unit = charts.logarithmic(*ends), card.spec.unit
        sample = f", one specimen in {step}" if step > 1 else ""
        return Chart(
            f"Predicted against measured rate of {card.spec.subject}, out of fold",
            data,
            {
                "xaxis": charts.axis(f"Measured ({unit}){sample}", **scale),
                "yaxis": charts.axis(f"Predicted ({unit})", **scale),
            },
            height=380,
        )

"""Two versions side by side, for the command and the live page alike."""

from collections.abc import Callable
from dataclasses import dataclass

from corrocast.records.card import TrainedRange
from corrocast.records.comparison import ComparedVersion, VersionComparison
from corrocast.reports import charts, words
from corrocast.reports.charts import Chart
from corrocast.reports.tables import ReportTable

_NAMED_LEVELS = 8  # More names than this would not fit a cell.


def _miss(error: float | None) -> str | None:
    return None if error is None else words.miss(error)


def _span(trained: TrainedRange | None, unit: str | None) -> str | None:
    if trained is None or trained.low is None or trained.high is None:
        return words.listed(trained.levels, _NAMED_LEVELS) if trained else None
    return f"{words.number(trained.low)} to {words.number(trained.high)} {unit or ''}".strip()


_FIGURES: dict[str, Callable[[ComparedVersion], object]] = {
    "Model": lambda v: v.model,
    "In use": lambda v: v.serves,
    "Trained for": lambda v: words.day(v.cutoff),
    "Rows trained on": lambda v: v.rows,
    "Typical miss on the shared test rows": lambda v: _miss(v.shared_error),
    "Its own test rows": lambda v: v.tested,
    "Typical miss on those": lambda v: _miss(v.error),
    "A simple guess misses those by": lambda v: _miss(v.baseline_error),
    "Clearly better than that guess": lambda v: v.skill,
    "Spread of the error across folds": lambda v: v.fold_spread,
    "Typical miss on training rows": lambda v: _miss(v.training_error),
    "Metal loss predicted, of the measured": lambda v: f"{v.loss_ratio:.0%}",
}


@dataclass(frozen=True)
class ComparisonSection:
    found: VersionComparison

    def _table(self, title: str, first: str, rows: list[list[object]]) -> ReportTable:
        columns = [first, *(f"Version {each.version}" for each in self.found.versions)]
        return ReportTable(title, columns, rows, self.found.simulated, shown=len(rows))

    @property
    def tables(self) -> list[ReportTable]:
        both = self.found.versions
        keys = dict.fromkeys(key for each in both for key in each.input_units)
        figures: list[list[object]] = [[name, *map(of, both)] for name, of in _FIGURES.items()]
        ranges: list[list[object]] = [
            [key, *(_span(v.ranges.get(key), v.input_units.get(key)) for v in both)] for key in keys
        ]
        drivers: list[list[object]] = [[key, *(v.drivers.get(key) for v in both)] for key in keys]
        return [
            self._table("Side by side", "Figure", figures),
            self._table("Trained ranges", "Input", ranges),
            self._table("Rise in error when an input is shuffled", "Input", drivers),
        ]

    @property
    def curves(self) -> list[Chart]:
        """Draws the numeric inputs whose curves mean the same in both versions, on one scale."""
        a, b = both = self.found.versions
        keys = [
            key
            for key in a.curves
            if key in b.curves
            and (a.unit, a.input_units[key]) == (b.unit, b.input_units[key])
            and a.curves[key].together_with == b.curves[key].together_with
            and not any(isinstance(v.curves[key].x[0], str) for v in both)
        ]
        top = max((max(v.curves[key].rate) for v in both for key in keys), default=0)
        looks = ({"color": charts.ORANGE, "dash": "dash"}, {"color": charts.BLUE})
        figures = []
        for key in keys:
            data = [
                {"x": v.curves[key].x, "y": charts.rounded(v.curves[key].rate), "mode": "lines"}
                | {"name": f"Version {v.version}", "line": look}
                for v, look in zip(both, looks, strict=True)
            ]
            along = charts.axis(words.with_unit(key, a.input_units[key]), nticks=5)
            layout = {"xaxis": along, "yaxis": charts.axis(a.unit, range=[0, 1.1 * top or 1])}
            figures.append(Chart(f"Rate along {key}, by version", data, layout, height=200))
        return figures

"""A study's range analysis on the models page."""

from dataclasses import dataclass

from corrocast.integrity.range_analysis import RangeAnalysis
from corrocast.reports.charts import Chart, response
from corrocast.reports.tables import ReportTable
from corrocast.reports.words import with_unit


@dataclass(frozen=True)
class RangeSection:
    name: str
    analysis: RangeAnalysis
    simulated: bool

    @property
    def effects(self) -> ReportTable:
        spreads = ["Spread within a material", "Spread, others held fixed"]
        return ReportTable(
            f"{self.name} range analysis",
            ["Factor", f"Range R ({self.analysis.unit})", *spreads, "Confounded with"],
            [
                [
                    effect.factor,
                    effect.range,
                    effect.spread_within_material,
                    effect.spread_held_fixed,
                    ", ".join(effect.confounded_with) or None,
                ]
                for effect in self.analysis.factors
            ],
            self.simulated,
            "R is the highest level mean less the lowest. A spread is the typical rate at the "
            "worst level over that at the best, so 1 means no effect.",
            bars=1,
        )

    @property
    def levels(self) -> ReportTable:
        return ReportTable(
            f"{self.name} level means",
            ["Factor", "Level", "Specimens", f"Mean rate K ({self.analysis.unit})"],
            [
                [with_unit(effect.factor, effect.unit), level.label, level.rows, level.mean]
                for effect in self.analysis.factors
                for level in effect.levels
            ],
            self.simulated,
        )

    @property
    def charts(self) -> list[Chart]:
        factors = self.analysis.factors
        highest = max((level.mean for effect in factors for level in effect.levels), default=0)
        return [
            response(
                with_unit(effect.factor, effect.unit),
                [level.label for level in effect.levels],
                [level.mean for level in effect.levels],
                self.analysis.unit,
                highest,
            )
            for effect in factors
        ]

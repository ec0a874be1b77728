"""A well's page: its life, its loss against depth, and its wall against time."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from markupsafe import Markup, escape

from corrocast.config.co2 import published_conditions
from corrocast.config.study import Study
from corrocast.config.well import FaultyWell, Well
from corrocast.integrity.life_words import years_text
from corrocast.records.life import Candidate, DepthLife, Life, Remaining, Span
from corrocast.reports import charts, words
from corrocast.reports.charts import Chart, Json
from corrocast.reports.contents import Fact
from corrocast.reports.tables import ReportTable
from corrocast.reports.well_depths import depth_chart

_PARTS = ("expected", "low", "high")
_LIFE_COLUMNS = ["Years left", "Conservative years", "Expected date", "Conservative date"]
_REQUIRED = {"name": "Required", "mode": "lines", "line": charts.LIMIT_LINE}
_SURVEYED = {
    "name": "Surveyed",
    "mode": "markers",
    "marker": {"color": charts.INK, "symbol": "diamond", "size": 8},
}


class WellTable(ReportTable):
    def as_html(self) -> Markup:
        """Gives every row. A template takes several times as long, which a fleet would feel."""
        styles = self.styles
        head = (
            f'<th scope="col" class="{s}">{escape(c)}'
            for s, c in zip(styles, self.columns, strict=True)
        )
        rows = (
            "".join(
                f'<td class="{s}">{html.escape(words.cell(v))}'
                for s, v in zip(styles, row, strict=True)
            )
            for row in self.rows
        )
        table = f"<table><thead><tr>{''.join(head)}<tbody><tr>{'<tr>'.join(rows)}</table>"
        label = f'tabindex="0" role="region" aria-label="{escape(self.title)}"'
        return Markup(f'<div class="scroll" {label}>{table}</div>')


def _expected_low_high(spans: Sequence[Span | None]) -> Iterator[list[float | None]]:
    return (charts.rounded(getattr(span, part) for span in spans) for part in _PARTS)


def _life_cells(left: Remaining) -> list[object]:
    years = [left.remaining_years, left.conservative_years]
    return [*years, left.expected_date, left.conservative_date]


def _candidate_cells(new: Candidate) -> list[object]:
    name = new.material if new.tested else f"{new.material} (untested)"
    rate = new.rate.expected if new.rate else None
    return [name, new.depth, rate, *_life_cells(new), new.warnings]


def _years(name: str, years: float | None, reached: date | None) -> Fact:
    if years is None:
        return Fact(name, years_text(years), detail="neither a prediction nor a survey gives it")
    when = f"required wall {'in' if years else 'reached in'} {reached:%b %Y}" if reached else ""
    return Fact(name, years_text(years), detail=when)


@dataclass(frozen=True)
class WellSection:
    name: str
    life: Life
    well: Well | FaultyWell | None = None  # Its conditions are drawn beside the loss.
    studies: dict[str, Study] = field(default_factory=dict)

    def _at(self, depth: float | None) -> str:
        return "" if depth is None else f" at {depth:,.10g} {self.life.units.depth}"

    def _wall_axis(self, name: str) -> Json:
        return charts.axis(
            f"{name} ({self.life.units.wall})", rangemode="tozero", hoverformat=".4r"
        )

    @property
    def facts(self) -> list[Fact]:
        life, unit, wall = self.life, self.life.units.wall, self.life.worst.wall
        overdue = f"overdue since {words.day(life.overdue_since)}" if life.overdue_since else ""
        due = "now" if overdue else words.day(life.next_inspection)
        return [
            _years("Life left, expected", life.remaining_years, life.expected_date),
            _years("Life left, conservative", life.conservative_years, life.conservative_date),
            Fact(
                f"Wall{self._at(life.conservative_depth)}",
                words.number(wall.expected) if wall else "unknown",
                unit if wall else "",
                f"required: {words.number(life.required_wall)} {unit}",
            ),
            Fact("Next inspection", due, detail=overdue),
        ]

    @property
    def by_time(self) -> Chart:
        life, worst = self.life, self.life.worst
        days = [point.date for point in worst.curve]
        wall, low, high = _expected_low_high(worst.curve)
        data: list[Json] = [
            charts.ribbon(days, low, high, charts.BLUE_WASH, showlegend=False),
            {"name": "Wall", "x": days, "y": wall, "mode": "lines", "line": {"color": charts.BLUE}},
            {"x": days[:1] + days[-1:], "y": [life.required_wall] * 2, **_REQUIRED},
        ]
        if worst.surveys:
            walls = charts.rounded(survey.wall for survey in worst.surveys)
            data.append({"x": [survey.date for survey in worst.surveys], "y": walls, **_SURVEYED})
        today = {"type": "line", "x0": life.as_of, "x1": life.as_of, "yref": "paper", "y0": 0}
        today |= {"y1": 1, "line": charts.GUIDE_LINE}
        note = {"x": life.as_of, "yref": "paper", "y": 0, "xanchor": "left", "yanchor": "bottom"}
        return Chart(
            f"Wall of {self.name} against time",
            data,
            {
                "xaxis": charts.DATES,
                "yaxis": self._wall_axis(f"Wall{self._at(worst.depth)}"),
                "shapes": [today],
                "annotations": [{**note, "text": "Today", "showarrow": False}],
                "hovermode": "x unified",
            },
        )

    @property
    def by_depth(self) -> Chart | None:
        well, today = self.well, self.life.as_of
        if not isinstance(well, Well) or not well.conditions:
            return depth_chart(self.life, {}, {})
        study = self.studies[well.study] if well.study else published_conditions()
        now = {
            depth: [listed[0], *(period for period in listed if period.start <= today)][-1].values
            for depth, listed in well.periods(study).items()
        }
        return depth_chart(self.life, now, study.factors)

    def _depth_cells(self, row: DepthLife) -> list[object]:
        rate, margin = (span.expected if span else None for span in (row.rate, row.burst_margin))
        walls: list[object] = [None] * 3
        if row.loss and row.wall:
            walls = [row.loss.expected, row.wall.expected, row.wall.low]
        rates = [rate, row.basis, row.long_term_rate, row.short_term_rate]
        modelled = [span and span.expected for span in (row.predicted_rate, row.corrected_rate)]
        published = row.published["rate"] if row.published else None
        return [row.depth, *rates, *walls, margin, *_life_cells(row), *modelled, published]

    def _survey_cells(self, row: DepthLife) -> list[list[object]]:
        return [
            [
                survey.depth,
                survey.date,
                "pit" if survey.pit else survey.method,
                survey.wall,
                survey.loss,
            ]
            + [getattr(survey.predicted_loss, part, None) for part in _PARTS]
            for survey in row.surveys
        ]

    @cached_property
    def tables(self) -> dict[str, WellTable]:
        """Gives the tables that have rows, by their headings."""
        life, units = self.life, self.life.units
        depth, rate, wall = f"Depth ({units.depth})", f"Rate ({units.rate})", f"Wall ({units.wall})"
        loss, rates = f"Loss ({units.wall})", [rate, "Basis", "Long-term rate", "Short-term rate"]
        columns = [depth, *rates, loss, wall, "Conservative wall", "Burst margin", *_LIFE_COLUMNS]
        columns += ["Predicted rate", "Corrected rate", "Published model's rate"]
        tables = {
            "By depth": WellTable(
                f"{self.name} by depth",
                columns,
                [self._depth_cells(row) for row in life.depths],
                life.simulated,
                "The burst margin is burst pressure over design pressure. The corrected rate is "
                "the predicted one after the fleet's surveys. A published model's stands where the "
                "champion extrapolates.",
            ),
            "Surveys beside the prediction": WellTable(
                f"{self.name} surveys",
                [depth, "Date", "Method", wall, loss, "Predicted loss", "90% low", "90% high"],
                [cells for row in life.depths for cells in self._survey_cells(row)],
                life.simulated,
            ),
            "Logs": WellTable(
                f"{self.name} logs",
                [
                    "File",
                    "Date",
                    "Of",
                    "Readings",
                    f"General loss ({units.wall})",
                    depth,
                    f"Deepest pit ({units.wall})",
                    depth,
                    "Noise",
                    "Collars",
                    "Shift",
                ],
                [
                    [
                        log.file,
                        log.date,
                        log.method,
                        log.readings,
                        log.general_loss,
                        log.general_depth,
                        log.pit_loss,
                        log.pit_depth,
                        log.noise,
                        log.collars,
                        log.shift,
                    ]
                    for log in life.logs
                ],
            ),
            "Candidate materials": WellTable(
                f"{self.name} materials",
                ["Material", depth, rate, *_LIFE_COLUMNS, "Warnings"],
                [_candidate_cells(new) for new in life.candidates],
                life.simulated,
                "Each as a new string installed today, at the depth that governs its life. "
                "The longest conservative life is first.",
            ),
        }
        return {heading: table for heading, table in tables.items() if table.rows}

"""One depth's wall, carried from its last known state to the required wall."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import inf, isfinite
from typing import Any

import numpy as np

from corrocast.config.measures import measure, unit_of
from corrocast.config.well import Well
from corrocast.domain.units import difference
from corrocast.integrity.exposure import Exposure, Guess, Rates, span, yearly
from corrocast.integrity.surveys import SAME, Baseline, read_surveys
from corrocast.integrity.trend import HELD_DAYS
from corrocast.physics.burst import burst_pressure, required_wall
from corrocast.physics.wall import YEAR, inspection_interval
from corrocast.records.life import DepthLife, Span, WallPoint

CURVE_POINTS = 40  # This many make a smooth line and a small answer.


def least_wall(well: Well) -> float:
    """Gives the greater of what the pressure needs and what the well declares."""
    least = well.length(well.required_wall) if well.required_wall else 0
    if well.pressure and well.strength and well.od:
        strength, pressure = (difference(text, "MPa") for text in (well.strength, well.pressure))
        bursting = required_wall(strength, pressure, well.length(well.od), well.burst_factor)
        least = max(least, bursting)
    return least


def remaining(expected: float, conservative: float, since: date) -> dict[str, Any]:
    """Gives the fields of `Remaining`, from the days on which the required wall is reached."""

    def years(day: float) -> float | None:
        return max(day - since.toordinal(), 0) / YEAR if isfinite(day) else None

    def when(day: float) -> date | None:
        return date.fromordinal(int(day)) if day <= date.max.toordinal() else None

    return {
        "remaining_years": years(expected),
        "conservative_years": years(conservative),
        "expected_date": when(expected),
        "conservative_date": when(conservative),
    }


@dataclass(frozen=True)
class Projection:
    well: Well
    depth: float | None
    baseline: Baseline
    predicted: Exposure | None
    guesses: list[Guess]
    corrected: Exposure | None = None

    @classmethod
    def of(cls, well: Well, depth: float | None, rates: Rates, today: date) -> "Projection":
        predicted = rates.by_depth.get(depth)
        baseline = Baseline.new(well, well.installed or today)
        if surveys := [row for row in well.surveys_by_depth.get(depth, []) if row.date <= today]:
            baseline = read_surveys(well, depth, surveys, predicted)
        guesses = rates.guesses.get(depth, [])
        return cls(well, depth, baseline, predicted, guesses, rates.corrected.get(depth))

    @cached_property
    def unsurveyed(self) -> list[Guess]:
        """Gives the guesses that still bear on the wall and that no survey has yet tested."""
        day = self.baseline.day
        return [
            guess
            for guess in self.guesses
            if (guess.end is None or guess.end > day)
            and (self.baseline.basis is None or (day - guess.start).days < HELD_DAYS)
        ]

    @cached_property
    def void(self) -> bool:
        """No life is given on a worthless prediction, unless the wall is already too thin."""
        sound = self.baseline.expected.wall > least_wall(self.well)
        return sound and any(guess.void for guess in self.unsurveyed)

    @cached_property
    def exposure(self) -> Exposure:
        """The measured rate is never overruled downwards."""
        predicted = self.corrected or self.predicted or Exposure.steady(0)
        if not self.baseline.worst.rate:
            return predicted
        return predicted.at_least(self.baseline.expected.rate, self.baseline.worst.rate)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Gives the expected and the conservative day of reaching the required wall."""
        if self.void:
            return inf, inf
        base, required = self.baseline, least_wall(self.well)
        since, exposure = base.day.toordinal(), self.exposure
        expected = exposure.expected.reaches(since, round(base.expected.wall - required, 12))
        conservative = exposure.high.reaches(since, round(base.worst.wall - required, 12))
        return expected, min(expected, conservative)

    @cached_property
    def inspection_due(self) -> date:
        """It counts from the last survey, since from today it would slip a day every day."""
        last = self.baseline.surveys[-1].date if self.baseline.surveys else self.baseline.day
        life = max(self.ends[1] - last.toordinal(), 0) / YEAR
        wait = inspection_interval(life, measure(self.well.inspection_cap, "y"))
        return date.fromordinal(last.toordinal() + int(wait * YEAR + 1e-6))

    def answer(self, rates: Rates, today: date, horizon: float | None) -> DepthLife:
        """Without a horizon it has no curve."""
        base, scale = self.baseline, yearly(rates.unit, self.well.wall_unit)
        long_term, short_term = (
            None if rate is None else rate / scale
            for rate in (base.long_term_rate, base.short_term_rate)
        )
        measured: dict[str, Any] = {
            **remaining(*self.ends, max(today, base.day)),
            "depth": self.depth,
            "long_term_rate": long_term,
            "short_term_rate": short_term,
            "surveys": base.surveys,
            "published": rates.published.get(self.depth),
        }
        if self.void:
            unknown = dict.fromkeys(DepthLife.model_fields)
            return DepthLife.model_validate(unknown | measured | {"curve": []})
        predicted = self.predicted.rate(today, scale) if self.predicted else None
        corrected = self.corrected.rate(today, scale) if self.corrected else None
        modelled = corrected or predicted
        basis = rates.basis or (base.basis if base.worst.rate else None)
        # A correction that has come down to the measured rate leaves the surveys as the basis.
        beaten = modelled.expected * (1 - SAME * bool(corrected)) if modelled else 0
        if base.expected.rate / scale > beaten:
            basis = base.basis
        since, lost, sound = (
            self.exposure.loss(base.day, today),
            base.expected.loss,
            base.expected.wall,
        )
        walls = (sound - since.expected, base.worst.wall - since.high, sound - since.low)
        wall = span(*(max(each, 0) for each in walls))
        burst, margin = self._burst(wall)
        return DepthLife(
            **measured,
            basis=basis,
            rate=self.exposure.rate(today, scale) if basis else None,
            predicted_rate=predicted,
            corrected_rate=corrected,
            loss=span(lost + since.expected, lost + since.low, base.worst.loss + since.high),
            wall=wall,
            burst_pressure=burst,
            burst_margin=margin,
            curve=self._curve(today, horizon) if horizon else [],
        )

    def _burst(self, wall: Span) -> tuple[Span | None, Span | None]:
        well = self.well
        if not (well.pressure and well.strength and well.od):
            return None, None
        unit = unit_of(well.pressure)
        strength, od = difference(well.strength, unit), well.length(well.od)
        burst = [burst_pressure(strength, at, od) for at in (wall.expected, wall.low, wall.high)]
        return span(*burst), span(*(at / difference(well.pressure, unit) for at in burst))

    def _curve(self, today: date, horizon: float) -> list[WallPoint]:
        first, known = (self.well.installed or self.baseline.day), self.baseline.day.toordinal()
        grid = np.linspace(first.toordinal(), horizon, CURVE_POINTS).tolist()
        marks = (known, today.toordinal(), *(end for end in self.ends if end < horizon))
        days = sorted({int(day) for day in (*grid, *marks)})
        before = []
        if self.predicted and first < self.baseline.day:
            new = Baseline.new(self.well, first)
            before = _points(new, self.predicted, [day for day in days if day <= known])
        return before + _points(self.baseline, self.exposure, [d for d in days if d >= known])


def horizon(projections: list[Projection], today: date) -> float:
    """Every curve stops just past the first expected end, and 5 to 50 years from now."""
    now = max(today, *(projection.baseline.day for projection in projections)).toordinal()
    first_end = min(projection.ends[0] for projection in projections)
    return now + min(max((first_end - now) * 1.1, 5 * YEAR), 50 * YEAR)


def _points(baseline: Baseline, exposure: Exposure, days: list[int]) -> list[WallPoint]:
    since = baseline.day.toordinal()
    starts = baseline.expected.wall, baseline.expected.wall, baseline.worst.wall
    walls = (
        np.maximum(start - wear.loss(since, days), 0).tolist()
        for start, wear in zip(starts, exposure.wears, strict=True)
    )
    return [
        WallPoint(date=date.fromordinal(day), expected=expected, low=thinnest, high=thickest)
        for day, expected, thickest, thinnest in zip(days, *walls, strict=True)
    ]

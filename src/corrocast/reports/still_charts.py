"""Charts of daily rates as SVG, which print sharply and need no script."""

import math
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal, Self

_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 672, 24, 128  # These are the plot's edges in the picture.
_MOST_STEPS = 5
_TICK_DAYS = (1, 8, 15, 22)


@dataclass(frozen=True)
class DailySeries:
    name: str
    colour: str
    values: dict[date, float]
    look: Literal["line", "rings", "bar"] = "line"
    intervals: dict[date, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class StillChart:
    description: str
    unit: str
    first: date
    last: date
    series: list[DailySeries]
    limit: float | None
    start: date  # The days before this one are shaded, as they are there for comparison.
    levels: list[float]

    @classmethod
    def of(
        cls,
        description: str,
        unit: str,
        first: date,
        last: date,
        series: list[DailySeries],
        limit: float | None,
        start: date,
    ) -> Self | None:
        if not (drawn := [each for each in series if each.values]):
            return None
        top = 1.05 * max(limit or 0, *(max(each.values.values()) for each in drawn), 1e-6)
        power = 10 ** math.floor(math.log10(top / _MOST_STEPS))
        step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * _MOST_STEPS >= top)
        levels = [step * place for place in range(math.ceil(top / step) + 1)]
        return cls(description, unit, first, last, drawn, limit, start, levels)

    @property
    def day_width(self) -> float:
        return (_RIGHT - _LEFT) / ((self.last - self.first).days + 1)

    def x(self, day: date) -> float:
        return round(_LEFT + self.day_width * ((day - self.first).days + 0.5), 1)

    def y(self, rate: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(max(rate / self.levels[-1], 0), 1), 1)

    def path(self, series: DailySeries) -> str:
        """The line breaks at a day without a value."""
        return "".join(
            f"{'L' if day - timedelta(1) in series.values else 'M'}{self.x(day)} {self.y(rate)}h0"
            for day, rate in sorted(series.values.items())
        )

    @property
    def ticks(self) -> list[date]:
        days = (self.first + timedelta(n) for n in range((self.last - self.first).days + 1))
        return [day for day in days if day.day in _TICK_DAYS]

    @property
    def legend(self) -> list[DailySeries]:
        return list({each.name: each for each in self.series}.values())

"""Rates corrosion: cooling water after AWT (Boffardi), and oilfield steel after NACE SP0775."""

from dataclasses import dataclass
from typing import Self

from corrocast.domain.units import convert

COOLING_WATER_MPY: dict[tuple[str, str], dict[str, float]] = {
    ("open", "carbon_steel"): {"excellent": 1, "very good": 3, "good": 5, "fair": 8, "poor": 10},
    ("open", "copper_alloy"): {
        "excellent": 0.1,
        "very good": 0.25,
        "good": 0.35,
        "fair": 0.5,
        "poor": 1,
    },
    ("closed", "carbon_steel"): {"excellent": 0.2, "good": 0.5, "moderate": 0.8, "poor": 1},
    ("closed", "copper_alloy"): {"excellent": 0.1, "good": 0.25, "moderate": 0.35, "poor": 0.5},
}
OILFIELD_MM_Y = {"low": 0.025, "moderate": 0.125, "high": 0.25}


@dataclass(frozen=True)
class Rating:
    tops: dict[str, float]  # These are the bands' inclusive upper bounds, in rising order.

    @classmethod
    def of(cls, tops: dict[str, float], unit: str, into: str) -> Self:
        rising = sorted(tops, key=tops.__getitem__)
        return cls({band: round(convert(tops[band], unit, into), 12) for band in rising})

    def band(self, rate: float) -> str | None:
        if not self.tops or rate != rate:
            return None
        return next((band for band, top in self.tops.items() if rate <= top), "severe")

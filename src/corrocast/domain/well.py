"""A well or pipe whose wall is followed."""

from collections import defaultdict
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from corrocast.domain.conditions import (
    Condition,
    Environment,
    Number,
    Period,
    factor_values,
    in_sequence,
)
from corrocast.domain.measures import (
    Day,
    Depth,
    Diameter,
    Interval,
    Name,
    Pressure,
    Rate,
    Strength,
    Thickness,
    unit_of,
)
from corrocast.domain.strict import Strict, suggest
from corrocast.domain.study import Material, Study
from corrocast.domain.units import quantity

# API 5CT casing and API 5L line pipe. The number is the yield strength in ksi, which is not so of
# every name in this style: L245 is in MPa.
GRADES = (
    *("H40", "J55", "K55", "M65", "L80", "N80", "C90", "C95", "R95", "T95", "C110", "P110", "Q125"),
    *("X42", "X46", "X52", "X56", "X60", "X65", "X70", "X80"),
)
MAX_ROWS, MAX_DEPTHS, MAX_CANDIDATES = 2000, 200, 20


def _known_grade(name: str) -> str:
    if (grade := name.upper().replace("-", "").replace(" ", "")) not in GRADES:
        raise ValueError(
            f"unknown grade {name!r}; {suggest(grade, GRADES)} "
            "(an alloy goes in material; for any other steel give yield_strength)"
        )
    return grade


class Survey(Strict):
    date: Day
    depth: Depth | None = None
    wall: Thickness | None = None  # the measured minimum
    bore: Diameter | None = None

    @model_validator(mode="after")
    def _one_measurement(self) -> Self:
        if (self.wall is None) == (self.bore is None):
            raise ValueError("give either wall or bore")
        return self


class WellKeys(Strict):
    """Every key of a well, each checked alone."""

    study: Name | None = None
    circuit: Name | None = None
    rate: Rate | None = None
    material: Name | None = None
    od: Diameter | None = None
    wall: Thickness | None = None  # nominal
    bore: Diameter | None = None  # as installed
    mill_tolerance: Annotated[Number, Field(ge=0, le=0.5)] = 0.125
    grade: Annotated[Name, AfterValidator(_known_grade)] | None = None
    yield_strength: Strength | None = None
    pressure: Pressure | None = None
    design_factor: Annotated[Number, Field(ge=1, le=20)] = 1.1
    required_wall: Thickness | None = None
    installed: Day | None = None
    inspection_cap: Interval = "5 y"
    throughout: Environment | None = None
    conditions: tuple[Condition, ...] = Field(default=(), max_length=MAX_ROWS)
    surveys: tuple[Survey, ...] = Field(default=(), max_length=MAX_ROWS)
    candidates: Annotated[tuple[Name, ...], Field(max_length=MAX_CANDIDATES)] | None = None
    assumptions: tuple[Annotated[str, Field(max_length=1000)], ...] = Field((), max_length=50)


class Well(WellKeys):
    wall: Thickness

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if self.grade and self.yield_strength:
            raise ValueError("give grade or yield_strength, not both")
        if not self.pressure and not self.required_wall:
            raise ValueError("give pressure (with od and grade), or required_wall")
        if self.pressure and not (self.od and self.strength):
            raise ValueError(f"pressure needs {'grade or yield_strength' if self.od else 'od'}")
        walls = {f"surveys.{place}.wall": row.wall for place, row in enumerate(self.surveys)}
        bores = {f"surveys.{place}.bore": row.bore for place, row in enumerate(self.surveys)}
        if any(bores.values()) and not (self.bore or self.od):
            raise ValueError("a survey of the bore needs bore or od")
        for key, wall in ({"wall": self.wall} | walls).items():
            if wall and self.od and 2 * self.length(wall) >= self.length(self.od):
                raise ValueError(f"{key}: {wall!r} must be less than half of od, {self.od!r}")
            if wall and self.length(wall) > 2 * self.length(self.wall):
                raise ValueError(f"{key}: {wall!r} is over twice the nominal wall, {self.wall!r}")
        for key, bore in ({"bore": self.bore} | bores).items():
            if bore and self.od and self.length(bore) >= self.length(self.od):
                raise ValueError(f"{key}: {bore!r} must be less than od, {self.od!r}")
        return self

    @model_validator(mode="after")
    def _has_a_rate(self) -> Self:
        sources = [key for key in ("study", "circuit", "rate") if getattr(self, key)]
        if len(sources) > 1:
            raise ValueError(f"give one of study, circuit and rate, not {' and '.join(sources)}")
        if not sources and not self.surveys:
            raise ValueError("give rate, study, circuit or surveys")
        if not self.installed and (self.study or self.circuit or not self.surveys):
            raise ValueError("installed: missing; give the date, such as 2013-01-01")
        for key in ("conditions", "throughout", "candidates"):
            if getattr(self, key) and not self.study:
                raise ValueError(f"{key} needs a study, whose champion predicts the rate")
        if self.study and not self.conditions:
            raise ValueError("a study needs conditions, a row for each depth and period")
        return self

    @model_validator(mode="after")
    def _depths_agree(self) -> Self:
        if len(self.depths) > MAX_DEPTHS:
            raise ValueError(f"{len(self.depths)} depths; at most {MAX_DEPTHS}")
        if None in self.depths and len(self.depths) > 1:
            raise ValueError("give a depth in every row of conditions and surveys, or in none")
        described = {self.depth(row.depth) for row in self.conditions}
        first: dict[float | None, Survey] = {}
        seen = set()
        for place, row in enumerate(self.surveys):
            depth = self.depth(row.depth)
            if self.installed and row.date < self.installed:
                raise ValueError(f"surveys.{place}: {row.date} is before the installation")
            if self.study and depth not in described:
                raise ValueError(f"surveys.{place}: conditions has no row at {row.depth!r}")
            if (depth, row.date) in seen:
                raise ValueError(
                    f"surveys.{place}: a second of that date and depth; keep the worst"
                )
            if (first.setdefault(depth, row).wall is None) != (row.wall is None):
                raise ValueError(f"surveys.{place}: at one depth, give all as wall or all as bore")
            seen.add((depth, row.date))
        return self

    @property
    def strength(self) -> str | None:
        return f"{self.grade[1:]} ksi" if self.grade else self.yield_strength

    @cached_property
    def wall_unit(self) -> str:
        return unit_of(self.wall)

    @cached_property
    def depth_unit(self) -> str:
        given = [row.depth for row in self.conditions] + [row.depth for row in self.surveys]
        return unit_of(next(filter(None, given), "m"))

    @cached_property
    def depths(self) -> list[float | None]:
        """From the top down. A well without depths has the one depth None."""
        given = {row.depth for row in self.conditions} | {row.depth for row in self.surveys}
        return sorted({self.depth(text) for text in given} or {None}, key=lambda depth: depth or 0)

    @cached_property
    def surveys_by_depth(self) -> dict[float | None, list[Survey]]:
        """Each depth's in order of date."""
        found = defaultdict(list)
        for survey in sorted(self.surveys, key=lambda survey: survey.date):
            found[self.depth(survey.depth)].append(survey)
        return dict(found)

    def length(self, text: str) -> float:
        return quantity(text, self.wall_unit)

    def depth(self, text: str | None) -> float | None:
        return round(quantity(text, self.depth_unit), 6) if text else None

    def at(self, depth: float | None) -> str:
        """Words to follow a noun, or none."""
        return "" if depth is None else f" at {depth:.10g} {self.depth_unit}"

    def periods(self, study: Study) -> dict[float | None, list[Period]]:
        """By depth. ValueError if the conditions do not cover the service or fit the study."""
        assert self.installed
        shared = self.throughout.given if self.throughout else {}
        rows, values = defaultdict(list), []
        for place, row in enumerate(self.conditions):
            rows[self.depth(row.depth)].append((place, row))
            try:
                values.append(factor_values(shared | row.given, study.factors))
            except ValueError as error:
                raise ValueError(f"conditions.{place}: {error}") from None
        return {
            depth: [
                Period(p, day, values[p]) for p, day in in_sequence(rows[depth], self.installed)
            ]
            for depth in self.depths
        }

    def check_against(self, study: Study, materials: dict[str, Material]) -> None:
        """ValueError unless the study can predict this well."""
        periods = [period for listed in self.periods(study).values() for period in listed]
        alloy = [key for key, f in study.factors.items() if f.kind in ("material", "chromium")]
        if not alloy and self.candidates:
            raise ValueError("candidates needs a study with a factor of kind material or chromium")
        named = [("candidates", name) for name in self.candidates or ()]
        if any(key not in period.values for key in alloy for period in periods):
            if not self.material:
                raise ValueError(f"material: missing; choose from {', '.join(materials)}")
            named.append(("material", self.material))
        for key, name in named:
            if name not in materials:
                raise ValueError(f"{key}: unknown material {name!r}; {suggest(name, materials)}")

"""A well or pipe whose keys agree, with the sizes, places and periods that follow from them."""

from collections import defaultdict
from datetime import date
from functools import cached_property
from typing import Any, Self

from pydantic import Field, InstanceOf, model_validator
from pydantic.json_schema import SkipJsonSchema

from corrocast.config.co2 import PublishedConditions
from corrocast.config.conditions import Period, factor_values, in_sequence, periods_at
from corrocast.config.grades import CASING_FACTOR, GRADES, LINE_PIPE, LINE_PIPE_SHARE, STRONG_KSI
from corrocast.config.measures import Thickness, measure, unit_of
from corrocast.config.places import is_one_place, place_near, places_of
from corrocast.config.strict import Strict, suggest
from corrocast.config.study import Material, Study
from corrocast.config.survey import Survey
from corrocast.config.well_keys import WellKeys
from corrocast.domain.logs import AlignedLog
from corrocast.domain.units import convert, quantity

MAX_DEPTHS = 200  # This bounds the work of one request.
MAX_LOGGED = 200  # Logs and sheets of surveys may add this many depths.


class FaultyWell(Strict):
    """Stands for a well whose entry holds a mistake, which must not stop the rest of its site."""

    fault: str
    origin: str = ""  # It names the sheet, for a well that is not from site.toml alone.
    entry: Any = Field(default=None, exclude=True)  # A sheet or a log may complete these keys.
    study: None = None
    circuit: None = None


class Well(WellKeys):
    wall: Thickness
    # Its logs have already given their surveys. Each sentence of `unused` names one that has not.
    logs: SkipJsonSchema[tuple[InstanceOf[AlignedLog], ...]] = Field(default=(), exclude=True)
    unused: SkipJsonSchema[tuple[str, ...]] = ()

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
        sources = [key for key in ("study", "model", "circuit", "rate") if getattr(self, key)]
        if len(sources) > 1:
            raise ValueError(
                f"give one of study, model, circuit and rate, not {' and '.join(sources)}"
            )
        if not sources and not self.surveys:
            raise ValueError("give rate, study, model, circuit or surveys")
        if self.installed and self.service_changed and self.service_changed <= self.installed:
            raise ValueError(f"service_changed: {self.service_changed} is not after installed")
        if not self.installed and (self.study or self.model or self.circuit or not self.surveys):
            raise ValueError("installed: missing; give the date, such as 2013-01-01")
        for key in ("conditions", "throughout", "candidates"):
            if getattr(self, key) and not (self.study or (self.model and key != "candidates")):
                raise ValueError(f"{key} needs a study, whose champion predicts the rate")
        if (self.study or self.model) and not self.conditions:
            raise ValueError(f"a {sources[0]} needs conditions, a row for each depth and period")
        return self

    @model_validator(mode="after")
    def _depths_agree(self) -> Self:
        described, read = ({row.depth for row in rows} for rows in (self.conditions, self.surveys))
        # Conditions without a depth hold all along the well.
        given = read if described == {None} else described | read
        if None in given and len(given) > 1:
            raise ValueError("give a depth in every row of conditions and surveys, or in none")
        for place, row in enumerate(self.surveys):
            if self.installed and row.date < self.installed:
                raise ValueError(f"surveys.{place}: {row.date} is before the installation")
            # A typed depth may be a slip, but a log or a sheet is taken as it comes.
            if not (row.origin or self.is_described(row)):
                raise ValueError(
                    f"surveys.{place}: conditions has no row at {row.depth!r}, or on both sides"
                )
        if max(len(described), len(self.depths) - MAX_LOGGED * self.has_files) > MAX_DEPTHS:
            raise ValueError(f"{len(self.depths)} depths; at most {MAX_DEPTHS}")
        return self

    def check_dates(self, today: date) -> None:
        """Refuses a survey in the future, since leaving it out could hide the thinnest wall."""
        for place, row in enumerate(self.surveys):
            if row.date > today:
                where = row.origin or f"surveys.{place}"
                raise ValueError(f"{where}: {row.date} is in the future; correct its date")

    @property
    def has_files(self) -> bool:
        return any(row.origin for row in self.surveys)

    @property
    def has_source(self) -> bool:
        """Says whether anything but its surveys gives it a rate."""
        return bool(self.study or self.model or self.circuit or self.rate)

    @property
    def strength(self) -> str | None:
        return f"{GRADES[self.grade]:g} ksi" if self.grade else self.yield_strength

    @property
    def is_line_pipe(self) -> bool:
        if self.yield_strength:
            return quantity(self.yield_strength, "ksi") < STRONG_KSI
        return self.grade in LINE_PIPE

    @property
    def burst_factor(self) -> float:
        """Gives burst over design pressure. A design factor under 1 is a share of yield."""
        factor = self.design_factor or (LINE_PIPE_SHARE if self.is_line_pipe else CASING_FACTOR)
        return max(factor, 1 / factor)

    @cached_property
    def wall_unit(self) -> str:
        return unit_of(self.wall)

    @cached_property
    def depth_unit(self) -> str:
        given = [row.depth for row in self.conditions] + [row.depth for row in self.surveys]
        return unit_of(next(filter(None, given), "m"))

    @cached_property
    def depths(self) -> list[float | None]:
        """Gives the depths from the top down. A well without any has the one depth None."""
        given = {*self._described, *self.surveys_by_depth} - {None}
        return sorted(given, key=lambda depth: depth or 0) or [None]

    @cached_property
    def _described(self) -> list[float]:
        given = (self.depth(text) for text in {row.depth for row in self.conditions})
        return sorted({depth for depth in given if depth is not None})

    def _metres(self, depth: float) -> float:
        return convert(depth, self.depth_unit, "m")

    def is_described(self, survey: Survey) -> bool:
        """Says whether the survey lies between the first and the last depth of the conditions."""
        if not self._described:
            return True
        top, bottom = (self._metres(self._described[end]) for end in (0, -1))
        return is_one_place(survey.metres, min(max(survey.metres, top), bottom))

    @cached_property
    def surveys_by_depth(self) -> dict[float | None, list[Survey]]:
        """Gives each place's surveys in order of date, from the top down.

        A place bears the depth of a logged pit or of the conditions, if one is near, or else that
        of its thinnest reading.
        """
        pits = (self.depth(row.depth) for row in self.surveys if row.pit and row.origin)
        marks = {self._metres(at): at for at in (*self._described, *pits) if at is not None}
        found: dict[float | None, list[Survey]] = defaultdict(list)
        apart, tops = defaultdict(list), sorted(marks)
        for survey in self.surveys:
            if (mark := place_near(tops, survey.metres)) is None:
                apart[survey.metres].append(survey)
            else:
                found[marks[mark]].append(survey)
        for run in places_of(apart):
            rows = sorted((row for at in run for row in apart[at]), key=lambda row: row.date)
            found[self.depth(min(rows, key=self._thickness).depth)] += rows
        in_order = sorted(found, key=lambda depth: depth or 0)
        return {depth: sorted(found[depth], key=lambda row: row.date) for depth in in_order}

    def _thickness(self, survey: Survey) -> tuple[bool, float]:
        """Orders readings from the thinnest, and walls before bores."""
        if survey.wall:
            return False, self.length(survey.wall)
        return True, -self.length(str(survey.bore))

    @property
    def new_bore(self) -> float:
        if self.bore:
            return self.length(self.bore)
        return self.length(str(self.od)) - 2 * self.length(self.wall)

    def length(self, text: str) -> float:
        return measure(text, self.wall_unit)

    def depth(self, text: str | None) -> float | None:
        return round(measure(text, self.depth_unit), 6) if text else None

    def at(self, depth: float | None) -> str:
        """Gives words such as " at 1500 m" to follow a noun, or none without a depth."""
        return "" if depth is None else f" at {depth:.10g} {self.depth_unit}"

    def periods(self, study: Study | PublishedConditions) -> dict[float | None, list[Period]]:
        """Gives each depth's periods. The conditions must cover the service and fit the study."""
        if not (kept := self._periods.get(id(study))):
            kept = self._periods[id(study)] = study, self._read_periods(study)
        return kept[1]

    @cached_property
    def _periods(self) -> dict[int, tuple[object, dict[float | None, list[Period]]]]:
        """A night asks for them often. Each entry keeps its study alive, and so its key."""
        return {}

    def _read_periods(self, study: Study | PublishedConditions) -> dict[float | None, list[Period]]:
        assert self.installed
        shared = self.throughout.given if self.throughout else {}
        rows, values = defaultdict(list), []
        for place, row in enumerate(self.conditions):
            rows[self.depth(row.depth)].append((place, row))
            try:
                values.append(factor_values(shared | row.given, study.factors))
            except ValueError as error:
                raise ValueError(f"conditions.{place}: {error}") from None
        given = {
            depth: [Period(p, day, values[p]) for p, day in in_sequence(listed, self.installed)]
            for depth, listed in rows.items()
        }
        return {depth: periods_at(depth, given) for depth in self.depths}

    def check_against(self, study: Study, materials: dict[str, Material]) -> None:
        """Raises ValueError unless the study can predict this well."""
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

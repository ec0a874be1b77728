"""Declares the keys of a well or pipe, which `site.toml`, a sheet or a question may give."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from corrocast.config.co2 import ModelName
from corrocast.config.conditions import Condition, Environment, Number
from corrocast.config.grades import factor_or_share, known_grade
from corrocast.config.measures import (
    Day,
    DesignPressure,
    Diameter,
    Interval,
    Name,
    Rate,
    Strength,
    Thickness,
    Tolerance,
)
from corrocast.config.strict import Strict
from corrocast.config.survey import Survey

MAX_ROWS, MAX_CANDIDATES = 2000, 20  # These bound the work of one request.
MILL_TOLERANCE = 0.125  # API 5CT lets a new pipe's wall be this share under nominal.
# Each key also takes the place of these.
_REPLACES = {
    "grade": ("yield_strength",),
    "yield_strength": ("grade",),
    "study": ("model", "circuit", "rate"),
    "model": ("study", "circuit", "rate", "candidates"),
    "circuit": ("study", "model", "rate", "conditions", "throughout", "candidates"),
    "rate": ("study", "model", "circuit", "conditions", "throughout", "candidates"),
}


class WellKeys(Strict):
    """Checks each key of a well alone, while `Well` checks them together."""

    study: Name | None = None
    """The study whose champion predicts the rate from `conditions`. Give one of `study`, `model`,
    `circuit` and `rate`, or none to rely on the surveys alone."""
    model: ModelName | None = None
    """The published model of CO2 corrosion that gives the rate from `conditions`."""
    circuit: Name | None = None
    """The circuit whose probe or coupons give the rate. One of several probes is named as in
    `"primary.steel"`."""
    rate: Rate | None = None
    """A constant rate, such as `"0.035 mm/y"`."""
    material: Name | None = None
    """The alloy: a built-in steel or an entry of `materials`. It fills the study's material and
    chromium factors."""
    od: Diameter | None = None
    """The outside diameter."""
    wall: Thickness | None = None
    """The nominal wall. Every well needs it, here or from its sheet. Answers give walls in its
    unit."""
    bore: Diameter | None = None
    """The inside diameter when new. The default is `od` less two walls."""
    mill_tolerance: Annotated[Number, Field(ge=0, le=0.5)] = MILL_TOLERANCE
    """The share by which a new wall may be thinner than nominal. It is taken off `wall`."""
    grade: Annotated[Name, AfterValidator(known_grade)] | None = None
    """The steel's grade, which gives its yield strength. It is one of API 5CT from H40 to Q125,
    with or without its type as in N80Q or L80-1, or one of line pipe: B, A106 B, or X42 to X80."""
    yield_strength: Strength | None = None
    """The yield strength of any other steel, in place of `grade`."""
    pressure: DesignPressure | None = None
    """The design pressure, as the difference across the wall, so `psig` and `psi` are the same
    here. It needs `od`, and `grade` or `yield_strength`. Give this, `required_wall` or both."""
    design_factor: (
        Annotated[Number, Field(ge=0.05, le=20), AfterValidator(factor_or_share)] | None
    ) = None
    """The margin against burst: either burst over design pressure, such as 1.39, or a share of
    yield up to 0.8, such as 0.72. The default is 1.1 for casing and 0.72 for line pipe. A steel
    without a grade counts as line pipe if it is weaker than L80."""
    required_wall: Thickness | None = None
    """A structural minimum for the wall. With `pressure`, the greater of the two walls is
    required."""
    installed: Day | None = None
    """The first day in service. A well may leave it out if it has surveys and no `study`, `model`
    or `circuit`."""
    service_changed: Day | None = None
    """The day of a change of service, from which the long-term rate restarts."""
    gauge_tolerance: Tolerance = "0.1 mm"
    """The largest difference in wall that may be the gauge's error. The default is usual for an
    ultrasonic gauge."""
    even_wear: Annotated[bool, Field(strict=True)] = False
    """Set it to `true` if the surveyed bores are averages, or the wear is known to be even. A
    change of the bore is then never taken for a pit."""
    inspection_cap: Interval = "5 y"
    """The longest wait for an inspection."""
    throughout: Environment | None = None
    """The factors that all rows of `conditions` share. A row's own value wins."""
    conditions: tuple[Condition, ...] = Field(default=(), max_length=MAX_ROWS)
    """What the wall is exposed to, in a row for each depth and period. A `study` or a `model` needs
    it."""
    surveys: tuple[Survey, ...] = Field(default=(), max_length=MAX_ROWS)
    """The measurements of the wall or the bore, in a row for each date and depth."""
    candidates: Annotated[tuple[Name, ...], Field(max_length=MAX_CANDIDATES)] | None = None
    """The materials to compare for this well. The default is all that the study tested."""
    assumptions: tuple[Annotated[str, Field(max_length=1000)], ...] = Field((), max_length=50)
    """Your own sentences, which every answer about the well repeats."""


def given_keys(keys: WellKeys) -> dict[str, Any]:
    return {key: value for key, value in keys if key in keys.model_fields_set and value is not None}


def overridden(keys: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    """Gives the keys with others in their place, less those that the others leave no use for."""
    replaced = {key for other in others for key in _REPLACES.get(other, ())}
    return {key: value for key, value in keys.items() if key not in replaced} | others

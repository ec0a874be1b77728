"""The question that `corrocast life` and /v1/life take, and their answer."""

from datetime import date
from typing import Literal

from corrocast.config.measures import Name
from corrocast.config.well_keys import WellKeys
from corrocast.records.answer import PublishedRate
from corrocast.records.card import Record

SHORT_LIFE_YEARS = 1  # A repair or a workover takes about this long to plan.


class LifeQuestion(WellKeys):
    """A well of the site by name, or a well's own keys. Given both, the keys replace the site's."""

    well: Name | None = None


class Units(Record):
    """These are the units in which the well was described."""

    wall: str  # Losses have this unit too.
    depth: str
    pressure: str
    rate: str


class Span(Record):
    """An expected value between the bounds of its 90% interval."""

    expected: float
    low: float
    high: float


class Remaining(Record):
    """It says when the required wall is reached. Dates lie in the past for a life of 0.

    Years are None when the life is unknown: no loss is predicted or measured, or the conditions
    are too far from those tested. A date is None then too, and past the year 9999.
    """

    remaining_years: float | None
    conservative_years: float | None
    expected_date: date | None
    conservative_date: date | None


class WallPoint(Span):
    date: date


class Surveyed(Record):
    """Losses count from the installation, or from the first survey if that date is not given."""

    date: date
    depth: float | None
    method: Literal["wall", "bore"]
    wall: float  # A bore gives the nominal wall less mill tolerance and half the change in bore.
    loss: float  # A gain is negative.
    predicted_loss: Span | None
    pit: bool = False  # The wall and the loss are then those at the bottom of a pit.
    general_loss: float | None = None  # It leaves pits out, and is None if only a pit was read.


class FieldCheck(Record):
    """How the surveys of all wells with this well's study or model correct its prediction."""

    wells: int
    depths: int
    factor: Span  # This is corrected over predicted rate, today, where the corrected is highest.
    refuted: bool  # The surveys lie outside the model's interval, beyond their own error.


class DepthLife(Remaining):
    depth: float | None  # A pipe without depths has None.
    basis: (
        Literal[
            "predicted", "probe", "coupons", "given", "long-term", "short-term", "earlier surveys"
        ]
        | None
    )
    rate: Span | None  # This rate governs today, and `basis` says which it is.
    predicted_rate: Span | None  # This is today's, whatever the surveys say.
    corrected_rate: Span | None = None  # This is the predicted one after the field's correction.
    published: PublishedRate | None = None  # It is today's, where the champion extrapolates.
    long_term_rate: float | None
    short_term_rate: float | None
    loss: Span | None  # This is until today. It is None, like the wall, if no life is predicted.
    wall: Span | None  # This is today's, and `low` is the conservative one.
    burst_pressure: Span | None
    burst_margin: Span | None  # Burst over design pressure must stay above the design factor.
    surveys: list[Surveyed]
    curve: list[WallPoint]  # It runs by date, past and future, and steps onto the last survey.

    @property
    def is_pit(self) -> bool:
        return any(survey.pit for survey in self.surveys)


class Candidate(Remaining):
    """A new string of this material, installed today, at its governing depth."""

    material: str
    depth: float | None
    tested: bool  # An untested material gets no rate and no life.
    rate: Span | None
    warnings: list[str]


class LogSummary(Record):
    """What one log shows. Depths are those of the well's latest log, and losses are from new."""

    file: str
    date: date
    method: Literal["wall", "bore"]
    readings: int
    top: float
    bottom: float
    shift: float  # This was added to its depths to align it with the latest log.
    noise: float  # This is the standard deviation of a reading.
    collars: int
    general_loss: float  # This is the worst of any stretch, pits left out.
    general_depth: float
    pit_loss: float | None  # This is at the bottom of the deepest pit, if any stands out.
    pit_depth: float | None
    profile: list[tuple[float, float, float]]  # Each is a depth, its general and its worst loss.


class Doubt(Record):
    """A reason why the well cannot be called sound, however long its life comes out."""

    reason: str
    action: str
    alarming: bool = False  # It points to fast corrosion, and not only to a lack of evidence.
    since: date | None = None


class Life(Remaining):
    """The years and dates are the least of any depth, and None if one is beyond prediction."""

    well: str | None
    as_of: date
    warnings: list[str]  # These say why to doubt the figures, and are shown first.
    assumptions: list[str]
    findings: list[str]  # These need an engineer's attention.
    doubts: list[Doubt]  # Their reasons are among the warnings too.
    simulated: bool
    source: str  # This says in words where the rate comes from.
    problem: str | None  # This and the next two name the champion that predicted the rate.
    model: str | None
    version: str | None
    units: Units
    material: str | None
    installed: date | None
    nominal_wall: float
    initial_wall: float  # This is the nominal wall less mill tolerance.
    required_wall: float
    design_factor: float | None  # This is burst over design pressure, however it was written.
    governing_depth: float | None  # This depth is expected to reach the required wall first.
    conservative_depth: float | None  # This depth reaches it first by the conservative rate.
    next_inspection: date  # An overdue inspection is due today.
    overdue_since: date | None
    depths: list[DepthLife]  # They run from the top down.
    candidates: list[Candidate]  # The longest conservative life is first, and untested ones last.
    field_check: FieldCheck | None = None
    logs: list[LogSummary] = []  # The latest comes last.

    @property
    def governing(self) -> DepthLife:
        return next(row for row in self.depths if row.depth == self.governing_depth)

    @property
    def worst(self) -> DepthLife:
        return next(row for row in self.depths if row.depth == self.conservative_depth)

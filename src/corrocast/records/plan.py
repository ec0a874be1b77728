"""The inspection plan, which `life --all` and /v1/life/all give."""

from datetime import date

from corrocast.domain.verdict import Level
from corrocast.records.card import Record


class PlanRow(Record):
    """A figure is None if the well's life could not be worked out, or is not known."""

    well: str
    verdict: Level
    remaining_years: float | None = None
    conservative_years: float | None = None
    governing_depth: float | None = None
    next_inspection: date | None = None
    due_this_year: bool = True  # It falls within the next twelve months, or is not known.
    overdue_since: date | None = None
    conservative_depth: float | None = None
    depth_unit: str | None = None
    governed_by: str | None = None  # This is "pit", or else the basis of the governing rate.
    material: str | None = None
    last_survey: date | None = None
    simulated: bool = False
    reason: str


class Plan(Record):
    as_of: date
    rows: list[PlanRow]  # The worst comes first.

"""Every well's life and verdict, and their order in the inspection plan."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from functools import cache, partial
from math import inf
from typing import TYPE_CHECKING

from corrocast.assessment.lives import life_of
from corrocast.config.site import Site
from corrocast.domain.errors import CorrocastError
from corrocast.domain.verdict import WORST_FIRST, Verdict
from corrocast.records.life import Life, LifeQuestion
from corrocast.records.plan import PlanRow
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    from corrocast.inference.champion import LoadedModel

DUE_WITHIN = timedelta(365)  # A calendar year would leave nothing to plan for in December.


def lives_of(
    site: Site,
    layout: Layout,
    today: date,
    wells: Iterable[str],
    model_for: Callable[[str], "LoadedModel"] | None = None,
) -> Iterator[tuple[str, Life | str | Exception]]:
    """A text says why a well has no life, and an exception is a failure of the program."""
    from corrocast.inference.champion import load_champion

    model_for = cache(model_for or partial(load_champion, layout))
    for well in wells:
        try:
            question = LifeQuestion.model_validate({"well": well})
            yield well, life_of(question, site, layout, today, model_for, brief=True)
        except CorrocastError as error:
            yield well, f"Its life could not be worked out: {str(error).strip().rstrip('.')}."
        except Exception as error:
            yield well, error


def plan_row(well: str, life: Life | None, verdict: Verdict) -> PlanRow:
    if life is None:
        return PlanRow(well=well, verdict=verdict.level, reason=verdict.reason)
    days = (survey.date for row in life.depths for survey in row.surveys)
    return PlanRow(
        well=well,
        verdict=verdict.level,
        remaining_years=life.remaining_years,
        conservative_years=life.conservative_years,
        governing_depth=life.governing_depth,
        next_inspection=life.next_inspection,
        due_this_year=life.next_inspection <= life.as_of + DUE_WITHIN,
        overdue_since=life.overdue_since,
        conservative_depth=life.conservative_depth,
        depth_unit=None if life.governing_depth is None else life.units.depth,
        governed_by="pit" if life.governing.is_pit else life.governing.basis,
        material=life.material,
        last_survey=max(days, default=None),
        simulated=life.simulated,
        reason=verdict.reason,
    )


def _urgency(row: PlanRow) -> tuple[object, ...]:
    """A life that is not known ranks as the shortest of its verdict.

    Among equal lives, a wall that was measured to be thin comes before one predicted to be.
    """
    years = (-inf if y is None else y for y in (row.conservative_years, row.remaining_years))
    due = row.overdue_since or row.next_inspection or date.min
    return WORST_FIRST.index(row.verdict), *years, row.last_survey is None, due, row.well


def worst_first(rows: Iterable[PlanRow]) -> list[PlanRow]:
    return sorted(rows, key=_urgency)

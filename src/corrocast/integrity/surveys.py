"""What the thickness or bore surveys of one depth say."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from corrocast.domain.life import Surveyed
from corrocast.domain.well import Survey, Well
from corrocast.integrity.exposure import Exposure
from corrocast.physics.burst import thinnest_new_wall
from corrocast.physics.wall import YEAR, loss_from_bore, survey_rates

SurveyBasis = Literal["long-term", "short-term", "earlier surveys"]
SAME = 1e-9  # of a wall: what converting its unit may change


@dataclass(frozen=True)
class Baseline:
    """The last state of the wall that is known, from which loss is projected."""

    day: date
    wall: float
    loss: float = 0
    rates: dict[SurveyBasis, float] = field(default_factory=dict)  # wall units a year
    surveys: list[Surveyed] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def initial_wall(well: Well) -> float:
    return thinnest_new_wall(well.length(well.wall), well.mill_tolerance)


def _measure(well: Well, survey: Survey) -> tuple[float, float]:
    """The thinnest wall, and the loss since the pipe was new."""
    nominal = well.length(well.wall)
    if survey.wall:
        return well.length(survey.wall), nominal - well.length(survey.wall)
    assert survey.bore
    first = well.length(well.bore) if well.bore else well.length(str(well.od)) - 2 * nominal
    loss = loss_from_bore(well.length(survey.bore), first)
    # A bore does not show where the mill left the wall thin, so the tolerance stays.
    return max(initial_wall(well) - max(loss, 0), 0), loss


def read_surveys(well: Well, surveys: list[Survey], exposure: Exposure | None) -> Baseline:
    """Of one depth, in order of date."""
    walls, losses = zip(*(_measure(well, survey) for survey in surveys), strict=True)
    days = [survey.date.toordinal() for survey in surveys]
    left = [-loss for loss in losses]
    where, same = well.at(well.depth(surveys[0].depth)), SAME * well.length(well.wall)

    rates: dict[SurveyBasis, float] = {}
    if len(surveys) > 1:
        rates["long-term"], rates["short-term"] = survey_rates(days, left)
    worst = max(place for place, value in enumerate(left) if value <= min(left) + same)
    day = surveys[worst].date
    findings = []
    if surveys[worst] is not surveys[-1]:
        findings.append(
            f"The wall{where} seems to have gained {left[-1] - left[worst]:.3g} {well.wall_unit} "
            f"since {day}. Scale, another spot or an error of measurement can do that: survey it "
            "again. Until then loss is projected from the thinnest reading."
        )
        if worst:
            rates["earlier surveys"] = max(survey_rates(days[: worst + 1], left[: worst + 1]))
    if left[worst] > same:
        findings.append(
            f"The survey{where} on {day} shows a gain of {left[worst]:.3g} {well.wall_unit} on the "
            "nominal wall. Check the mill's dimensions and look for scale."
        )
        if surveys[worst].bore:  # scale hides whatever was lost under it
            day = well.installed or surveys[0].date
    age = days[worst] - well.installed.toordinal() if well.installed else 0
    # In the first year, a wall within the mill's tolerance is how the pipe came, not a loss.
    if age and (age >= YEAR or walls[worst] < initial_wall(well)):
        since_new = losses[worst] / age * YEAR
        if not rates:
            rates["long-term"] = since_new
        elif max(rates.values()) <= 0 < since_new:  # close surveys can hide a slow loss
            rates["earlier surveys"] = since_new

    since, before = (well.installed, 0) if well.installed else (surveys[0].date, losses[0])
    rows = [
        Surveyed(
            date=survey.date,
            method="wall" if survey.wall else "bore",
            wall=wall,
            loss=loss - before,
            predicted_loss=exposure.loss(since, survey.date) if exposure else None,
        )
        for survey, wall, loss in zip(surveys, walls, losses, strict=True)
    ]
    return Baseline(day, min(walls), max(*losses, 0), rates, rows, findings)

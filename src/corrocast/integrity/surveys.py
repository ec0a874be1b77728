"""What the thickness or bore surveys of one place say."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from corrocast.config.places import ONE_PLACE_METRES
from corrocast.config.survey import Survey
from corrocast.config.well import Well
from corrocast.domain.units import convert
from corrocast.integrity.exposure import Exposure
from corrocast.integrity.trend import ONE_SURVEY_DAYS, SurveyBasis, Trend, Visit, visits_of
from corrocast.physics.burst import thinnest_new_wall
from corrocast.physics.wall import YEAR, loss_from_bore
from corrocast.records.life import Surveyed

SAME = 1e-9  # Converting a wall's unit may change it by this share.
# Logs disagree on depth. An earlier survey just beyond a place may be of that place, so the rate
# from it counts at a weight that falls with each metre, and is negligible at the last distance.
WEIGHT_PER_METRE, NEIGHBOUR_METRES = 0.85, 30


@dataclass(frozen=True)
class WallState:
    """A wall on a known day, with the rate that surveys give it in wall units a year."""

    wall: float
    loss: float = 0
    rate: float = 0


@dataclass(frozen=True)
class Baseline:
    """The last state of the wall that is known, from which loss is projected."""

    day: date
    expected: WallState
    worst: WallState  # The conservative life starts from this one.
    basis: SurveyBasis | None = None
    long_term_rate: float | None = None
    short_term_rate: float | None = None
    surveys: list[Surveyed] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    gains_since: date | None = None  # Every survey from this day on is thicker than an earlier one.

    @classmethod
    def new(cls, well: Well, installed: date) -> "Baseline":
        return cls(installed, WallState(initial_wall(well)), WallState(initial_wall(well)))


def initial_wall(well: Well) -> float:
    return thinnest_new_wall(well.length(well.wall), well.mill_tolerance)


def general_loss(well: Well, survey: Survey) -> float | None:
    """Gives the loss from the nominal wall without any pit, or None if only a pit was read."""
    mean = survey.mean_wall or survey.mean_bore
    if survey.pit and not mean:
        return None
    read = well.length(str(mean or survey.wall or survey.bore))
    return well.length(well.wall) - read if survey.wall else loss_from_bore(read, well.new_bore)


def _measure(well: Well, survey: Survey, cautious: bool = False) -> tuple[float, float]:
    """Gives the thinnest wall, and the loss since the pipe was new."""
    scatter = cautious * convert(survey.scatter, "mm", well.wall_unit)
    if survey.wall:
        wall = max(well.length(survey.wall) - scatter, 0)
        return wall, well.length(well.wall) - wall
    bore, first = well.length(str(survey.bore)), well.new_bore
    # What the largest diameter has over the mean one lies on one side.
    mean = well.length(survey.mean_bore) if survey.mean_bore else first if survey.pit else bore
    if survey.pit:  # Scale or a narrower pipe around a pit takes nothing from its depth.
        first = min(first, mean)
    loss = loss_from_bore(mean, first, well.even_wear or not cautious) + bore - mean + scatter
    # A bore does not show where the mill left the wall thin, so the tolerance stays.
    return max(initial_wall(well) - max(loss, 0), 0), loss


def _visits(well: Well, surveys: list[Survey], cautious: bool = False) -> list[Visit]:
    readings = [(row.date.toordinal(), _measure(well, row, cautious)[1]) for row in surveys]
    return visits_of(readings, well.length(well.gauge_tolerance))


def _trend(well: Well, surveys: list[Survey], cautious: bool) -> Trend:
    tolerance = well.length(well.gauge_tolerance)
    mill = well.length(well.wall) - initial_wall(well) if any(row.wall for row in surveys) else 0
    installed = well.installed.toordinal() if well.installed else None
    visits = _visits(well, surveys, cautious)
    trend = Trend(visits, installed, tolerance, max(mill, tolerance), cautious)
    return trend.since(well.service_changed.toordinal()) if well.service_changed else trend


def _neighbours(well: Well, surveys: list[Survey]) -> Iterator[tuple[float, list[Survey]]]:
    """Gives the earlier surveys of each place close by, with their weight."""
    last = surveys[-1]
    for others in well.surveys_by_depth.values():
        if abs(others[0].metres - last.metres) > 2 * NEIGHBOUR_METRES or last in others:
            continue
        earlier = [row for row in others if (last.date - row.date).days > ONE_SURVEY_DAYS]
        if earlier and (apart := abs(earlier[-1].metres - last.metres)) <= NEIGHBOUR_METRES:
            yield WEIGHT_PER_METRE ** max(apart - ONE_PLACE_METRES, 0), earlier


def _state(
    well: Well, surveys: list[Survey], cautious: bool
) -> tuple[WallState, SurveyBasis | None]:
    trend = _trend(well, surveys, cautious)
    rates, loss = trend.outlook()
    for weight, earlier in _neighbours(well, surveys):
        if (rate := weight * trend.rate_from(_visits(well, earlier, cautious)[-1])) > 0:
            rates["short-term"] = max(rates.get("short-term", 0), rate)
    first, last = trend.visits[0], trend.visits[-1]
    if cautious and trend.installed is None and first is not last and not well.has_source:
        # With no other rate to lean on, a loss too small for the gauge cannot be ruled out.
        unseen = trend.tolerance / (last.day - first.day) * YEAR
        rates["long-term"] = max(rates["long-term"], unseen)
    wall = min(_measure(well, row, cautious)[0] for row in surveys) - (loss - last.loss)
    rate = max([0, *rates.values()])
    basis = next((name for name in rates if rates[name] >= rate * (1 - SAME)), None)
    return WallState(max(wall, 0), max(loss, 0), rate), basis


def read_surveys(
    well: Well, depth: float | None, surveys: list[Survey], exposure: Exposure | None
) -> Baseline:
    """The surveys are those of one place, in order of date."""
    (expected, basis), (cautious, _) = (_state(well, surveys, flag) for flag in (False, True))
    wall, loss = min(expected.wall, cautious.wall), max(expected.loss, cautious.loss)
    worst = WallState(wall, loss, max(expected.rate, cautious.rate))
    trend = _trend(well, surveys, cautious=False)
    *before, last = trend.visits
    where, unit = well.at(depth), well.wall_unit
    tolerance = trend.tolerance + SAME * well.length(well.wall)
    day, findings, gains_since = date.fromordinal(last.day), [], None

    for visit in reversed(trend.visits):
        if visit.gain <= tolerance:
            break
        gains_since = date.fromordinal(visit.day)
    if gains_since:
        findings.append(
            f"The wall{where} seems to have gained {last.gain:.3g} {unit} by {day}. Scale, another "
            "spot or an error of measurement can do that: survey it again, or remove the reading "
            "that is wrong. Until then the thinnest reading stands."
        )
    if last.loss < -tolerance:
        findings.append(
            f"The survey{where} on {day} shows a gain of {-last.loss:.3g} {unit} on the nominal "
            "wall. Check the mill's dimensions and look for scale."
        )
        if all(row.bore for row in surveys):  # Scale hides whatever was lost under it.
            day = well.installed or surveys[0].date
    elif expected.loss - max(last.loss, 0) > tolerance:
        findings.append(
            f"The survey{where} on {day} follows the one before too closely to show that the loss "
            "has slowed, so the earlier projection still counts."
        )
    if _visits(well, surveys)[-1].sudden_rate > expected.rate:
        findings.append(
            f"The wall{where} fell by more than the gauge's tolerance within {ONE_SURVEY_DAYS} "
            f"days of {day}. The conservative life takes that as a rate: survey it again."
        )

    short_term = None
    if before:
        read = (last.loss - last.gain) - (before[-1].loss - before[-1].gain)
        short_term = read / (last.day - before[-1].day) * YEAR
    if basis == "short-term" and expected.rate > max(short_term or 0, 0) + tolerance:
        findings.append(
            f"The short-term rate{where} runs from a thicker reading, which may be of another spot."
        )
    long_term, rows = trend.long_term(len(before)), _rows(well, surveys, exposure)
    return Baseline(day, expected, worst, basis, long_term, short_term, rows, findings, gains_since)


def _rows(well: Well, surveys: list[Survey], exposure: Exposure | None) -> list[Surveyed]:
    measures = [_measure(well, survey) for survey in surveys]
    since, before = (well.installed, 0) if well.installed else (surveys[0].date, measures[0][1])
    generals = [general_loss(well, survey) for survey in surveys]
    start = 0 if well.installed else generals[0]
    return [
        Surveyed(
            date=survey.date,
            depth=well.depth(survey.depth),
            method="wall" if survey.wall else "bore",
            wall=wall,
            loss=loss - before,
            predicted_loss=exposure.loss(since, survey.date) if exposure else None,
            pit=survey.pit,
            general_loss=None if general is None or start is None else general - start,
        )
        for survey, (wall, loss), general in zip(surveys, measures, generals, strict=True)
    ]

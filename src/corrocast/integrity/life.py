"""Wall loss and remaining life of a well or pipe, after API 570."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from corrocast.domain.errors import InvalidInput, UnknownProblem
from corrocast.domain.history import History
from corrocast.domain.life import Candidate, DepthLife, Life, LifeQuestion, Units
from corrocast.domain.measures import unit_of
from corrocast.domain.site import Site, describe
from corrocast.domain.strict import suggest
from corrocast.domain.units import quantity
from corrocast.domain.well import MAX_CANDIDATES, Well
from corrocast.integrity.exposure import Exposure, Rates, yearly
from corrocast.integrity.predicted import WellModel
from corrocast.integrity.probe import probe_rates
from corrocast.integrity.projection import Projection, horizon, least_wall, remaining
from corrocast.integrity.surveys import initial_wall

if TYPE_CHECKING:
    from corrocast.training.predictor import Predictor

UNIFORM = "A uniform rate says nothing of pitting, H2S cracking or collapse."
# A key of the question also takes the place of these keys of the site's well.
_REPLACES = {
    "grade": ("yield_strength",),
    "yield_strength": ("grade",),
    "rate": ("study", "circuit", "conditions", "throughout", "candidates"),
}


def assess(
    question: LifeQuestion,
    site: Site | None,
    predictor_for: Callable[[str], "Predictor"],
    history_for: Callable[[str], History | None],
    today: date,
) -> Life:
    """`predictor_for` takes a problem's name and `history_for` a circuit's."""
    well = _well(question, site, today)
    candidates: list[Candidate] = []
    if site and well.study:
        model = WellModel(well, site, predictor_for(f"{well.study}/rate"))
        rates, candidates = model.rates(), _compare(model, today)
    elif site and well.circuit:
        rates = probe_rates(well, site, history_for(well.circuit), today)
    elif well.rate:
        steady = Exposure.steady(quantity(well.rate, "mm/y") * yearly("mm/y", well.wall_unit))
        rates = Rates(
            f"the given rate of {well.rate}",
            "given",
            unit_of(well.rate),
            dict.fromkeys(well.depths, steady),
            assumptions=["The given rate is constant and exact, so it has no interval."],
        )
    else:
        rates = Rates("the surveys", None, "mpy" if well.wall_unit.startswith("in") else "mm/y")

    projections = [Projection.of(well, depth, rates, today) for depth in well.depths]
    until = horizon(projections, today)
    depths = [projection.answer(rates, today, until) for projection in projections]
    governing = min(projections, key=lambda projection: projection.ends)
    conservative = min(projection.ends[1] for projection in projections)
    due = min(projection.inspection_due for projection in projections)
    findings = [
        finding
        for projection, depth in zip(projections, depths, strict=True)
        for finding in (*_findings(well, depth, rates.unit), *projection.baseline.findings)
    ]
    if due < today:
        findings.append(f"An inspection has been due since {due}, going by the surveys on record.")
    card = rates.card
    return Life(
        **remaining(governing.ends[0], conservative, max(today, well.installed or today)),
        well=question.well,
        as_of=today,
        warnings=list(_warnings(well, rates, today)),
        assumptions=[*well.assumptions, *rates.assumptions, *_assumptions(well, candidates)],
        findings=findings,
        simulated=rates.simulated,
        source=rates.source,
        problem=card.spec.name if card else None,
        model=card.model if card else None,
        version=card.version if card else None,
        units=Units(
            wall=well.wall_unit,
            depth=well.depth_unit,
            pressure=unit_of(well.pressure or "MPa"),
            rate=rates.unit,
        ),
        material=well.material,
        installed=well.installed,
        nominal_wall=well.length(well.wall),
        initial_wall=initial_wall(well),
        required_wall=least_wall(well),
        design_factor=well.design_factor if well.pressure else None,
        governing_depth=governing.depth,
        next_inspection=max(due, today),
        overdue_since=due if due < today else None,
        depths=depths,
        candidates=candidates,
    )


def _well(question: LifeQuestion, site: Site | None, today: date) -> Well:
    keys = _given(question)
    if (name := keys.pop("well", None)) is not None:
        wells = site.wells if site else {}
        if name not in wells:
            raise UnknownProblem(f"unknown well {name!r}; {suggest(name, wells)}")
        if not keys:
            return wells[name]
        replaced = {other for key in keys for other in _REPLACES.get(key, ())}
        keys = {key: v for key, v in _given(wells[name]).items() if key not in replaced} | keys
    elif not keys:
        raise InvalidInput("give a well, or od, wall, grade, pressure and rate")
    elif not keys.keys() & {"study", "circuit", "surveys"}:
        keys.setdefault("installed", today)
    try:
        well = Well.model_validate(keys)
        if site:
            site.check_well(well)
        elif well.study or well.circuit:
            raise ValueError("study and circuit need a site")
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
    except ValueError as error:
        raise InvalidInput(str(error)) from None
    return well


def _given(keys: LifeQuestion | Well) -> dict[str, Any]:
    return {key: value for key, value in keys if key in keys.model_fields_set and value is not None}


def _compare(model: WellModel, today: date) -> list[Candidate]:
    well, unit = model.well, model.card.spec.unit
    since = max(today, well.installed or today)
    ranked = []
    for material in model.candidates[: MAX_CANDIDATES + 1]:
        prediction = model.predict(material, since)
        strings = [Projection.new(well, *row, since) for row in prediction.by_depth.items()]
        worst = min(strings, key=lambda string: string.ends)
        ends = worst.ends[0], min(string.ends[1] for string in strings)
        candidate = Candidate(
            **remaining(*ends, since),
            material=material,
            depth=worst.depth,
            rate=worst.exposure.rate(since, yearly(unit, well.wall_unit)),
            warnings=prediction.outside,
        )
        ranked.append((ends, candidate))
    return [candidate for _, candidate in sorted(ranked, key=lambda row: row[0], reverse=True)]


def _warnings(well: Well, rates: Rates, today: date) -> Iterator[str]:
    if rates.simulated:
        yield "The rates come from simulated data."
    yield from rates.warnings
    if later := sum(survey.date > today for survey in well.surveys):
        yield f"Surveys dated after {today} are left out: {later} of {len(well.surveys)}."
    if well.installed and well.installed > today:
        yield f"The installation on {well.installed} is still to come; the years count from it."
    yield UNIFORM


def _assumptions(well: Well, candidates: list[Candidate]) -> Iterator[str]:
    if well.mill_tolerance:
        yield (
            f"The nominal wall is reduced by a mill tolerance of {well.mill_tolerance * 100:.4g}%. "
            "A measured minimum is not."
        )
    if well.pressure and "design_factor" not in well.model_fields_set:
        yield f"No design factor is given, so it is {well.design_factor:g}."
    yield (
        "After API 570, the next inspection follows the last survey, or else the installation, by "
        f"half the conservative life and at most {well.inspection_cap}."
    )
    if candidates:
        yield "Candidates are new strings of the same size and grade, by prediction alone."


def _findings(well: Well, depth: DepthLife, unit: str) -> Iterator[str]:
    where, rate, predicted = well.at(depth.depth), depth.rate, depth.predicted_rate
    if depth.remaining_years == 0:
        yield f"The wall{where} is at or under the required wall: its life is 0."
    elif depth.conservative_years == 0:
        yield f"By the conservative rate, the wall{where} is already under the required wall."
    elif depth.remaining_years is None:
        yield f"No loss is predicted or measured{where}: the life is unknown, not unlimited."
    if rate and predicted and rate.expected > predicted.expected:
        beyond = ", beyond its interval" if rate.expected > predicted.high > predicted.low else ""
        yield (
            f"The surveys{where} govern: they show {rate.expected:.3g} {unit} where "
            f"{predicted.expected:.3g} was expected{beyond}."
        )

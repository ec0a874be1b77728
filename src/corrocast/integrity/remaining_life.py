"""Wall loss and remaining life of a well or pipe, after API 570."""

from collections.abc import Callable, Iterator
from datetime import date
from math import inf
from typing import TYPE_CHECKING

from corrocast.config.grades import LINE_PIPE, LINE_PIPE_SHARE
from corrocast.config.measures import unit_of
from corrocast.config.site import Site, read_well
from corrocast.config.well import Well
from corrocast.config.well_keys import given_keys, overridden
from corrocast.domain.errors import InvalidInput, UnknownProblem
from corrocast.domain.history import History
from corrocast.domain.units import quantity
from corrocast.integrity.coupon_rates import PipeCoupons, circuit_rates
from corrocast.integrity.exposure import Exposure, Rates, yearly
from corrocast.integrity.modelled_rates import model_rates, study_rates
from corrocast.integrity.projection import Projection, horizon, least_wall, remaining
from corrocast.integrity.surveys import initial_wall
from corrocast.integrity.well_doubts import before_gains, doubts_about, unconfirmed
from corrocast.records.life import Candidate, DepthLife, Doubt, Life, LifeQuestion, Units

if TYPE_CHECKING:
    from corrocast.inference.predictor import Predictor

TOLD_DEPTHS = 3  # A log gives dozens of depths, and the same finding at each would bury the rest.
UNIFORM = "A uniform rate says nothing of pitting, H2S cracking or collapse."


def assess(
    question: LifeQuestion,
    site: Site | None,
    predictor_for: Callable[[str], "Predictor"],
    history_for: Callable[[str], History | None],
    today: date,
    as_read_for: Callable[[str], History | None] = lambda _: None,
    brief: bool = False,
    coupons_for: Callable[[str], PipeCoupons | None] = lambda _: None,
) -> Life:
    """`predictor_for` takes a problem's name, and the others a circuit's.

    `as_read_for` gives the history with the readings that screening only suspects. The surveys of
    all of `site.wells` correct a predicted rate. They are pooled once for each `site` object, so
    pass the same one for every well. A `brief` life has the same figures, but curves only for the
    governing and the conservative depth, which halves its time and memory.
    """
    well = _well(question, site, today)
    candidates: list[Candidate] = []
    if site and well.study:
        predictor = predictor_for(f"{well.study}/rate")
        rates, candidates = study_rates(question.well or "", well, site, predictor, today)
    elif site and well.model:
        rates = model_rates(question.well or "", well, site, today)
    elif site and well.circuit:
        histories = history_for(well.circuit), as_read_for(well.circuit)
        rates = circuit_rates(well, site, histories, coupons_for(well.circuit), today)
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
    governing = min(projections, key=lambda projection: (not projection.void, projection.ends))
    worst = min(projections, key=lambda projection: (projection.ends[1], not projection.void))
    until = horizon(projections, today)
    drawn = {governing.depth, worst.depth} if brief else set(well.depths)
    depths = [
        row.answer(rates, today, until if row.depth in drawn else None) for row in projections
    ]
    ends = (inf, inf) if governing.void else (governing.ends[0], worst.ends[1])
    # Neither a survey that shows a gain nor a lone one elsewhere puts off the next one.
    trusted = [before_gains(projection, rates) for projection in projections]
    due = min(
        row.inspection_due for row in (*projections, *trusted, *unconfirmed(projections, rates))
    )
    due = min(due, today) if governing.void else due
    doubts = [*rates.doubts, *doubts_about(well, rates, projections, trusted, today)]
    soonest = sorted(projections, key=lambda projection: projection.ends)[:TOLD_DEPTHS]
    told, findings = {row.depth for row in (*soonest, worst)}, list(rates.findings)
    for projection, depth in zip(projections, depths, strict=True):
        if depth.depth in told:
            findings += _findings(well, depth, rates.unit)
        findings += projection.baseline.findings
    if due < today:
        findings.append(f"An inspection has been due since {due}, going by the surveys on record.")
    card = rates.card
    return Life(
        **remaining(*ends, max(today, well.installed or today)),
        well=question.well,
        as_of=today,
        warnings=list(_warnings(well, rates, doubts, today)),
        assumptions=[*well.assumptions, *rates.assumptions, *_assumptions(well, candidates)],
        findings=findings,
        doubts=doubts,
        simulated=rates.simulated,
        source=rates.source,
        problem=card.spec.name if card else None,
        model=card.model if card else well.model,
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
        design_factor=well.burst_factor if well.pressure else None,
        governing_depth=governing.depth,
        conservative_depth=worst.depth,
        next_inspection=max(due, today),
        overdue_since=due if due < today else None,
        depths=depths,
        candidates=candidates,
        field_check=rates.field_check,
    )


def _well(question: LifeQuestion, site: Site | None, today: date) -> Well:
    keys = given_keys(question)
    # A question about the past leaves later surveys out. Only one that is yet to come is a mistake.
    now = max(today, site.today() if site and site.timezone else date.today())
    if (name := keys.pop("well", None)) is not None:
        if not site:
            raise UnknownProblem(f"unknown well {name!r}; none is declared")
        declared = site.well(name, now)
        if not keys:
            return declared
        keys = overridden(given_keys(declared), keys)
    elif not keys:
        raise InvalidInput("give a well, or od, wall, grade, pressure and rate")
    elif not keys.keys() & {"study", "circuit", "surveys"}:
        keys.setdefault("installed", today)
    try:
        well = site.checked_well(keys) if site else read_well(keys)
        if not site and (well.study or well.model or well.circuit):
            raise ValueError("study, model and circuit need a site")
        well.check_dates(now)
    except ValueError as error:
        raise InvalidInput(str(error)) from None
    return well


def _warnings(well: Well, rates: Rates, doubts: list[Doubt], today: date) -> Iterator[str]:
    if rates.simulated:
        yield "The rates come from simulated data."
    yield from rates.warnings
    yield from (doubt.reason for doubt in doubts)
    if later := sum(survey.date > today for survey in well.surveys):
        yield f"Surveys dated after {today} are left out: {later} of {len(well.surveys)}."
    if well.pressure and well.grade in LINE_PIPE and 1 / well.burst_factor > LINE_PIPE_SHARE + 0.01:
        yield (
            f"The design factor allows {1 / well.burst_factor:.0%} of yield. Line pipe is usually "
            f"held to {LINE_PIPE_SHARE:.0%}."
        )
    yield UNIFORM


def _assumptions(well: Well, candidates: list[Candidate]) -> Iterator[str]:
    if well.mill_tolerance:
        yield (
            f"The nominal wall is reduced by a mill tolerance of {well.mill_tolerance * 100:.4g}%. "
            "A measured minimum is not."
        )
    if well.pressure and not well.design_factor:
        kind, factor = "line pipe" if well.is_line_pipe else "casing", well.burst_factor
        yield (
            f"No design factor is given, so it is {factor:.3g}, as for {kind}, which allows "
            f"{1 / factor:.0%} of yield."
        )
    if well.surveys:
        yield f"A difference within {well.gauge_tolerance} is no evidence of a change of rate."
    if any(survey.bore for survey in well.surveys) and not well.even_wear:
        yield "The conservative life takes a bore's whole change as a pit on one side."
    if well.service_changed:
        yield (
            f"The service changed on {well.service_changed}. The long-term rate runs from then, "
            "once surveys have followed it for a year."
        )
    yield (
        "After API 570, the next inspection follows the last survey, or else the installation, by "
        f"half the conservative life and at most {well.inspection_cap}."
    )
    if candidates:
        yield (
            "Candidates are new strings of the same size and grade, by prediction. Surveys can "
            "raise their rates, and never lower them."
        )


def _findings(well: Well, depth: DepthLife, unit: str) -> Iterator[str]:
    where, rate, predicted = well.at(depth.depth), depth.rate, depth.predicted_rate
    if depth.remaining_years == 0:
        yield f"The wall{where} is at or under the required wall: its life is 0."
    elif depth.conservative_years == 0:
        yield f"By the conservative rate, the wall{where} is already under the required wall."
    elif depth.remaining_years is None and depth.wall:
        yield f"No loss is predicted or measured{where}: the life is unknown, not unlimited."
    if rate and predicted and rate.expected > predicted.expected and depth.basis != "predicted":
        beyond = ", beyond its interval" if rate.expected > predicted.high > predicted.low else ""
        yield (
            f"The surveys{where} govern: they show {rate.expected:.3g} {unit} where "
            f"{predicted.expected:.3g} was expected{beyond}."
        )

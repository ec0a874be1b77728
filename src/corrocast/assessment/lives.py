"""A well's life from the site's champions, for `life`, the service and the night alike."""

from collections.abc import Callable
from datetime import date, datetime
from functools import cache, partial
from typing import TYPE_CHECKING

from corrocast.assessment.stored_days import newly_ruled
from corrocast.config.site import Site
from corrocast.config.targets import ProbeTarget
from corrocast.config.well import Well
from corrocast.domain.errors import InvalidInput, UnknownProblem
from corrocast.domain.history import History
from corrocast.integrity.coupon_rates import PipeCoupons
from corrocast.integrity.log_findings import with_logs
from corrocast.integrity.remaining_life import assess
from corrocast.records.life import Life, LifeQuestion
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    from corrocast.assessment.evidence import CircuitEvidence
    from corrocast.inference.champion import LoadedModel
    from corrocast.inference.predictor import Predictor

_LIFE_YEARS = range(1850, 2201)


def day_asked(site: Site | None, as_of: date | None) -> date:
    if as_of and as_of.year not in _LIFE_YEARS:
        raise InvalidInput("--as-of must lie between the years 1850 and 2200")
    return as_of or datetime.now(site.zone if site and site.timezone else None).date()


def require_wells(site: Site) -> None:
    if site.fleets and not site.wells:
        raise UnknownProblem("No well is stored yet. `corrocast run` reads the sheets of wells.")


def _probe_evidence(
    site: Site, layout: Layout, target: ProbeTarget, today: date
) -> "CircuitEvidence | None":
    """A sensor that was declared since the last run is silent, and lifts no doubt of the probe."""
    from corrocast.assessment.stored_evidence import measured_evidence
    from corrocast.storage.feature_files import load_history

    stored = (load_history(layout, target.asset, as_read) for as_read in (False, True))
    ruled = newly_ruled(site, layout, target.asset)
    sensors = {key: sensor.unit for key, sensor in target.circuit.sensors.items()}
    screened, as_read = (
        history and history.select(history.units | sensors)
        for history in ((ruled.screened, ruled.as_read) if ruled else stored)
    )
    return measured_evidence(site, layout, target.name, today, (screened, as_read))


def life_of(
    question: LifeQuestion,
    site: Site | None,
    layout: Layout,
    today: date,
    model_for: Callable[[str], "LoadedModel"] | None = None,
    bundled: bool = False,
    brief: bool = False,
) -> Life:
    """`model_for` gives champions that are already loaded. One that stands in says so first."""
    doubts: list[str] = []
    if site and question.well:
        require_wells(site)

    def predictor_for(problem: str) -> "Predictor":
        from corrocast.inference.champion import load_champion

        model = (model_for or partial(load_champion, layout))(problem)
        doubts.extend(model.warnings)
        return model.predictor

    @cache
    def evidence_for(circuit: str) -> "CircuitEvidence | None":
        target = site.probe_targets.get(circuit) if site else None
        return _probe_evidence(site, layout, target, today) if site and target else None

    def history_for(circuit: str, as_read: bool = False) -> History | None:
        if bundled:
            raise InvalidInput("circuit: a bundle stores no probe history; give a rate instead")
        from corrocast.storage.feature_files import load_history

        # A site that has not run since its upgrade has only the screened history.
        evidence = evidence_for(circuit)
        return evidence.rates(as_read) if evidence else load_history(layout, circuit)

    def coupons_for(circuit: str) -> PipeCoupons | None:
        from corrocast.assessment.coupon_evidence import pipe_coupons

        return pipe_coupons(site, layout, circuit, today) if site else None

    as_read_for = partial(history_for, as_read=True)
    life = assess(
        question, site, predictor_for, history_for, today, as_read_for, brief, coupons_for
    )
    if site and isinstance(well := site.wells.get(question.well or ""), Well):
        life = with_logs(life, well)
        # Any well's surveys may correct this one's rate, so one simulated source labels all.
        if any(site.sources[source].simulated for source in site.well_sources):
            life = life.model_copy(update={"simulated": True})
            doubts.append("The site's sheets or logs of wells hold simulated data.")
    return life.model_copy(update={"warnings": [*doubts, *life.warnings]})

"""The tasks that end a night: they judge the assets, raise alerts, report and notify."""

import logging
from dataclasses import replace
from datetime import timedelta

from corrocast.assessment import verdicts
from corrocast.assessment.control_ranges import range_alerts
from corrocast.assessment.plan import lives_of, plan_row, worst_first
from corrocast.domain.alerts import UNWATCHED, Alert
from corrocast.domain.verdict import Verdict
from corrocast.flows import train
from corrocast.flows.failures import failure
from corrocast.flows.ingest import Deliveries
from corrocast.flows.judge import alarms_before, circuit_verdict, verdict_alerts
from corrocast.flows.night import AlertChanges, AssetResult, Judgement, Night
from corrocast.flows.steps import attempt, call, step
from corrocast.monitoring.notify import deliver
from corrocast.records.life import Life
from corrocast.records.standing import Standing
from corrocast.reports.advice import with_advice
from corrocast.reports.archive import report_folder
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.storage.alert_log import open_alerts, reconcile
from corrocast.storage.screenings import load_screening
from corrocast.storage.summary import run_status


def _without_evidence(night: Night, asset: str, why: str) -> Judgement:
    alarm = alarms_before(night.layout, night.as_of).get(asset)
    return Judgement({asset: verdicts.judge(why, alarm)})


@step("judge {asset.name}")
def judge_circuit(night: Night, asset: AssetResult, site_alerts: list[Alert]) -> Judgement:
    if not asset.validated:
        return _without_evidence(night, asset.name, "Its readings could not be validated tonight.")
    alerts = site_alerts + asset.alerts
    if asset.failures:  # Monitoring that did not run tonight has lifted none of its doubts.
        alerts += open_alerts(night.layout, night.as_of)
    given = (night.site, night.layout, asset.name, night.as_of, asset.outlooks, alerts)
    verdict, raised = circuit_verdict(*given)
    raised += range_alerts(night.site, night.layout, asset.name, night.as_of)
    return Judgement({asset.name: verdict}, raised)


@step("judge wells")
def judge_wells(night: Night, after: list[AssetResult]) -> Judgement:
    """One task takes all wells, since Prefect's record of a task costs more than a well's life."""
    alarms, found = alarms_before(night.layout, night.as_of), Judgement({})
    today = night.as_of + timedelta(1)
    for well, evidence in lives_of(night.site, night.layout, today, night.covered.wells):
        if isinstance(evidence, Exception):  # A mistake in a well's entry does not fail the night.
            found.failures[well] = failure(f"assess {well}", evidence)
            evidence = "Its life could not be worked out: the step failed."
        elif isinstance(evidence, Life):
            found.lives[well] = evidence
        found.verdicts[well] = verdicts.judge(evidence, alarms.get(well))
    rows = worst_first(plan_row(w, found.lives.get(w), v) for w, v in found.verdicts.items())
    return replace(found, verdicts={row.well: found.verdicts[row.well] for row in rows})


def judge(night: Night, assets: list[AssetResult], site_alerts: list[Alert]) -> list[Judgement]:
    """Judges each circuit, and then the wells, whose rates may come from tonight's champions."""
    found = []
    for asset in (asset for asset in assets if asset.name in night.site.circuits):
        judged = attempt(asset.failures, judge_circuit, night, asset, site_alerts)
        found.append(
            judged or _without_evidence(night, asset.name, "Its evidence could not be read.")
        )
    return [*found, call(judge_wells, night, assets)] if night.covered.wells else found


def worst_verdicts(judged: list[Judgement]) -> dict[str, Verdict]:
    """Gives the worst first. If a pipe has its circuit's name, the worse of the two stands."""
    found: dict[str, Verdict] = {}
    pairs = (pair for judgement in judged for pair in judgement.verdicts.items())
    for name, verdict in sorted(pairs, key=lambda pair: pair[1].rank):
        found.setdefault(name, verdict)
    return found


def _names_in_alerts(night: Night, asset: str, with_sources: bool) -> set[str]:
    """An alert's subject begins with a circuit or study, one of its probes, or a source."""
    site = night.site
    probes = (target.name for target in site.probe_targets.values() if target.asset == asset)
    sources = site.sources_of(asset) if with_sources else ()
    return {asset, *probes, *sources}


def _is_covered(night: Night, alert: Alert) -> bool:
    if night.only is None:
        return True
    return alert.cause != UNWATCHED and alert.asset in _names_in_alerts(night, night.only, True)


def _unassessed(night: Night, assets: list[AssetResult], judged: list[Judgement]) -> set[str]:
    """Gives the names whose alerts must stay open, as nothing has looked at them tonight."""
    names = {well for judgement in judged for well in judgement.failures}
    results = {asset.name: asset for asset in assets}
    for name in (*night.site.circuits, *night.site.studies):
        result = results.get(name)
        if result is None or result.failures or not result.validated:
            names |= _names_in_alerts(night, name, not (result and result.validated))
    others = (alert for alert in open_alerts(night.layout) if not _is_covered(night, alert))
    return names | {alert.asset for alert in others}


@step("alert")
def alert(
    night: Night, assets: list[AssetResult], judged: list[Judgement], site_alerts: list[Alert]
) -> AlertChanges:
    holding = site_alerts + [each for asset in assets for each in asset.alerts]
    holding += [each for judgement in judged for each in judgement.alerts]
    holding += verdict_alerts(night.layout, night.as_of, worst_verdicts(judged))
    folder = report_folder(night.layout, night.as_of, night.only).name
    reported, advised = None if night.scope == "ingest" else night.as_of, []
    for each in (with_advice(a, night.site, reported) for a in holding if _is_covered(night, a)):
        advised.append(replace(each, link=each.link.replace(str(night.as_of), folder, 1)))
    changes = reconcile(night.layout, night.as_of, advised, _unassessed(night, assets, judged))
    return AlertChanges(*([a for a in some if _is_covered(night, a)] for some in changes))


def standings(night: Night, assets: list[AssetResult]) -> dict[str, Standing]:
    return {
        spec.name: train.standing(
            night.layout, spec, spec.name in asset.promoted, asset.untrained.get(spec.name)
        )
        for asset in assets
        for spec in night.problems_of(asset.name)
    }


@step("report")
def report(
    night: Night,
    deliveries: Deliveries,
    assets: list[AssetResult],
    judged: list[Judgement],
    changes: AlertChanges,
    failures: list[str],
) -> str:
    """Writes the night's pages, and gives the path of the first from the site's folder."""
    logging.getLogger("corrocast").info("Writing the report")
    layout, newest, problems = night.layout, night.scope != "backfill", standings(night, assets)
    alerts = open_alerts(layout, None if newest else night.as_of)
    alerts = [each for each in alerts if _is_covered(night, each)]
    screenings = (load_screening(layout, asset.name) for asset in assets if asset.validated)
    content = NightReport(
        as_of=night.as_of,
        status=run_status(failures, alerts, problems),
        failures=failures,
        problems=problems,
        alerts=alerts,
        opened=changes.opened,
        closed=changes.closed,
        deliveries=[file for file in deliveries.value if file.source in night.covered.sources],
        screenings={screening.subject: screening for screening in screenings if screening},
        outlooks={name: found for asset in assets for name, found in asset.outlooks.items()},
        drift={asset.name: asset.drift for asset in assets if asset.drift},
        lives={name: life for judgement in judged for name, life in judgement.lives.items()},
        verdicts=worst_verdicts(judged),
        only=night.only,
    )
    return layout.named(write_night(night.covered, layout, content, newest))


@step("notify")
def notify(night: Night, failures: list[str], after: str | None) -> list[str]:
    """Gives what could not be delivered."""
    return deliver(night.site, night.layout, night.as_of, failures)

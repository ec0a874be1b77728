"""Holds the ledger's predictions against the probe's readings as they stand today."""

from datetime import date, datetime

import numpy as np

from corrocast.assessment.evidence import CircuitEvidence
from corrocast.config.site import Site
from corrocast.domain.history import RATE
from corrocast.records.track_record import Basis, HorizonScore, Outcome, TrackRecord
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

KINDS = ("sensor", "forecast")
_LEAST_SHARE = 0.01  # A reading of zero has no logarithm, so it counts as this much of the usual.
_QUERY = (
    "SELECT issued, day, backtest, made, version, rate, low, high FROM issued "
    "LEFT JOIN issue_times USING (problem, unit, issued) "
    "WHERE problem = ? AND unit = ? AND day BETWEEN ? AND ? ORDER BY day, issued"
)


def _basis(site: Site, issued: date, day: date, backtest: bool, made: str | None) -> Basis:
    """An estimate is always made after its day, by a champion that has not seen the probe's."""
    if backtest:
        return "backtest"
    if issued == day:
        return "issued"
    if made is None:
        return "undated"
    on_time = datetime.fromisoformat(made).astimezone(site.zone).date() <= day
    return "issued" if on_time else "afterwards"


def outcomes(
    site: Site,
    layout: Layout,
    problem: str,
    evidence: CircuitEvidence | None,
    first: date = date.min,
    last: date = date.max,
) -> list[Outcome]:
    spec, found = site.problem(problem), []
    with ledger(layout) as db:
        rows = db.execute(_QUERY, (problem, spec.unit, str(first), str(last))).fetchall()
    believed, read, floor = dict[date, float](), dict[date, float](), 1e-9
    if evidence:
        for rates, as_read in ((believed, False), (read, True)):
            history = evidence.rates(as_read)
            pairs = zip(history.days, history.column(RATE).tolist(), strict=True)
            rates.update((day, rate) for day, rate in pairs if np.isfinite(rate))
        # A probe that recovers from a cleaning gives only a bound, which can score nothing.
        kept = zip(history.days, np.isfinite(evidence.probe.measured), strict=True)
        believed = {day: believed[day] for day, sound in kept if sound and day in believed}
        floor = float(np.fmax(_LEAST_SHARE * evidence.probe.usual, floor))
    for *days, backtest, made, version, rate, low, high in rows:
        issued, day = map(date.fromisoformat, days)
        truth, error, held = believed.get(day), None, None
        if truth is not None:
            error = abs(float(np.log(max(truth, floor) / max(rate, floor))))
            held = low <= truth <= high
        found.append(
            Outcome(
                issued=issued,
                date=day,
                horizon=(day - issued).days,
                basis=_basis(site, issued, day, backtest, made),
                rate=rate,
                low=low,
                high=high,
                measured=believed.get(day, read.get(day)),
                probe="believed"
                if day in believed
                else "in doubt"
                if day in read
                else "no reading",
                error=error,
                held=held,
                unit=spec.unit,
                version=version,
                simulated=spec.simulated,
            )
        )
    return found


def _score(horizon: int, scored: list[Outcome]) -> HorizonScore:
    own = [each for each in scored if each.horizon == horizon]
    return HorizonScore(
        horizon=horizon,
        days=len(own),
        error=float(np.mean([each.error or 0 for each in own])),
        held=sum(bool(each.held) for each in own) / len(own),
        under=sum((each.measured or 0) > each.high for each in own),
    )


def track_records(
    site: Site,
    layout: Layout,
    target: str,
    evidence: CircuitEvidence | None,
    first: date,
    last: date,
) -> list[TrackRecord]:
    """Gives a probe's estimates, and then its forecasts."""
    records = []
    for problem in (f"{target}/{kind}" for kind in KINDS):
        found = outcomes(site, layout, problem, evidence, first, last)
        issued = [each for each in found if each.basis == "issued"]
        scored = [each for each in issued if each.error is not None]
        records.append(
            TrackRecord(
                problem=problem,
                unit=site.problem(problem).unit,
                outcomes=issued,
                scores=[_score(ahead, scored) for ahead in sorted({o.horizon for o in scored})],
                days_in_doubt=len({each.date for each in issued if each.probe == "in doubt"}),
                not_issued=len(found) - len(issued),
            )
        )
    return records

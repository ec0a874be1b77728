"""Corrects a well's predicted rates by the surveys of its fleet.

Bad news counts at once. Good news needs witnesses, since one survey may have been lucky.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import compress
from statistics import NormalDist

import numpy as np

from corrocast.config.well import Well
from corrocast.domain.arrays import Floats
from corrocast.domain.units import convert
from corrocast.integrity.exposure import Rates, ordered, span
from corrocast.integrity.field_checks import Z90, Checks
from corrocast.integrity.field_pool import PRIOR_WEIGHT, Pool, Posterior
from corrocast.integrity.well_prediction import WellPrediction
from corrocast.plurals import count
from corrocast.records.life import FieldCheck

# Conditions count in full up to the first distance and not at all from the second, both in widths
# of the model's range. They are then the same as a survey saw, or similar to a neighbour's.
SAME, SIMILAR = (0.1, 0.3), (0.5, 1.0)
# Good news counts in full for the expected rate with two witnesses, and for the conservative one
# with three. A single witness leaves the conservative rate as it was.
FOR_EXPECTED, FOR_CONSERVATIVE = (0, 2), (1, 3)
ALARMING = np.log(2)  # News this bad brings the field's whole interval, without any witness.
# A model that surveys find from three to ten times too high is ever less of a bound. The well's
# own survey, or two neighbours, then bring the field's interval, though they clear no well.
DISCREDITED = (np.log(3), np.log(10))
# News of another steel counts in full for a rate up to twice the fastest that was measured, and
# not at all from ten times: what troubles a passive steel is lost in the rate of an active one.
COMPARABLE = (np.log(2), np.log(10))
DRIFT_SD = 0.1  # The coming years differ from the surveyed ones by about this much, in ln(rate).
TINY = 1e-300


def _rising(values: Floats, ends: tuple[float, float]) -> Floats:
    return np.asarray(np.minimum(np.maximum((values - ends[0]) / (ends[1] - ends[0]), 0), 1))


def _apart(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.abs(one[:, None] - other).max(axis=2, initial=0))


def _same_kind(one: list[object], other: list[object]) -> Floats:
    codes: dict[object, int] = {}
    rows, columns = ([codes.setdefault(key, len(codes)) for key in own] for own in (one, other))
    return np.asarray(np.equal.outer(rows, columns), float)


def _lasted(prediction: WellPrediction, checks: Checks) -> Floats:
    """Gives how much of the surveyed time each row's depth spent in that row's conditions."""
    lasted = checks.shares.copy()
    for own in prediction.rows.values():
        if own.stop - own.start > 1:
            position, kin = prediction.position[own], list[object](prediction.kin[own])
            same = (1 - _rising(_apart(position, position), SAME)) * _same_kind(kin, kin)
            lasted[own] = same @ checks.shares[own]
    return lasted


def _worst_of(rates: Floats, scatter: float) -> tuple[float, float]:
    """A life ends at the worst depth, so the conservative rate allows for the worst of several.

    Gives the mean and variance of the largest of so many standard normal values as there are
    depths that could come first. The mean is Blom's.
    """
    rivals = max(float(((rates / max(rates.max(), TINY)) ** (1 / scatter)).sum()), 1)
    return NormalDist().inv_cdf((rivals - 0.375) / (rivals + 0.25)), 1 / (1 + np.log(rivals))


@dataclass(frozen=True)
class _Standing:
    """What speaks for each row of a well."""

    tested: Floats  # This is how far each of the well's checks saw each row.
    seen: Floats  # This is how far one did that could tell whether the model is right.
    lasted: Floats
    neighbours: Floats  # These are the other wells with a check in similar conditions.
    depths: Floats  # These are the well's own depths with one.

    @classmethod
    def of(cls, name: str, prediction: WellPrediction, pool: Pool) -> "_Standing":
        position, none = prediction.position, np.zeros(len(prediction.kin))
        neighbours = (1 - _rising(pool.distances(name, position, prediction.kin), SIMILAR)).sum(1)
        if not (checks := pool.checks.get(name)):
            return cls(np.zeros((len(none), 0)), none, none, neighbours, none)
        lasted = _lasted(prediction, checks)
        here = np.equal.outer(prediction.depth_places, checks.places)
        similar = 1 - _rising(_apart(position, checks.position), SIMILAR)
        similar *= _same_kind(list(prediction.kin), list(checks.kin))
        tested, telling = here * lasted[:, None], pool.telling(name)
        return cls(tested, tested @ telling, lasted, neighbours, lasted * (similar @ telling))

    def trust(self, ends: tuple[float, float], alone: bool = False) -> Floats:
        witnessed = _rising(self.depths + (0 if alone else self.neighbours), ends)
        return np.asarray(np.maximum(witnessed, self.seen))


def _corrected(
    name: str, well: Well, prediction: WellPrediction, pool: Pool, standing: _Standing, today: date
) -> Floats:
    mean, low, high = np.log(np.maximum(prediction.rates, TINY))
    unseen = 1 - standing.seen
    field, stranger = pool.posteriors(name, prediction.position, prediction.kin, standing.tested)
    # Where the model is less sure than at the checks, the surveys say nothing of the excess.
    excess = np.maximum(((high - mean) / Z90) ** 2 - pool.spread**2, 0) * unseen + DRIFT_SD**2
    unsurveyed = (prediction.rates[0] * unseen)[prediction.in_force(today)]
    lift, share = _worst_of(unsurveyed, pool.depth_variance**0.5)
    # The scatter itself is uncertain, so this is about Student's quantile.
    reach = Z90 * (1 + 1 / (PRIOR_WEIGHT + pool.wells))

    def ends(of: Posterior) -> tuple[Floats, Floats]:
        side = reach * np.sqrt(of.shared + excess + of.own)
        worst = lift * unseen * np.sqrt(of.own) + reach * np.sqrt(
            of.shared + excess + share * of.own
        )
        return side, mean + of.mean + np.maximum(side, worst)

    # Neighbours vouch for what the fleet shows, but not for this well's own luck.
    (below, own_top), (_, strangers_top) = ends(field), ends(stranger)
    luck = np.maximum(strangers_top - own_top, 0) * (1 - standing.trust(FOR_CONSERVATIVE, True))
    top = own_top + luck
    bad, trust = np.maximum(field.mean, 0), standing.trust(FOR_CONSERVATIVE)
    measured = pool.has_measured(prediction.kin)
    faster = mean - np.log(max(convert(pool.fastest_mm, "mm", well.wall_unit), TINY))
    bad *= np.where(measured, 1, 1 - _rising(faster, COMPARABLE))
    own_word = standing.lasted * (standing.depths > 0)
    believed = np.maximum(standing.trust(FOR_EXPECTED), own_word)
    expected = mean + bad + believed * np.minimum(field.mean, 0)
    gap = top - (high + bad)
    # Where no loss of this steel has been seen, there is no scatter to widen the interval by.
    alarm = np.maximum(trust, _rising(bad, (0, ALARMING))) * measured
    high = high + bad + np.where(gap > 0, alarm, trust) * gap
    discredited = _rising(-field.mean, DISCREDITED) * np.maximum(own_word, np.minimum(2 * trust, 1))
    high -= discredited * np.maximum(high - own_top - luck * np.minimum(standing.neighbours, 1), 0)
    rates = np.exp([expected, low + expected - mean, high])
    rates[1] += trust * (np.exp(expected - below) - rates[1])
    return rates


def _within_surveys(
    rates: Floats, well: Well, prediction: WellPrediction, checks: Checks, tested: Floats
) -> Floats:
    """Whatever the neighbours show, a depth cannot have lost more than its own survey allows.

    Where that refutes the model, the measured loss alone gives the expected rate.
    """
    least = np.maximum(checks.measured, well.length(well.gauge_tolerance) / 2 or checks.error)
    likely = np.where(checks.refutes < 0, least, checks.measured + checks.error)
    most = (checks.measured + 2 * checks.error) * np.exp(Z90 * DRIFT_SD)
    rows, places = np.nonzero(tested)
    per_loss = prediction.rates[0, rows] / checks.predicted[0, places] / tested[rows, places]
    rates = rates.copy()
    for rate, loss in ((rates[0], likely), (rates[2], most)):
        rate[rows] = np.minimum(rate[rows], loss[places] * per_loss)
    return rates


def correct(
    rates: Rates, name: str, well: Well, prediction: WellPrediction, pool: Pool, today: date
) -> Rates:
    """`name` is the well's among the pool's checks, if it has any."""
    standing, checks = _Standing.of(name, prediction, pool), pool.checks.get(name)
    figures = _corrected(name, well, prediction, pool, standing, today)
    if checks:
        figures = _within_surveys(figures, well, prediction, checks, standing.tested)
    corrected, now = replace(prediction, rates=ordered(*figures)), prediction.in_force(today)
    if np.allclose(corrected.rates, prediction.rates, rtol=1e-9, atol=0):
        return rates
    row = now[int(corrected.rates[0, now].argmax())]
    (mean, low, high), (field, least, most) = prediction.rates[:, row], corrected.rates[:, row]
    outside = not max(low, mean / 10) <= field <= high and not least <= mean <= most
    outside &= pool.has_checked(prediction.kin[row])  # Another steel's surveys refute nothing.
    summary = FieldCheck(
        wells=len(pool.checks),
        depths=pool.depths,
        factor=span(*(corrected.rates[:, row] / max(mean, TINY)).tolist()),
        refuted=bool(outside or (checks and checks.refutes.any())),
    )
    trusted = standing.trust(FOR_CONSERVATIVE)[now] >= 1
    lowered = corrected.rates[2, now] < prediction.rates[2, now] * (1 - 1e-9)
    doubted = not trusted.all() and summary.factor.expected < 1
    warnings = []
    if pitted := pool.pitted_neighbours(name, prediction.kin):
        warnings.append(
            f"Pits were found in {count(pitted, 'similar well')}. The correction is of general "
            "loss, and leaves them out."
        )
    return replace(
        rates,
        corrected=corrected.exposures(),
        field_check=summary,
        few_witnesses=set(compress(prediction.periods, lowered & ~trusted)),
        warnings=[*rates.warnings, *warnings],
        assumptions=[*rates.assumptions, *_assumptions(summary, doubted)],
        findings=[*rates.findings, *_findings(well, prediction, checks, summary)],
    )


def _times(ratio: float) -> str:
    figure = float(f"{max(ratio, 1 / ratio):.2g}")
    return f"{figure:,g} times {'more' if ratio > 1 else 'less'}"


def _assumptions(summary: FieldCheck, doubted: bool) -> Iterator[str]:
    factor = summary.factor
    yield (
        f"Surveys at {count(summary.depths, 'depth')} of {count(summary.wells, 'well')} "
        f"correct the predicted rate, by a factor of {factor.expected:.2g} ({factor.low:.2g} to "
        f"{factor.high:.2g}) where it is highest."
    )
    if doubted:
        yield (
            "One survey may be lucky. Where a depth has none of its own in its present "
            f"conditions, its conservative rate falls in full once {FOR_CONSERVATIVE[1]} similar "
            "wells or depths have been surveyed."
        )


def _findings(
    well: Well, prediction: WellPrediction, checks: Checks | None, summary: FieldCheck
) -> Iterator[str]:
    if checks and checks.refutes.any():
        ratios = np.exp(checks.log_ratio)
        above = checks.refutes.max() > 0
        place = int((checks.refutes * np.abs(checks.log_ratio) * (1 if above else -1)).argmax())
        where, unit = well.at(list(prediction.periods)[checks.places[place]]), well.wall_unit
        bound = "at least " if checks.is_bound[place] else ""
        yield (
            f"The surveys refute the model: the general loss{where} is "
            f"{checks.measured[place]:.3g} {unit} where {checks.predicted[0, place]:.3g} was "
            f"predicted, which is {bound}{_times(ratios[place])}. The surveys govern there."
        )
    elif summary.refuted:
        yield (
            "The fleet's surveys refute the model: the loss to be expected here is "
            f"{_times(summary.factor.expected)} than it predicts, and the rate is corrected."
        )

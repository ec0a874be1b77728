"""A pipe's rate from its circuit's coupons. What a coupon lost is never overruled downwards."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from corrocast.config.programme import Programme
from corrocast.config.site import Site
from corrocast.config.well import Well
from corrocast.domain.alloys import Metal, metal_words
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import NoModel
from corrocast.domain.history import RATE, History
from corrocast.domain.predictions import Predictions
from corrocast.integrity.coupon_ratio import Comparison
from corrocast.integrity.exposure import Exposure, Rates, yearly
from corrocast.integrity.probe_rates import MONTH_DAYS, probe_rates
from corrocast.plurals import count
from corrocast.records.coupons import Exposed, Rack, pulls
from corrocast.records.life import Doubt

# A result holds until the next is due, which takes another exposure and a month in the lab. No
# exposure is taken for under a month or over half a year.
_LAB_DAYS, _LEAST_CYCLE, _MOST_CYCLE = 30, 30, 183
_SCATTER = 1.3  # Sound replicates often differ by a third.
_ONE_PULL_SPREAD = 2  # One season's coupon says only this much of the others.


@dataclass(frozen=True)
class PipeCoupons:
    programme: Programme
    metal: Metal
    rack: Rack | None  # It is None until the coupons have been validated.
    borrowed: Predictions | None = None


def is_fresh(programme: Programme, coupon: Exposed, today: date) -> bool:
    declared = programme.circuit.coupons and programme.circuit.coupons.stale_after_days
    cycle = min(max(coupon.days, _LEAST_CYCLE), _MOST_CYCLE)
    return (today - coupon.end).days <= (declared or cycle + _LAB_DAYS)


def daily_rates(coupons: list[Exposed], first_day: date, days: int) -> Floats:
    """Gives each day the highest rate of the coupons that were in the water, or NaN."""
    daily = np.full(days, np.nan)
    for coupon in coupons:
        during = coupon.places(first_day)
        daily[during] = np.fmax(daily[during], coupon.value)
    return daily


def _raised(history: History | None, compared: Comparison) -> History | None:
    """Gives a probe's days, raised so that they lose at least what each coupon lost."""
    if history is None or history.units.get(RATE) is None:
        return history
    history = history.select({RATE: history.units[RATE]})
    factor = np.full(len(history), np.nan)
    for coupon in compared.coupons:
        during, probe = coupon.places(history.first_day), compared.probe_rate(coupon)
        if probe and coupon.bound != "<":
            factor[during] = np.fmax(factor[during], coupon.value / probe)
    factor = np.fmax(np.where(np.isnan(factor), compared.ratio or 1, factor), 1)
    return replace(history, daily=history.daily * factor[:, None])


def _by_coupons(well: Well, given: PipeCoupons, coupons: list[Exposed], today: date) -> Rates:
    assert well.installed
    programme, words = given.programme, metal_words(given.metal)
    groups, unit = pulls(coupons), programme.unit
    first, last = min(coupon.start for coupon in coupons), groups[-1][0]
    daily = daily_rates(coupons, first, (last.end - first).days + 1)
    known = daily[np.isfinite(daily)]
    overall, latest = float(known.mean()), max(coupon.value for coupon in groups[-1])
    spread = _SCATTER if groups[1:] else _ONE_PULL_SPREAD
    unmeasured = np.array([[overall], [known.min() / spread], [known.max() * spread]])
    rates = np.where(np.isfinite(daily), [daily, daily / _SCATTER, daily * _SCATTER], unmeasured)
    ahead = max(overall, latest)
    rates[0, -1], findings = ahead, []
    if made := given.borrowed:
        lately = made.mean[[day >= last.end for day in made.dates]][-MONTH_DAYS:]
        if len(lately) and (current := float(lately.mean())) > rates[2, -1]:
            rates[2, -1] = current
            findings.append(
                f"The sensor borrowed from {programme.circuit.like} has lately averaged "
                f"{current:.3g} {unit}. The conservative life counts on no less."
            )
    starts = first.toordinal() + np.arange(-1, len(daily))
    starts[0] = min(starts[0], well.installed.toordinal())
    mean, low, high = np.column_stack([unmeasured, rates])
    doubts, action = [], f"Pull and weigh a coupon of {programme.name}, or survey the pipe."
    if not any(is_fresh(programme, coupon, today) for coupon in groups[-1]):
        reason = f"The last {words} coupon came out on {last.end}."
        doubts.append(Doubt(reason=reason, action=action, since=last.end))
    if any(coupon.bound == ">" for coupon in groups[-1]):
        reason = "The last coupon's rate is only a lower bound, so the true one may be far higher."
        doubts.append(Doubt(reason=reason, action=action, alarming=True))
    return Rates(
        source=f"the coupons of {programme.name}",
        basis="coupons",
        unit=unit,
        by_depth=dict.fromkeys(
            well.depths, Exposure.of(starts, mean, low, high, yearly(unit, well.wall_unit))
        ),
        warnings=[
            f"The whole life rests on {count(len(coupons), f'{words} coupon')}, which cover "
            f"{count(len(known), 'day')}. Other days count at their average, {overall:.3g} {unit}."
        ],
        assumptions=[
            "The pipe corrodes as its worst coupon does.",
            f"After the last coupon its rate or a higher average holds, {ahead:.3g} {unit}.",
            f"The interval of unmeasured time reaches {spread:g} times beyond the coupons' range.",
        ],
        findings=findings,
        doubts=doubts,
    )


def _filled(probed: Exposure, compared: Comparison, scale: float) -> Exposure:
    """Raises the days of a coupon that the probe missed. If it missed the last, all later too."""
    exact = [coupon for coupon in compared.coupons if coupon.bound != "<"]
    edges = [day.toordinal() for coupon in exact for day in (coupon.start, coupon.end)]
    starts = np.union1d(probed.expected.starts, edges)
    read = np.isin(starts, compared.first_day.toordinal() + np.flatnonzero(compared.daily >= 0))
    least, last = np.zeros(len(starts)), pulls(exact)[-1] if exact else []
    for coupon in exact:
        during = (starts >= coupon.start.toordinal()) & (starts < coupon.end.toordinal())
        if compared.probe_rate(coupon):
            during &= ~read
        elif coupon in last:
            during |= starts >= coupon.end.toordinal()
        least[during] = np.maximum(least[during], coupon.value * scale)
    places = np.maximum(np.searchsorted(probed.expected.starts, starts, "right") - 1, 0)
    mean, low, high = (np.take(wear.rates, places) for wear in probed.wears)
    return Exposure.of(starts, np.maximum(mean, least), low, high, 1)


def _with_probe(
    well: Well,
    site: Site,
    histories: tuple[History | None, History | None],
    given: PipeCoupons,
    today: date,
) -> Rates:
    assert given.rack and well.circuit
    plain = probe_rates(well, site, *histories, today)
    believed = histories[0] or histories[1]
    assert believed
    compared = Comparison.of(given.rack, given.metal, believed.select({RATE: plain.unit}))
    measured, read = (_raised(history, compared) for history in histories)
    raised = probe_rates(well, site, measured, read, today)
    scale = yearly(given.rack.unit, well.wall_unit)
    exposure = _filled(next(iter(raised.by_depth.values())), compared, scale)
    said = [f"No day counts for less than a {metal_words(given.metal)} coupon shows of it."]
    findings = []
    if (compared.ratio or 0) > 1:
        findings.append(
            f"The coupons lose {compared.ratio:.2f} times what the probe reads, so its rates count "
            "at that many times."
        )
    return replace(
        raised,
        source=f"the probe and the coupons of {well.circuit}",
        by_depth=dict.fromkeys(well.depths, exposure),
        warnings=plain.warnings,
        doubts=plain.doubts,
        findings=findings + raised.findings,
        assumptions=raised.assumptions + said,
    )


def circuit_rates(
    well: Well,
    site: Site,
    histories: tuple[History | None, History | None],
    given: PipeCoupons | None,
    today: date,
) -> Rates:
    """`histories` are the probe's believed days and its days as read."""
    if given and given.rack is None:
        raise NoModel(
            f"the coupons of {well.circuit} are not stored yet; `corrocast run` stores them"
        )
    coupons = given.rack.measured(given.metal) if given and given.rack else []
    probed = well.circuit in site.probe_targets
    if not (given and coupons):
        if probed:
            return probe_rates(well, site, *histories, today)
        raise NoModel(f"{well.circuit} has no probe, and no coupon of its metal has a rate yet")
    if probed:
        with suppress(NoModel):  # The probe may have read nothing yet.
            return _with_probe(well, site, histories, given, today)
    rates = _by_coupons(well, given, coupons, today)
    return replace(rates, simulated=site.is_simulated(given.programme.name))

"""A month of one probe or borrowed sensor: its rates, its excursions and the metal lost."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from corrocast.assessment.champions import limit_for, model_for
from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.evidence import CircuitEvidence
from corrocast.assessment.why import leading_causes, why
from corrocast.config.targets import ProbeTarget
from corrocast.domain.alloys import Metal, metal_words
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.errors import CorrocastError
from corrocast.domain.history import RATE
from corrocast.domain.units import convert
from corrocast.monitoring.track_record import track_records
from corrocast.records.causes import Cause
from corrocast.records.month import Excursion, MonthRate
from corrocast.records.track_record import TrackRecord
from corrocast.reports.charts import rounded
from corrocast.reports.month.period import Month

_PAUSE_DAYS = 2  # A rate that hovers at the limit makes one excursion.
_YEAR_DAYS = 365.25


def lost_um(rate: float, unit: str, days: int) -> float:
    return 1000 * convert(rate, unit, "mm/y") * days / _YEAR_DAYS


def mean_of(values: Floats) -> float | None:
    return float(np.nanmean(values)) if np.isfinite(values).any() else None


@dataclass(frozen=True)
class DailyRates:
    """Each array has a place for each day of a month."""

    read: Floats  # This is all that no stop or cleaning explains, whatever validation made of it.
    believed: Floats
    pegged: Mask
    idle: Mask

    @cached_property
    def in_doubt(self) -> Mask:
        return np.asarray(np.isfinite(self.read) & np.isnan(self.believed))

    @cached_property
    def unknown(self) -> Mask:
        return np.asarray(np.isnan(self.believed) & ~self.idle)

    @cached_property
    def shown(self) -> Floats:
        return np.asarray(np.fmax(self.read, self.believed))

    def counted(self, limit: float | None) -> Floats:
        """A reading in doubt may raise a mean, and never lowers it."""
        sound = np.where(self.in_doubt, np.nan, self.shown)
        least = mean_of(sound)
        high = self.read > ((limit or np.inf) if least is None else least)
        return np.where(self.in_doubt & high, self.read, sound)


def _measured(evidence: CircuitEvidence | None, month: Month) -> DailyRates:
    figures = np.full((4, month.days), np.nan)
    if evidence:
        probe = evidence.probe
        idle = (probe.standing | probe.recovering).reshape(-1, 24).mean(axis=1) >= 0.5
        whole = np.array([evidence.rates(True).column(RATE), evidence.believed, probe.pegged, idle])
        places = (month.first - probe.day(0)).days + np.arange(month.days)
        held = (places >= 0) & (places < len(idle))
        figures[:, held] = whole[:, places[held]]
    return DailyRates(figures[0], figures[1], figures[2] == 1, figures[3] == 1)


@dataclass(frozen=True)
class _RateSource:
    coupons: CouponEvidence
    name: str
    metal: Metal
    unit: str
    limit: float | None
    borrowed: str | None

    def _causes(self, day: date) -> tuple[list[Cause], str]:
        site, layout = self.coupons.site, self.coupons.layout
        try:
            model = model_for(site, layout, f"{self.name}/sensor", self.coupons.as_of)
            history = self.coupons.history()
            if history is None:
                return [], "No cause can be given, as the sensors have no readings."
            limit = limit_for(site, model)
            found = why(model, history.with_rate(model.card.spec.probe), day, limit)
        except CorrocastError as error:
            return [], f"No cause can be given: {str(error).removeprefix('date: ').rstrip('.')}."
        said = leading_causes(found, limit)
        if not (found["measured"] or self.borrowed):
            said += " The probe was set aside, so this rests on the other sensors alone."
        if any("trained range" in warning for warning in found["warnings"]):
            said += " The water was outside what the model has seen, so the factors are rough."
        return found["causes"], said

    def _estimates(self, first: date, wanted: Mask) -> Floats:
        """Gives the virtual sensor's rates on those days, if there is a champion."""
        rates, coupons = np.full(len(wanted), np.nan), self.coupons
        if self.borrowed or not wanted.any() or not (history := coupons.history()):
            return rates
        try:
            model = model_for(coupons.site, coupons.layout, f"{self.name}/sensor", coupons.as_of)
        except CorrocastError:
            return rates
        history = history.with_rate(model.card.spec.probe)
        heard = model.predictor.inputs_of(history).days_with_values
        places = np.flatnonzero(wanted).tolist()
        if days := sorted({first + timedelta(place) for place in places}.intersection(heard)):
            made = convert(
                model.predictor.estimate(history, days).rate, model.card.spec.unit, self.unit
            )
            rates[[(day - first).days for day in days]] = made
        return rates

    def _excursions(self, month: Month, now: DailyRates, before: DailyRates) -> list[Excursion]:
        if not (limit := self.limit):
            return []
        over, found = np.flatnonzero((now.shown > limit) | now.pegged), []
        for run in np.split(over, np.flatnonzero(np.diff(over) > _PAUSE_DAYS + 1) + 1):
            if not len(run) or np.isnan(now.shown[run]).all():
                continue
            peak = int(run[np.nanargmax(now.shown[run])])
            causes, explanation = self._causes(month.day(peak))
            found.append(
                Excursion(
                    first=month.day(run[0]),
                    last=month.day(run[-1]),
                    days=len(run),
                    peak=float(now.shown[peak]),
                    peak_day=month.day(peak),
                    confirmed=not self.borrowed and bool((now.believed[run] > limit).any()),
                    began_earlier=bool(run[0] == 0 and before.shown[-1] > limit),
                    ended=bool((now.believed[run[-1] + 1 :] <= limit).any()),
                    causes=causes,
                    explanation=explanation,
                )
            )
        return found

    def of(
        self, month: Month, days_of: Callable[[Month], DailyRates], record: list[TrackRecord]
    ) -> MonthRate:
        now, before = days_of(month), days_of(month.previous)
        counted, earlier = now.counted(self.limit), before.counted(self.limit)
        mean, days = mean_of(counted), int(np.isfinite(counted).sum())
        compared = self.coupons.comparisons.get(self.metal)
        excursions = self._excursions(month, now, before)
        return MonthRate(
            name=self.name,
            metal=metal_words(self.metal),
            unit=self.unit,
            limit=self.limit,
            borrowed=self.borrowed,
            days=days,
            days_in_doubt=int((now.in_doubt & ~now.idle).sum()),
            days_idle=int((now.idle & np.isnan(now.believed)).sum()),
            days_unknown=int(now.unknown.sum()),
            days_over=sum(each.days for each in excursions),
            mean=mean,
            highest=float(np.nanmax(counted)) if days else None,
            previous_mean=mean_of(earlier),
            previous_days=int(np.isfinite(earlier).sum()),
            lost_um=None if mean is None else lost_um(mean, self.unit, days),
            coupon_ratio=compared.ratio if compared else None,
            daily=rounded([*before.shown, *now.shown]),
            in_doubt=[*before.in_doubt.tolist(), *now.in_doubt.tolist()],
            estimated=rounded(
                self._estimates(month.previous.first, np.append(before.unknown, now.unknown))
            ),
            excursions=excursions,
            record=record,
        )


def probe_month(
    coupons: CouponEvidence, target: ProbeTarget, evidence: CircuitEvidence | None, month: Month
) -> MonthRate:
    unit, limit = target.circuit.probe.unit, target.circuit.alarm_limit
    site, layout = coupons.site, coupons.layout
    record = track_records(site, layout, target.name, evidence, month.first, month.last)
    series = _RateSource(coupons, target.name, target.metal, unit, limit, None)
    return series.of(month, lambda each: _measured(evidence, each), record)


def borrowed_month(coupons: CouponEvidence, month: Month) -> MonthRate | None:
    if not (borrowed := coupons.borrowed):
        return None
    made, programme = borrowed.estimates, coupons.programme
    by_day = dict(zip(made.dates, made.rate, strict=True)) if made else {}

    def estimated(each: Month) -> DailyRates:
        rates = np.array([by_day.get(each.day(place), np.nan) for place in range(each.days)])
        return DailyRates(rates, rates, np.zeros(each.days, bool), np.zeros(each.days, bool))

    metal, unit = programme.metal, programme.unit
    series = _RateSource(coupons, coupons.name, metal, unit, programme.limit(metal), borrowed.label)
    return series.of(month, estimated, [])

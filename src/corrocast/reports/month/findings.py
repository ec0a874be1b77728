"""What a month's evidence comes to, in sentences. Only a month without gaps is called `ok`."""

from collections.abc import Iterator

import numpy as np

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.pitting import pitting_alert
from corrocast.config.targets import ProbeTarget
from corrocast.domain.alloys import METALS, metal_words
from corrocast.domain.verdict import Level
from corrocast.integrity.coupon_rates import daily_rates
from corrocast.plurals import count
from corrocast.records.coupons import Exposed
from corrocast.records.month import MonthCoupon, MonthFinding, MonthRate, MonthSensor, NightVerdict
from corrocast.reports.month.period import Month
from corrocast.reports.words import day, number, percent

_PITTING_STEP = 5  # A pitting alert lasts at least so many days, so none falls between two looks.
_WELL_KEPT = 0.9  # A sensor that was known to be in range for less of the time is named.


def _finding(verdict: Level, text: str) -> MonthFinding:
    return MonthFinding(verdict=verdict, text=text)


def of_rate(rate: MonthRate, month: Month) -> Iterator[MonthFinding]:
    who = f"The {rate.metal} probe"
    if "." in rate.name and not rate.borrowed:
        who += f" ({rate.name})"
    if rate.borrowed:
        who = "The borrowed sensor"
    if rate.mean is None or rate.highest is None:
        if not rate.borrowed:
            yield _finding("unknown", f"{who} gave no rate that can be believed.")
        return
    covered = "" if rate.days == month.days else f" over {rate.days} of {count(month.days, 'day')}"
    mean = f"averaged {number(rate.mean)} {rate.unit}{covered}"
    limit = f"the limit of {rate.limit or 0:.4g} {rate.unit}"
    if rate.excursions:
        confirmed = any(each.confirmed for each in rate.excursions)
        text = (
            f"{who} was over {limit} on {count(rate.days_over, 'day')}, reaching "
            f"{number(rate.highest)}, and {mean}."
        )
        if not (confirmed or rate.borrowed):
            text += " Those readings are in doubt, and nothing rules them out."
        yield _finding("over" if confirmed else "suspect", text)
    elif rate.borrowed:
        return  # It never gives an all-clear.
    elif rate.limit and (scaled := rate.mean * (rate.coupon_ratio or 1)) > rate.limit:
        text = f"{who} {mean}. Scaled by the coupons that is {number(scaled)}, over {limit}."
        yield _finding("suspect", text)
    elif rate.days_unknown:
        text = f"{who} {mean}. It was silent or in doubt on {count(rate.days_unknown, 'day')}."
        yield _finding("unknown", text)
    elif rate.limit:
        text = f"{who} {mean}, and stayed within {limit}."
        if rate.days_idle:
            text += f" A stop or a cleaning took {count(rate.days_idle, 'day')}."
        yield _finding("ok", text)
    else:
        yield _finding("no_limit", f"{who} {mean}. It has no limit to be held against.")


def of_estimates(rate: MonthRate, month: Month) -> Iterator[MonthFinding]:
    """An estimate that stands in for a probe can raise an alarm, and gives no all-clear."""
    made = [value for value in rate.estimated[-month.days :] if value is not None]
    if rate.limit and (over := [value for value in made if value > rate.limit]):
        text = (
            f"While the {rate.metal} probe had no rate, the other sensors put it over the limit on "
            f"{count(len(over), 'day')}, at up to {number(max(over))} {rate.unit}."
        )
        yield _finding("suspect", text)


def of_pitting(coupons: CouponEvidence, target: ProbeTarget, month: Month) -> list[MonthFinding]:
    if not coupons.programme.circuit.probes_by_key[target.key].pitting:
        return []
    for place in (*range(month.days - 1, 0, -_PITTING_STEP), 0):
        evidence = coupons.of_probe(target.name, month.day(place))
        if evidence and (alert := pitting_alert(target, evidence)):
            return [_finding("suspect", alert.message)]
    return []


def _has_open_bound(coupons: list[Exposed], month: Month) -> bool:
    return any(c.bound == ">" and c.start <= month.last and c.end > month.first for c in coupons)


def of_coupons(
    coupons: CouponEvidence, listed: list[MonthCoupon], month: Month
) -> Iterator[MonthFinding]:
    programme = coupons.programme
    for metal in METALS:
        name = metal_words(metal)
        own = [each for each in listed if each.metal == name]
        if over := [each for each in own if each.over]:
            worst = max(over, key=lambda each: (each.days > 0, each.rate))
            when = f"to {day(worst.end)}" if worst.end else "with no dates"
            text = (
                f"A {name} coupon lost {number(worst.rate or 0)} {worst.unit} in its exposure "
                f"{when}, over the limit of {worst.limit:.4g}."
            )
            stands = "" if worst.days else " No later coupon has a result for this month."
            yield _finding("suspect" if worst.unreadable else "over", text + stands)
        elif programme.limit(metal) and _has_open_bound(coupons.rack.measured(metal), month):
            text = f"A {name} coupon's rate is given only as a lower bound, and may be far higher."
            yield _finding("suspect", text)
        elif (own or metal == programme.watched_metal) and not programme.probes_of(metal):
            bounded = [each for each in coupons.rack.measured(metal) if each.bound != ">"]
            rates, limit = daily_rates(bounded, month.first, month.days), programme.limit(metal)
            days = int((rates <= (limit or np.inf)).sum())
            if days < month.days:
                text = f"Coupons of {name} vouch for {days} of {count(month.days, 'day')}."
                yield _finding("unknown", text if days else f"No {name} coupon covers this month.")
            else:
                text = f"Coupons of {name} lost at most {number(rates.max())} {programme.unit}"
                against = f"within the limit of {limit:.4g}" if limit else "and have no limit"
                yield _finding("ok" if limit else "no_limit", f"{text}, {against}.")
    if any(each.unreadable for each in listed):
        yield _finding("unknown", "A coupon's result could not be read.")


def of_nights(nights: list[NightVerdict], found: list[MonthFinding]) -> Iterator[MonthFinding]:
    """An alarm of the time stands in the report, even if today's readings do not show it."""
    for level in ("over", "suspect"):
        if any(each.verdict == level for each in found):
            return
        if raised := [night for night in nights if night.verdict == level]:
            text = f"The verdict was “{level}” on {count(len(raised), 'night')}, last on "
            yield _finding(level, f"{text}{day(raised[-1].night)}: {raised[-1].reason}")
            return


def chemistry(sensors: list[MonthSensor]) -> str:
    shares = ((each.shares["inside"], each.sensor) for each in sensors if each.shares)
    poor = [f"{key} {percent(share)}" for share, key in sorted(shares) if share < _WELL_KEPT]
    return f"Time known to be in the control range: {', '.join(poor)}." if poor else ""

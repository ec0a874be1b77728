"""What a circuit's coupons say of each metal. A result stands until a later one replaces it."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.reasons import figure
from corrocast.assessment.signs import with_sign
from corrocast.assessment.unusual_water import possible_causes
from corrocast.config.circuit import COUPONS
from corrocast.domain.alerts import Alert
from corrocast.domain.alloys import METALS, Metal, metal_words
from corrocast.domain.verdict import Verdict
from corrocast.integrity.coupon_rates import is_fresh
from corrocast.integrity.coupon_ratio import Comparison
from corrocast.plurals import count
from corrocast.records.coupons import Coupon, Exposed, pulls

_SHORT_BIAS = 2  # Fresh metal does not explain a rate of more than this many times the limit.
_PROBE_DAYS = 14  # A coupon is an average, so it is held against no less of the probe than this.
_GIVEN_UP_DAYS = 365  # A metal that has missed the pulls of a year is no longer in the rack.
_FAULTS = ("no_rate", "no_dates")

TREAT = (
    "Review the treatment, look at the coupon for pits and deposits, and put in the next one. If "
    "the result is wrong, correct its row, or set it aside with `corrocast exclude`."
)
MEASURE = "Pull and weigh a coupon, and send the result."
MEND = "Correct the row, or declare the alloy's metal and density under [materials] in site.toml."


def _cited(coupon: Coupon) -> str:
    cause = coupon.note
    if not coupon.alloy:
        cause = f"its alloy {coupon.name[:80]!r} is not known" if coupon.name else "it has no alloy"
    return f"The coupon in {coupon.file}, line {coupon.line}, cannot be judged: {cause}."


class _MetalJudge:
    def __init__(self, evidence: CouponEvidence, metal: Metal) -> None:
        self.evidence, self.metal, self.programme = evidence, metal, evidence.programme
        self.limit, self.compared = self.programme.limit(metal), evidence.comparisons.get(metal)
        # A bound such as "<10" that lies over the limit shows neither a high rate nor a low one.
        self.coupons = [
            coupon
            for coupon in evidence.rack.measured(metal)
            if not (coupon.bound == "<" and self.limit and coupon.value > self.limit)
        ]

    def _rate(self, value: float) -> str:
        return f"{figure(value)} {self.programme.unit}"

    def _is_fresh(self, coupon: Exposed) -> bool:
        return is_fresh(self.programme, coupon, self.evidence.as_of)

    @cached_property
    def _excluded_since(self) -> date | None:
        """Gives the day of an excluded pull after the last result. That result cannot stand in."""
        ends = (c.end for c in self.evidence.rack.of(self.metal) if c.state == "excluded" and c.end)
        last = self.coupons[-1].end if self.coupons else date.max
        return max((end for end in ends if end > last), default=None)

    def _said(self, coupon: Exposed) -> str:
        bound = {"<": "under ", ">": "over ", "": ""}[coupon.bound]
        limit = f"the limit is {self.limit:.4g}" if self.limit else "no limit is set"
        return (
            f"The {metal_words(self.metal)} coupon{f' {coupon.id[:80]}' if coupon.id else ''} lost "
            f"{bound}{self._rate(coupon.value)} in the {count(coupon.days, 'day')} to "
            f"{coupon.end}; {limit}."
        )

    def _standing(self) -> list[Exposed]:
        """Gives the last pull. Copper does not speak for brass, whose last pull counts if fresh."""
        alloys = dict.fromkeys(coupon.alloy for coupon in self.coupons)
        each = (pulls(c for c in self.coupons if c.alloy == alloy)[-1] for alloy in alloys)
        return [*pulls(self.coupons)[-1], *(c for pull in each for c in pull if self._is_fresh(c))]

    def _since(self, limit: float) -> date:
        """Gives the day on which the unbroken run of pulls over the limit came to light."""
        since = self.coupons[-1].end
        for pull in pulls(self.coupons)[::-1]:
            if max(coupon.value for coupon in pull) <= limit:
                break
            since = pull[-1].end
        return since

    def _causes(self, first: date, last: date) -> str:
        return possible_causes(self.programme.circuit.sensors, self.evidence.history(), first, last)

    def _alarm(self, coupon: Exposed, limit: float) -> Verdict | None:
        reason, since = self._said(coupon), self._since(limit)
        if coupon.value < limit:
            return Verdict("suspect", f"{reason} The true rate may be far higher.", MEASURE, since)
        causes = self._causes(coupon.start, coupon.end)
        if self.compared and (then := self.compared.probe_rate(coupon)):
            reason += f" The probe averaged {self._rate(then)} over the same days."
            now = self.compared.lately(_PROBE_DAYS, coupon.end)
            if now is not None and now * coupon.value / then <= limit and not coupon.bound:
                if not self._is_fresh(coupon):
                    return None
                reason += f" It has since come down to {self._rate(now)}, which no coupon confirms."
                return Verdict("suspect", f"{reason} {causes}", MEASURE, since)
        if coupon.is_short and coupon.value <= _SHORT_BIAS * limit:
            reason += " So short an exposure reads high, but nothing rules the rate out."
            return Verdict("suspect", f"{reason} {causes}", MEASURE, since)
        if not self._is_fresh(coupon):
            reason += " No later coupon shows that the rate has come down."
        return Verdict("over", f"{reason} {causes}", TREAT, since)

    def _on_probes_scale(self, compared: Comparison) -> tuple[float, str]:
        """The virtual sensor has learnt the probe's bias, so losing the probe must not end it."""
        if (rate := compared.lately(_PROBE_DAYS)) is not None:
            return rate, f"its {self._rate(rate)} of the last {_PROBE_DAYS} days"
        if (rate := self.evidence.estimated(self.metal, _PROBE_DAYS)) is not None:
            return rate, f"the virtual sensor's {self._rate(rate)}"
        rate = compared.last_read(_PROBE_DAYS)
        return rate, f"the {self._rate(rate)} that it last read"

    def _by_ratio(self, limit: float) -> Verdict | None:
        """A probe that is known to read low can be within its limit while the metal is not."""
        if not (self.compared and (ratio := self.compared.ratio)) or ratio <= 1:
            return None
        now, words = self._on_probes_scale(self.compared)
        if now * ratio <= limit:
            return None
        if all(coupon.is_short for coupon in self.coupons) and ratio <= _SHORT_BIAS:
            return None
        reason = (
            f"The {metal_words(self.metal)} coupons lose {ratio:.2f} times what the probe reads, "
            f"so {words} means {self._rate(now * ratio)}; the limit is {limit:.4g}."
        )
        causes = self._causes(self.evidence.as_of - timedelta(_PROBE_DAYS), self.evidence.as_of)
        return Verdict("suspect", f"{reason} {causes}", TREAT)

    def _lacking(self) -> Verdict | None:
        """A metal that has a probe needs no coupon, and nor does one that has left the rack."""
        if self.programme.probes_of(self.metal):
            return None
        rack, words = self.evidence.rack, metal_words(self.metal)
        out = [c for c in rack.of(self.metal) if c.state not in ("awaited", "excluded")]
        ends = [coupon.end for coupon in rack.coupons if coupon.end and coupon.state == "measured"]
        last = max((coupon.end or date.max for coupon in out), default=date.min)
        dropped = not out or (max(ends, default=last) - last).days > _GIVEN_UP_DAYS
        if dropped and self.metal != self.programme.watched_metal:
            return None
        reason = f"There is no {words} probe, and no {words} coupon has given a rate yet."
        if self.coupons:
            lack = "That is too old to show today's rate."
            if self._excluded_since:
                lack = (
                    f"The coupon of {self._excluded_since} is excluded, so nothing is known since."
                )
            reason = f"{self._said(self.coupons[-1])} {lack}"
        if out and out[-1].state == "mass_gain":
            reason += f" The coupon of {out[-1].end} gained mass, which hides any loss."
        return Verdict("unknown", reason, MEASURE)

    def verdict(self) -> Verdict | None:
        if not self.coupons:
            return self._lacking()
        standing = sorted(self._standing(), key=lambda coupon: -coupon.value)
        if limit := self.limit:
            high = [coupon for coupon in standing if coupon.value > limit or coupon.bound == ">"]
            alarms = [*(self._alarm(coupon, limit) for coupon in high), self._by_ratio(limit)]
            if worst := min(filter(None, alarms), key=lambda alarm: alarm.rank, default=None):
                pulled = f"the {metal_words(self.metal)} coupons pulled by {self.coupons[-1].end}"
                return with_sign(worst, pulled, standing[0].value)
        fresh = [coupon for coupon in standing if self._is_fresh(coupon)]
        if not fresh or self._excluded_since:
            return self._lacking()
        if not limit:
            action = f"Give the coupons limit = {{ {self.metal} = ... }} in site.toml."
            return Verdict("no_limit", self._said(fresh[0]), action)
        return Verdict("ok", self._said(fresh[0]))


def _unjudged(evidence: CouponEvidence) -> list[Coupon]:
    """Gives the results that cannot be used, unless a later exposure has taken their place."""
    rack, found = evidence.rack, []
    for coupon in rack.coupons:
        if coupon.state in _FAULTS or (not coupon.alloy and coupon.state == "measured"):
            later = rack.measured(coupon.metal) if coupon.alloy else rack.coupons
            starts = [each.start for each in later if each.start and each.state == "measured"]
            if (coupon.start or coupon.end or date.max) >= max(starts, default=date.min):
                found.append(coupon)
    return found


def _of_unjudged(evidence: CouponEvidence, coupon: Coupon) -> Verdict:
    """A rate of an unknown alloy is held against the circuit's own limit, for want of another."""
    programme = evidence.programme
    limit = programme.limit(coupon.metal or programme.metal)
    if coupon.value is None or not limit or coupon.value <= limit or coupon.bound == "<":
        return Verdict("unknown", _cited(coupon), MEND)
    read = f"It lost {figure(coupon.value)} {programme.unit}; the limit is {limit:.4g}."
    verdict = Verdict("suspect", f"{_cited(coupon)} {read}", MEND)
    return with_sign(verdict, "a coupon that cannot be judged", coupon.value)


def judge_coupons(evidence: CouponEvidence) -> list[Verdict]:
    """Gives a verdict for each metal of which the coupons say something, or should."""
    if evidence.stored is None:
        return [Verdict("unknown", "Its coupons have not been read.", "Run the night again.")]
    found = [_MetalJudge(evidence, metal).verdict() for metal in METALS]
    doubts = [_of_unjudged(evidence, coupon) for coupon in _unjudged(evidence)[::-1]]
    said = [*filter(None, found), *sorted(doubts, key=lambda doubt: doubt.rank)[:1]]
    return [replace(each, by_coupons=each.level in ("over", "suspect")) for each in said]


def has_vanished(evidence: CouponEvidence, alarm: Alert | None) -> bool:
    """Says whether the coupons that raised an open alarm are gone, as after a mistyped `where`."""
    known = any(coupon.state != "awaited" for coupon in evidence.rack.coupons)
    raised = alarm is not None and alarm.by_coupons
    return raised and not known and evidence.programme.study is not None


def coupon_alerts(evidence: CouponEvidence) -> list[Alert]:
    """A row that needs mending is named even when a worse verdict hides its own."""
    if not (unjudged := _unjudged(evidence)):
        return []
    more = f" Nor can {len(unjudged) - 1} more." if unjudged[1:] else ""
    subject, message = f"{evidence.name}/{COUPONS}", _cited(unjudged[-1]) + more
    return [Alert("data", subject, "unusable", evidence.as_of, message, MEND)]

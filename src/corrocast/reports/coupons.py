"""One metal's coupons in a circuit's section of the morning page."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.domain.alloys import Metal
from corrocast.domain.units import convert
from corrocast.integrity.coupon_rates import is_fresh
from corrocast.plurals import count
from corrocast.records.coupons import SHORT_DAYS, Coupon, Exposed, pulls
from corrocast.reports import charts, words
from corrocast.reports.charts import Json
from corrocast.reports.contents import Fact
from corrocast.reports.tables import ReportTable


@dataclass(frozen=True)
class MetalCoupons:
    evidence: CouponEvidence
    metal: Metal
    unit: str  # This is the section's unit, which may be a probe's.
    with_unknown: bool = False  # The first section lists the coupons of no known alloy too.

    def shown(self, rate: float) -> float:
        return convert(rate, self.evidence.rack.unit, self.unit)

    @cached_property
    def measured(self) -> list[Exposed]:
        return self.evidence.rack.measured(self.metal)

    @property
    def facts(self) -> list[Fact]:
        if not self.measured:
            return []
        evidence, last = self.evidence, max(pulls(self.measured)[-1], key=lambda c: c.value)
        limit, tag = evidence.programme.limit(self.metal), None
        if limit and last.value > limit and last.bound != "<":
            tag = "over the limit"
        elif not is_fresh(evidence.programme, last, evidence.as_of):
            tag = f"{(evidence.as_of - last.end).days:,} days old"
        rate = last.bound + words.number(self.shown(last.value))
        when = f"{count(last.days, 'day')} to {words.day(last.end)}"
        return [Fact("Last coupon", rate, self.unit, when, tag)]

    @property
    def traces(self) -> list[Json]:
        """Each coupon is a bar over its exposure, since it says nothing of any one day."""
        if not self.measured:
            return []
        days = [day for c in self.measured for day in (c.start, c.end - timedelta(1), None)]
        rates = [rate for c in self.measured for rate in (*[self.shown(c.value)] * 2, None)]
        look = {"mode": "lines", "line": {"color": charts.GREEN, "width": 4}}
        return [{"name": "Coupon", "x": days, "y": charts.rounded(rates), **look}]

    @property
    def tooltips(self) -> list[tuple[date, str]]:
        """Gives a line for each day of each exposure."""
        return [
            (c.start + timedelta(day), f"Coupon: {c.bound}{rate} {self.unit} over {c.days} days")
            for c in self.measured
            for rate in [words.number(self.shown(c.value))]
            for day in range(c.days)
        ]

    def _cells(self, coupon: Coupon) -> list[object]:
        probe, ratio = self.evidence.beside_probe(coupon)
        own, probe = (None if rate is None else self.shown(rate) for rate in (coupon.value, probe))
        beside = [probe, ratio] if self.metal in self.evidence.comparisons else []
        return [coupon.id or None, coupon.name, coupon.start, coupon.end, own, *beside]

    @property
    def table(self) -> ReportTable:
        rack, name = self.evidence.rack, self.evidence.name
        listed = [*rack.of(self.metal)[::-1], *(rack.of(None) if self.with_unknown else [])]
        columns = ["Coupon", "Alloy", "In", "Out", f"Rate ({self.unit})"]
        note = f"A coupon averages its whole exposure. One of under {SHORT_DAYS} days reads high."
        if compared := self.evidence.comparisons.get(self.metal):
            columns += [f"Probe ({self.unit})", "Coupon over probe"]
            if compared.ratio is not None:
                note += f" The recent coupons lost {compared.ratio:.2f} times what the probe read."
        return ReportTable(
            f"{name} {self.metal} coupons",
            [*columns, "Remark"],
            [[*self._cells(coupon), coupon.remark or None] for coupon in listed],
            self.evidence.site.is_simulated(name),
            note,
            shown=12,
        )

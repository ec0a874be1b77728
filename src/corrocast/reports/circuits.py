"""A circuit on the morning page: its latest rates, and one chart of past and forecast."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import compress

import numpy as np

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.config.circuit import pitting_key
from corrocast.config.site import Site
from corrocast.config.spec import HORIZON_DAYS
from corrocast.domain.alloys import METALS, Metal, metal_words
from corrocast.domain.history import RATE, History
from corrocast.domain.predictions import Predictions
from corrocast.reports import charts, words
from corrocast.reports.charts import Chart, Json
from corrocast.reports.contents import Fact, NightReport
from corrocast.reports.coupons import MetalCoupons
from corrocast.reports.tables import ReportTable
from corrocast.reports.tooltips import with_daily_tooltips
from corrocast.reports.zones import zones
from corrocast.screening.clock import instant, local
from corrocast.storage.layout import Layout

_SAID_ABOVE = ("no skill:", "trained on simulated data")  # The section's heading says these.
_FEWEST_DAYS = 7  # On a shorter axis, a young circuit would get ticks by the hour.
_SPANS = {"30 days": 30, "90 days": 90, "1 year": 365}


@dataclass(frozen=True)
class Rate:
    basis: str  # It says where the figure is from, such as "measured" or "forecast".
    day: date
    value: float
    low: float | None = None
    high: float | None = None
    warnings: tuple[str, ...] = ()
    extrapolated: bool = False


def _predicted(basis: str, made: Predictions | None) -> list[Rate]:
    if made is None:
        return []
    figures = (made.rate.tolist(), made.low.tolist(), made.high.tolist())
    rows = zip(made.dates, *figures, made.warnings, made.extrapolated.tolist(), strict=True)
    return [
        Rate(basis, day, rate, low, high, tuple(warnings), extrapolated)
        for day, rate, low, high, warnings, extrapolated in rows
        if np.isfinite(rate)
    ]


def _daily(basis: str, history: History, key: str, until: date) -> list[Rate]:
    days = zip(history.days, history.column(key).tolist(), strict=True)
    return [Rate(basis, day, rate) for day, rate in days if day <= until and math.isfinite(rate)]


class CircuitSection:
    """Shows one of a circuit's probes or, given `metal`, a metal of which it has no probe."""

    def __init__(
        self,
        site: Site,
        name: str,
        night: NightReport,
        coupons: CouponEvidence | None = None,
        metal: Metal | None = None,
    ) -> None:
        self.name, self.probed, self.borrowed = name, metal is None, None
        outlook = night.outlooks.get(name) if self.probed else None
        estimates = outlook.estimates if outlook else None
        if metal and coupons:
            self.asset, self.circuit = coupons.name, coupons.programme.unprobed(metal)
            if metal == coupons.programme.metal and coupons.borrowed:
                self.borrowed, estimates = coupons.borrowed.label, coupons.borrowed.estimates
        else:
            target = site.probe_target(name)
            self.asset, self.circuit, metal = target.asset, target.circuit, target.metal
        self.simulated, self.verdict = site.is_simulated(self.asset), night.verdicts.get(self.asset)
        self.as_of, self.stale_days = night.as_of, site.policy.stale_after_days
        self.unit, self.limit = self.circuit.probe.unit, self.circuit.alarm_limit
        self.coupons = MetalCoupons(coupons, metal, self.unit) if coupons else None
        cleanings = self.circuit.cleanings if self.probed else ()
        self.cleaned = {local(instant(at, site.zone), site.zone).date() for at in cleanings}
        self.measured: list[Rate] = []
        self.pitting: list[Rate] = []
        if outlook:
            states = {k: s.unit for k, s in self.circuit.sensors.items() if s.kind == "maintenance"}
            serviced = map(any, outlook.history.select(states).daily > 0)
            self.cleaned.update(compress(outlook.history.days, serviced))
            history = outlook.history.select({RATE: self.unit, pitting_key(target.key): None})
            self.measured = _daily("measured", history, RATE, night.as_of)
            if pitting_key(target.key) in site.circuits[self.asset].pitting_indices:
                self.pitting = _daily("pitting index", history, history.keys[1], night.as_of)
        self.estimated = _predicted("borrowed" if self.borrowed else "estimated", estimates)
        self.forecast = _predicted("forecast", outlook.forecast if outlook else None)
        self.rates = self.measured + self.estimated + self.forecast

    @property
    def _exposures(self) -> list[Rate]:
        """Gives both ends of each coupon's bar."""
        if not (coupons := self.coupons):
            return []
        bars = ((c.start, c.end, coupons.shown(c.value)) for c in coupons.measured)
        return [Rate("coupon", day, rate) for *ends, rate in bars for day in ends]

    def is_fresh(self, rate: Rate) -> bool:
        return (self.as_of - rate.day).days <= self.stale_days

    @property
    def peak(self) -> Rate | None:
        return max(self.forecast, key=lambda rate: rate.value, default=None)

    @property
    def warnings(self) -> list[str]:
        shown = self.estimated[-1:] + self.forecast
        texts = dict.fromkeys(text for rate in shown for text in rate.warnings)
        return [text for text in texts if not text.startswith(_SAID_ABOVE)]

    @property
    def share_of_limit(self) -> float:
        """Orders what has the same verdict, by the highest of its latest rates."""
        latest = (*self.measured[-1:], *self.estimated[-1:], *self._exposures[-1:])
        return max((rate.value for rate in latest), default=0) / self.limit if self.limit else 0

    def _band(self, rate: Rate) -> str | None:
        if self.limit and rate.value > self.limit:
            return "over the limit"  # A circuit's own limit may lie within a kind band.
        return None if rate.extrapolated else self.circuit.rating.band(rate.value)

    def _fact(self, name: str, rate: Rate | None, absent: str) -> Fact:
        if rate is None:
            return Fact(name, "–", detail=absent)
        detail = words.day(rate.day)
        if rate.low is not None and rate.high is not None:
            detail += f" · {words.number(rate.low)} to {words.number(rate.high)}"
        # An old rate's band would read as today's.
        age = f"{(self.as_of - rate.day).days:,} days old"
        fresh = self.is_fresh(rate)
        tag = self._band(rate) if fresh else age
        alarmed = self.verdict and self.verdict.level not in ("ok", "no_limit")
        if fresh and alarmed and not (self.limit and rate.value > self.limit):
            tag = None  # A kind word beside an alarm would read as a second opinion.
        return Fact(name, words.number(rate.value), self.unit, detail, tag)

    @property
    def facts(self) -> list[Fact]:
        measured, estimated = (r[-1] if r else None for r in (self.measured, self.estimated))
        limit = Fact("Limit", "–", detail="none set in site.toml")
        if self.limit:
            origin = "from site.toml" if self.circuit.limit else "the top of the band “good”"
            limit = Fact("Limit", f"{self.limit:.4g}", self.unit, origin if self.probed else "")
        coupons = self.coupons.facts if self.coupons else []
        if not self.probed:
            borrowed = self._fact("Estimated by a borrowed sensor", estimated, "no estimate")
            return [*coupons, *([borrowed] if self.borrowed else []), limit]
        return [
            self._fact("Measured by the probe", measured, "no usable reading"),
            self._fact("Estimated from the sensors", estimated, "no estimate"),
            self._fact(f"Highest in the {HORIZON_DAYS}-day forecast", self.peak, "no forecast"),
            *coupons,
            *self._pitting_facts(),
            limit,
        ]

    def _pitting_facts(self) -> list[Fact]:
        if not self.pitting:
            return []
        last = self.pitting[-1]
        above = any(rate.day == last.day and rate.value < last.value for rate in self.measured)
        tag = "above the rate" if above else None
        return [Fact("Pitting index", words.number(last.value), "", words.day(last.day), tag)]

    @property
    def table(self) -> ReportTable:
        return ReportTable(
            f"{self.name} rates",
            ["Date", "Basis", f"Rate ({self.unit})", "90% low", "90% high", "Band"],
            [
                [rate.day, rate.basis, rate.value, rate.low, rate.high, self._band(rate)]
                for rate in sorted(self.rates, key=lambda rate: rate.day, reverse=True)
            ],
            self.simulated,
            shown=21,
        )

    def _traces(self) -> list[Json]:
        dots = {"mode": "lines+markers", "marker": {"size": 4}}
        diamonds = {"mode": "lines+markers", "marker": {"size": 6, "symbol": "diamond"}}
        series = (
            (self.measured, charts.INK, "", dots, 1.2),
            (self.pitting, charts.PURPLE, "", {"mode": "lines"}, 1.2),
            (self.estimated, charts.BLUE, charts.BLUE_WASH, {"mode": "lines"}, 1.8),
            (self.forecast, charts.ORANGE, charts.ORANGE_WASH, diamonds, 1.8),
        )
        intervals, lines = [], []
        for rates, colour, wash, look, width in series:
            if not rates:
                continue
            by_day, first, basis = {rate.day: rate for rate in rates}, rates[0].day, rates[0].basis
            days = [first + timedelta(step) for step in range((rates[-1].day - first).days + 1)]
            value, low, high = (
                charts.rounded(getattr(by_day.get(day), part, None) for day in days)
                for part in ("value", "low", "high")
            )
            named = {"name": basis.capitalize(), "legendgroup": basis}
            line = {"color": colour, "width": width}
            lines.append({**charts.daily(first, value), **look, **named, "line": line})
            if wash:
                intervals.append(charts.ribbon(days, low, high, wash, showlegend=False, **named))
        if cleanings := sorted(self.cleaned):
            mark = {"symbol": "triangle-up", "size": 10, "color": "#7a5bbd"}
            on_the_axis = {"x": cleanings, "y": [0] * len(cleanings), "cliponaxis": False}
            look = {"mode": "markers", "marker": mark}
            lines.append({"name": "Cleaning", **on_the_axis, **look})
        return intervals + lines + (self.coupons.traces if self.coupons else [])

    def _tooltips(self) -> dict[date, list[str]]:
        lines = defaultdict(list)
        for rate in self.rates + self.pitting:
            unit = "" if rate.basis == "pitting index" else f" {self.unit}"
            line = f"{rate.basis.capitalize()}: {words.number(rate.value)}{unit}"
            if rate.low is not None and rate.high is not None:
                line += f" (90%: {words.number(rate.low)} to {words.number(rate.high)})"
            lines[rate.day].append(line)
        for day, line in self.coupons.tooltips if self.coupons else []:
            lines[day].append(line)
        for day in self.cleaned:
            lines[day].append("Cleaning")
        return lines

    def _view(self, first: date) -> Json:
        """Gives the axes, bands and limit that fit the days from `first` on."""
        drawn = self.rates + self.pitting + self._exposures
        shown = [rate for rate in drawn if rate.day >= first]
        highest = max((rate.value for rate in shown), default=0)
        widest = max((rate.high or 0 for rate in shown), default=0)
        # One wide interval must not flatten the lines.
        top = 1.08 * max(highest, min(widest, 2 * highest), self.limit or 0) or 1
        shapes, labels = zones(self.circuit.rating.tops, self.limit, bool(self.circuit.limit), top)
        last, banded = max(rate.day for rate in drawn), bool(self.circuit.rating.tops)
        first = min(first, last - timedelta(_FEWEST_DAYS))
        days = [first - timedelta(1), last + timedelta(1 + (last - first).days // 100)]
        return {
            "xaxis": {"range": days, **charts.DATES},
            "yaxis": charts.axis(self.unit, range=[0, top], hoverformat=".3r", showgrid=not banded),
            "shapes": shapes,
            "annotations": labels,
        }

    @property
    def chart(self) -> Chart | None:
        if not (past := [rate.day for rate in self.measured + self.estimated + self._exposures]):
            return None
        first, last = min(past), max(past)
        starts = {name: last - timedelta(days) for name, days in _SPANS.items()}
        starts = {name: start for name, start in starts.items() if start > first} | {"All": first}
        margin = {"r": 70 if self.circuit.rating.tops else 8}
        usual = "1 year" if self._exposures else "90 days"  # One coupon may fill 90 days.
        return Chart(
            f"Measured, estimated and forecast corrosion rate of {self.name}",
            with_daily_tooltips(self._traces(), self._tooltips()),
            {"hovermode": "x unified", "showlegend": True, "margin": margin},
            {name: self._view(start) for name, start in starts.items()},
            usual if usual in starts else "All",
        )


def circuit_sections(site: Site, layout: Layout, night: NightReport) -> list[CircuitSection]:
    """A circuit has a section for each probe, and for each other metal among its coupons."""
    sections = []
    for name, programme in site.programmes.items():
        coupons = CouponEvidence(site, layout, name, night.as_of)
        own = [CircuitSection(site, target.name, night, coupons) for target in programme.probes]
        metals = [programme.watched_metal, *(m for m in METALS if coupons.rack.of(m))]
        unprobed = [m for m in dict.fromkeys(metals) if m and not programme.probes_of(m)]
        for metal in unprobed or ([] if own else [programme.metal]):
            title = f"{name}, {metal_words(metal)}" if own else name
            own.append(CircuitSection(site, title, night, coupons, metal))
        if own[0].coupons:
            own[0].coupons = replace(own[0].coupons, with_unknown=True)
        sections += own
    return sections

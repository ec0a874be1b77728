"""A circuit's coupons beside its probes, and the estimates that it borrows."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np

from corrocast.assessment.evidence import CircuitEvidence
from corrocast.assessment.stored_days import RuledDays, borrowed_sensor, newly_ruled, stored_rack
from corrocast.assessment.stored_evidence import measured_evidence
from corrocast.config.programme import Programme
from corrocast.config.site import Site
from corrocast.domain.alloys import Metal
from corrocast.domain.errors import NoModel
from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.domain.units import convert
from corrocast.integrity.coupon_rates import PipeCoupons
from corrocast.integrity.coupon_ratio import Comparison
from corrocast.records.coupons import Coupon, Exposed, Rack
from corrocast.records.standing import Outlook
from corrocast.storage.feature_files import load_history
from corrocast.storage.layout import Layout


@dataclass(frozen=True)
class Borrowed:
    label: str  # It names the lender and the scale, or says why there are no estimates.
    estimates: Predictions | None = None


@dataclass(frozen=True)
class CouponEvidence:
    """Each part is read from the site's storage when it is first asked for."""

    site: Site
    layout: Layout
    name: str
    as_of: date
    outlooks: dict[str, Outlook] = field(default_factory=dict)  # Only a night has these.
    ruled: RuledDays | None = None  # These stand in for the stored days.

    @classmethod
    def between_runs(cls, site: Site, layout: Layout, name: str, as_of: date) -> Self:
        """Follows the rulings that no run has applied yet."""
        return cls(site, layout, name, as_of, ruled=newly_ruled(site, layout, name))

    @property
    def programme(self) -> Programme:
        return self.site.programmes[self.name]

    @cached_property
    def stored(self) -> Rack | None:
        return stored_rack(self.site, self.layout, self.name, self.as_of)

    @property
    def rack(self) -> Rack:
        return self.stored or Rack(unit=self.programme.unit)

    def history(self, as_read: bool = False) -> History | None:
        """Gives the sensors' days up to the night, if there are any."""
        stored: History | None
        if self.ruled:
            stored = self.ruled.as_read if as_read else self.ruled.screened
        elif not (stored := load_history(self.layout, self.name, as_read)):
            return None
        return stored.between(stored.first_day, min(stored.last_day, self.as_of)) or None

    def of_probe(self, target: str, day: date | None = None) -> CircuitEvidence | None:
        """Gives what one of the circuit's probes said up to that day, or up to the night."""
        days = (self.ruled.screened, self.ruled.as_read) if self.ruled else None
        return measured_evidence(self.site, self.layout, target, day or self.as_of, days)

    @cached_property
    def comparisons(self) -> dict[Metal | None, Comparison]:
        """Holds each metal's coupons against the first probe of that metal that has readings."""
        found: dict[Metal | None, Comparison] = {}
        for metal in {coupon.metal for coupon in self.rack.coupons}:
            for target in self.programme.probes_of(metal)[::-1]:
                evidence = self.of_probe(target.name)
                if evidence and np.isfinite(evidence.believed).any():
                    found[metal] = Comparison.of(self.rack, metal, evidence.rates(as_read=False))
        return found

    def estimated(self, metal: Metal, days: int) -> float | None:
        """Gives the mean of the last estimates for a metal's probe, in the coupons' unit."""
        for target in self.programme.probes_of(metal):
            made = outlook.estimates if (outlook := self.outlooks.get(target.name)) else None
            if made and len(known := made.rate[np.isfinite(made.rate)][-days:]):
                return convert(float(known.mean()), target.circuit.probe.unit, self.rack.unit)
        return None

    def beside_probe(self, coupon: Coupon) -> tuple[float | None, float | None]:
        """Gives the probe's mean over a coupon's exposure, and the coupon's rate over that."""
        compared = self.comparisons.get(coupon.metal)
        if not compared or coupon.state != "measured":
            return None, None
        exposed = Exposed(**dict(coupon))
        probe = compared.probe_rate(exposed)
        return probe, exposed.value / probe if probe and not coupon.bound else None

    @cached_property
    def borrowed(self) -> Borrowed | None:
        if not self.programme.lender:
            return None

        try:
            model = borrowed_sensor(self.site, self.layout, self.name, self.as_of)
        except NoModel as error:
            return Borrowed(str(error))
        history = self.history()
        if not history or not len(made := model.predictor.estimate(history)):
            return Borrowed(f"{self.name} has no readings for its borrowed sensor yet")
        return Borrowed(model.warnings[0], made)


def pipe_coupons(site: Site, layout: Layout, circuit: str, today: date) -> PipeCoupons:
    """`circuit` is what a pipe names, which is a probe or a circuit."""
    target = site.probe_targets.get(circuit)
    evidence = CouponEvidence.between_runs(site, layout, target.asset if target else circuit, today)
    programme, borrowed = evidence.programme, evidence.borrowed
    metal = target.metal if target else programme.metal
    return PipeCoupons(programme, metal, evidence.stored, borrowed.estimates if borrowed else None)

"""Compares the coupons of a metal with its probe, over the same days."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np

from corrocast.domain.alloys import Metal
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE, History
from corrocast.domain.units import convert
from corrocast.records.coupons import Exposed, Rack, pulls

_RECENT_PULLS = 4  # Quarterly coupons then span every season, and an old probe's bias fades.


@dataclass(frozen=True)
class Comparison:
    coupons: list[Exposed]
    first_day: date
    daily: Floats  # These are the probe's rates, in the coupons' unit.

    @classmethod
    def of(cls, rack: Rack, metal: Metal | None, probe: History) -> Self:
        daily = convert(probe.column(RATE), probe.units[RATE] or "", rack.unit)
        return cls(rack.measured(metal), probe.first_day, daily)

    def probe_rate(self, coupon: Exposed) -> float | None:
        return coupon.mean_of(self.first_day, self.daily)

    @cached_property
    def ratio(self) -> float | None:
        """Gives the metal that the recent coupons lost, over what the probe said they would.

        Short coupons read high, so they count only where there are no others.
        """
        exact = [
            coupon for coupon in self.coupons if coupon.bound != "<" and self.probe_rate(coupon)
        ]
        full = [coupon for coupon in exact if not coupon.is_short] or exact
        recent = [coupon for pull in pulls(full)[-_RECENT_PULLS:] for coupon in pull]
        told = sum((self.probe_rate(coupon) or 0) * coupon.days for coupon in recent)
        return sum(coupon.value * coupon.days for coupon in recent) / told if recent else None

    def lately(self, days: int, since: date = date.min) -> float | None:
        """Gives the probe's mean over its last days, if half of them have a rate from then on."""
        last = self.daily[max(len(self.daily) - days, (since - self.first_day).days, 0) :]
        known = last[np.isfinite(last)]
        return float(known.mean()) if 2 * len(known) >= days else None

    def last_read(self, days: int) -> float:
        """Gives the mean of the probe's last days with a rate, however long ago they were."""
        return float(self.daily[np.isfinite(self.daily)][-days:].mean())

"""A circuit's coupons, as validation leaves them."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

import numpy as np

from corrocast.domain.alloys import Alloy, Metal
from corrocast.domain.arrays import Floats
from corrocast.records.card import Record

State = Literal["measured", "awaited", "excluded", "mass_gain", "no_rate", "no_dates"]
SHORT_DAYS = 28  # Fresh metal corrodes fastest, so an exposure of under four weeks reads high.
_ONE_PULL = timedelta(7)  # The coupons of one rack may be taken out over several days.
_LEAST_COVER = 0.5  # A mean of fewer of a coupon's days may have missed what corroded it.


class Coupon(Record):
    id: str = ""
    name: str  # This is the alloy as the lab wrote it.
    alloy: Alloy | None  # It is None if the name is not known.
    start: date | None
    end: date | None
    state: State
    value: float | None = None  # This is the rate, even of a coupon whose dates are wrong.
    bound: Literal["", "<", ">"] = ""
    note: str = ""  # It says why a coupon is not simply measured.
    file: str = ""
    line: int = 0

    @property
    def metal(self) -> Metal | None:
        return self.alloy.metal if self.alloy else None

    @property
    def remark(self) -> str:
        """Says all that keeps the rate from being taken as it stands."""
        bound = {"<": "the rate is under this", ">": "the rate is over this", "": ""}[self.bound]
        short = self.state == "measured" and Exposed(**dict(self)).is_short
        said = (self.note, bound, short * "a short exposure", "" if self.alloy else "unknown alloy")
        return "; ".join(filter(None, said))


class Exposed(Coupon):
    """This coupon has its dates and its rate, and so is evidence."""

    start: date
    end: date
    value: float

    @property
    def days(self) -> int:
        return max((self.end - self.start).days, 1)

    @property
    def is_short(self) -> bool:
        return self.days < SHORT_DAYS

    def places(self, first_day: date) -> slice:
        """Gives its days in a series that begins on that day. The day that it came out is none."""
        first = (self.start - first_day).days
        return slice(max(first, 0), max(first + self.days, 0))

    def mean_of(self, first_day: date, daily: Floats) -> float | None:
        """Averages a series over the exposure, if it covers enough of it."""
        known = (during := daily[self.places(first_day)])[np.isfinite(during)]
        return float(known.mean()) if len(known) >= _LEAST_COVER * self.days else None


class Rack(Record):
    unit: str
    coupons: list[Coupon] = []  # The one that came out first comes first.

    def of(self, metal: Metal | None) -> list[Coupon]:
        return [coupon for coupon in self.coupons if coupon.metal == metal]

    def measured(self, metal: Metal | None) -> list[Exposed]:
        return [Exposed(**dict(c)) for c in self.of(metal) if c.state == "measured"]

    def on(self, night: date, today: date) -> "Rack":
        """Gives what was known on a night. A result that is dated after today is a mistake."""
        known = []
        for coupon in self.coupons:
            if coupon.state == "measured" and coupon.end and coupon.end > max(night, today):
                note = f"it has a result, but its date out is {coupon.end}"
                known.append(coupon.model_copy(update={"state": "no_dates", "note": note}))
            elif not (coupon.end and coupon.end > night):
                known.append(coupon)
            elif not coupon.start or coupon.start <= night:
                awaited = {"state": "awaited", "value": None, "bound": "", "note": "in the water"}
                known.append(coupon.model_copy(update=awaited))
        return Rack(unit=self.unit, coupons=known)


def pulls(coupons: Iterable[Exposed]) -> list[list[Exposed]]:
    """Groups the coupons that came out together, oldest first."""
    groups: list[list[Exposed]] = []
    for coupon in sorted(coupons, key=lambda coupon: coupon.end, reverse=True):
        if not groups or groups[-1][0].end - coupon.end > _ONE_PULL:
            groups.append([])
        groups[-1].append(coupon)
    return groups[::-1]

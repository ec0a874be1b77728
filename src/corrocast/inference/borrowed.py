"""A circuit without a probe borrows another's virtual sensor, and its own coupons set the level.

The lender says how the rate moves with the water. It knows nothing of the borrower's metal, flow
or deposits, so the level starts as a wide guess, which each pull of coupons narrows.
"""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np

from corrocast.config.programme import Programme, paired_sensors
from corrocast.config.site import Site
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import NoModel
from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.domain.units import conversion
from corrocast.inference.borrowed_effects import borrowed_effects
from corrocast.inference.champion import LoadedModel, load_champion
from corrocast.inference.effects import Effects
from corrocast.inference.input_checks import Z90
from corrocast.inference.predictor import Predictor
from corrocast.plurals import count
from corrocast.records.card import TrainedRange
from corrocast.records.coupons import SHORT_DAYS, Exposed, Rack, pulls
from corrocast.storage.coupon_files import load_rack
from corrocast.storage.layout import Layout

# These are standard deviations of ln(rate).
_UNSCALED = 0.8  # With no coupon, the interval reaches to nearly four times the lender's rate.
_COUPON = 0.15  # Sound coupons differ by this much for reasons that no sensor sees.
_RESPONSE = 0.1  # Two circuits never answer the same change of water quite alike.
_DRIFT_A_YEAR = 0.2  # Deposits and treatments change, so a level holds less as it ages.
_PRIOR_PULLS = 2  # The usual scatter of coupons counts for as much as this many pulls.
_HALF_LIFE_DAYS = 365  # A pull counts half as much as one that is a year newer.
_LEAST_RATIO = 0.01  # A coupon that lost nothing has no logarithm.


@dataclass(frozen=True)
class Scale:
    """Says how many times faster than the lender's estimate the circuit's coupons corrode."""

    log: float = 0
    variance: float = _UNSCALED**2
    coupons: int = 0
    exposed: tuple[date, date] | None = None  # These are the first and last days that they cover.

    @classmethod
    def of(cls, coupons: list[Exposed], first_day: date, lent: Floats) -> Self:
        """`lent` holds the lender's mean for each day of the borrower's water."""
        exact = (coupon for coupon in coupons if not coupon.bound)
        means = {coupon: mean for coupon in exact if (mean := coupon.mean_of(first_day, lent))}
        if not (groups := pulls(means)):
            return cls()
        # Coupons that came out together shared their water, so they count as one.
        ratios = [np.mean([coupon.value / means[coupon] for coupon in pull]) for pull in groups]
        logs, newest = np.log(np.maximum(ratios, _LEAST_RATIO)), groups[-1][0].end
        ages = np.array([(newest - pull[0].end).days for pull in groups])
        lengths = np.array([max(coupon.days for coupon in pull) for pull in groups])
        weights = 0.5 ** (ages / _HALF_LIFE_DAYS) * np.minimum(lengths / SHORT_DAYS, 1) ** 2
        level, total = np.average(logs, weights=weights), weights.sum()
        scatter = _PRIOR_PULLS * _COUPON**2 + weights @ (logs - level) ** 2
        scatter /= _PRIOR_PULLS + total - weights @ weights / total
        doubt = 1 / (total / scatter + 1 / _UNSCALED**2)
        # The lender's level may pull a low scale up, but never a measured loss down.
        level = max(level, level * doubt * total / scatter)
        exposed = min(coupon.start for coupon in means), newest
        # The lender's own interval already holds the usual scatter, so only an excess is added.
        variance = doubt + max(scatter - _COUPON**2, 0)
        return cls(float(level), float(variance), len(means), exposed)

    def spread(self, days: list[date]) -> Floats:
        """Gives what borrowing adds to each side of each day's interval, in ln(rate)."""
        first, last = self.exposed or (date.min, date.max)
        away = np.array([max((first - day).days, (day - last).days, 0) for day in days])
        drift = np.minimum(_DRIFT_A_YEAR**2 * away / 365, _UNSCALED**2)
        return np.asarray(Z90 * np.sqrt(self.variance + _RESPONSE**2 + drift))

    def __str__(self) -> str:
        if not self.coupons:
            return "scaled by no coupon yet"
        return f"scaled ×{np.exp(self.log):.2f} by {count(self.coupons, 'coupon')}"


class BorrowedSensor(Predictor):
    """It answers as the borrower's own virtual sensor would, in its keys and its units."""

    def __init__(self, site: Site, programme: Programme, lender: Predictor) -> None:
        self.lender, self.scale, spec = lender, Scale(), site.borrowed_spec(programme.name)
        theirs, self._units = lender.card.spec.inputs, spec.input_units
        self._pairs = {
            key: (own, *conversion(self._units[own] or "", theirs[key].unit or ""))
            for key, own in paired_sensors(theirs, spec.inputs).items()
        }
        self._into = conversion(lender.card.spec.unit, spec.unit)[0]
        ranges = {}
        for key, (own, times, plus) in self._pairs.items():
            ends = (lender.card.ranges[key].low, lender.card.ranges[key].high)
            low, high = (None if end is None else (end - plus) / times for end in ends)
            ranges[own] = TrainedRange(low=low, high=high)
        model = f"{lender.card.model}, borrowed from {lender.card.spec.target}"
        floor = lender.card.floor * self._into
        own_card = {"spec": spec, "model": model, "ranges": ranges, "skill": False}
        self.card = lender.card.model_copy(update=own_card | {"floor": floor})

    @property
    def label(self) -> str:
        return f"borrowed from {self.lender.card.spec.target}, and {self.scale}"

    @cached_property
    def effects(self) -> Effects | None:
        lift, inputs = self.scale.log + float(np.log(self._into)), self.card.spec.inputs
        spread, lent = float(self.scale.spread([self.card.cutoff])[0]), self.lender.effects
        return lent and borrowed_effects(lent, self._pairs, inputs, lift, spread)

    def _lent(self, history: History, days: list[date] | None) -> Predictions:
        history, units = history.select(self._units), self.lender.card.spec.input_units
        places = [history.keys.index(own) for own, _, _ in self._pairs.values()]
        times, plus = (np.array([pair[part] for pair in self._pairs.values()]) for part in (1, 2))
        daily, hourly = (x[..., places] * times + plus for x in (history.daily, history.hourly))
        theirs = History(history.first_day, {key: units[key] for key in self._pairs}, daily, hourly)
        return self.lender.estimate(theirs, days).without_drift()  # That is the lender's own.

    def calibrate(self, history: History, coupons: list[Exposed]) -> None:
        """Only coupons can show that the lender's skill holds here."""
        if not coupons:
            return
        lent, daily = self._lent(history, None), np.full(len(history), np.nan)
        daily[[(day - history.first_day).days for day in lent.dates]] = lent.mean * self._into
        self.scale = Scale.of(coupons, history.first_day, daily)
        skill = self.lender.card.skill and self.scale.coupons > 0
        self.card = self.card.model_copy(update={"skill": skill})

    def estimate(self, history: History, days: list[date] | None = None) -> Predictions:
        lent = self._lent(history, days)
        factor, spread = self._into * np.exp(self.scale.log), self.scale.spread(lent.dates)
        with np.errstate(divide="ignore"):  # The lender's interval may reach down to zero.
            below, above = np.log(lent.rate / lent.low), np.log(lent.high / lent.rate)
        return replace(
            lent,
            rate=factor * lent.rate,
            mean=factor * lent.mean,
            low=factor * lent.rate / np.exp(np.hypot(below, spread)),
            high=factor * lent.rate * np.exp(np.hypot(above, spread)),
            extrapolated=lent.extrapolated | (not self.scale.coupons),
        )


def load_borrowed(
    site: Site,
    layout: Layout,
    circuit: str,
    night: date,
    lender: LoadedModel | None = None,
    rack: Rack | None = None,
    history: History | None = None,
) -> LoadedModel:
    """Raises NoModel while the lender has no champion. Each answer's first warning is the label.

    A `rack` and a `history` stand in for the stored ones.
    """
    from corrocast.storage.feature_files import load_history  # A bundle lacks what it imports.

    programme = site.programmes[circuit]
    assert programme.lender
    try:
        lender = lender or load_champion(layout, f"{programme.lender.name}/sensor")
    except NoModel as error:
        raise NoModel(f"{circuit} has no sensor to borrow yet: {error}") from None
    if (rack := rack or load_rack(site, layout, circuit, night)) is None:
        raise NoModel(f"the coupons of {circuit} are not stored yet; `corrocast run` stores them")
    sensor = BorrowedSensor(site, programme, lender.predictor)
    if history := history or load_history(layout, circuit):
        sensor.calibrate(history, rack.measured(programme.metal))
    return LoadedModel(sensor, (sensor.label, *lender.warnings))

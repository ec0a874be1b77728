"""Pools the checks of all wells that share a model.

ln(measured / predicted loss) = the fleet's effect + that of the steel and service + a trend along
each condition + the well's effect + the depth's + the error of measurement. All are normal, and the
scatter between wells and between depths is learnt from the checks by expectation-maximisation.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats, Mask
from corrocast.integrity.field_checks import Checks

# These standard deviations, in ln(rate), are what is believed before any survey.
FLEET_SD = 1.2  # A field may well corrode five times faster or slower than its lab.
KIN_SD = 1.0  # Steels corrode by different mechanisms, so each may depart nearly as far again.
TREND_SD = 0.4  # The ratio may change by half across the range of a condition.
WELL_SD, DEPTH_SD = 0.3, 0.25  # Wells and depths that look alike differ by about a third.
PRIOR_WEIGHT = 3  # Those last two beliefs count as this many wells, or depths.
# A well or a depth that lies further than this below the rest may have been lucky. It gets a
# variance of its own, so that it neither lowers the others' rates nor widens their intervals.
LUCKY = np.log(1.8)
STEPS = 25  # The scatter has settled to about 1% by then.


@dataclass(frozen=True)
class Posterior:
    """Each figure is of ln(field rate / predicted rate), for each row of a well."""

    mean: Floats
    shared: Floats  # This variance is common to the well's depths.
    own: Floats  # This variance is the depth's alone.


def _luck(effects: Floats) -> Floats:
    return np.asarray(np.maximum(np.minimum(effects, 0) ** 2 / LUCKY**2, 1))


class Pool:
    def __init__(self, checks: dict[str, Checks]) -> None:
        self.checks, wells = checks, list(checks.values())
        kin = [key for well in wells for key in well.kin]
        self._kinds = {key: place for place, key in enumerate(dict.fromkeys(kin))}
        self._places = {name: place for place, name in enumerate(checks)}
        sizes = [len(well.kin) for well in wells]
        self._well, self._firsts = np.repeat(range(len(wells)), sizes), np.cumsum([0, *sizes[:-1]])
        position = np.concatenate([well.position for well in wells])
        self._centre = position.mean(axis=0)
        self._x = self._columns(position, kin)
        self._ratio, error, bound, spread = (
            np.concatenate([getattr(well, name) for well in wells])
            for name in ("log_ratio", "log_error", "is_bound", "spread")
        )
        self.spread = float(np.median(spread))
        self.fastest_mm = max(well.fastest_mm for well in wells)
        self.well_variance, self.depth_variance = WELL_SD**2, DEPTH_SD**2
        # A bound is a measurement while the fit lies above it, and says nothing once it is met.
        telling = ~bound | (self._ratio < 0)
        self._fitted = np.zeros(len(kin))
        self._well_luck, self._depth_luck = np.ones(len(wells)), np.ones(len(kin))
        for _ in range(STEPS):
            variance = self.depth_variance * self._depth_luck + error**2
            self._fit((~bound | (self._fitted > self._ratio)) / variance)
            self._learn_scatter()

        self.wells = len(set(self._well[telling].tolist()))
        self.depths, self._telling = len(kin), telling
        self._measured = {key for key, unseen in zip(kin, bound, strict=True) if not unseen}
        # Each well is a witness for the box of conditions that its checks of one kind span.
        keys = np.column_stack([self._well, [self._kinds[key] for key in kin]])[telling]
        witnesses, box = np.unique(keys, axis=0, return_inverse=True)
        self._witness, self._witness_kind = witnesses.T
        self._least = np.full((len(witnesses), position.shape[1]), np.inf)
        self._most = -self._least
        np.minimum.at(self._least, box.ravel(), position[telling])
        np.maximum.at(self._most, box.ravel(), position[telling])
        self._pitted = np.array([well.pitted for well in wells])[self._witness]

    def _columns(self, position: Floats, kin: Sequence[Hashable]) -> Floats:
        """Each column's effect has a prior variance of 1. The last is for a kind with no check."""
        kinds = np.zeros((len(kin), len(self._kinds) + 1))
        kinds[range(len(kin)), self._kinds_of(kin)] = KIN_SD
        trends = TREND_SD * np.clip(position - self._centre, -1, 1)
        return np.column_stack([np.full(len(kin), FLEET_SD), trends, kinds])

    def _kinds_of(self, kin: Sequence[Hashable]) -> list[int]:
        return [self._kinds.get(key, -1) for key in kin]

    def _fit(self, weights: Floats) -> None:
        """Each well's effect is solved by itself, so the cost is linear in the checks."""
        x, ratio, firsts = self._x, self._ratio, self._firsts
        self._weights, weighed = weights, x * weights[:, None]
        well_variances = self.well_variance * self._well_luck
        self._well_left = 1 / (1 / well_variances + np.add.reduceat(weights, firsts))
        sums, totals = np.add.reduceat(weighed, firsts), np.add.reduceat(weights * ratio, firsts)
        self._absorbed = sums * self._well_left[:, None]
        precision = np.eye(x.shape[1]) + weighed.T @ x - self._absorbed.T @ sums
        self._covariance = np.linalg.inv(precision)
        self._effects = self._covariance @ (weighed.T @ ratio - self._absorbed.T @ totals)
        self._well_effects = self._well_left * totals - self._absorbed @ self._effects
        self._fitted = x @ self._effects + self._well_effects[self._well]
        # A depth's effect is this share of its miss.
        self._taken = self.depth_variance * self._depth_luck * weights

    def _variance(self, columns: Floats) -> Floats:
        return np.asarray((columns @ self._covariance * columns).sum(axis=1))

    def _learn_scatter(self) -> None:
        def blended(prior: float, squares: Floats, weights: Floats) -> float:
            total = PRIOR_WEIGHT * prior**2 + weights @ squares
            return float(total / (PRIOR_WEIGHT + weights.sum()))

        well, counted = self._well, self._weights > 0
        shared = self._variance(self._x - self._absorbed[well]) + self._well_left[well]
        effects = self._taken * (self._ratio - self._fitted)
        depths = effects**2 + self._taken**2 * shared
        depths += self.depth_variance * self._depth_luck * (1 - self._taken)
        wells = self._well_effects**2 + self._well_left + self._variance(self._absorbed)
        self._depth_luck = _luck(effects)
        self._well_luck = _luck(self._well_effects)
        any_counted = np.logical_or.reduceat(counted, self._firsts)
        self.depth_variance = blended(DEPTH_SD, depths, counted / self._depth_luck**2)
        self.well_variance = blended(WELL_SD, wells, any_counted / self._well_luck**2)

    def _own(self, name: str) -> slice:
        first = self._firsts[self._places[name]]
        return slice(first, first + len(self.checks[name].kin))

    def telling(self, name: str) -> Floats:
        """Marks the well's checks that saw a loss, or would have seen the predicted one."""
        return np.asarray(self._telling[self._own(name)], float)

    def has_checked(self, kin: Hashable) -> bool:
        return kin in self._kinds

    def has_measured(self, kin: Sequence[Hashable]) -> Mask:
        """Marks the rows of whose kind some loss has been seen, and not only bounded."""
        return np.array([key in self._measured for key in kin])

    def posteriors(
        self, name: str, position: Floats, kin: Sequence[Hashable], tested: Floats
    ) -> tuple[Posterior, Posterior]:
        """Gives the well's, and that of a well like it that has no survey.

        `tested` says, for each row and each of the well's checks, how far that check saw it.
        """
        x = self._columns(position, kin)
        mean, own = x @ self._effects, np.full(len(x), self.depth_variance)
        stranger = Posterior(mean, self._variance(x) + self.well_variance, own)
        if (place := self._places.get(name)) is None:
            return stranger, stranger
        checks = self._own(name)
        taken, missed = self._taken[checks], self._ratio[checks] - self._fitted[checks]
        shared = self._variance(x - self._absorbed[place]) + self._well_left[place]
        surveyed = Posterior(
            mean + self._well_effects[place] + tested @ (taken * missed),
            shared * (1 - tested @ taken) ** 2,
            own * (1 - tested**2 @ taken),
        )
        return surveyed, stranger

    def distances(self, name: str, position: Floats, kin: Sequence[Hashable]) -> Floats:
        """Gives how far each row lies from each other well's checks, by its furthest condition."""
        kinds = np.array(self._kinds_of(kin))
        near = self._others(name, kin)
        apart = np.where(kinds[:, None] == self._witness_kind[near], 0, np.inf)
        for own, least, most in zip(position.T, self._least.T, self._most.T, strict=True):
            beyond = np.maximum(least[near] - own[:, None], own[:, None] - most[near])
            apart = np.maximum(apart, beyond)
        return apart

    def pitted_neighbours(self, name: str, kin: Sequence[Hashable]) -> int:
        return len(set(self._witness[self._others(name, kin) & self._pitted].tolist()))

    def _others(self, name: str, kin: Sequence[Hashable]) -> Mask:
        alike = np.zeros(len(self._kinds) + 1, bool)
        alike[self._kinds_of(kin)] = True
        return np.asarray(alike[self._witness_kind] & (self._witness != self._places.get(name, -1)))

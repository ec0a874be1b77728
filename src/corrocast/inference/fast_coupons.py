"""A coupon that corroded far faster than the champion says keeps answers near it cautious.

No fit can tell a wild label from the one test that found a hot, sour corner or a mesa attack. The
typical rate may discount such a coupon, but the interval and the band may not.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from corrocast.datasets.cases import StudyCases
from corrocast.datasets.scaler import Scaler
from corrocast.domain.arrays import Floats, Mask
from corrocast.inference.doubts import Doubts
from corrocast.records.card import Record

FAR_FASTER = 3.0  # A smaller factor is common between the coupons of one test.
LEVELS_APART = 2.0  # Two levels of a category are so many standard deviations apart.
CELLS_AT_ONCE = 200_000  # The differences between rows and coupons then stay in the cache.


def numbers_of(cases: StudyCases, keys: list[str]) -> Floats:
    return np.array([cases.factors[key] for key in keys], float).reshape(len(keys), len(cases)).T


class Layout(Record):
    """Says how far apart two conditions are. An empty cell may hold anything, so it parts none."""

    numbers: list[str]
    scaler: Scaler
    codes: dict[str, dict[str, int]]  # These number the levels of each material and category.
    weights: list[float]  # These weigh the squared differences, of numbers and then of levels.
    material: str | None

    def place(self, cases: StudyCases) -> Floats:
        table = self.scaler.standardise(numbers_of(cases, self.numbers))
        coded = [
            [np.nan if level is None else codes.get(level, -1) for level in cases.factors[key]]
            for key, codes in self.codes.items()
        ]
        return np.concatenate(
            [table, np.array(coded, float).reshape(len(coded), len(cases)).T], axis=1
        )

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        counts = len(self.numbers), len(self.codes)
        most = np.repeat([np.inf, LEVELS_APART**2], counts)
        return np.repeat([1, LEVELS_APART], counts), most, np.array(self.weights)

    def squares(self, one: Floats, other: Floats) -> Floats:
        """Gives squared distances. The last axis holds the inputs, and the others broadcast."""
        gain, most, weights = self._arrays
        apart = one * gain - other * gain
        np.fmax(np.square(apart, out=apart), 0, out=apart)
        return np.asarray(np.einsum("...i,i", np.minimum(apart, most, out=apart), weights))

    def vague(self, places: Floats) -> Mask:
        """Marks rows that lack most inputs. They have no band, and are near nothing."""
        weights = self._arrays[-1]
        return np.asarray(np.isnan(places) @ weights > weights.sum() / 2)

    def same_steel(self, one: Floats, other: Floats) -> Mask:
        if self.material not in self.codes:
            return np.ones(len(other), bool)
        place = [*self.numbers, *self.codes].index(self.material)
        return np.asarray(~(np.abs(one[..., place] - other[..., place]) > 0))


class FastCoupon(Record):
    rate: float
    excess: float  # It corroded so many times faster than the champion says for its conditions.
    warning: str
    place: list[float]
    # These are the nearest other conditions at which its steel was tested, and corroded slower.
    rivals: list[list[float]]
    radius: float | None  # It says nothing beyond this squared distance, if it has many rivals.


class FastCoupons(Record):
    layout: Layout
    coupons: list[FastCoupon]

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        places = np.array([coupon.place for coupon in self.coupons], float)
        # A coupon is never nearer than itself, so it can fill its own row of rivals.
        rivals = places[:, None].repeat(max(len(own.rivals) for own in self.coupons) or 1, axis=1)
        for own, coupon in zip(rivals, self.coupons, strict=True):
            own[: len(coupon.rivals)] = np.reshape(coupon.rivals, (-1, places.shape[1]))
        figures = [(own.rate, own.excess, own.radius) for own in self.coupons]
        rates, excesses, radii = np.array(figures, float).T
        return places, rivals, rates, excesses, np.nan_to_num(radii, nan=np.inf)

    def _nearby(self, asked: Floats, rate: Floats) -> Iterator[tuple[float, int, int]]:
        """Gives the far faster rate that a coupon implies for a row, the row and the coupon."""
        (places, rivals, rates, excesses, radii), layout = self._arrays, self.layout
        squares = layout.squares(asked[:, None], places)
        # Conditions that are harsher than the coupon's may be missed by the same factor.
        implied = np.maximum(rates, rate * excesses)
        row, coupon = np.nonzero((squares <= radii) & (implied > FAR_FASTER * rate))
        if not len(row):
            return iter(())
        near = squares[row, coupon] <= layout.squares(asked[row, None], rivals[coupon]).min(axis=1)
        near &= layout.same_steel(asked[row], places[coupon]) & ~layout.vague(asked[row])
        row, coupon = row[near], coupon[near]
        return zip(implied[row, coupon].tolist(), row.tolist(), coupon.tolist(), strict=True)

    def heed(self, cases: StudyCases, rate: Floats, high: Floats, doubts: Doubts) -> dict[int, str]:
        """Raises `high` to the worst coupon near each row, and gives those rows' warnings."""
        asked, warnings = self.layout.place(cases), {}
        step = max(CELLS_AT_ONCE // self._arrays[0].size, 1)
        for start in range(0, len(asked), step):
            part = slice(start, start + step)
            for implied, row, coupon in sorted(self._nearby(asked[part], rate[part])):
                high[start + row] = np.maximum(high[start + row], implied)
                warnings[start + row] = self.coupons[coupon].warning
        for row, warning in warnings.items():
            doubts.warnings[row].append(warning)
            doubts.extrapolated[row] = True
        return warnings

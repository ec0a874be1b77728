"""This is the covariance of a study's rates, and the evidence by which it is tuned.

It is the sum of a linear trend, a curve in each number, a smooth term and a rough term in all
inputs together, an influence that a condition's rows share, and noise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cholesky, lapack

from corrocast.datasets.training_data import Inputs
from corrocast.domain.arrays import Floats, Ints
from corrocast.models.forms.bayesian import FADED
from corrocast.models.forms.power_scale import PowerScale
from corrocast.models.forms.radial import squared_distances

JITTER = 1e-5  # This share of the variance covers the rounding of `separations`.
# Each input has a slope, a bend, a stretch and a grain. Their logs have normal priors: these are
# the usual sums over the inputs, how far all inputs may stray together, and how far each alone.
USUAL_SUMS = np.array([0.3, 0.15, 0.6, 0.8])
JOINT_LEEWAY, OWN_LEEWAY = np.array([1.5, 1.5, 1.5, 0.9]), np.array([1.5, 1.5, 1.8, 1.1])
KINSHIP = 0.6  # An input that matters in one term tends to matter in the others.
# These are the usual variances of the smooth term, the rough term, the influence and the noise.
USUAL_VARIANCES, VARIANCE_LEEWAY = np.array([0.25, 0.25, 0.015, 0.03]), 2.0
POWER_LEEWAY, MOST_POWER = 0.25, 0.6
MOST_STRAY = 4.0  # No setting strays further from the usual, in standard deviations of its prior.


def separations(a: Floats, b: Floats) -> Inputs:
    """Gives d / (1 + d) by column and pair of rows, so that one input parts rows only so far."""
    one, other = (np.ascontiguousarray(rows.T, np.float32) for rows in (a, b))
    apart = np.abs(one[:, :, None] - other[:, None, :])
    return np.asarray(np.divide(apart, apart + 1, out=apart))


class Terms(NamedTuple):
    bent: Floats
    smooth: Floats
    rough: Floats
    steepness: Floats  # This is -6 times the smooth term's derivative by the squared distance.


@dataclass(frozen=True)
class StudyKernel:
    """Variances are in units of the target's. Numbers come before the columns of categories."""

    numbers: int
    slopes: Floats  # This is the prior variance of each column's slope.
    bends: Floats  # This is the variance of each number's own curve.
    stretch: Floats  # This is one over each column's squared length scale in the smooth term.
    grain: Floats  # The rough term fades so fast along each column.
    smooth: float
    rough: float
    influence: float
    noise: float

    @property
    def weights(self) -> Inputs:
        """These turn separations into the rough term's distance and the curves' loss."""
        return np.array([self.grain, self.bends], np.float32)[:, : self.numbers]

    @property
    def level_grain(self) -> Floats:
        """A category's distance is a sum of squares, which costs little over many levels."""
        return np.sqrt(self.grain / 4) * (np.arange(len(self.grain)) >= self.numbers)

    def terms(self, a: Floats, b: Floats, apart: Inputs | None = None) -> Terms:
        """Gives the covariances besides the trend's. `apart` may hold the rows' separations."""
        if apart is None:
            apart = separations(a[:, : self.numbers], b[:, : self.numbers])
        far, lost = np.tensordot(self.weights, apart, 1).astype(float)
        if self.numbers < a.shape[1]:
            far += squared_distances(a * self.level_grain, b * self.level_grain)
        squares = squared_distances(a * np.sqrt(self.stretch), b * np.sqrt(self.stretch))
        distances = np.sqrt(squares)
        decay = self.smooth * np.exp(-np.minimum(distances, FADED))
        steepness = (1 + distances) * decay
        return Terms(
            self.bends[: self.numbers].sum() - lost,
            steepness + squares * decay / 3,
            self.rough * np.exp(-np.minimum(far, FADED)),
            steepness,
        )


def _spreads(by_pair: Floats, x: Floats) -> Floats:
    """Sums each column's squared differences over the pairs of rows, with these weights."""
    return np.asarray(2 * (by_pair.sum(axis=1) @ x**2 - (by_pair @ x * x).sum(axis=0)))


class Solution(NamedTuple):
    inverse: Floats  # This is the inverse of the rows' covariance.
    half_log_determinant: float
    terms: Terms


class Evidence:
    """Gives the negative log posterior and its gradient, for settings whose prior is N(0, 1).

    The last setting is the power of the scale. `doubt` is the variance that is added to each row.
    """

    def __init__(self, x: Floats, y: Floats, group: Ints, family: Ints) -> None:
        self.x, self.y, self.doubt = x, y, np.zeros(len(x))
        self.trust = np.ones(len(x))  # This is the usual share of each row's whole noise.
        self._numbers = numbers = int((family == 0).sum())
        self._input = np.where(family == 0, np.arange(len(family)), numbers + family - 1)
        self._apart = separations(x[:, :numbers], x[:, :numbers])
        self._together = group[:, None] == group
        inputs = self._input.max() + 1
        self._usual = np.log(np.r_[(USUAL_SUMS / inputs).repeat(inputs), USUAL_VARIANCES])
        own = (KINSHIP + (1 - KINSHIP) * np.eye(4)) * np.outer(OWN_LEEWAY, OWN_LEEWAY)
        among = np.kron(np.diag(JOINT_LEEWAY**2), np.ones((inputs, inputs)))
        among += np.kron(own, np.eye(inputs))
        self._leeway = block_diag(np.linalg.cholesky(among), VARIANCE_LEEWAY * np.eye(4))
        most = [MOST_STRAY] * len(self._usual) + [MOST_POWER / POWER_LEEWAY]
        self.bounds = [(-each, each) for each in most]

    def kernel(self, settings: Floats) -> StudyKernel:
        values = np.exp(self._usual + self._leeway @ settings[:-1])
        slopes, bends, stretch, grain = values[:-4].reshape(4, -1)[:, self._input]
        return StudyKernel(self._numbers, slopes, bends, stretch, grain, *values[-4:])

    def scale(self, settings: Floats) -> PowerScale:
        return PowerScale.of(self.y, POWER_LEEWAY * settings[-1])

    def solve(self, kernel: StudyKernel) -> Solution:
        terms = kernel.terms(self.x, self.x, self._apart)
        covariance = (self.x * kernel.slopes) @ self.x.T + 1 + kernel.influence * self._together
        for term in terms[:3]:
            covariance += term
        jitter = JITTER * covariance.diagonal().mean()
        covariance.flat[:: len(self.x) + 1] += kernel.noise + self.doubt + jitter
        factor = cholesky(covariance, lower=True, check_finite=False)
        inverse = lapack.dpotri(factor, lower=True)[0]
        inverse = inverse + inverse.T
        inverse.flat[:: len(inverse) + 1] /= 2
        return Solution(inverse, np.log(factor.diagonal()).sum(), terms)

    def __call__(self, settings: Floats) -> tuple[float, Floats]:
        x, kernel, scale = self.x, self.kernel(settings), self.scale(settings)
        inverse, determinant, terms = self.solve(kernel)
        y = scale.apply(self.y)
        pull = inverse @ y
        # A doubted row must not choose the scale, so it counts less in the Jacobian too.
        jacobian = self.trust @ scale.standard(self.y)
        cost = determinant + y @ pull / 2 - scale.power * jacobian + settings @ settings / 2

        by_entry = (inverse - np.outer(pull, pull)) / 2
        by_rough = by_entry * terms.rough
        pairs = np.array([by_entry, by_rough], np.float32)
        by_bend, by_grain = np.zeros(x.shape[1]), _spreads(by_rough, x) / 4
        sums = np.tensordot(pairs, self._apart, ([1, 2], [1, 2]))
        by_bend[: self._numbers], by_grain[: self._numbers] = by_entry.sum() - sums[0], sums[1]
        by_column = (
            kernel.slopes * (by_entry @ x * x).sum(axis=0),
            kernel.bends * by_bend,
            -kernel.stretch * _spreads(by_entry * terms.steepness, x) / 6,
            -kernel.grain * by_grain,
        )
        by_log = np.r_[
            *(np.bincount(self._input, each) for each in by_column),
            np.vdot(by_entry, terms.smooth),
            by_rough.sum(),
            kernel.influence * by_entry[self._together].sum(),
            kernel.noise * by_entry.trace(),
        ]
        by_power = POWER_LEEWAY * (pull @ scale.by_power(self.y) - jacobian)
        return float(cost), np.r_[by_log @ self._leeway, by_power] + settings

"""Gaussian-process regression, with a cost that is bounded in the number of rows.

ln(rate) = a linear trend + a Matérn term + an unmeasured influence + noise. The influence is shared
by the rows of one condition, or fades over days in a circuit. It is fitted so that it is not
mistaken for an effect of the inputs, and is left out of predictions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Fitted, Sample
from corrocast.models.forms.affine import Affine
from corrocast.models.forms.radial import Radial, matern, squared_distances

TUNING_ROWS = {False: 250, True: 400}  # straight and curved; a step costs the cube of this
TUNING_STEPS = 40
JITTER = 1e-12  # keeps the covariance of noise-free rows positive through rounding
CENTRES = 500  # more rows than this are summarised through so many
# Priors on the logs of: Matérn variance, the influence's variance and days of memory, noise.
USUAL = np.log([0.1, 0.05, 10.0, 0.03])
LEEWAY = np.array([2.5, 2.5, 1.0, 2.5])
FAMILY_LEEWAY, COLUMN_LEEWAY = 2.5, 1.5


@dataclass(frozen=True)
class Kernel:
    """In units of the target's variance."""

    slopes: Floats  # prior variance per column
    stretch: Floats  # one over the squared length scale, per column
    curve: float
    influence: float
    days: float
    noise: float

    @classmethod
    def of(cls, logs: Floats) -> "Kernel":
        slopes, stretch = np.exp(logs[:-4]).reshape(2, -1)
        return cls(slopes, stretch, *np.exp(logs[-4:]))


def _apart(sample: Sample) -> Floats:
    """Days between rows. Rows of different conditions share nothing, like days far apart."""
    if sample.day is None:
        return np.where(sample.group[:, None] == sample.group, 0, 1e6)
    return np.asarray(np.abs(sample.day[:, None] - sample.day), float)


def _fading(apart: Floats, days: float) -> Floats:
    # Cut off, because numbers that are nearly zero slow the factorisation down many times.
    return np.exp(-np.minimum(apart / days, 30))


class Evidence:
    """The negative log posterior of a kernel's logs, with its gradient."""

    def __init__(self, sample: Sample, y: Floats, curved: bool) -> None:
        self.x, self.y, self.curved = sample.x.astype(float), y, curved
        self.apart = _apart(sample)
        columns = self.x.shape[1]
        self.usual = np.r_[np.log([0.5 / columns, 1 / columns]).repeat(columns), USUAL]
        kin = sample.family[:, None] == sample.family
        self.precision = np.linalg.inv(FAMILY_LEEWAY**2 * kin + COLUMN_LEEWAY**2 * np.eye(columns))

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        x, kernel = self.x, Kernel.of(logs)
        influence = kernel.influence * _fading(self.apart, kernel.days)
        covariance = (x * kernel.slopes) @ x.T + 1 + influence
        if self.curved:
            stretched = x * np.sqrt(kernel.stretch)
            squares = squared_distances(stretched, stretched)
            distances = np.sqrt(squares)
            decay = kernel.curve * np.exp(-np.minimum(distances, 30))
            steepness = (1 + distances) * decay
            curve = steepness + squares * decay / 3
            covariance += curve
        covariance.flat[:: len(x) + 1] += kernel.noise + JITTER * covariance.trace()
        factor = cholesky(covariance, lower=True, check_finite=False)
        inverse = lapack.dpotri(factor, lower=True)[0]
        inverse = inverse + np.tril(inverse, -1).T
        pull = inverse @ self.y
        cost = self.y @ pull / 2 + np.log(factor.diagonal()).sum()

        # The cost's derivative by each entry of the covariance.
        by_entry = (inverse - np.outer(pull, pull)) / 2
        by_stretch, by_curve = np.zeros(x.shape[1]), 0.0
        if self.curved:
            by_square = by_entry * steepness
            spreads = by_square.sum(axis=1) @ x**2 - (by_square @ x * x).sum(axis=0)
            by_stretch, by_curve = -kernel.stretch * spreads / 3, np.vdot(by_entry, curve)
        by_influence = by_entry * influence
        gradient = np.r_[
            kernel.slopes * (by_entry @ x * x).sum(axis=0),
            by_stretch,
            by_curve,
            by_influence.sum(),
            np.vdot(by_influence, self.apart * (self.apart < 30 * kernel.days)) / kernel.days,
            kernel.noise * by_entry.trace(),
        ]
        away = logs - self.usual
        prior = np.r_[(away[:-4].reshape(2, -1) @ self.precision).ravel(), away[-4:] / LEEWAY**2]
        return float(cost + away @ prior / 2), gradient + prior


def _whitened(sample: Sample, kernel: Kernel, columns: Floats) -> Floats:
    """Rows recombined so that their influence and noise are independent, of variance 1."""
    if sample.day is not None:
        covariance = kernel.influence * _fading(_apart(sample), kernel.days)
        factor = cholesky(covariance + kernel.noise * np.eye(len(columns)), lower=True)
        return np.asarray(solve_triangular(factor, columns, lower=True))
    _, group, sizes = np.unique(sample.group, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), columns.shape[1]))
    np.add.at(sums, group, columns)
    shared = 1 - np.sqrt(kernel.noise / (kernel.noise + sizes * kernel.influence))
    return np.asarray((columns - (sums * (shared / sizes)[:, None])[group]) / np.sqrt(kernel.noise))


def regress(sample: Sample, curved: bool) -> Fitted:
    level, spread = sample.y.mean(), sample.y.std() or 1.0
    few = sample.at_most(TUNING_ROWS[curved])
    evidence = Evidence(few, (few.y[:, 0] - level) / spread, curved)
    best = minimize(
        evidence,
        evidence.usual,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 6)] * len(evidence.usual),
        options={"maxfun": TUNING_STEPS, "ftol": 1e-5},
    )
    kernel = Kernel.of(best.x)

    # The posterior mean is a ridge regression on columns scaled to a prior variance of 1.
    x, width, stretch = sample.x.astype(float), sample.x.shape[1], np.sqrt(kernel.stretch)
    blocks = [(sample.y - level) / spread, np.ones((len(x), 1)), x * np.sqrt(kernel.slopes)]
    if curved:
        centres = np.unique(sample.at_most(CENTRES).x, axis=0).astype(float) * stretch
        among = matern(squared_distances(centres, centres)) + 1e-7 * np.eye(len(centres))
        basis = np.sqrt(kernel.curve) * np.linalg.inv(cholesky(among))
        blocks.append(matern(squared_distances(x * stretch, centres)) @ basis)
    whitened = _whitened(sample, kernel, np.hstack(blocks))
    gram = whitened.T @ whitened
    weights = spread * cho_solve(cho_factor(gram[1:, 1:] + np.eye(len(gram) - 1)), gram[1:, :1])
    trend = Affine(weights[1 : width + 1] * np.sqrt(kernel.slopes)[:, None], level + weights[0])
    if not curved:
        return trend
    return Radial("matern", stretch, centres, basis @ weights[width + 1 :], trend)

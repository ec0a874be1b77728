"""The cost of this Gaussian-process regression is bounded in the number of rows.

ln(rate) = a linear trend + a Matérn term + an unmeasured influence + noise. The influence is shared
by the rows of one condition, or fades over days in a circuit. It is fitted so that it is not
mistaken for an effect of the inputs, and is left out of predictions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Fitted, TrainingData
from corrocast.models.forms.affine import Affine
from corrocast.models.forms.radial import Radial, matern, squared_distances

TUNING_ROWS = {False: 250, True: 400}  # A step costs their cube. A curved kernel needs more rows.
TUNING_STEPS = 40  # This bounds the time that tuning takes.
JITTER = 1e-12  # This keeps the covariance of noise-free rows positive through rounding.
CENTRES = 500  # More rows are summarised through so many, since the cost grows with the cube.
FADED = 30  # Decays stop at exp(-30), since numbers near zero slow a factorisation many times.
# The logs of the Matérn variance, the influence's variance and days, and the noise have normal
# priors with these means and standard deviations. A column's scales vary around its family's.
USUAL = np.log([0.1, 0.05, 10.0, 0.03])
LEEWAY = np.array([2.5, 2.5, 1.0, 2.5])
FAMILY_LEEWAY, COLUMN_LEEWAY = 2.5, 1.5


@dataclass(frozen=True)
class Kernel:
    """Variances are in units of the target's variance."""

    slopes: Floats  # This is the prior variance of each column's slope.
    stretch: Floats  # This is one over each column's squared length scale.
    curve: float
    influence: float
    days: float
    noise: float

    @classmethod
    def of(cls, logs: Floats) -> "Kernel":
        slopes, stretch = np.exp(logs[:-4]).reshape(2, -1)
        return cls(slopes, stretch, *np.exp(logs[-4:]))


def days_apart(data: TrainingData) -> Floats:
    """Gives the days between rows. Different conditions share nothing, like days far apart."""
    if data.day is None:
        return np.where(data.group[:, None] == data.group, 0, 1e6)
    return np.asarray(np.abs(data.day[:, None] - data.day), float)


def fading(apart: Floats, days: float) -> Floats:
    return np.exp(-np.minimum(apart / days, FADED))


class KernelObjective:
    """Gives the negative log posterior of a kernel's logs, with its gradient."""

    def __init__(self, data: TrainingData, y: Floats, curved: bool) -> None:
        self.x, self.y, self.curved = data.x.astype(float), y, curved
        self.apart = days_apart(data)
        columns = self.x.shape[1]
        self.usual = np.r_[np.log([0.5 / columns, 1 / columns]).repeat(columns), USUAL]
        kin = data.family[:, None] == data.family
        self.precision = np.linalg.inv(FAMILY_LEEWAY**2 * kin + COLUMN_LEEWAY**2 * np.eye(columns))

    def __call__(self, logs: Floats) -> tuple[float, Floats]:
        x, kernel = self.x, Kernel.of(logs)
        influence = kernel.influence * fading(self.apart, kernel.days)
        covariance = (x * kernel.slopes) @ x.T + 1 + influence
        if self.curved:
            stretched = x * np.sqrt(kernel.stretch)
            squares = squared_distances(stretched, stretched)
            distances = np.sqrt(squares)
            decay = kernel.curve * np.exp(-np.minimum(distances, FADED))
            steepness = (1 + distances) * decay
            curve = steepness + squares * decay / 3
            covariance += curve
        covariance.flat[:: len(x) + 1] += kernel.noise + JITTER * covariance.trace()
        factor = cholesky(covariance, lower=True, check_finite=False)
        inverse = lapack.dpotri(factor, lower=True)[0]
        inverse = inverse + np.tril(inverse, -1).T
        pull = inverse @ self.y
        cost = self.y @ pull / 2 + np.log(factor.diagonal()).sum()

        # This is the cost's derivative by each entry of the covariance.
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
            np.vdot(by_influence, self.apart * (self.apart < FADED * kernel.days)) / kernel.days,
            kernel.noise * by_entry.trace(),
        ]
        away = logs - self.usual
        prior = np.r_[(away[:-4].reshape(2, -1) @ self.precision).ravel(), away[-4:] / LEEWAY**2]
        return float(cost + away @ prior / 2), gradient + prior


def _whitened(data: TrainingData, kernel: Kernel, columns: Floats) -> Floats:
    """Recombines rows so that their influence and noise are independent, of variance 1."""
    if data.day is not None:
        covariance = kernel.influence * fading(days_apart(data), kernel.days)
        factor = cholesky(covariance + kernel.noise * np.eye(len(columns)), lower=True)
        return np.asarray(solve_triangular(factor, columns, lower=True))
    _, group, sizes = np.unique(data.group, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), columns.shape[1]))
    np.add.at(sums, group, columns)
    shared = 1 - np.sqrt(kernel.noise / (kernel.noise + sizes * kernel.influence))
    return np.asarray((columns - (sums * (shared / sizes)[:, None])[group]) / np.sqrt(kernel.noise))


def tuned_kernel(data: TrainingData, curved: bool) -> Kernel:
    level, spread = data.y.mean(), data.y.std() or 1.0
    few = data.at_most(TUNING_ROWS[curved])
    objective = KernelObjective(few, (few.y[:, 0] - level) / spread, curved)
    best = minimize(
        objective,
        objective.usual,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-12, 6)] * len(objective.usual),
        options={"maxfun": TUNING_STEPS, "ftol": 1e-5},
    )
    return Kernel.of(best.x)


def regress(data: TrainingData, curved: bool) -> Fitted:
    level, spread, kernel = data.y.mean(), data.y.std() or 1.0, tuned_kernel(data, curved)

    # The posterior mean is a ridge regression on columns scaled to a prior variance of 1.
    x, width, stretch = data.x.astype(float), data.x.shape[1], np.sqrt(kernel.stretch)
    blocks = [(data.y - level) / spread, np.ones((len(x), 1)), x * np.sqrt(kernel.slopes)]
    if curved:
        centres = np.unique(data.at_most(CENTRES).x, axis=0).astype(float) * stretch
        among = matern(squared_distances(centres, centres)) + 1e-7 * np.eye(len(centres))
        basis = np.sqrt(kernel.curve) * np.linalg.inv(cholesky(among))
        blocks.append(matern(squared_distances(x * stretch, centres)) @ basis)
    whitened = _whitened(data, kernel, np.hstack(blocks))
    gram = whitened.T @ whitened
    weights = spread * cho_solve(cho_factor(gram[1:, 1:] + np.eye(len(gram) - 1)), gram[1:, :1])
    trend = Affine(weights[1 : width + 1] * np.sqrt(kernel.slopes)[:, None], level + weights[0])
    if not curved:
        return trend
    return Radial("matern", stretch, centres, basis @ weights[width + 1 :], trend)

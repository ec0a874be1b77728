"""A circuit's Gaussian process lets the inputs' effects drift, and trusts a wild day less."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Fitted, TrainingData
from corrocast.models.forms.affine import Affine
from corrocast.models.forms.bayesian import JITTER, days_apart, fading, tuned_kernel
from corrocast.models.forms.radial import Radial, matern, squared_distances

DRIFTING_SHARES = (0, 0.01, 0.1, 0.4)  # The evidence chooses how much of the effects drifts.
DRIFT_DAYS = 100  # That part renews itself in about a season.
AHEAD_DAYS = 15  # The model is made for the middle of the coming month.
WILD = 1.8  # Beyond so many median misses, a day's pull on the fit grows no further.
JUDGINGS = 2  # A wild day makes its neighbours look wild, until it has been doubted itself.


def _factor(covariance: Floats, noise: Floats) -> Floats:
    total = covariance + np.diag(noise + JITTER * covariance.trace())
    return np.asarray(cholesky(total, lower=True, overwrite_a=True, check_finite=False))


def _surprise(factor: Floats, y: Floats) -> float:
    """Gives the negative log evidence, apart from a constant."""
    whitened = solve_triangular(factor, y, lower=True, check_finite=False)
    return float(whitened @ whitened / 2 + np.log(factor.diagonal()).sum())


def _doubt(factor: Floats, y: Floats, doubt: Floats) -> Floats:
    """Gives the variance to add to each day, by Huber's rule on its leave-one-out miss.

    A miss is judged by what was to be expected, so a rare upset, which no other day could have
    foretold, keeps its weight.
    """
    precision = (lapack.dtrtri(factor, lower=True)[0] ** 2).sum(axis=0)
    expected = np.maximum(1 / precision - doubt, JITTER)
    misses = np.abs(cho_solve((factor, True), y)) / precision / np.sqrt(expected)
    return np.asarray(expected * np.maximum(misses / (WILD * np.median(misses) + JITTER) - 1, 0))


def regress_circuit(data: TrainingData) -> Fitted:
    level, spread, kernel = data.y.mean(), data.y.std() or 1.0, tuned_kernel(data, curved=True)
    x, y, stretch = data.x.astype(float), (data.y[:, 0] - level) / spread, np.sqrt(kernel.stretch)
    centres, apart, noise = x * stretch, days_apart(data), np.full(len(x), kernel.noise)
    effects = (x * kernel.slopes) @ x.T + kernel.curve * matern(squared_distances(centres, centres))
    steady = effects + 1 + kernel.influence * fading(apart, kernel.days)
    lost = effects * (1 - fading(apart, DRIFT_DAYS))
    share = min(DRIFTING_SHARES, key=lambda own: _surprise(_factor(steady - own * lost, noise), y))

    covariance, doubt = steady - share * lost, np.zeros(len(x))
    for _ in range(JUDGINGS):
        doubt = _doubt(_factor(covariance, noise + doubt), y, doubt)
    pull = spread * cho_solve((_factor(covariance, noise + doubt), True), y)
    heights = (pull * (1 - share + share * fading(apart[-1] + AHEAD_DAYS, DRIFT_DAYS)))[:, None]
    trend = Affine(kernel.slopes[:, None] * (x.T @ heights), level + pull.sum(keepdims=True))
    return Radial("matern", stretch, centres, kernel.curve * heights, trend)

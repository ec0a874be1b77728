"""A weighted mean of the rate's levels, moving from the newest towards the long run by day 7."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.forecast_preprocessors import LEVEL, WEEKDAY, Levels
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Model, Sample
from corrocast.models.forms.affine import Affine

# The share of the first day's weights in each day's; the rest are the seventh day's.
NEARNESS = np.array([1, 0.6, 0.36, 0.2, 0.11, 0.04, 0])
# Weights before any evidence, for the first day and the seventh, in the order of `Levels`.
USUAL = np.array([[18, 6, 2, 5, 4, 3, 1, 1], [3, 4, 6, 3, 8, 12, 3, 1]]) / 40
STRENGTH = 60.0  # of that prior, in independent errors; freer weights follow a season that ends
OVERLAP = 3.5  # forecast errors that amount to one independent error


def weighing(sample: Sample, weights: Floats) -> Affine:
    """The forecaster that has these weights on the first day and the seventh."""
    by_day = weights.T @ np.array([NEARNESS, 1 - NEARNESS])
    columns = np.zeros((sample.x.shape[1], HORIZON_DAYS))
    columns[sample.family == LEVEL] = by_day[:-1]
    columns[sample.family == WEEKDAY] = np.diag(by_day[-1])
    return Affine(columns, np.zeros(HORIZON_DAYS))


def fit(sample: Sample) -> Affine:
    """By least absolute error, since the answer is to be as likely too high as too low."""
    shared, own = (np.flatnonzero(sample.family == family) for family in (LEVEL, WEEKDAY))
    row, day = np.nonzero(np.isfinite(sample.y))
    levels = np.column_stack([sample.x[row][:, shared], sample.x[row, own[day]]])
    misses = levels - sample.y[row, day, None]
    misses = np.hstack([misses * NEARNESS[day, None], misses * (1 - NEARNESS[day, None])])
    misses /= np.abs(misses @ USUAL.ravel()).mean() + 1e-9

    def cost(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits.reshape(USUAL.shape), axis=1)
        errors = misses @ weights.ravel()
        sizes = np.sqrt(errors**2 + 0.01)
        away = weights - USUAL
        slope = (errors / sizes @ misses).reshape(USUAL.shape) / OVERLAP + 2 * STRENGTH * away
        slope = weights * (slope - (weights * slope).sum(axis=1, keepdims=True))
        return sizes.sum() / OVERLAP + STRENGTH * (away**2).sum(), slope.ravel()

    best = minimize(cost, np.log(USUAL).ravel(), jac=True, method="L-BFGS-B")
    return weighing(sample, softmax(best.x.reshape(USUAL.shape), axis=1))


MODEL = Model(fit, {"forecast": Levels})

"""The forecast is a weighted mean of the rate's levels, which moves towards the long run."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.forecast_preprocessors import LEVEL, WEEKDAY, Levels
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Estimator, TrainingData
from corrocast.models.forms.affine import Affine

# Each day takes this share of the first day's weights, and the rest from the seventh day's.
NEARNESS = np.array([1, 0.6, 0.36, 0.2, 0.11, 0.04, 0])
# These are the prior weights of the first day and the seventh, in the order of `Levels`.
USUAL = np.array([[18, 6, 2, 5, 4, 3, 1, 1], [3, 4, 6, 3, 8, 12, 3, 1]]) / 40
STRENGTH = 60.0  # The prior weighs so many independent errors; freer weights follow one season.
OVERLAP = 3.5  # Forecasts overlap, so this many errors amount to one independent error.


def weighing(data: TrainingData, weights: Floats) -> Affine:
    """Gives the forecaster that has these weights on the first day and the seventh."""
    by_day = weights.T @ np.array([NEARNESS, 1 - NEARNESS])
    columns = np.zeros((data.x.shape[1], HORIZON_DAYS))
    columns[data.family == LEVEL] = by_day[:-1]
    columns[data.family == WEEKDAY] = np.diag(by_day[-1])
    return Affine(columns, np.zeros(HORIZON_DAYS))


def fit(data: TrainingData) -> Affine:
    """Minimises the absolute error, since the answer is to be as likely too high as too low."""
    shared, own = (np.flatnonzero(data.family == family) for family in (LEVEL, WEEKDAY))
    row, day = np.nonzero(np.isfinite(data.y))
    levels = np.column_stack([data.x[row][:, shared], data.x[row, own[day]]])
    misses = levels - data.y[row, day, None]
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
    return weighing(data, softmax(best.x.reshape(USUAL.shape), axis=1))


MODEL = Estimator(fit, {"forecast": Levels})

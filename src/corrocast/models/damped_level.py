"""The forecast follows the rate's filtered level, and leans on its medians for the later days."""

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.forecast_filter import NEARNESS
from corrocast.datasets.forecast_preprocessors import PROJECTION, Projections
from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Estimator, TrainingData
from corrocast.models.forms.affine import Affine

# These weigh `Projections` on the first day and the seventh. Fitted weights follow one season.
WEIGHTS = np.array([[1, 0, 0, 0], [0.7, 0, 0.15, 0.15]])


def weighing(data: TrainingData, weights: Floats) -> Affine:
    """Gives the forecaster that has these weights on the first day and the seventh."""
    by_day = weights.T @ np.array([NEARNESS, 1 - NEARNESS])
    columns = np.zeros((data.x.shape[1], HORIZON_DAYS))
    columns[data.family == PROJECTION] = np.vstack([np.diag(own) for own in by_day])
    return Affine(columns, np.zeros(HORIZON_DAYS))


def fit(data: TrainingData) -> Affine:
    return weighing(data, WEIGHTS)


MODEL = Estimator(fit, {"forecast": Projections})

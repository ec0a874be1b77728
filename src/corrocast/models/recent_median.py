"""The rate's recent median suits a probe that rests and spikes."""

import numpy as np

from corrocast.datasets.forecast_preprocessors import Projections
from corrocast.models.damped_level import weighing
from corrocast.models.estimator import Estimator, Fitted, TrainingData

# Only the three fading medians count, with a longer memory for days further ahead.
WEIGHTS = np.array([[0, 0.35, 0.35, 0.3], [0, 0.1, 0.3, 0.6]])


def fit(data: TrainingData) -> Fitted:
    return weighing(data, WEIGHTS)


MODEL = Estimator(fit, {"forecast": Projections})

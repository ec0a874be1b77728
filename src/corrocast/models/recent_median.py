"""The rate's typical value of late, for a probe that rests and spikes. Nothing is fitted."""

import numpy as np

from corrocast.datasets.forecast_preprocessors import Levels
from corrocast.models.damped_level import weighing
from corrocast.models.estimator import Fitted, Model, Sample

# Only the three fading medians of `Levels`, with a longer memory for days further ahead.
WEIGHTS = np.array([[0, 0, 0, 0.35, 0.35, 0.3, 0, 0], [0, 0, 0, 0.1, 0.3, 0.6, 0, 0]])


def fit(sample: Sample) -> Fitted:
    return weighing(sample, WEIGHTS)


MODEL = Model(fit, {"forecast": Levels})

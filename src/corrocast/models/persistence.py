"""The baseline of forecasts repeats the newest rate for the next seven days."""

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.forecast_preprocessors import LastRate
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.affine import Affine


def fit(data: TrainingData) -> Fitted:
    return Affine(np.ones((1, HORIZON_DAYS)), np.zeros(HORIZON_DAYS))


MODEL = Estimator(fit, {"forecast": LastRate})

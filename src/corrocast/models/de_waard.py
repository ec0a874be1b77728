"""de Waard's rate, with fugacity and scale, is fitted by one exponent and a factor per material."""

import numpy as np

from corrocast.datasets.lab_preprocessors import DeWaard
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.affine import least_squares


def fit(data: TrainingData) -> Fitted:
    fitted = least_squares(data.x, data.y)
    if fitted.weights[0, 0] < 0:  # With a negative exponent it would no longer be de Waard's.
        fitted = least_squares(data.x * (np.arange(data.x.shape[1]) > 0), data.y)
    return fitted


MODEL = Estimator(fit, {"rate": DeWaard})

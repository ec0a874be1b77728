"""de Waard's rate with fugacity and scale, fitted by a factor per material and one exponent."""

import numpy as np

from corrocast.datasets.lab_preprocessors import DeWaard
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.affine import least_squares


def fit(sample: Sample) -> Fitted:
    fitted = least_squares(sample.x, sample.y)
    if fitted.weights[0, 0] < 0:  # the equation upside down would no longer be de Waard's
        fitted = least_squares(sample.x * (np.arange(sample.x.shape[1]) > 0), sample.y)
    return fitted


MODEL = Model(fit, {"rate": DeWaard})

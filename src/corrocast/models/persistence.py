"""The baseline of forecasts: the next seven days repeat the newest."""

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.forecast_preprocessors import LastRate
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.affine import Affine


def fit(sample: Sample) -> Fitted:
    return Affine(np.ones((1, HORIZON_DAYS)), np.zeros(HORIZON_DAYS))


MODEL = Model(fit, {"forecast": LastRate})

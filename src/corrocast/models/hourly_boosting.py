"""Boosted trees on each hour's readings and their fading past, averaged to the day."""

from corrocast.datasets.sensor_preprocessors import HourlyRecent
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.boosted import boost, matrix

MOST_ROWS = 16_000
SETTINGS = {
    "n_estimators": 150,
    "learning_rate": 0.06,
    "max_depth": 4,
    "min_child_weight": 10,
    "subsample": 0.7,
    "colsample_bynode": 0.4,
}


def fit(sample: Sample) -> Fitted:
    return boost(matrix(sample.at_most(MOST_ROWS)), SETTINGS)


MODEL = Model(fit, {"sensor": HourlyRecent})

"""Extremely randomised trees on each hour's readings, averaged to the day."""

from sklearn.ensemble import ExtraTreesRegressor

from corrocast.datasets.sensor_preprocessors import Hourly
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.forest import grow

MOST_ROWS = 8000


def fit(sample: Sample) -> Fitted:
    sample = sample.at_most(MOST_ROWS)
    return grow(ExtraTreesRegressor, sample, n_estimators=32, max_features=0.5, min_samples_leaf=3)


MODEL = Model(fit, {"sensor": Hourly})

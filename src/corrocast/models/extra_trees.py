"""Extremely randomised trees cut at random, and so interpolate between few distinct conditions."""

from sklearn.ensemble import ExtraTreesRegressor

from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.sensor_preprocessors import Lagged
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.forest import grow


def fit(data: TrainingData) -> Fitted:
    return grow(ExtraTreesRegressor, data, n_estimators=80, max_features=0.5)


MODEL = Estimator(fit, {"sensor": Lagged, "rate": Physical})

"""Extremely randomised trees, whose random cuts interpolate between few distinct conditions."""

from sklearn.ensemble import ExtraTreesRegressor

from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.sensor_preprocessors import Lagged
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.forest import grow


def fit(sample: Sample) -> Fitted:
    return grow(ExtraTreesRegressor, sample, n_estimators=80, max_features=0.5)


MODEL = Model(fit, {"sensor": Lagged, "rate": Physical})

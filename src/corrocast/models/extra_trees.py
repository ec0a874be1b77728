"""Extremely randomised trees, whose random cuts interpolate between few distinct conditions."""

from sklearn.ensemble import ExtraTreesRegressor

from corrocast.models.base import Fitted, Model, Sample
from corrocast.models.forms.forest import grow
from corrocast.problems.lab_views import Physical
from corrocast.problems.sensor_views import Lagged


def fit(sample: Sample) -> Fitted:
    return grow(ExtraTreesRegressor, sample, n_estimators=80, max_features=0.5)


MODEL = Model(fit, {"sensor": Lagged, "rate": Physical})

"""The casing paper's random forest."""

from sklearn.ensemble import RandomForestRegressor

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Fitted, Model, Sample
from corrocast.models.forms.forest import grow


def fit(sample: Sample) -> Fitted:
    return grow(RandomForestRegressor, sample, n_estimators=60, max_features=0.6)


MODEL = Model(fit, {"rate": Declared})

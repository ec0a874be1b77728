"""This is the casing paper's random forest."""

from sklearn.ensemble import RandomForestRegressor

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.forms.forest import grow


def fit(data: TrainingData) -> Fitted:
    return grow(RandomForestRegressor, data, n_estimators=60, max_features=0.6)


MODEL = Estimator(fit, {"rate": Declared})

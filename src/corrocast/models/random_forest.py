"""This is the casing paper's random forest."""

from functools import partial

from sklearn.ensemble import RandomForestRegressor

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Estimator
from corrocast.models.forms.forest import grow

fit = partial(grow, RandomForestRegressor, n_estimators=60, max_features=0.6)
MODEL = Estimator(fit, {"rate": Declared})

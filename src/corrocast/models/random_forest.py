"""This is the casing paper's random forest."""

from functools import partial

from sklearn.tree import DecisionTreeRegressor

from corrocast.datasets.lab_preprocessors import Declared
from corrocast.models.estimator import Estimator
from corrocast.models.forms.forest import grow

fit = partial(grow, DecisionTreeRegressor, trees=60, bootstrap=True, max_features=0.6)
MODEL = Estimator(fit, {"rate": Declared})

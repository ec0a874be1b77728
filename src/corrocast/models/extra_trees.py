"""Extremely randomised trees cut at random, and so interpolate between few distinct conditions."""

from functools import partial

from sklearn.tree import ExtraTreeRegressor

from corrocast.datasets.lab_preprocessors import Tamed
from corrocast.datasets.sensor_preprocessors import DailyOnly
from corrocast.models.estimator import Estimator
from corrocast.models.forms.forest import grow

fit = partial(grow, ExtraTreeRegressor, trees=80, max_features=0.5)
MODEL = Estimator(fit, {"sensor": DailyOnly, "rate": Tamed})

"""Bayesian linear regression shrinks physical columns, or lags, as far as the evidence asks."""

from functools import partial

from corrocast.datasets.lab_preprocessors import Tamed
from corrocast.datasets.sensor_preprocessors import Lagged
from corrocast.models.estimator import Estimator
from corrocast.models.forms.bayesian import regress

MODEL = Estimator(partial(regress, curved=False), {"sensor": Lagged, "rate": Tamed})

"""This is `log_linear` plus a Matérn term with a length scale for each column."""

from functools import partial

from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.sensor_preprocessors import Lagged
from corrocast.models.estimator import Estimator
from corrocast.models.forms.bayesian import regress

MODEL = Estimator(partial(regress, curved=True), {"sensor": Lagged, "rate": Physical})

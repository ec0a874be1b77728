"""Power laws and Arrhenius terms, or a circuit's lags, each shrunk as far as the evidence asks."""

from functools import partial

from corrocast.datasets.lab_preprocessors import Physical
from corrocast.datasets.sensor_preprocessors import Lagged
from corrocast.models.estimator import Model
from corrocast.models.forms.bayesian import regress

MODEL = Model(partial(regress, curved=False), {"sensor": Lagged, "rate": Physical})

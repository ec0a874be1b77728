"""Power laws and Arrhenius terms, or a circuit's lags, each shrunk as far as the evidence asks."""

from functools import partial

from corrocast.datasets.lab_views import Physical
from corrocast.datasets.sensor_views import Lagged
from corrocast.models.base import Model
from corrocast.models.forms.process import regress

MODEL = Model(partial(regress, curved=False), {"sensor": Lagged, "rate": Physical})

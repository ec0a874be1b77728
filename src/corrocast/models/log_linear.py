"""Power laws and Arrhenius terms, or a circuit's lags, each shrunk as far as the evidence asks."""

from functools import partial

from corrocast.models.base import Model
from corrocast.models.forms.process import regress
from corrocast.problems.lab_views import Physical
from corrocast.problems.sensor_views import Lagged

MODEL = Model(partial(regress, curved=False), {"sensor": Lagged, "rate": Physical})
